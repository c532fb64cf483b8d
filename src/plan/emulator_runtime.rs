//! The emulator's headers and runtime.

use std::path::Path;

use super::target_planner::TargetPlanner;
use crate::backend::{Compile, Options, VALUE_CHECKS, compile_for_host, words};
use crate::diagnostic::Result;
use crate::emulate;
use crate::host::owned_tree::Output;
use crate::options::{self, Flags, Role, at_least_17};
use crate::unit::pass::{Compiler, LEVELS, Pass, Standard};
use crate::vendor::emulator;
use crate::vocabulary::Language;

/// Returns the objects to link. Runs before the units are planned, so it may add to their options.
pub(super) fn add(target: &mut TargetPlanner<'_, '_>) -> Result<Vec<String>> {
    if !target.prepared.backend.is_emulated() {
        return Ok(Vec::new());
    }
    let folder = format!("{}/emulator", target.folder);
    let mut content = blake3::Hasher::new();
    for (path, text) in emulator::files() {
        content.update(text.as_bytes());
        target.planner.plan.files.push(Output::bytes(Path::new(&folder).join(path), text));
    }
    target.tools += &content.finalize().to_hex();

    let (include, user) = (format!("{folder}/include"), &target.prepared.target);
    let is_wide = target.options.archs.iter().any(|arch| arch.name == emulate::WAVE64);
    let level = user.settings.cuda_arch.unwrap_or(LEVELS[0]);
    let mut defines = vec![
        "KERNELWRIGHT_EMULATOR=1".to_owned(),
        format!("KERNELWRIGHT_WARP_SIZE={}", if is_wide { 64 } else { 32 }),
        format!("KERNELWRIGHT_CUDA_LEVEL={level}"),
    ];
    let options = &mut target.options;
    options.defines.extend(defines.iter().cloned());
    options.system_include.insert(0, include.clone());
    // The rewritten sources need C++17.
    options.standard = at_least_17(&options.standard);
    for flags in [&mut options.host_flags, &mut options.device_flags] {
        flags.map_values(&[Role::Standard], |standard| Some(at_least_17(standard)));
    }
    // `__FILE__`, and so each report of the runtime, names a file from the root of the user's tree.
    let prefix_map = format!("-fmacro-prefix-map={}/=", target.inputs.mirror_root().display());
    let parse = |words: &[String]| Flags::parse(words, options::Compiler::Gcc);
    options.host_flags = parse(&words(&[&prefix_map, "-include", "kernelwright/hooks.h"])).and(&options.host_flags);
    let of_nvcc = Pass { level, ..Pass::first(Compiler::Emulator, Standard::default(), true) }.compiler_defines();
    let mut own: Vec<_> = of_nvcc.iter().map(|(name, value)| format!("-D{name}={value}")).collect();
    own.extend(words(&["-include", "kernelwright/implicit.h"]));
    own.extend(emulate::optional_parts(&user.graph).map(|name| format!("-D{name}")));
    // A sanitizer of the user's own would lose its reports to our handlers.
    let given = [&options.host_flags, &options.device_flags, &target.planner.request.toolchain.host_flags];
    if !given.iter().any(|flags| flags.has(Role::Sanitizer)) {
        own.push(VALUE_CHECKS.to_owned());
        defines.push(format!("KERNELWRIGHT_CHECKED_FOLDER=\"{}/\"", target.inputs.mirror_root().display()));
    }
    defines.extend(target.prepared.torch.is_some().then(|| "KERNELWRIGHT_THROWS".to_owned()));
    options.device_flags = parse(&own).and(&options.device_flags);
    if target.planner.request.stops_at_objects {
        return Ok(Vec::new());
    }

    let (source, output) = (format!("{folder}/{}", emulator::RUNTIME), format!("{folder}/kernelwright_emulator.o"));
    let depfile = format!("{output}.d");
    let options =
        Options { standard: "c++17".to_owned(), defines, system_include: vec![include], ..Options::default() };
    let compile = Compile { source: &source, output: &output, depfile: &depfile, module: None };
    let mut invocation =
        compile_for_host(&target.planner.request.toolchain.host, Language::Cpp, &[], &options, compile);
    // After CXXFLAGS: the runtime talks to a sanitizer itself, and its assembly cannot be optimised at link time.
    invocation.movable.extend(words(&["-O1", "-w", "-fno-sanitize=all", "-fno-lto", "-fno-fast-math"]));
    let action = target.step("Compile the emulator's runtime".to_owned(), &output, std::slice::from_ref(&source));
    target.planner.push(action, invocation)?;
    Ok(vec![output])
}
