//! What a script asks for, and gets back.

use std::path::{Path, PathBuf};

use crate::host::environment::Environment;
use crate::vocabulary::{Backend, DeviceFormat, Kind};

#[cfg(feature = "bindgen")]
use super::bindings;

/// What to build. Relative paths start from the crate's folder, where cargo runs the script.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(super) path: PathBuf,
    pub(super) name: Option<String>,
    pub(super) files: Vec<PathBuf>,
    pub(super) targets: Vec<String>,
    pub(super) operators: Vec<String>,
    pub(super) include: Vec<PathBuf>,
    pub(super) defines: Vec<String>,
    pub(super) exclude: Vec<String>,
    pub(super) backend: Option<Backend>,
    pub(super) archs: Vec<(Backend, String)>,
    pub(super) host_flags: Vec<String>,
    pub(super) device_flags: Vec<(Backend, String)>,
    pub(super) kind: Option<Kind>,
    pub(super) device_format: Option<DeviceFormat>,
    pub(super) debug: Option<bool>,
    pub(super) cache: bool,
    pub(super) allow_undefined: bool,
    pub(super) links_by_member: bool,
    pub(super) out_dir: Option<PathBuf>,
    pub(super) hides_metadata: bool,
    pub(super) hides_warnings: bool,
    pub(super) environment: Option<Environment>,
    #[cfg(feature = "bindgen")]
    pub(super) bindings: Vec<bindings::BindingsInput>,
}

/// What was built.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The backend that was chosen.
    pub backend: Backend,
    /// The architectures that were built.
    pub archs: Vec<String>,
    /// The libraries, programs or modules of device code.
    pub artifacts: Vec<PathBuf>,
    /// The Rust sources in `OUT_DIR`: bindings, and constants for device code.
    pub generated: Vec<PathBuf>,
    /// The `cargo:` lines, whether they were printed or not.
    pub directives: Vec<String>,
}

impl Build {
    /// Builds a folder with a `kernelwright.toml`, any folder of sources, or one source.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), ..Self::default() }
    }

    fn with(&mut self, change: impl FnOnce(&mut Self)) -> &mut Self {
        change(self);
        self
    }

    /// Builds only the files that are named so, in place of what the folder and its manifest hold.
    pub fn file(&mut self, source: impl AsRef<Path>) -> &mut Self {
        self.files([source])
    }

    /// Like [`Self::file`], for each.
    pub fn files(&mut self, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        self.with(|build| build.files.extend(sources.into_iter().map(|source| source.as_ref().to_owned())))
    }

    /// Names the library that [`Self::file`] makes. The default is the first file's name.
    pub fn name(&mut self, name: &str) -> &mut Self {
        self.with(|build| build.name = Some(name.to_owned()))
    }

    /// Builds only this target of the manifest, and any others that are named so.
    pub fn manifest_target(&mut self, name: &str) -> &mut Self {
        self.with(|build| build.targets.push(name.to_owned()))
    }

    /// Builds only this operator, and any others that are named so.
    pub fn operator(&mut self, name: &str) -> &mut Self {
        self.with(|build| build.operators.push(name.to_owned()))
    }

    /// Searches this folder for headers.
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.with(|build| build.include.push(folder.as_ref().to_owned()))
    }

    /// Defines a macro, with a value or with `None`.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        let define = value.into().map_or_else(|| name.to_owned(), |value| format!("{name}={value}"));
        self.with(|build| build.defines.push(define))
    }

    /// Leaves out the sources that match a glob.
    pub fn exclude(&mut self, glob: &str) -> &mut Self {
        self.with(|build| build.exclude.push(glob.to_owned()))
    }

    /// Builds for this backend, whatever the variable and the features say.
    pub fn backend(&mut self, backend: Backend) -> &mut Self {
        self.with(|build| build.backend = Some(backend))
    }

    /// Adds an architecture, which counts if `backend` is the one that is built.
    pub fn arch(&mut self, backend: Backend, arch: &str) -> &mut Self {
        self.with(|build| build.archs.push((backend, arch.to_owned())))
    }

    /// Adds a flag for the host's C and C++ compilers.
    pub fn host_flag(&mut self, flag: &str) -> &mut Self {
        self.with(|build| build.host_flags.push(flag.to_owned()))
    }

    /// Adds a flag for the device compiler of `backend`.
    pub fn device_flag(&mut self, backend: Backend, flag: &str) -> &mut Self {
        self.with(|build| build.device_flags.push((backend, flag.to_owned())))
    }

    /// What to produce. The default is the manifest's `kind`, or else [`Kind::Static`].
    pub fn kind(&mut self, kind: Kind) -> &mut Self {
        self.with(|build| build.kind = Some(kind))
    }

    /// The form of NVIDIA's [`Kind::DeviceCode`]. The default is PTX.
    pub fn device_format(&mut self, format: DeviceFormat) -> &mut Self {
        self.with(|build| build.device_format = Some(format))
    }

    /// Builds with debug information and no optimisation. The default is to do so when cargo does.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.with(|build| build.debug = Some(debug))
    }

    /// Compiles through sccache.
    pub fn cache(&mut self, cache: bool) -> &mut Self {
        self.with(|build| build.cache = cache)
    }

    /// Lets the library use symbols that the Rust program, or another library, defines.
    pub fn allow_undefined(&mut self, allow: bool) -> &mut Self {
        self.with(|build| build.allow_undefined = allow)
    }

    /// Links every object of an archive, so that operators which register themselves are kept. The default is `true`.
    pub fn whole_archive(&mut self, whole: bool) -> &mut Self {
        self.with(|build| build.links_by_member = !whole)
    }

    /// Builds here instead of in `OUT_DIR`.
    pub fn out_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.with(|build| build.out_dir = Some(folder.as_ref().to_owned()))
    }

    /// Prints cargo's link, `cfg` and rerun lines. The default is `true`.
    pub fn cargo_metadata(&mut self, print: bool) -> &mut Self {
        self.with(|build| build.hides_metadata = !print)
    }

    /// Shows warnings through cargo. The default is `true`.
    pub fn cargo_warnings(&mut self, print: bool) -> &mut Self {
        self.with(|build| build.hides_warnings = !print)
    }

    /// Takes variables and the working directory from here instead of from the process.
    pub fn environment(&mut self, environment: Environment) -> &mut Self {
        self.with(|build| build.environment = Some(environment))
    }

    /// Writes bindings for a header and the project headers that it includes: `api.h` gives `OUT_DIR/api.rs`.
    #[cfg(feature = "bindgen")]
    pub fn bindings(&mut self, header: impl AsRef<Path>) -> &mut Self {
        self.bindings_with(header, |builder| builder)
    }

    /// Like [`Self::bindings`], with bindgen's options changed by `adjust`.
    #[cfg(feature = "bindgen")]
    pub fn bindings_with(
        &mut self,
        header: impl AsRef<Path>,
        adjust: fn(bindgen::Builder) -> bindgen::Builder,
    ) -> &mut Self {
        self.with(|build| build.bindings.push(bindings::BindingsInput { header: header.as_ref().to_owned(), adjust }))
    }
}
