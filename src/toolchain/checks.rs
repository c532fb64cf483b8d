//! What is known to be wrong with a toolchain, found without compiling.

use super::host_release::HostFamily;
use super::probes::Probes;
use super::profile::Profile;
use super::torch::Torch;
use super::{DeviceCompiler, Toolchain, known_bad, vendors};
use crate::diagnostic::{Diagnostic, ErrorKind, Level, Result};
use crate::event::Reporter;
use crate::manifest::Target;
use crate::options::{Compiler, Flags, Role};
use crate::vocabulary::{Backend, Version};

pub const ALLOW_ANY_HOST: &str = "allow-unsupported-compiler";

/// The cheap checks that precede a build. `torch` is set if it builds an extension.
pub fn before_build(toolchain: &Toolchain, torch: Option<&Torch>, reporter: &mut dyn Reporter) -> Result<()> {
    let of_torch = torch.and_then(|torch| {
        of_vendor(torch, toolchain.backend).or_else(|| of_toolkit_for_torch(torch, toolchain.device.as_ref()?))
    });
    reporter.conclude(ErrorKind::Failed, toolchain.device.iter().flat_map(of_release).chain(of_torch))
}

/// Checks the host compiler, unless no target gives nvcc a source to compile with it.
pub fn host_compiler(
    toolchain: &Toolchain,
    targets: &[Target],
    probes: &mut Probes<'_>,
    reporter: &mut dyn Reporter,
) -> Result<()> {
    if !targets.iter().any(relies_on_host_compiler) {
        return Ok(());
    }
    reporter.conclude(ErrorKind::Failed, of_host_compiler(toolchain, probes)?)
}

fn relies_on_host_compiler(target: &Target) -> bool {
    target.device_units().next().is_some() && !overrides_host(&target.settings.device_flags)
}

/// Whether nvcc's flags turn its test of the host compiler off, or name another compiler.
fn overrides_host(flags: &Flags) -> bool {
    flags.has(Role::AnyHost) || flags.has(Role::HostChoice)
}

/// What is to be said of the device compiler's release.
pub fn of_release(compiler: &DeviceCompiler) -> Vec<Diagnostic> {
    [known_bad::judge(compiler, None), vendors::of(compiler.backend).cautions(compiler)].concat()
}

/// What is to be said of nvcc and its host compiler together.
pub fn of_host_compiler(toolchain: &Toolchain, probes: &mut Probes<'_>) -> Result<Vec<Diagnostic>> {
    let Some(nvcc) = toolchain.device.as_ref().filter(|_| toolchain.backend.compiler() == Compiler::Nvcc) else {
        return Ok(Vec::new());
    };

    let compiler = &toolchain.host.for_nvcc;
    let Some(host) = compiler.release(probes)?.filter(|_| !overrides_host(&toolchain.device_flags)) else {
        return Ok(Vec::new());
    };
    let Some((newest, source)) = known_bad::newest_host(nvcc, host.family).filter(|limit| host.major() > Some(limit.0))
    else {
        return Ok(known_bad::judge(nvcc, Some(&host)));
    };
    let (kind, program) = if host.family == HostFamily::Gcc { ("GNU", "g++") } else { ("clang", "clang++") };
    let message = format!(
        "nvcc {} refuses the host compiler {}: unsupported {kind} version; it is {host}, and the newest allowed is {newest}",
        nvcc.version,
        compiler.describe()
    );
    let setting =
        if compiler.variable == Some("NVCC_CCBIN") { "NVCC_CCBIN" } else { "CXX (or NVCC_CCBIN, for nvcc alone)" };
    let at_hand = (1..=newest).rev().find_map(|major| probes.environment.program(&format!("{program}-{major}")));
    let example = at_hand.map_or_else(|| format!("{program}-{newest}"), |found| found.display().to_string());
    let hint = format!("set {setting} to {} {newest} or earlier, such as {example}, or use a later CUDA", host.family);
    Ok(vec![Diagnostic::error("host-compiler", message).detail(format!("see {source}")).hint(hint)])
}

/// An error if `torch` can load no extension that is built for `backend`.
pub fn of_vendor(torch: &Torch, backend: Backend) -> Option<Diagnostic> {
    let needs_own_torch = !backend.abilities().torch.libraries.is_empty();
    let profile = Profile::of(backend).filter(|_| needs_own_torch && backend != backend_of(torch))?;
    let message = format!("{} cannot load an extension built with --backend {backend}", torch.describe());
    let hint = format!(
        "use --backend {}, or install a torch built for {} and name it with --torch",
        backend_of(torch),
        profile.toolkit
    );
    Some(Diagnostic::error("torch-mismatch", message).hint(hint))
}

/// What is to be said of a toolkit of the vendor that `torch` was built for.
pub fn of_toolkit_for_torch(torch: &Torch, compiler: &DeviceCompiler) -> Option<Diagnostic> {
    let (backend, profile, Version(major, minor)) = (compiler.backend, compiler.profile, compiler.version);
    let built_with = torch.hip.or(torch.cuda).filter(|_| backend_of(torch) == backend)?;
    let (toolkit, variable) = (&profile.toolkit, &profile.variables[0]);
    let is_strict = backend.abilities().torch.needs_same_release;
    let differ =
        |part| format!("{} and {} differ in their {part} {toolkit} version", torch.describe(), compiler.describe());
    if major == built_with.0 {
        let hint = format!("this usually works; if it does not, point {variable} at a {toolkit} {built_with} toolkit");
        let finding = Diagnostic::warning("torch-mismatch", differ("minor")).hint(hint);
        return (is_strict && minor != built_with.1).then_some(finding);
    }
    let fetch = profile.nearest_installable(built_with);
    let fetch = fetch.map(|version| format!(" (`kernelwright install {backend}@{version}` sets one up)"));
    let hint = format!(
        "point {variable} at a {toolkit} {} toolkit{}, or install a torch built for {toolkit} {major}",
        built_with.0,
        fetch.unwrap_or_default()
    );
    let level = if is_strict { Level::Error } else { Level::Warning };
    Some(Diagnostic::new(level, "torch-mismatch", differ("major")).hint(hint))
}

/// The backend that a torch was built for.
pub fn backend_of(torch: &Torch) -> Backend {
    match (torch.hip, torch.cuda) {
        (Some(_), _) => Backend::Rocm,
        (None, Some(_)) => Backend::Cuda,
        (None, None) => Backend::Cpu,
    }
}
