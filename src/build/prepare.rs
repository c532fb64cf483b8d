//! The decisions between reading a target and planning it: architectures, linkage and translation.

use super::{BuildOptions, emulate, forced_includes};
use crate::diagnostic::{Diagnostic, Result, counted};
use crate::event::Reporter;
use crate::extension::{self, TorchUse};
use crate::host::environment::Environment;
use crate::host::observed;
use crate::manifest::{Project, Target};
use crate::options::Role;
use crate::plan::{Mirror, Prepared};
use crate::toolchain::archs::{self, Arch};
use crate::toolchain::probes::Probes;
use crate::toolchain::torch::Torch;
use crate::toolchain::{DeviceCompiler, Toolchain};
use crate::translate;
use crate::translate::layout::Layout;
use crate::unit::linkage::shared_device_symbol;
use crate::unit::pass::Standard;
use crate::vocabulary::Kind;

/// Lets the options win over the manifest, and refuses what cannot be built.
pub fn apply_options(target: &mut Target, options: &BuildOptions, is_linked: bool) -> Result<()> {
    let settings = &mut target.settings;
    // A target that another links stays a library.
    let fits = |kind: &Kind| !is_linked || matches!(kind, Kind::Shared | Kind::Static);
    settings.kind = options.kind.filter(fits).or(settings.kind).or(options.default_kind.filter(fits));
    settings.rdc = options.rdc.or(settings.rdc);
    settings.device_format = options.device_format.or(settings.device_format);
    settings.allow_undefined |= options.allow_undefined;
    let (backend, lacked) = (options.backend, &options.backend.abilities().lacks_kinds);
    if !backend.has_archs() && !options.archs.is_empty() {
        let wrong = Diagnostic::error("unknown-arch", format!("the {backend} backend has no architectures"));
        return Err(wrong.hint("leave --arch out").misuse());
    }
    if lacked.contains(&target.kind()) {
        let wrong = Diagnostic::error("unsupported-kind", format!("the {backend} backend makes no {}", target.kind()));
        return Err(wrong.hint("use --kind shared, static or executable").misuse());
    }
    if target.kind() == Kind::DeviceCode && target.device_units().next().is_none() {
        let message = format!("`{}` has no GPU sources for {}, so it has no device code", target.name, options.backend);
        return Err(Diagnostic::error("no-sources", message).hint("choose another --kind or --backend").misuse());
    }
    Ok(())
}

/// The torch to build against: that of the extensions, or else one that is named for the other kinds to link.
pub fn torch(targets: &[Target], options: &BuildOptions, environment: &Environment) -> Result<Option<Torch>> {
    if options.torch.is_none() && !targets.iter().any(|target| target.kind() == Kind::TorchExtension) {
        return Ok(None);
    }
    observed::something_else();
    let missing = || {
        let python =
            options.python.as_ref().map_or_else(|| "the Python on PATH".into(), |python| python.to_string_lossy());
        Diagnostic::error("missing-torch", format!("a torch extension needs torch, and {python} has none"))
            .hint("activate the environment that has it, or name its folder with --torch")
            .failure()
    };
    Torch::find(options.torch.as_deref(), options.python.as_deref(), environment)?.ok_or_else(missing).map(Some)
}

pub fn all(
    targets: Vec<Target>,
    project: &Project,
    options: &BuildOptions,
    (toolchain, torch): (&Toolchain, Option<&Torch>),
    probes: &mut Probes<'_>,
    reporter: &mut dyn Reporter,
) -> Result<Vec<Prepared>> {
    let has_extension = targets.iter().any(|target| target.kind() == Kind::TorchExtension);
    let mut all = Vec::new();
    for mut target in targets {
        let request = torch.filter(|_| !has_extension || target.kind() == Kind::TorchExtension).map(|torch| {
            let links = !options.no_link && target.kind() != Kind::DeviceCode;
            extension::ExtensionInput { project, toolchain, torch, links }
        });
        let torch = request.map(|request| extension::configure(&mut target, &request)).transpose()?;

        let mut prepared = Prepared { torch, ..Prepared::new(options.backend, target) };
        if options.backend.is_emulated() {
            emulate::prepare(&mut prepared, project, options, reporter)?;
        }
        if let Some(compiler) = &toolchain.device {
            prepared.archs = choose_archs(&prepared, project, options, compiler, probes, reporter)?;
            reporter.diagnostics(compiler.judge_sources(&prepared.target, &prepared.archs));
            prepared.is_relocatable = is_relocatable(&prepared.target, toolchain, reporter);
            if options.backend.translates_to_hip() {
                let Prepared { target, archs, torch, .. } = &mut prepared;
                let translate =
                    |target: &Target| mirror(target, archs, torch.as_ref(), project, (toolchain, compiler), reporter);
                prepared.mirror = Some(forced_includes::mirror_with(target, translate)?);
            }
        }
        let warnings = prepared.findings().filter(|finding| finding.blocks.is_empty());
        reporter.diagnostics(warnings.map(|finding| finding.diagnostic.clone()));
        all.push(prepared);
    }
    Ok(all)
}

/// Those of all targets that bear on the choice of a toolkit.
pub fn foreseen_archs(targets: &[Target], options: &BuildOptions, environment: &Environment) -> Vec<Arch> {
    let mut lists: Vec<_> = targets.iter().map(|target| Some(target.settings.archs.as_ref()?.0.as_slice())).collect();
    lists.sort();
    lists.dedup();
    let mut all: Vec<_> = lists
        .into_iter()
        .flat_map(|list| archs::foreseen(options.backend, &options.archs, list, environment))
        .collect();
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all.dedup();
    all
}

fn choose_archs(
    Prepared { target, torch, .. }: &Prepared,
    project: &Project,
    options: &BuildOptions,
    compiler: &DeviceCompiler,
    probes: &mut Probes<'_>,
    reporter: &mut dyn Reporter,
) -> Result<Vec<Arch>> {
    let listed = target.settings.archs.as_ref().zip(project.manifest_path());
    let listed = listed.map(|((archs, line), file)| (archs.as_slice(), file, *line));
    // As under torch, an extension's own -gencode wins over the variables.
    let given = match torch {
        Some(torch) if options.archs.is_empty() => (torch.archs.as_slice(), "the compiler's flags"),
        _ => (options.archs.as_slice(), "--arch"),
    };
    let archs::Choice { archs, origin } = archs::choose(given, listed, compiler, probes)?;
    let names: Vec<_> = archs.iter().flat_map(Arch::images).collect();
    reporter.status("Building", format!("{} for {} (from {origin})", target.name, names.join(", ")));
    Ok(archs)
}

fn is_relocatable(target: &Target, toolchain: &Toolchain, reporter: &mut dyn Reporter) -> bool {
    let units: Vec<_> = target.device_units().map(|unit| unit.file).collect();
    let is_needed = || {
        let symbol = shared_device_symbol(&target.graph, &units);
        symbol
            .inspect(|symbol| {
                reporter.status("Using", format!("relocatable device code, since sources share `{symbol}`"))
            })
            .is_some()
    };
    // The compiler obeys its variables in any case, and the link must match.
    let asked = toolchain.device_flags.clone().take_relocatable().or(target.settings.rdc);
    target.kind() != Kind::DeviceCode && !units.is_empty() && asked.unwrap_or_else(is_needed)
}

fn mirror(
    target: &Target,
    archs: &[Arch],
    torch: Option<&TorchUse>,
    project: &Project,
    (toolchain, compiler): (&Toolchain, &DeviceCompiler),
    reporter: &mut dyn Reporter,
) -> Result<Mirror> {
    let layout = Layout::without_collisions(&project.root, &target.graph);
    let defines = toolchain.device_flags.defines(&target.settings.device_defines());
    let standard = toolchain.device_flags.last(Role::Standard).unwrap_or(target.settings.device_standard());
    let request = translate::TranslationInput {
        graph: &target.graph,
        layout: &layout,
        units: &target.units.iter().map(|unit| unit.file).collect::<Vec<_>>(),
        defines: &defines,
        standard: Standard::from_name(standard),
        archs: &archs.iter().map(|arch| arch.name.clone()).collect::<Vec<_>>(),
        cuda_arch: target.settings.cuda_arch,
        warp: target.settings.warp,
        hip_version: Some(compiler.headers_version()),
        has_wide_warps: archs.iter().any(Arch::has_64_lanes),
        torch: torch.map(|usage| usage.torch.hipify),
    };
    let translation = translate::translate(&request)?;
    reporter.status("Translated", format!("{} to HIP", counted(target.graph.files().len(), "file")));
    Ok(Mirror::new(layout, translation))
}
