//! What cargo's variables, and those that users of the `cc` crate set, mean for a build.

use super::Build;
use crate::diagnostic::{Diagnostic, Result, quoted_list};
use crate::host::environment::Environment;
use crate::host::process::shell_line;
use crate::toolchain::profile::Profile;
use crate::vocabulary::{Backend, Keyword};

const BACKEND_VARIABLE: &str = "KERNELWRIGHT_BACKEND";
const TOOL_VARIABLES: [&str; 6] = ["CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CXXSTDLIB"];

/// The variable's backend, or else the feature's. `cpu` is a likely default feature, so it yields to any other.
pub fn backend(environment: &Environment) -> Result<Backend> {
    if let Some(name) = environment.text(BACKEND_VARIABLE) {
        return Backend::named(&name).ok_or_else(|| {
            Diagnostic::error("bad-variable", format!("{BACKEND_VARIABLE} is `{name}`, which is no backend"))
                .suggest(&name, &Backend::names())
                .misuse()
        });
    }
    let is_feature = |backend: &Backend| environment.get(&format!("CARGO_FEATURE_{backend}").to_uppercase()).is_some();
    let features: Vec<_> =
        Backend::all().into_iter().filter(|&backend| backend != Backend::Cpu).filter(is_feature).collect();
    if features.len() > 1 {
        let message = format!("the features {} each choose a backend, and a build has one", quoted_list(&features));
        return Err(Diagnostic::error("usage", message)
            .hint(format!("enable one, or set {BACKEND_VARIABLE}"))
            .misuse());
    }
    Ok(features.first().copied().unwrap_or(Backend::Cpu))
}

/// Tells the crate which backend it got.
pub fn cfg_lines(backend: Backend) -> [String; 2] {
    let values = Backend::names().join("\", \"");
    [
        format!("cargo:rustc-check-cfg=cfg(kernelwright_backend, values(\"{values}\"))"),
        format!("cargo:rustc-cfg=kernelwright_backend=\"{backend}\""),
    ]
}

/// A debug build is not optimised, so a release profile with debug information does not ask for one.
pub fn is_debug(environment: &Environment) -> bool {
    let is_debug_profile = environment.text("PROFILE").is_some_and(|profile| profile == "debug");
    let is_unoptimised = environment.text("OPT_LEVEL").map_or(is_debug_profile, |level| level == "0");
    let has_information =
        environment.text("DEBUG").map_or(is_debug_profile, |debug| !matches!(debug.as_str(), "false" | "0" | "none"));
    is_unoptimised && has_information
}

/// Lets `CXX_aarch64_unknown_linux_gnu`, `TARGET_CXX` and the like win over `CXX`, and finds a cross compiler.
pub fn choose_tools(environment: &mut Environment) -> Result<()> {
    let (Some(target), Some(host)) = (environment.text("TARGET"), environment.text("HOST")) else { return Ok(()) };
    let side = if target == host { "HOST" } else { "TARGET" };
    for name in TOOL_VARIABLES {
        let names = [
            format!("{name}_{target}"),
            format!("{name}_{}", target.replace(['-', '.'], "_")),
            format!("{side}_{name}"),
        ];
        if let Some(value) = names.iter().find_map(|name| environment.get(name)).map(ToOwned::to_owned) {
            environment.set(name, value);
        }
    }
    if target != host && environment.get("CXX").is_none() {
        let mut finder = cc::Build::new();
        finder.cpp(true).target(&target).host(&host).opt_level(0).debug(false).cargo_metadata(false);
        let compiler = finder.cargo_warnings(false).try_get_compiler().ok();
        let program = compiler.as_ref().and_then(|compiler| environment.program(compiler.path().to_str()?));
        let (Some(compiler), Some(program)) = (compiler, program) else {
            return Err(Diagnostic::error("missing-tool", format!("cannot find a C++ compiler for {target}"))
                .hint(format!("set CXX_{} to one", target.replace(['-', '.'], "_")))
                .failure());
        };
        // Where the host's own compiler serves, as for i686, only these flags make it another target's.
        let flags = compiler.args().iter().map(|flag| flag.to_string_lossy());
        let flags = flags.filter(|flag| flag.starts_with("-m") || flag.starts_with("--target="));
        environment.set("CXX", shell_line([program.to_string_lossy()].into_iter().chain(flags)));
    }
    Ok(())
}

/// The script's flags go before those of the variables, so that whoever runs cargo has the last word.
pub fn add_flags(environment: &mut Environment, script: &Build, backend: Backend) -> Result<()> {
    let mut prepend = |name: &str, flags: Vec<String>| {
        environment.words(name).map(|given| environment.set(name, shell_line([flags, given].concat())))
    };
    prepend("CFLAGS", script.host_flags.clone())?;
    prepend("CXXFLAGS", script.host_flags.clone())?;
    let device: Vec<_> =
        script.device_flags.iter().filter(|(of, _)| *of == backend).map(|(_, flag)| flag.clone()).collect();
    // The emulator's device code goes through the host compiler.
    let variable = Profile::of(backend).map_or("CXXFLAGS", |profile| &profile.flags_variable);
    prepend(variable, device)
}
