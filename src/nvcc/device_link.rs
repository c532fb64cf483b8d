//! Links relocatable device code into one object that any linker takes.
//!
//! Each relocatable object refers to its device code by a symbol. This defines those symbols, and no others, so that a
//! program may hold several such links.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashSet;

use super::host;
use super::session::Session;
use crate::backend::{Dialect, NAMES_ITS_BUNDLES, Options, words};
use crate::binary;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::execute::explain::demangle;
use crate::execute::messages;
use crate::host::files::parent;
use crate::options::{Compiler, Flags, Role};

const CODE: &str = "__hip_fatbin";
/// Where the runtime's handle for that code is kept, so that it is loaded once.
const HANDLE: &str = "__hip_gpubin_handle";
const CODE_SECTION: &str = ".hip_fatbin";

/// An old clang gives those symbols one name in all objects, so a program would keep the code of only one link.
pub fn name_apart(session: &mut Session<'_>, object: &str, id: &str) -> Result<()> {
    if session.settings.hip >= NAMES_ITS_BUNDLES {
        return Ok(());
    }
    let renames = [CODE, HANDLE].map(|symbol| format!("--redefine-sym={symbol}={symbol}_{id}"));
    session.run(&[words(&["objcopy"]), renames.to_vec(), words(&["--", object])].concat())
}

#[derive(Default)]
struct Inputs {
    /// Copies of the relocatable objects, with plain names.
    objects: Vec<String>,
    seen: FxHashSet<blake3::Hash>,
    /// What follows [`CODE`] in the symbols that objects refer to, and in those that an earlier link has defined.
    wanted: BTreeSet<String>,
    defined: BTreeSet<String>,
}

impl Inputs {
    fn add_file(&mut self, path: &Path, session: &Session<'_>) -> Result<()> {
        let bytes = binary::map(path).cannot("read", path)?;
        let Ok(archive) = ArchiveFile::parse(&*bytes) else { return self.add_object(&bytes, session) };
        for member in archive.members() {
            let member = member.cannot("read", path)?;
            if member.is_thin() {
                self.add_file(&parent(path).join(&*String::from_utf8_lossy(member.name())), session)?;
            } else {
                self.add_object(member.data(&*bytes).cannot("read", path)?, session)?;
            }
        }
        Ok(())
    }

    fn add_object(&mut self, bytes: &[u8], session: &Session<'_>) -> Result<()> {
        let Ok(object) = object::File::parse(bytes) else { return Ok(()) };
        if object.kind() != object::ObjectKind::Relocatable {
            return Ok(());
        }
        for symbol in object.symbols().filter(ObjectSymbol::is_global) {
            let suffix = symbol.name().ok().and_then(|name| name.strip_prefix(CODE)).map(str::to_owned);
            if symbol.is_undefined() { &mut self.wanted } else { &mut self.defined }.extend(suffix);
        }
        let is_bundle = |name: &str| name.starts_with("__CLANG_OFFLOAD_BUNDLE__hip");
        if object.sections().any(|section| section.name().is_ok_and(is_bundle)) && self.seen.insert(blake3::hash(bytes))
        {
            self.objects.push(session.write(&format!("relocatable-{}.o", self.objects.len()), bytes)?);
        }
        Ok(())
    }
}

/// The objects and archives that a link with these words reads.
fn files_in(link: &[String], session: &Session<'_>) -> Vec<PathBuf> {
    let (flags, absolute) =
        (Flags::parse(link, Compiler::Gcc), |path: &str| session.environment.absolute(Path::new(path)));
    let mut files: Vec<_> =
        flags.each().filter(|flag| flag.is_input()).map(|flag| absolute(&flag.words()[0])).collect();
    for library in flags.values(&[Role::Library]) {
        let name = library.strip_prefix(':').map_or_else(|| format!("lib{library}.a"), str::to_owned);
        files.extend(
            flags.values(&[Role::LibraryFolder]).map(|folder| absolute(folder).join(&name)).find(|file| file.is_file()),
        );
    }
    files.retain(|file| file.is_file());
    files
}

/// Returns whether it has written `output`. It does so for no device code only if that `is_required`.
pub fn run(session: &mut Session<'_>, link: &[String], output: &str, is_required: bool) -> Result<bool> {
    let mut inputs = Inputs::default();
    files_in(link, session).iter().try_for_each(|file| inputs.add_file(file, session))?;
    let lacking: Vec<_> = inputs.wanted.difference(&inputs.defined).collect();
    if lacking.is_empty() && !is_required {
        return Ok(false);
    }
    let mut text = String::from(".section .note.GNU-stack,\"\",@progbits\n");
    if !lacking.is_empty() {
        let labels = |start: &str| -> String {
            lacking
                .iter()
                .map(|suffix| format!(".globl {start}{suffix}\n.hidden {start}{suffix}\n{start}{suffix}:\n"))
                .collect()
        };
        let code = linked_code(session, &inputs.objects)?;
        text += &format!(".section {CODE_SECTION},\"a\",@progbits\n.p2align 12\n{}.incbin \"{code}\"\n", labels(CODE));
        text += &format!(".bss\n.p2align 3\n{}.zero 8\n", labels(HANDLE));
    }
    let source = session.write("device_link.s", text)?;
    session.run(&words(&[&host::compiler(session)?, "-c", &source, "-o", output])).map(|()| true)
}

/// Returns the file that holds the code for every architecture.
fn linked_code(session: &mut Session<'_>, objects: &[String]) -> Result<String> {
    let archive = session.scratch_file("linked.a");
    let options = Options { is_relocatable: true, ..session.hipcc_options() };
    let mut invocation = session.settings.hipcc.archive(&options, objects, &archive).unwrap_or_default();
    invocation.movable.insert(0, "-O3".to_owned());
    let reply = session.run_hipcc(invocation, &[], false)?;
    if !reply.success {
        let lines: Vec<_> = messages::gist(&reply.text).into_iter().map(demangle).collect();
        let hint = "a device function or variable must be defined once, in a source that is compiled with -dc and given to this link";
        return Err(Diagnostic::error("tool-output", "the device link failed")
            .detail(lines.join("\n"))
            .hint(hint)
            .failure());
    }
    if session.is_dry_run() {
        return Ok(archive);
    }
    let bytes = std::fs::read(&archive).cannot("read", Path::new(&archive))?;
    let members = ArchiveFile::parse(&*bytes).cannot("read", Path::new(&archive))?.members().flatten();
    let mut objects = members.filter_map(|member| object::File::parse(member.data(&*bytes).ok()?).ok());
    let code = objects.find_map(|object| object.section_by_name(CODE_SECTION)?.data().ok());
    session
        .write("device_code", code.ok_or("hipcc has left it out").cannot("find device code in", Path::new(&archive))?)
}
