//! Prepares a target for the emulator.

use super::{BuildOptions, forced_includes};
use crate::diagnostic::{Diagnostic, Result};
use crate::emulate::{self, WAVE32, WAVE64};
use crate::event::Reporter;
use crate::manifest::{Project, Target};
use crate::plan::{Mirror, Prepared};
use crate::toolchain::archs::Arch;
use crate::translate::layout::Layout;
use crate::unit::pass::LEVELS;
use crate::vocabulary::arch_names;

pub fn prepare(
    prepared: &mut Prepared,
    project: &Project,
    options: &BuildOptions,
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let target = &mut prepared.target;
    let (width, origin) = choose_width(target, project, options)?;
    reporter.status("Building", format!("{} for {width} (from {origin})", target.name));
    let mut level = 0;
    let mirror = forced_includes::mirror_with(target, |target| {
        let (layout, translation);
        layout = Layout::unrenamed(&project.root, &target.graph);
        (translation, level) = emulate::rewrite(target, &layout)?;
        Ok(Mirror::new(layout, translation))
    })?;
    if target.settings.cuda_arch.replace(level).is_none() && level != LEVELS[0] {
        let message =
            format!("__CUDA_ARCH__ is {level}, since a higher value switches on what the emulator cannot run");
        reporter.diagnostics([Diagnostic::note("cuda-arch", message).hint("--cuda-arch VALUE overrides it")]);
    }
    (prepared.archs, prepared.mirror) = (vec![Arch::named(width)], Some(mirror));
    Ok(())
}

/// The width, and its origin, to follow "from".
fn choose_width(target: &Target, project: &Project, options: &BuildOptions) -> Result<(&'static str, &'static str)> {
    let listed = target.settings.archs.as_ref().filter(|(names, _)| !names.is_empty());
    let (names, origin, place) = match listed {
        _ if !options.archs.is_empty() => (&options.archs, "--arch", None),
        Some((names, line)) => (names, "the manifest", project.manifest_path().zip(Some(*line))),
        None => return Ok((WAVE32, "the default; --arch wave64 gives 64 lanes")),
    };
    let refuse = |wrong: Diagnostic| place.into_iter().fold(wrong, |wrong, (file, line)| wrong.at(file, line)).misuse();
    let text = names.join(",");
    let mut widths = Vec::new();
    for word in arch_names(&text) {
        let width = [WAVE32, WAVE64].into_iter().find(|width| width.eq_ignore_ascii_case(word));
        widths.push(width.ok_or_else(|| {
            let message = format!("`{word}`, from {origin}, is not an architecture of the emulator");
            refuse(Diagnostic::error("unknown-arch", message).hint("use `wave32` or `wave64`"))
        })?);
    }
    widths.dedup();
    match widths[..] {
        [width] => Ok((width, origin)),
        _ => {
            let message = format!("an emulator build has exactly one width, but {origin} gives `{text}`");
            let hint = "build once with --arch wave32 and once with --arch wave64, each with its own --out";
            Err(refuse(Diagnostic::error("unknown-arch", message).hint(hint)))
        }
    }
}
