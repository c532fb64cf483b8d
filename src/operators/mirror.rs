//! The generated sources that a translated tree needs, since it is compiled without kernelwright.

use std::path::Path;

use super::definitions::COMMON_HEADER;
use super::dispatch::Dispatch;
use super::generate;
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::event::{Event, Reporter};
use crate::host::owned_tree::Output;
use crate::manifest::{Given, Project};
use crate::translate::COMPAT_FOLDER;
use crate::vocabulary::Backend;

/// A tree whose entry points cannot be generated is still translated, with a warning.
pub fn for_mirror(project: &Project, given: &Given, reporter: &mut dyn Reporter) -> Vec<Output> {
    if !project.declares_operators() {
        return Vec::new();
    }
    outputs(project, given).unwrap_or_else(|error| {
        reporter.diagnostics(error.diagnostics.into_iter().map(|cause| Diagnostic {
            level: Level::Warning,
            message: format!("the translation has no entry points: {}", cause.message),
            ..cause
        }));
        Vec::new()
    })
}

fn outputs(project: &Project, given: &Given) -> Result<Vec<Output>> {
    // The translation has reported these sources' notes already.
    let targets = project.targets(Backend::Rocm, &[], given, &mut |_: Event| {})?;
    let mut outputs = Vec::new();
    for target in &targets {
        let Some(dispatch) = Dispatch::of(target, Backend::Rocm)? else { continue };
        let folder = Path::new(COMPAT_FOLDER).join(&target.name);
        outputs.extend(generate::sources(&dispatch, false).map(|(name, text)| Output::bytes(folder.join(name), text)));
    }
    if targets.iter().any(generate::needs_common_header) {
        outputs.push(Output::bytes(COMMON_HEADER.0, COMMON_HEADER.1));
    }
    Ok(outputs)
}
