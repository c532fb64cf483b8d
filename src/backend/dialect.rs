//! What the plan asks of a compiler's command line, and the parts that all dialects share.

use std::path::Path;

use super::plain_paths::PlainPaths;
use crate::diagnostic::Result;
use crate::options::Flags;
use crate::toolchain::archs::Arch;
use crate::vocabulary::DeviceFormat;

/// A command, before it is known whether its arguments fit on a command line.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// Arguments for `env`.
    pub environment: Vec<String>,
    /// The program, and the arguments that it must see for itself.
    pub head: Vec<String>,
    /// Arguments that may move to a response file.
    pub movable: Vec<String>,
    pub tail: Vec<String>,
    pub driver: Driver,
    /// It is clang, compiling in several passes, of which its depfile shows only one.
    pub has_hidden_passes: bool,
}

/// A family of programs whose flags and passes we know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Driver {
    Nvcc,
    /// It takes any argument that ends in `.a` for an archive to unpack, or in `.cpp` for a source, unless that is in
    /// a response file.
    Hipcc,
    /// gcc, clang, and the tools that take a response file as they do.
    #[default]
    Host,
}

/// What all the compiles of one target share. Its paths are plain.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Sorted, so that their order in the request rebuilds nothing.
    pub archs: Vec<Arch>,
    pub standard: String,
    pub is_debug: bool,
    pub is_relocatable: bool,
    /// The vendor's runtime must be the one that the rest of the process has loaded.
    pub shares_runtime: bool,
    pub defines: Vec<String>,
    pub quote_include: Vec<String>,
    pub include: Vec<String>,
    pub system_include: Vec<String>,
    pub host_flags: Flags,
    pub device_flags: Flags,
}

impl Options {
    /// The flags that gcc and clang spell alike.
    pub(super) fn common_flags(&self) -> Vec<String> {
        let mut flags = words(if self.is_debug { &["-O0", "-g", "-fPIC"] } else { &["-O3", "-fPIC"] });
        flags.extend(self.defines.iter().map(|define| format!("-D{define}")));
        flags.extend(self.quote_include.iter().flat_map(|folder| words(&["-iquote", folder])));
        flags.extend(self.include.iter().map(|folder| format!("-I{folder}")));
        flags.extend(self.system_include.iter().flat_map(|folder| words(&["-isystem", folder])));
        flags
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Compile<'a> {
    pub source: &'a str,
    pub output: &'a str,
    pub depfile: &'a str,
    /// Asks for a loadable module instead of an object. NVIDIA's are for one architecture each.
    pub module: Option<(DeviceFormat, &'a [Arch])>,
}

impl Compile<'_> {
    /// The end of a command for gcc or clang.
    pub(super) fn files(self) -> Vec<String> {
        words(&["-MD", "-MF", self.depfile, "-c", self.source, "-o", self.output])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub objects: &'a [String],
    /// Everything between the objects and the output: `-shared`, libraries and the user's flags.
    pub flags: &'a [String],
    pub output: &'a str,
}

pub trait Dialect {
    /// Fails if the device compiler cannot be given these options.
    fn check(&self, _options: &Options) -> Result<()> {
        Ok(())
    }

    /// `None` if the backend has no device compiler.
    fn compile_for_device(&self, _options: &Options, _compile: Compile<'_>) -> Option<Invocation> {
        None
    }

    /// Precompiles a header for one architecture's pass, or for the host's. `None` if the device compiler cannot.
    fn precompile(&self, _options: &Options, _compile: Compile<'_>, _arch: Option<&Arch>) -> Option<Invocation> {
        None
    }

    /// The flags of a compile that reads a folder of what [`Self::precompile`] made.
    fn over_precompiled(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether a unit that multiplies matrices is to be compiled through `matrix_pass`.
    fn has_matrix_pass(&self, _options: &Options) -> bool {
        false
    }

    /// What the host compiler needs to use the vendor's runtime.
    fn host_flags(&self) -> Vec<String> {
        Vec::new()
    }

    /// Links relocatable device code into one more object, where that is a step of its own.
    fn link_device_code(&self, _options: &Options, _objects: &[String], _output: &str) -> Option<Invocation> {
        None
    }

    /// Makes an archive, where `ar` would not do.
    fn archive(&self, _options: &Options, _objects: &[String], _output: &str) -> Option<Invocation> {
        None
    }

    /// The symbols that every such archive defines, so that a program would keep the device code of only one.
    fn archive_symbols(&self, _options: &Options) -> &'static [&'static str] {
        &[]
    }

    fn link(&self, options: &Options, link: Link<'_>) -> Invocation;
}

pub fn words(list: &[&str]) -> Vec<String> {
    list.iter().map(|&word| word.to_owned()).collect()
}

/// The text of a file that gives a compiler these words.
pub fn response_file(words: &[String]) -> String {
    words.iter().map(|word| format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\""))).collect()
}

/// `-isystem` for a toolkit's headers. Naming `/usr/include` would break the C++ library's `#include_next`.
pub fn system_folder(folder: &Path, paths: &mut PlainPaths) -> Option<String> {
    (folder != Path::new("/usr/include") && folder.is_dir()).then(|| paths.folder(folder))
}

/// The plain path of a toolkit's compiler, through its root, so that `../` from it still works.
pub fn compiler_path(program: &Path, paths: &mut PlainPaths) -> String {
    let root = program.ancestors().nth(2).unwrap_or(program);
    let below = program.strip_prefix(root).unwrap_or(program);
    Path::new(&paths.folder(root)).join(below).to_string_lossy().into_owned()
}
