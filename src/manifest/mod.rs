//! What to build: from `kernelwright.toml`, or inferred from a folder that has none.

mod flags;
mod infer;
pub mod layouts;
mod link_order;
mod listing;
pub mod matrix;
pub mod operators;
mod render;
mod resolve;
mod schema;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::operators::Interface;
use self::schema::Manifest;
use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::files::{parent, short_hash};
use crate::host::observed;
use crate::options::{Flags, Reach, Role};
use crate::sources::exclusions::Exclusions;
use crate::sources::graph::{FileId, IncludeGraph, SearchPath};
use crate::sources::system_headers::{is_cuda_toolkit_folder, is_system_folder};
use crate::vocabulary::{Backend, Define, DeviceFormat, Kind, Language, WarpModel};

pub use self::render::render;

pub const MANIFEST_FILE: &str = "kernelwright.toml";
const DEFAULT_STANDARD: &str = "c++17";

/// How to read a tree's sources, over and above its manifest.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// Include folders, searched before the manifest's.
    pub include: Vec<PathBuf>,
    /// Macros, defined after the manifest's.
    pub defines: Vec<Define>,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
    /// The value of `__CUDA_ARCH__` under HIP, instead of the one chosen for each source.
    pub cuda_arch: Option<u32>,
    /// The width of a warp under HIP. `None` takes the manifest's, or else 32 wherever the code allows.
    pub warp: Option<WarpModel>,
}

/// Everything about a target but its files.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub kind: Option<Kind>,
    pub search: SearchPath,
    /// Folders that are neither read nor translated.
    pub system_include: Vec<PathBuf>,
    pub defines: Vec<Define>,
    /// With the manifest's line.
    pub archs: Option<(Vec<String>, u32)>,
    pub standard: Option<String>,
    pub rdc: Option<bool>,
    pub allow_undefined: bool,
    pub device_format: Option<DeviceFormat>,
    pub job_memory_mb: Option<u64>,
    pub cuda_arch: Option<u32>,
    pub warp: Option<WarpModel>,
    pub host_flags: Flags,
    pub device_flags: Flags,
    pub link_flags: Flags,
    pub libraries: Vec<String>,
    pub library_files: Vec<PathBuf>,
    /// The folders in which a program looks for its libraries.
    pub run_paths: Vec<PathBuf>,
    /// The manifest's other targets among its libraries.
    pub linked_targets: Vec<String>,
    /// Set if the target declares operators.
    pub interface: Option<Interface>,
}

impl Settings {
    /// The C++ standard, unless an option names another.
    pub fn standard(&self) -> &str {
        self.standard.as_deref().unwrap_or(DEFAULT_STANDARD)
    }

    /// The standard that device sources are compiled as.
    pub fn device_standard(&self) -> &str {
        self.device_flags.last(Role::Standard).unwrap_or(self.standard())
    }

    /// The macros that device sources are given.
    pub fn device_defines(&self) -> Vec<Define> {
        self.device_flags.defines(&self.defines)
    }

    /// The macros that any source is given.
    pub fn all_defines(&self) -> Vec<Define> {
        self.host_flags.and(&self.device_flags).defines(&self.defines)
    }

    /// `search`, with the folders that options name. Those of `-isystem` are read only if they must be translated.
    pub fn whole_search(&self, backend: Backend) -> SearchPath {
        let flags = self.device_flags.and(&self.host_flags);
        let add = |list: &mut Vec<PathBuf>, role| {
            for folder in flags.values(&[role]).map(PathBuf::from) {
                if folder.is_absolute() && folder.is_dir() && !list.contains(&folder) {
                    list.push(folder);
                }
            }
        };
        let mut search = self.search.clone();
        add(&mut search.quoted, Role::QuoteInclude);
        add(&mut search.all, Role::Include);
        if matches!(backend, Backend::Rocm | Backend::Emulator) {
            add(&mut search.all, Role::SystemInclude);
        }
        search
    }
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub file: FileId,
    /// As it was found, which may be through a link.
    pub path: PathBuf,
    pub language: Language,
}

/// One artifact's sources and settings, for one backend.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub settings: Settings,
    pub graph: IncludeGraph,
    pub units: Vec<Unit>,
}

impl Target {
    pub fn kind(&self) -> Kind {
        self.settings.kind.unwrap_or(Kind::Shared)
    }

    pub fn device_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.language.is_device())
    }
}

/// What a PATH argument names.
#[derive(Debug)]
pub struct Project {
    /// With links resolved.
    pub root: PathBuf,
    /// Set when PATH is one source.
    pub single_file: Option<PathBuf>,
    manifest: Option<Manifest>,
}

impl Project {
    /// Finds the project, without reading its manifest.
    pub fn locate(path: &Path, environment: &Environment) -> Result<Self> {
        let full = environment.absolute(path);
        let Ok(found) = full.metadata() else {
            let missing = Diagnostic::error("no-such-path", format!("{} does not exist", path.display()));
            return Err(missing.hint("name a folder of CUDA sources, or one source").misuse());
        };
        let folder = if found.is_dir() { &full } else { parent(&full) };
        let root = folder.canonicalize().cannot("open", folder)?;
        let single_file =
            full.file_name().filter(|name| !found.is_dir() && *name != MANIFEST_FILE).map(|name| root.join(name));
        Ok(Self { root, single_file, manifest: None })
    }

    pub fn open(path: &Path, environment: &Environment) -> Result<Self> {
        let mut project = Self::locate(path, environment)?;
        let file = project.root.join(MANIFEST_FILE);
        if project.single_file.is_none() && file.symlink_metadata().is_ok() {
            project.manifest = Some(Manifest::read(file)?);
        } else if let Some(misnamed) = project.misnamed_manifest() {
            let error =
                Diagnostic::error("bad-manifest", format!("a manifest is read only under the name {MANIFEST_FILE}"));
            return Err(error.in_file(&misnamed).hint(format!("rename it to {MANIFEST_FILE}")).misuse());
        }
        Ok(project)
    }

    /// One that another system would find by that name, or that an editor there has given a suffix.
    fn misnamed_manifest(&self) -> Option<PathBuf> {
        let is_near = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            name.strip_suffix(".txt").unwrap_or(&name) == MANIFEST_FILE
        };
        match &self.single_file {
            Some(file) => Some(file.clone()).filter(is_near),
            None => self.root.read_dir().ok()?.flatten().map(|entry| entry.path()).find(is_near),
        }
    }

    /// Opens the project at `path` with a manifest that lies elsewhere, as a generated one must.
    pub fn open_with(path: &Path, manifest: &Path, environment: &Environment) -> Result<Self> {
        Ok(Self { manifest: Some(Manifest::read(environment.absolute(manifest))?), ..Self::locate(path, environment)? })
    }

    /// The manifest's `[matrix]`.
    pub fn matrix(&self) -> Option<&matrix::MatrixTable> {
        self.manifest.as_ref()?.matrix.as_ref()
    }

    /// A name for the inferred target that any tool can take.
    pub fn name(&self) -> String {
        let name = self.single_file.as_ref().map_or(self.root.file_name(), |file| file.file_stem()).unwrap_or_default();
        let name: String = name
            .to_string_lossy()
            .chars()
            .take(64)
            .map(|c| if schema::is_name_character(c) { c } else { '_' })
            .collect();
        Some(name.trim_start_matches(['.', '-'])).filter(|name| !name.is_empty()).unwrap_or("kernels").to_owned()
    }

    /// Tells it from the other projects that are built into one folder.
    pub fn id(&self) -> String {
        short_hash(self.single_file.as_ref().unwrap_or(&self.root).as_os_str().as_encoded_bytes())
    }

    pub fn manifest_path(&self) -> Option<&Path> {
        self.manifest.as_ref().map(|manifest| manifest.path.as_path())
    }

    /// The targets that have sources for `backend`, or only those in `wanted`.
    pub fn targets(
        &self,
        backend: Backend,
        wanted: &[String],
        given: &Given,
        reporter: &mut dyn Reporter,
    ) -> Result<Vec<Target>> {
        let targets = match &self.manifest {
            Some(manifest) => resolve::targets(manifest, backend, wanted, given, reporter)?,
            None => {
                resolve::check_wanted(wanted, &[self.name()])?;
                vec![infer::target(self, Some(backend), given, reporter)?]
            }
        };
        let files = targets.iter().flat_map(|target| target.graph.files().map(|(_, file)| file));
        let unreadable = files.filter(|file| file.was_utf16 && backend != Backend::Rocm).map(|file| {
            Diagnostic::error("utf16-source", "this file is UTF-16, which the compiler cannot read")
                .at(&file.path, 1)
                .hint("save it as UTF-8")
        });
        Error::if_any(ErrorKind::Failed, unreadable.collect())?;
        Ok(targets)
    }

    /// The inferred target with the sources of every backend, for writing it down.
    pub fn whole_target(&self, given: &Given, reporter: &mut dyn Reporter) -> Result<Target> {
        infer::target(self, None, given, reporter)
    }

    /// The ROCm settings of all targets together, for translating the whole tree.
    pub fn translation_settings(&self, given: &Given, reporter: &mut dyn Reporter) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(manifest) = &self.manifest {
            resolve::merge_all(manifest, Backend::Rocm, &mut settings)?;
        }
        given.apply(&mut settings, Backend::Rocm, reporter);
        settings.search = settings.whole_search(Backend::Rocm);
        Ok(settings)
    }
}

/// [`SourceOptions`] and the rest of a command line, checked and made absolute.
#[derive(Debug, Default)]
pub struct Given {
    include: Vec<PathBuf>,
    defines: Vec<Define>,
    exclusions: Exclusions,
    cuda_arch: Option<u32>,
    warp: Option<WarpModel>,
    flags: Flags,
    /// The sources that were named after the first.
    pub more_sources: Vec<PathBuf>,
    library_files: Vec<PathBuf>,
}

impl Given {
    pub fn new(options: &SourceOptions, project: &Project, environment: &Environment) -> Result<Self> {
        let folder = |path: &PathBuf| {
            observed::path(&environment.absolute(path));
            let real = environment.absolute(path).canonicalize().ok().filter(|real| real.is_dir());
            real.ok_or_else(|| {
                resolve::missing_folder(environment.working_directory(), &path.to_string_lossy()).misuse()
            })
        };
        let here = environment.working_directory().canonicalize().cannot("open", environment.working_directory())?;
        let exclusions = Exclusions::new(options.exclude.clone(), &[&project.root, &here]);
        Ok(Self {
            include: options.include.iter().map(folder).collect::<Result<_>>()?,
            defines: options.defines.clone(),
            exclusions: exclusions.map_err(|(_, why)| Diagnostic::error("bad-glob", why).misuse())?,
            cuda_arch: options.cuda_arch,
            warp: options.warp,
            ..Self::default()
        })
    }

    /// Takes compiler options as nvcc would, and returns the architectures among them.
    pub fn add_flags(
        &mut self,
        words: &[String],
        backend: Backend,
        environment: &Environment,
        reporter: &mut dyn Reporter,
    ) -> Result<Vec<String>> {
        let here = environment.working_directory();
        self.flags = Flags::from_command_line(words)?.with_files_read(here).anchored(here);
        flags::conclude(flags::lacked(&self.flags.reaching(Reach::Device), backend), reporter)?;
        Ok(self.flags.take_archs(backend.device_compiler()))
    }

    /// Takes the files that were named after the project's own path: sources, and objects and libraries to link.
    pub fn add_files(&mut self, paths: &[PathBuf], project: &Project, environment: &Environment) -> Result<()> {
        for path in paths {
            observed::path(&environment.absolute(path));
            match Project::locate(path, environment)?.single_file {
                Some(file) if is_for_linker(&file) => self.library_files.push(file),
                Some(file) if project.single_file.is_some() && project.manifest_path().is_none() => {
                    self.more_sources.push(file)
                }
                _ => {
                    let message = format!("{} cannot be built together with the path before it", path.display());
                    let hint = "name one folder or several source files; a kernelwright.toml can list any mixture";
                    return Err(Diagnostic::error("usage", message).hint(hint).misuse());
                }
            }
        }
        Ok(())
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclusions.exclude(path)
    }

    /// Warnings for the `--exclude` globs that match none of `files`.
    pub fn idle_exclusions(&self, files: &[PathBuf]) -> Vec<Diagnostic> {
        let idle = self.exclusions.idle(files).into_iter().map(|index| &self.exclusions.patterns[index]);
        idle.map(|pattern| Diagnostic::warning("empty-glob", format!("--exclude `{pattern}` matches no source")))
            .collect()
    }

    fn apply(&self, settings: &mut Settings, backend: Backend, reporter: &mut dyn Reporter) {
        self.apply_flags(settings);
        let mut listed: Vec<_> = self.include.iter().cloned().chain(settings.search.all.drain(..)).collect();
        for flags in [&mut settings.host_flags, &mut settings.device_flags] {
            flags.map_values(&Role::SEARCH, |folder| {
                if Path::new(folder).is_absolute() && is_system_folder(Path::new(folder)) {
                    listed.push(folder.into());
                    return None;
                }
                Some(folder.to_owned())
            });
        }
        let mut seen = FxHashSet::default();
        for folder in listed {
            if backend == Backend::Rocm && is_cuda_toolkit_folder(&folder) && !folder.join("hip").is_dir() {
                let message = format!("{} holds NVIDIA's headers, and is left out for ROCm", folder.display());
                reporter.diagnostics([Diagnostic::note("toolkit-include", message)]);
                continue;
            }
            let list = if is_system_folder(&folder) { &mut settings.system_include } else { &mut settings.search.all };
            if seen.insert(folder.clone()) {
                list.push(folder);
            }
        }
        // A later definition replaces an earlier one, instead of drawing a warning for each source.
        let (mut defines, mut seen) = ([&settings.defines[..], &self.defines].concat(), FxHashSet::default());
        defines.reverse();
        defines.retain(|define| seen.insert(define.name().to_owned()));
        defines.reverse();
        let mut levels = defines.extract_if(.., |define| backend == Backend::Rocm && define.name() == "__CUDA_ARCH__");
        settings.cuda_arch = levels.next().and_then(|define| define.value().parse().ok()).or(settings.cuda_arch);
        drop(levels);
        settings.defines = defines;
        settings.cuda_arch = self.cuda_arch.or(settings.cuda_arch);
        settings.warp = self.warp.or(settings.warp);
    }

    /// The command line's options come after the manifest's, and so win.
    fn apply_flags(&self, settings: &mut Settings) {
        let mut given = self.flags.clone();
        // It must not reach the sources in C, as it would among the host's options.
        if let Some(standard) = given.take(|flag| flag.role() == Role::Standard).last(Role::Standard) {
            settings.standard = Some(standard.to_owned());
            settings.host_flags.take(|flag| flag.role() == Role::Standard);
            settings.device_flags.take(|flag| flag.role() == Role::Standard);
        }
        let in_manifest = settings.rdc.or(settings.device_flags.take_relocatable());
        settings.rdc = given.take_relocatable().or(in_manifest);
        settings.host_flags = settings.host_flags.and(&given.reaching(Reach::Compiles));
        settings.device_flags = settings.device_flags.and(&given.reaching(Reach::Device));
        settings.link_flags = settings.link_flags.and(&given.reaching(Reach::Link));
        settings.library_files.extend_from_slice(&self.library_files);
        // The driver's stub must never be loaded.
        let folders = given.values(&[Role::LibraryFolder]).map(PathBuf::from);
        settings.run_paths.extend(folders.filter(|folder| folder.is_absolute() && !folder.ends_with("stubs")));
    }
}

/// Loads sources as units, once each, in the order of their paths.
fn load_units(graph: &mut IncludeGraph, mut paths: Vec<PathBuf>) -> Result<Vec<Unit>> {
    paths.sort();
    let mut units: Vec<Unit> = Vec::new();
    for path in paths {
        if let Some(language) = Language::of(&path) {
            let file = graph.load(&path)?.ok_or("it is not a file").cannot("read", &path)?;
            if units.last().is_none_or(|last| file > last.file) {
                units.push(Unit { file, path, language });
            }
        }
    }
    Ok(units)
}

fn can_compile(backend: Backend, language: Language) -> bool {
    match language {
        Language::C | Language::Cpp => true,
        Language::Cuda => matches!(backend, Backend::Cuda | Backend::Rocm | Backend::Emulator),
        Language::AscendC => backend == Backend::Ascend,
        Language::Hip => backend == Backend::Rocm,
    }
}

/// Whether a file is an object or a library, by its name.
pub fn is_for_linker(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".o", ".a", ".so"].iter().any(|suffix| name.ends_with(suffix)) || name.contains(".so.")
}
