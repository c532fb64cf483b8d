//! nvcc. The host compiler links, so that link flags need no translation.

use std::path::Path;

use super::cpu::HostLinker;
use super::dialect::{Compile, Dialect, Driver, Invocation, Link, Options, compiler_path, system_folder, words};
use super::plain_paths::PlainPaths;
use crate::diagnostic::{Diagnostic, Result};
use crate::options::{Compiler, Role, through_nvcc};
use crate::toolchain::archs::Arch;
use crate::toolchain::{DeviceCompiler, HostTools, matching};
use crate::vocabulary::DeviceFormat;

/// Linux limits one argument to 128 KiB, and nvcc adds options of its own.
const DEFINES_LIMIT: usize = 126 * 1024;
/// The bytes that nvcc puts around each: ` -D "…"`.
const DEFINE_OVERHEAD: usize = 6;

pub struct Nvcc {
    /// nvcc and its `-ccbin`.
    program: Vec<String>,
    user_flags: Vec<String>,
    include: Vec<String>,
    /// `-L` for the folder of the runtime library.
    runtime_folder: Option<String>,
    /// The shared runtime's file name. Wheels ship it with no `libcudart.so`.
    shared_runtime: String,
    linker: HostLinker,
}

impl Nvcc {
    pub fn new(nvcc: &DeviceCompiler, host: &HostTools, paths: &mut PlainPaths) -> Self {
        // A launcher such as ccache is left out: nvcc takes one program, and gives it nothing cacheable.
        let host_compiler = paths.file(&host.for_nvcc.program).to_string_lossy().into_owned();
        let mut program = words(&[&compiler_path(&nvcc.program, paths), "-ccbin", &host_compiler]);
        program.extend(host.for_nvcc.arguments.iter().map(|argument| through_nvcc(argument)));
        let folders = nvcc.include.iter().flat_map(|folder| [folder.clone(), folder.join("cccl")]);
        let runtime = nvcc.library_folders.iter().find(|folder| folder.join("libcudart_static.a").is_file());
        Self {
            program,
            user_flags: nvcc.flags.clone(),
            include: folders.filter_map(|folder| system_folder(&folder, paths)).collect(),
            runtime_folder: runtime.map(|folder| format!("-L{}", paths.folder(folder))),
            shared_runtime: (runtime.and_then(|folder| matching(folder, "libcudart.so*").pop()))
                .and_then(|file| Some(file.file_name()?.to_string_lossy().into_owned()))
                .unwrap_or_else(|| "libcudart.so".to_owned()),
            linker: HostLinker(host.cpp.command()),
        }
    }

    fn invocation(&self, head: Vec<String>, movable: Vec<String>, tail: Vec<String>) -> Invocation {
        Invocation {
            head: [self.program.clone(), head].concat(),
            movable,
            tail,
            driver: Driver::Nvcc,
            ..Invocation::default()
        }
    }
}

impl Dialect for Nvcc {
    /// nvcc gives each of its steps to a shell as one argument, whether or not the options came in a file.
    fn check(&self, options: &Options) -> Result<()> {
        let defines = options.defines.iter().map(String::as_str).chain(options.device_flags.values(&[Role::Define]));
        let size: usize = defines.map(|define| define.len() + DEFINE_OVERHEAD).sum();
        if size <= DEFINES_LIMIT {
            return Ok(());
        }
        let message =
            format!("the defines take {} KiB, and nvcc can pass on only {} KiB", size >> 10, DEFINES_LIMIT >> 10);
        Err(Diagnostic::error("unusable-argument", message)
            .hint("move them to a header that the sources include")
            .misuse())
    }

    fn compile_for_device(&self, options: &Options, compile: Compile<'_>) -> Option<Invocation> {
        // nvcc warns of an option that is given twice.
        let mut head = words(&["-x", "cu"]);
        if !options.device_flags.has(Role::Standard) {
            head.push(format!("-std={}", options.standard.replace("gnu", "c")));
        }
        if !options.device_flags.has(Role::Optimize) {
            head.push(if options.is_debug { "-O0" } else { "-O3" }.to_owned());
        }
        head.extend(words(if options.is_debug { &["-g", "-G"] } else { &[] }));
        // clang allows both unasked, so one source can serve both vendors.
        head.extend(words(&["--expt-relaxed-constexpr", "--expt-extended-lambda", "-Xcompiler=-fPIC"]));
        head.extend(options.is_relocatable.then(|| "-rdc=true".to_owned()));
        let mode = match compile.module {
            None => {
                head.extend(code_flags(&options.archs));
                "-c"
            }
            Some((format, archs)) => {
                head.extend(archs.iter().map(|arch| format!("-arch={}", arch.name)));
                if format == DeviceFormat::Ptx { "-ptx" } else { "-cubin" }
            }
        };
        let mut movable: Vec<_> = options.defines.iter().map(|define| format!("-D{}", escape_define(define))).collect();
        movable.extend(options.quote_include.iter().map(|folder| format!("-Xcompiler=-iquote,{folder}")));
        movable.extend(options.include.iter().map(|folder| format!("-I{folder}")));
        movable.extend(options.system_include.iter().flat_map(|folder| words(&["-isystem", folder])));
        let files = words(&["-MD", "-MF", compile.depfile, mode, compile.source, "-o", compile.output]);
        let tail = [options.device_flags.spell(Compiler::Nvcc), self.user_flags.clone(), files].concat();
        Some(self.invocation(head, movable, tail))
    }

    fn host_flags(&self) -> Vec<String> {
        self.include.iter().flat_map(|folder| words(&["-isystem", folder])).collect()
    }

    fn link_device_code(&self, options: &Options, objects: &[String], output: &str) -> Option<Invocation> {
        let mut head = words(&["-dlink", "-Xcompiler=-fPIC"]);
        head.extend(code_flags(&options.archs).chain(self.runtime_folder.clone()));
        let tail =
            [options.device_flags.spell(Compiler::Nvcc), self.user_flags.clone(), words(&["-o", output])].concat();
        Some(self.invocation(head, objects.to_vec(), tail))
    }

    /// Unless it is shared, the runtime is linked statically, as nvcc does, so that the result loads with no toolkit around.
    fn link(&self, options: &Options, link: Link<'_>) -> Invocation {
        let mut flags = [link.flags, self.runtime_folder.as_slice()].concat();
        flags.extend(options.is_relocatable.then(|| "-lcudadevrt".to_owned()));
        let runtime = if options.shares_runtime { &format!("-l:{}", self.shared_runtime) } else { "-lcudart_static" };
        flags.extend(words(&[runtime, "-lrt", "-ldl"]));
        self.linker.link(options, Link { flags: &flags, ..link })
    }
}

fn code_flags(archs: &[Arch]) -> impl Iterator<Item = String> {
    archs
        .iter()
        .flat_map(|arch| arch.images().map(|image| format!("-gencode=arch={},code={image}", arch.virtual_name())))
}

/// nvcc undoes one level of backslashes and splits at commas, then puts the rest in a shell's double quotes.
fn escape_define(define: &str) -> String {
    define.chars().fold(String::new(), |mut text, c| {
        text.push_str(match c {
            '\\' => r"\\\",
            '$' | '`' => r"\\",
            ',' | '"' => r"\",
            _ => "",
        });
        text.push(c);
        text
    })
}

/// nvcc puts a source's real path in a shell's double quotes, whatever link led to it.
/// A source can be included from the build folder instead, but that folder has no such way out.
pub fn check_build_folder(folder: &Path) -> Result<()> {
    let text = folder.to_string_lossy();
    match ["`", "$(", "${", "$[", "\"", "\\", "\n"].into_iter().find(|part| text.contains(part)) {
        None => Ok(()),
        Some(part) => {
            Err(Diagnostic::error("unusable-path", format!("nvcc would give the {part:?} in {text} to a shell"))
                .hint("choose another --out")
                .misuse())
        }
    }
}
