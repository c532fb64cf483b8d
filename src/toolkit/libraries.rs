//! A toolkit's `lib64/`. Each library leads calls on to ROCm's, which it opens when the program starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use object::read::elf::{Dyn, ElfFile64};
use object::{Object, ObjectSymbol, SymbolKind};

use super::contents::{self, CONTENTS, Library};
use super::settings::{LIBRARY_FOLDER, Settings};
use crate::backend::words;
use crate::binary;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::host::owned_tree::{Content, Output};
use crate::host::process::ask;
use crate::sources::file::SourceFile;
use crate::toolchain::{Toolchain, matching};
use crate::translate::WARPS_MAY_DIFFER;
use crate::vendor::names;

pub const RUNTIME: &str = "amdhip64";
const EMPTY_ARCHIVE: &str = "!<arch>\n";

/// One of ROCm's shared libraries, by the name that `-l` takes.
pub fn find(name: &str, toolchain: &Toolchain) -> Option<PathBuf> {
    let own = toolchain.device.iter().flat_map(|hipcc| &hipcc.library_folders);
    own.chain(&toolchain.library_path).find_map(|folder| matching(folder, &format!("lib{name}.so*")).pop())
}

/// Compiles the libraries in a scratch folder, which already has the toolkit's headers.
pub struct Maker<'a> {
    pub settings: &'a Settings,
    pub toolchain: &'a Toolchain,
    pub rocm_include: &'a Path,
    pub scratch: &'a Path,
    pub environment: &'a Environment,
}

impl Maker<'_> {
    pub fn all(&self, runtime: &Path) -> Result<Vec<Output>> {
        let mut files = self.runtime(runtime)?;
        files.extend(self.newer_cpp_library(runtime)?);
        let empty = CONTENTS.empty_libraries.iter().map(|name| Output::bytes(format!("lib{name}.a"), EMPTY_ARCHIVE));
        files.extend(empty);
        for library in &CONTENTS.library {
            let object = match (library.rocm().and_then(|rocm| find(rocm, self.toolchain)), library.how_to_install()) {
                (Some(real), _) => self.loader(&real, &library.cuda, ".hidden")?,
                (None, Some(cure)) => self.refusal(library, &cure)?,
                (None, None) => continue,
            };
            files.push(self.archive(&library.cuda, &[object])?);
            files.push(self.script(
                &format!("lib{}.so", library.cuda),
                &[&format!("lib{}_static.a", library.cuda)],
                "",
            ));
        }
        Ok(files.into_iter().map(|file| Output { path: Path::new(LIBRARY_FOLDER).join(file.path), ..file }).collect())
    }

    fn runtime(&self, real: &Path) -> Result<Vec<Output>> {
        let hip =
            |cuda: &str| names::lookup(cuda.as_bytes()).filter(|name| name.support.includes(self.settings.hip))?.hip;
        let attributes = CONTENTS.attributes.iter();
        let attributes = attributes.filter_map(|(name, number)| Some((number, hip(&format!("cudaDevAttr{name}"))?)));
        self.write("attributes.h", &list_macro("ATTRIBUTES", attributes))?;
        let statuses =
            names::of_library("runtime").filter(|name| name.starts_with("cudaError") || *name == "cudaSuccess");
        let statuses = statuses.filter_map(|cuda| Some((hip(cuda).filter(|hip| !hip.ends_with("_t"))?, cuda)));
        self.write("statuses.h", &list_macro("STATUSES", statuses))?;
        let mut flags = words(&["-Iinclude", "-include", "kernelwright_host/settings.h", "-D__HIP_PLATFORM_AMD__"]);
        flags.push(format!("-D{WARPS_MAY_DIFFER}"));
        let own_symbols = self.compile("cudart.c", contents::text("libraries/cudart.c"), &flags)?;

        let archive = self.archive("cudart", &[own_symbols.clone(), self.loader(real, "hidden", ".hidden")?])?;
        let versioned = format!("libcudart.so.{}", CONTENTS.release.0);
        let exporting = self.loader(real, "exported", ".protected")?;
        // A library's own name is what a program records, so a whole path there spares it a run path.
        let shared = self.shared(&versioned, &self.place(&versioned), &[own_symbols, exporting])?;
        let link = Output { path: "libcudart.so".into(), content: Content::LinkTo(versioned.into()) };
        let driver = |name| self.script(name, &["libcudart_static.a"], "");
        Ok(vec![archive, shared, link, driver("libcuda.so"), driver("stubs/libcuda.so")])
    }

    /// A runtime that comes with a C++ library of its own cannot be opened once the system's older one is loaded. So
    /// g++ is given a stand-in, which has the program name that library first, by its whole path.
    fn newer_cpp_library(&self, runtime: &Path) -> Result<Vec<Output>> {
        let own = parent(runtime).join("libstdc++.so.6");
        if !own.exists() || ["/usr/lib", "/usr/lib64", "/lib"].iter().any(|system| own.starts_with(system)) {
            return Ok(Vec::new());
        }
        let defines = self.compile("defines.c", "void __cxa_demangle(void) {}\n", &[])?;
        // Linkers leave out a library that nothing refers to.
        let refers =
            "void __cxa_demangle(void);\n__attribute__((used)) static void (*const kept)(void) = __cxa_demangle;\n";
        let refers = Content::CopyOf(self.scratch.join(self.compile("refers.c", refers, &[])?));
        Ok(vec![
            self.shared("rocm-c++.so", &own, &[defines])?,
            Output { path: "rocm-c++.o".into(), content: refers },
            self.script("libstdc++.so", &["rocm-c++.o", "rocm-c++.so"], "-l:libstdc++.so.6"),
        ])
    }

    /// An object that has each function of a shared library, and leads it there.
    fn loader(&self, real: &Path, stem: &str, visibility: &str) -> Result<String> {
        let bytes = binary::map(real).cannot("read", real)?;
        let elf = ElfFile64::<object::Endianness>::parse(&*bytes).cannot("read", real)?;
        let exported =
            elf.dynamic_symbols().filter(|it| it.is_definition() && it.kind() == SymbolKind::Text && !it.is_weak());
        let is_interface = |name: &&str| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && (!name.starts_with('_') || name.contains("hip"))
        };
        let functions: BTreeSet<_> = exported.filter_map(|symbol| symbol.name().ok()).filter(is_interface).collect();
        let name = soname(&elf).or_else(|| real.file_name()?.to_str()).unwrap_or_default();
        let path = Some(real.with_file_name(name)).filter(|path| path.exists()).unwrap_or_else(|| real.to_owned());
        let mut text = format!("#define NAME {name:?}\n#define PATH {path:?}\n#define VISIBILITY {visibility:?}\n");
        text += &list_macro("FUNCTIONS", functions.into_iter().enumerate());
        self.write("library.h", &text)?;
        self.compile(&format!("{stem}-loader.c"), contents::text("libraries/loader.c"), &[])
    }

    /// An object that has each function which a missing library's headers declare. A link that needs it fails, for
    /// lack of a symbol whose name is the cure.
    fn refusal(&self, library: &Library, cure: &str) -> Result<String> {
        let rocm = library.rocm().unwrap_or_default();
        let mut functions = BTreeSet::new();
        for header in matching(&self.rocm_include.join(rocm), "*.h") {
            let file = SourceFile::read(header)?;
            let called =
                (0..file.tokens.len()).filter(|&token| file.is_identifier(token) && file.word(token + 1) == b"(");
            let is_own =
                |name: &String| [rocm, &library.cuda].iter().any(|start| name.to_lowercase().starts_with(start));
            functions.extend(called.map(|token| file.name(token)).filter(is_own));
        }
        let mut text: String =
            functions.iter().map(|name| format!(".globl {name}\n.hidden {name}\n{name}:\n")).collect();
        text += &format!(".hidden {cure:?}\njmp {cure:?}\n.section .note.GNU-stack,\"\",@progbits\n");
        self.compile(&format!("{}.s", library.cuda), &text, &[])
    }

    fn place(&self, name: &str) -> PathBuf {
        self.settings.folder.join(LIBRARY_FOLDER).join(name)
    }

    /// A linker script that stands for other files of the folder, and then for `more`.
    fn script(&self, name: &str, files: &[&str], more: &str) -> Output {
        let files: String = files.iter().map(|file| format!("\"{}\" ", self.place(file).display())).collect();
        Output::bytes(name, format!("/* Made by `kernelwright toolkit`. */\nINPUT({files}{more})\n"))
    }

    fn archive(&self, library: &str, objects: &[String]) -> Result<Output> {
        let name = format!("lib{library}_static.a");
        self.run([self.toolchain.host.archiver()?, words(&["qcsD", &name]), objects.to_vec()].concat())?;
        Ok(Output { content: Content::CopyOf(self.scratch.join(&name)), path: name.into() })
    }

    fn shared(&self, name: &str, soname: &Path, inputs: &[String]) -> Result<Output> {
        let flags = words(&[
            "-shared",
            "-nodefaultlibs",
            "-Xlinker",
            "-soname",
            "-Xlinker",
            &soname.to_string_lossy(),
            "-o",
            name,
        ]);
        self.run([self.toolchain.host.c.command(), flags, inputs.to_vec(), words(&["-ldl", "-lc"])].concat())?;
        Ok(Output { path: name.into(), content: Content::CopyOf(self.scratch.join(name)) })
    }

    /// Returns the name of the object.
    fn compile(&self, name: &str, text: &str, flags: &[String]) -> Result<String> {
        self.write(name, text)?;
        let object = format!("{name}.o");
        // The C compiler may be the one for C++.
        let language = if name.ends_with(".c") { "c" } else { "assembler" };
        let rest = words(&["-O1", "-fPIC", "-w", "-x", language, "-c", name, "-o", &object]);
        self.run([self.toolchain.host.c.command(), flags.to_vec(), rest].concat()).map(|()| object)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        std::fs::write(self.scratch.join(name), text).cannot("write", &self.scratch.join(name))
    }

    fn run(&self, words: Vec<String>) -> Result<()> {
        let reply = ask(self.environment.command(&words[0]).args(&words[1..]).current_dir(self.scratch))?;
        if reply.success {
            return Ok(());
        }
        let message = format!("{} cannot make the toolkit's libraries", words[0]);
        let hint = "`kernelwright doctor --backend rocm` checks the compilers and HIP's headers";
        Err(Diagnostic::error("broken-toolchain", message).detail(reply.text).hint(hint).failure())
    }
}

/// Defines `name(X)` as a call of `X` with each pair.
fn list_macro(name: &str, pairs: impl Iterator<Item = (impl std::fmt::Display, impl std::fmt::Display)>) -> String {
    let calls: String = pairs.map(|(first, second)| format!(" \\\n  X({first}, {second})")).collect();
    format!("#define {name}(X){calls}\n")
}

fn soname<'a>(elf: &ElfFile64<'a>) -> Option<&'a str> {
    let (sections, endian) = (elf.elf_section_table(), elf.endian());
    let (entries, index) = sections.dynamic(endian, elf.data()).ok()??;
    let entry = entries.iter().find(|entry| entry.d_tag(endian) == object::elf::DT_SONAME)?;
    str::from_utf8(entry.string(endian, sections.strings(endian, elf.data(), index).ok()?).ok()?).ok()
}
