//! A folder in the shape of a CUDA toolkit, whose `nvcc` builds for AMD GPUs.

pub mod contents;
mod headers;
mod libraries;
pub mod settings;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use self::contents::CONTENTS;
use self::settings::{DEVICE_FOLDER, INCLUDE_FOLDER, LIBRARY_FOLDER, SETTINGS_FILE, Settings};
use crate::backend::Hipcc;
use crate::backend::plain_paths::PlainPaths;
use crate::diagnostic::{Diagnostic, IoContext, Result, quoted_list};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::files::canonicalize_existing_part;
use crate::host::owned_tree::{Content, Output, Update};
use crate::host::process::{Interrupt, ask, shell_line};
use crate::toolchain::install::Installer;
use crate::toolchain::probes::Probes;
use crate::toolchain::{Toolchain, archs, checks};
use crate::vocabulary::{Backend, WarpModel};

/// The verb by which a toolkit's `nvcc` calls the program. The toolkit's folder follows it.
pub const NVCC_VERB: &str = "__nvcc";

/// Which toolkit to make, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolkitOptions {
    /// The toolkit's folder.
    pub folder: PathBuf,
    /// The `kernelwright` program that its `nvcc` runs.
    pub program: PathBuf,
    /// The AMD architectures. With none, they are chosen as for a build.
    pub archs: Vec<String>,
    /// The lanes of a warp.
    pub warp: WarpModel,
    /// The compute capability that a GPU is said to have, as in `__CUDA_ARCH__`. `None` is 890.
    pub cuda_arch: Option<u32>,
    /// Installs hipcc if it is missing.
    pub install: bool,
}

impl ToolkitOptions {
    /// Makes `folder` with every default.
    pub fn new(folder: impl Into<PathBuf>, program: impl Into<PathBuf>) -> Self {
        let (folder, program) = (folder.into(), program.into());
        Self { folder, program, archs: Vec::new(), warp: WarpModel::Lanes32, cuda_arch: None, install: false }
    }
}

/// The toolkit that was made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolkitReport {
    /// Absolute.
    pub folder: PathBuf,
    /// Those that it builds for.
    pub archs: Vec<String>,
}

/// Makes a toolkit, or brings one up to date.
pub fn toolkit(
    options: &ToolkitOptions,
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> Result<ToolkitReport> {
    let folder = canonicalize_existing_part(&environment.absolute(&options.folder));
    let program = environment.absolute(&options.program);
    check_place(&folder)?;
    check_place(&program)?;
    let installer = Installer { environment, is_allowed: options.install, interrupt: &Interrupt::default() };
    let mut probes = Probes::in_memory(environment);
    let foreseen = archs::foreseen(Backend::Rocm, &options.archs, None, environment);
    let toolchain = Toolchain::find(Backend::Rocm, &foreseen, &installer, &mut probes, reporter)?;
    reporter.status("Using", toolchain.describe());
    checks::before_build(&toolchain, None, reporter)?;
    let lacks = |what: &str| {
        let broken = Diagnostic::error("broken-toolchain", format!("{} has no {what}", toolchain.describe()));
        broken.hint("point ROCM_PATH at a whole ROCm, or run `kernelwright install rocm`").failure()
    };
    let hipcc = toolchain.device.as_ref().ok_or_else(|| lacks("compiler"))?;
    let rocm_include = hipcc.include.as_deref().ok_or_else(|| lacks("headers"))?;
    let runtime = libraries::find(libraries::RUNTIME, &toolchain).ok_or_else(|| lacks("libamdhip64.so"))?;
    let choice = archs::choose((&options.archs, "--arch"), None, hipcc, &mut probes)?;
    let mut paths = PlainPaths::default();
    let settings = Settings {
        folder: folder.clone(),
        archs: choice.archs.into_iter().map(|arch| arch.name).collect(),
        warp: options.warp,
        capability: options.cuda_arch.map_or(CONTENTS.capability, |level| level / 10),
        hipcc: Hipcc::new(hipcc, &toolchain.device_flags, &mut paths),
        hip: hipcc.headers_version(),
        clang: hipcc.clang,
    };
    if let Some((_, odd)) = paths.links().next() {
        let refusal =
            Diagnostic::error("unusable-path", "hipcc passes this path through a shell, which would misread it");
        return Err(refusal.in_file(odd).hint("point ROCM_PATH at a link with a plainer name").failure());
    }

    let has = |library: &contents::Library| library.rocm().and_then(|rocm| libraries::find(rocm, &toolchain)).is_some();
    let scratch = tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir())?;
    let mut files = headers::all(&settings, rocm_include, has);
    Update::compare(scratch.path(), &files)?.apply()?;
    let maker = libraries::Maker {
        settings: &settings,
        toolchain: &toolchain,
        rocm_include,
        scratch: scratch.path(),
        environment,
    };
    files.extend(maker.all(&runtime)?);
    files.push(nvcc_script(&program, &folder, scratch.path())?);
    files.extend(contents::copies("device", Path::new(DEVICE_FOLDER)).chain(openmp_header(&toolchain, environment)?));
    files.extend(landmarks());
    for file in CONTENTS.library.iter().filter(|library| has(library)).flat_map(|library| &library.beside_nvcc) {
        let path = Path::new("bin").join(file.file_name().unwrap_or_default());
        files.push(Output { path, content: Content::LinkTo(Path::new("..").join(file)) });
    }
    files.push(Output::bytes(SETTINGS_FILE, serde_json::to_vec_pretty(&settings).cannot("describe", &folder)?));

    let update = Update::compare(&folder, &files)?;
    update.refuse_to_harm("give the toolkit a folder of its own, or remove this file")?;
    update.apply()?;
    reporter
        .status("Created", format!("{} for {} (from {})", folder.display(), settings.archs.join(", "), choice.origin));
    let missing = CONTENTS.library.iter().filter(|library| !has(library));
    let (names, packages): (Vec<_>, Vec<_>) = missing.filter_map(|it| Some((&it.cuda, it.package.as_deref()?))).unzip();
    if !names.is_empty() {
        let message =
            format!("this ROCm has nothing for {}, so a program that calls one will not link", quoted_list(names));
        let hint = format!("install those that you need of {}, and make the toolkit again", quoted_list(packages));
        reporter.diagnostics([Diagnostic::note("no-rocm-library", message).hint(hint)]);
    }
    Ok(ToolkitReport { folder, archs: settings.archs })
}

/// The path goes into `PATH`, a shell script and linker scripts.
fn check_place(path: &Path) -> Result<()> {
    if path.to_str().is_some_and(|text| !text.contains([':', '"', '\n', '$'])) {
        return Ok(());
    }
    let message = "a toolkit cannot name a path that is not UTF-8, or has `:`, `\"`, `$` or a line break";
    Err(Diagnostic::error("unusable-path", message).in_file(path).hint("choose another place").misuse())
}

/// A link would not do, since build systems follow it to find the toolkit.
fn nvcc_script(program: &Path, folder: &Path, scratch: &Path) -> Result<Output> {
    let call = shell_line([&program.to_string_lossy(), NVCC_VERB, &folder.to_string_lossy()]);
    let script = scratch.join("nvcc");
    std::fs::write(&script, format!("#!/bin/sh\n# Made by `kernelwright toolkit`.\nexec {call} \"$@\"\n"))
        .and_then(|()| std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)))
        .cannot("write", &script)?;
    Ok(Output { path: "bin/nvcc".into(), content: Content::CopyOf(script) })
}

/// CUDA sources share the host compiler's OpenMP runtime, so they need its header.
fn openmp_header(toolchain: &Toolchain, environment: &Environment) -> Result<Option<Output>> {
    let words = toolchain.host.cpp.command();
    let reply = ask(environment.command(&words[0]).args(&words[1..]).arg("-print-file-name=include/omp.h"))?;
    let header = Path::new(reply.text.trim());
    let text = format!(
        "// gcc's header, without the arguments of an attribute that clang takes none for.\n#pragma once\n\
         #define __malloc__(...) __malloc__\n#include \"{}\"\n#undef __malloc__\n",
        header.display()
    );
    Ok((header.is_absolute() && header.is_file()).then(|| Output::bytes(format!("{DEVICE_FOLDER}/omp.h"), text)))
}

/// What build systems know a toolkit by.
fn landmarks() -> Vec<Output> {
    let link = |path: &str, to: &str| Output { path: path.into(), content: Content::LinkTo(to.into()) };
    vec![
        Output::bytes("version.txt", format!("CUDA Version {}.0\n", CONTENTS.release)),
        Output::bytes("nvvm/libdevice/README", "CMake needs this folder to exist.\n"),
        link("lib", LIBRARY_FOLDER),
        link("targets/x86_64-linux/include", &format!("../../{INCLUDE_FOLDER}")),
        link("targets/x86_64-linux/lib", &format!("../../{LIBRARY_FOLDER}")),
    ]
}
