//! Reads the compiler options in a target's tables.

use toml::Spanned;

use super::schema::Manifest;
use super::tables::TargetTable;
use super::target::Settings;
use crate::diagnostic::{Diagnostic, ErrorKind, Level, Result, quoted_list};
use crate::event::Reporter;
use crate::host::files::parent;
use crate::options::{Compiler, Flags, Role, at_least_17};
use crate::vocabulary::Backend;

/// Adds a target's options for one backend to `settings`, whose other keys have been read.
pub fn merge(
    manifest: &Manifest,
    table: &TargetTable,
    backend: Backend,
    settings: &mut Settings,
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let root = parent(&manifest.path);
    let read = |words: &[String], compiler| Flags::parse(words, compiler).with_files_read(root).anchored(root);
    for lists in table.with(backend) {
        settings.host_flags = settings.host_flags.and(&read(&lists.host_flags, Compiler::Gcc));
        let for_link = Flags::parse(&lists.link_flags, Compiler::Gcc).anchored(root);
        settings.link_flags = settings.link_flags.and(&for_link);
    }
    let at = |list: &Spanned<Vec<String>>, finding| manifest.locate(finding, list.span());

    let mut own = Flags::default();
    if let Some(list) = table.of(backend).and_then(|own| own.flags.as_ref()) {
        own = read(list.get_ref(), backend.compiler());
        reporter.conclude(ErrorKind::Usage, lacked(&own, backend).into_iter().map(|finding| at(list, finding)))?;
    }
    if let Some(list) = table.inherited_by(backend).and_then(|of_nvcc| of_nvcc.flags.as_ref()) {
        let mut left = read(list.get_ref(), Compiler::Nvcc);
        let mut inherited = left.take_inherited();
        if table.of(backend).is_some_and(|own| own.std.is_some()) {
            inherited.take(|flag| flag.role() == Role::Standard);
        }
        // An old standard is what nvcc once needed to be told. HIP's libraries need a newer one.
        inherited.map_values(&[Role::Standard], |standard| Some(at_least_17(standard)));
        // They were written for another backend, so they cannot stop this one.
        let unmet = lacked(&inherited.and(&own), backend).into_iter().filter(|finding| finding.level == Level::Error);
        reporter.diagnostics(unmet.map(|finding| at(list, Diagnostic { level: Level::Warning, ..finding })));
        reporter.diagnostics(defines_left(&left, &own, settings, backend).map(|note| at(list, note)));
        own = inherited.and(&own);
    }
    settings.device_flags = settings.device_flags.and(&own);
    Ok(())
}

/// What is to be said of the options that a backend's device compiler lacks.
pub fn lacked(flags: &Flags, backend: Backend) -> Vec<Diagnostic> {
    flags.lacked_by(backend.compiler(), &format!("the {backend} backend"))
}

/// A macro in nvcc's `flags` is for nvcc alone, which its author may not know.
fn defines_left(of_nvcc: &Flags, own: &Flags, settings: &Settings, backend: Backend) -> Option<Diagnostic> {
    let (mut left, defined) = (of_nvcc.defines(&[]), own.defines(&settings.defines));
    left.retain(|define| defined.iter().all(|other| other.name() != define.name()));
    if left.is_empty() {
        return None;
    }
    let message = format!("the cuda table's `flags` define {} for nvcc, and not for {backend}", quoted_list(left));
    Some(Diagnostic::note("nvcc-flag", message).hint("a macro in that table's `defines` holds for both"))
}
