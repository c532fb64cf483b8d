//! Whether an artifact holds each operator that its target declares.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSymbol};
use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::operators::dispatch::Dispatch;
use crate::plan::{Prepared, Product};
use crate::vocabulary::Kind;

/// The start of an ELF64 little-endian header, and Ascend's number in its `e_machine`.
const ELF64: &[u8] = b"\x7fELF\x02\x01";
const ASCEND_MACHINE: [u8; 2] = 0x1029_u16.to_le_bytes();

pub fn check(product: &Product, built: &Path, prepared: &Prepared) -> Result<()> {
    // A program's linker has resolved every call, and may drop the entry points that nothing calls.
    if matches!(prepared.target.kind(), Kind::DeviceCode | Kind::Executable) {
        return Ok(());
    }
    let Some(dispatch) = Dispatch::of(&prepared.target, prepared.backend)? else { return Ok(()) };
    let bytes = std::fs::read(built).cannot("read", built)?;
    let Some(symbols) = Symbols::of(&bytes) else { return Ok(()) };
    let is_judged = !prepared.backend.abilities().is_untested || has_ascend_image(&bytes);

    let (artifact, mut errors) = (product.path.display(), Vec::new());
    for entry in dispatch.entries.iter().filter(|_| is_judged) {
        let missing = |symbol: &str| {
            let message = format!("{artifact} lacks the operator `{}`: it has no `{symbol}`", entry.operator.name);
            Diagnostic::error("missing-operator", message)
        };
        if !symbols.defined.contains(entry.symbol().as_bytes()) {
            let hidden = missing(&entry.symbol()).hint("a link flag, such as a version script, is hiding it");
            errors.push(dispatch.interface.locate(hidden, entry.operator));
        }
        for (_, definition) in entry.implementations.iter().filter(|(_, definition)| symbols.lacks(&definition.name)) {
            let hint = format!(
                "this definition must be compiled, outside any namespace, and have the parameters of `{}`",
                entry.symbol()
            );
            errors.push(missing(&definition.name).at(&definition.file, definition.line).hint(hint));
        }
    }
    Error::if_any(ErrorKind::Failed, errors)
}

pub(super) fn has_ascend_image(bytes: &[u8]) -> bool {
    memchr::memmem::find_iter(bytes, ELF64).any(|at| bytes.get(at + 18..at + 20) == Some(&ASCEND_MACHINE))
}

/// The symbols that a library offers and needs.
#[derive(Default)]
struct Symbols<'a> {
    defined: FxHashSet<&'a [u8]>,
    undefined: Vec<&'a [u8]>,
}

impl<'a> Symbols<'a> {
    /// `None` for a lone object, and for an archive whose symbols link-time optimisation has yet to make.
    fn of(bytes: &'a [u8]) -> Option<Self> {
        let mut symbols = Self::default();
        if let Ok(archive) = ArchiveFile::parse(bytes) {
            for member in archive.members() {
                symbols.add(object::File::parse(member.ok()?.data(bytes).ok()?).ok()?.symbols());
            }
            return (!symbols.defined.contains(b"__gnu_lto_slim".as_slice())).then_some(symbols);
        }
        let library = object::File::parse(bytes).ok().filter(|file| file.kind() == ObjectKind::Dynamic)?;
        symbols.add(library.dynamic_symbols());
        Some(symbols)
    }

    fn add(&mut self, symbols: impl Iterator<Item = impl ObjectSymbol<'a>>) {
        for symbol in symbols.filter(ObjectSymbol::is_global) {
            let name = symbol.name_bytes().unwrap_or_default();
            if symbol.is_undefined() {
                self.undefined.push(name);
            } else {
                self.defined.insert(name);
            }
        }
    }

    /// Whether a function is called and not there. One that is there may be hidden, and so not among `defined`.
    fn lacks(&self, function: &str) -> bool {
        let mangled = format!("_Z{}{function}", function.len());
        let is_it = |name: &[u8]| name == function.as_bytes() || name.starts_with(mangled.as_bytes());
        self.undefined.iter().any(|name| is_it(name) && !self.defined.contains(name))
    }
}
