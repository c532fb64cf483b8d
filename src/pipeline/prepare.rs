//! The decisions between reading a target and planning it: architectures, linkage and translation.

use super::build::BuildOptions;
use super::emulate;
use crate::diagnostic::{Diagnostic, Result, counted};
use crate::event::Reporter;
use crate::manifest::{Project, Target};
use crate::plan::{Mirror, Prepared};
use crate::sources::linkage::shared_device_symbol;
use crate::toolchain::archs::{self, Arch};
use crate::toolchain::probes::Probes;
use crate::toolchain::{DeviceCompiler, Toolchain};
use crate::translate::{self, layout::Layout};
use crate::vocabulary::{Backend, Kind};

/// Lets the options win over the manifest, and refuses what cannot be built.
pub fn apply_options(target: &mut Target, options: &BuildOptions) -> Result<()> {
    let settings = &mut target.settings;
    settings.kind = options.kind.or(settings.kind).or(options.default_kind);
    settings.rdc = options.rdc.or(settings.rdc);
    settings.device_format = options.device_format.or(settings.device_format);
    settings.allow_undefined |= options.allow_undefined;
    if options.backend == Backend::Cpu && !options.archs.is_empty() {
        return Err(Diagnostic::error("unknown-arch", "the cpu backend has no architectures")
            .hint("leave --arch out")
            .misuse());
    }
    if options.backend == Backend::Ascend && matches!(target.kind(), Kind::DeviceCode | Kind::TorchExtension) {
        return Err(Diagnostic::error("unsupported-kind", format!("the ascend backend makes no {}", target.kind()))
            .hint("use --kind shared, static or executable")
            .misuse());
    }
    if target.kind() == Kind::DeviceCode && target.device_units().next().is_none() {
        let message = format!("`{}` has no GPU sources for {}, so it has no device code", target.name, options.backend);
        return Err(Diagnostic::error("no-sources", message).hint("choose another --kind or --backend").misuse());
    }
    Ok(())
}

pub fn all(
    targets: Vec<Target>,
    project: &Project,
    options: &BuildOptions,
    toolchain: &Toolchain,
    probes: &mut Probes<'_>,
    reporter: &mut dyn Reporter,
) -> Result<Vec<Prepared>> {
    let mut prepared = Vec::new();
    for target in targets {
        let backend = options.backend;
        if backend == Backend::Emulator {
            prepared.push(emulate::prepare(target, project, options, toolchain, probes, reporter)?);
            continue;
        }
        let Some(compiler) = &toolchain.device else {
            prepared.push(Prepared::new(backend, target));
            continue;
        };
        let listed = target
            .settings
            .archs
            .as_ref()
            .zip(project.manifest_path())
            .map(|((archs, line), file)| (archs.as_slice(), file, *line));
        let archs::Choice { archs, origin } = archs::choose(options.backend, &options.archs, listed, compiler, probes)?;
        let names: Vec<_> = archs.iter().flat_map(Arch::images).collect();
        reporter.status("Building", format!("{} for {} (from {origin})", target.name, names.join(", ")));
        let is_relocatable = is_relocatable(&target, reporter);
        let mirror = (options.backend == Backend::Rocm)
            .then(|| mirror(&target, project, &archs, compiler, reporter))
            .transpose()?;
        prepared.push(Prepared { backend, target, archs, is_relocatable, mirror });
    }
    Ok(prepared)
}

fn is_relocatable(target: &Target, reporter: &mut dyn Reporter) -> bool {
    let units: Vec<_> = target.device_units().map(|unit| unit.file).collect();
    let is_needed = || {
        let symbol = shared_device_symbol(&target.graph, &units);
        symbol
            .inspect(|symbol| {
                reporter.status("Using", format!("relocatable device code, since sources share `{symbol}`"))
            })
            .is_some()
    };
    target.kind() != Kind::DeviceCode && !units.is_empty() && target.settings.rdc.unwrap_or_else(is_needed)
}

fn mirror(
    target: &Target,
    project: &Project,
    archs: &[Arch],
    compiler: &DeviceCompiler,
    reporter: &mut dyn Reporter,
) -> Result<Mirror> {
    let layout = Layout::without_collisions(&project.root, &target.graph);
    let translation = translate::translate(&translate::Request {
        graph: &target.graph,
        layout: &layout,
        units: &target.units.iter().map(|unit| unit.file).collect::<Vec<_>>(),
        defines: &target.settings.defines,
        cuda_arch: target.settings.cuda_arch,
        hip_version: Some(compiler.version),
        has_wide_warps: archs.iter().any(Arch::has_64_lanes),
    })?;
    reporter.status("Translated", format!("{} to HIP", counted(target.graph.files().len(), "file")));
    reporter.diagnostics(
        translation
            .findings
            .iter()
            .filter(|finding| finding.blocks.is_empty())
            .map(|finding| finding.diagnostic.clone()),
    );
    Ok(Mirror { layout, translation })
}
