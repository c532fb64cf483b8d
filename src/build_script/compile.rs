//! From a [`Build`] to options, a build, generated Rust, and cargo's lines.

use std::path::{Path, PathBuf};

use super::{Build, Output, cargo_variables, device_code, gate, link_lines, listed_files, rerun_lines};
use crate::build::{BuildOptions, build};
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::event::{Event, Reporter};
use crate::host::environment::Environment;
use crate::host::files::canonicalize_existing_part;
use crate::host::observed;
use crate::host::owned_tree::{self, Update};
use crate::manifest::{MANIFEST_FILE, Project};
use crate::out_folder::OutFolder;
use crate::vocabulary::{Backend, Kind};

const WARNING: &str = "cargo:warning=";

impl Build {
    /// Builds, and tells cargo how to link the result and when to build again.
    pub fn try_compile(&self) -> Result<Output> {
        let (result, directives) = run(self);
        // A script that goes on without the kernels must still run again once they are mended.
        for line in &directives {
            if !if line.starts_with(WARNING) { self.hides_warnings } else { self.hides_metadata } {
                println!("{line}");
            }
        }
        result.map(|output| Output { directives, ..output })
    }

    /// Like [`Self::try_compile`], but a failure prints its errors and ends the script.
    pub fn compile(&self) -> Output {
        self.try_compile().unwrap_or_else(|error| {
            eprintln!("{error}");
            std::process::exit(1)
        })
    }
}

/// Returns cargo's lines too, whether the build succeeds or not.
fn run(build: &Build) -> (Result<Output>, Vec<String>) {
    let (environment, out) = match surroundings(build) {
        Ok(found) => found,
        Err(error) => return (Err(error), Vec::new()),
    };
    let (mut lines, mut warnings) = (Vec::new(), Vec::new());
    let mut reporter = |event| match event {
        Event::Diagnostic(diagnostic) if diagnostic.level == Level::Warning => warnings.push(diagnostic),
        // Cargo shows these with -vv, and when the script fails.
        Event::Diagnostic(diagnostic) => eprintln!("{diagnostic}"),
        Event::Status { verb, message } => eprintln!("{verb} {message}"),
        _ => {}
    };
    let (result, observed) = observed::record(|| compile(build, environment.clone(), &out, &mut lines, &mut reporter));
    let root = canonicalize_existing_part(&environment.absolute(&build.path));
    lines.extend(rerun_lines::of(&observed, &root, &out, &mut warnings));
    for warning in warnings {
        lines.extend(warning.to_string().lines().map(|line| format!("{WARNING}{line}")));
    }
    (result, lines)
}

fn surroundings(build: &Build) -> Result<(Environment, PathBuf)> {
    let environment = build.environment.clone().map_or_else(Environment::capture, Ok)?;
    let out = build.out_dir.clone().or_else(|| environment.path("OUT_DIR")).ok_or_else(|| {
        Diagnostic::error("no-out-folder", "OUT_DIR is not set, so this is not a build script that cargo runs")
            .hint("call `out_dir`")
            .misuse()
    })?;
    let out = canonicalize_existing_part(&environment.absolute(&out));
    Ok((environment, out))
}

fn compile(
    script: &Build,
    mut environment: Environment,
    out: &Path,
    lines: &mut Vec<String>,
    reporter: &mut dyn Reporter,
) -> Result<Output> {
    let backend = script.backend.map_or_else(|| cargo_variables::backend(&environment), Ok)?;
    cargo_variables::choose_tools(&mut environment)?;
    cargo_variables::add_flags(&mut environment, script, backend)?;
    let options = options(script, backend, &environment, out)?;
    let report =
        gate::serve(&environment, |gated| build(&options, gated, reporter))?.map_err(|failure| failure.error)?;

    let sources = device_code::constants(&report.artifacts)?;
    #[cfg(feature = "bindgen")]
    let sources = [sources, super::bindings::generate(&script.bindings, &options, &environment)?].concat();
    write(out, &sources)?;
    lines.extend(link_lines::of(&report, !script.links_by_member, &environment)?);
    lines.extend(cargo_variables::cfg_lines(backend));
    let generated = sources.iter().map(|source| out.join(&source.path)).collect();
    Ok(Output { backend, archs: report.archs, artifacts: report.artifacts, generated, directives: Vec::new() })
}

fn options(script: &Build, backend: Backend, environment: &Environment, out: &Path) -> Result<BuildOptions> {
    let mut options = BuildOptions::new(&script.path, backend);
    let project = Project::locate(&script.path, environment)?;
    let mut name = project.name();
    if !script.files.is_empty() {
        let manifest;
        (name, manifest) = listed_files::manifest(script, environment)?;
        write(out, std::slice::from_ref(&manifest))?;
        options.manifest = Some(out.join(manifest.path));
    } else if script.name.is_some() {
        return Err(Diagnostic::error("usage", "`name` is for a library of listed files, and none is listed")
            .hint("call `file`, or leave `name` out: a folder's library has the name of its target, or its own")
            .misuse());
    } else {
        observed::path(&project.root.join(MANIFEST_FILE));
    }
    options.out = OutFolder::At(out.join(name));
    options.archs = script.archs.iter().filter(|(of, _)| *of == backend).map(|(_, arch)| arch.clone()).collect();
    (options.kind, options.default_kind) = (script.kind, Some(Kind::Static));
    (options.targets, options.operators) = (script.targets.clone(), script.operators.clone());
    (options.sources.include, options.sources.exclude) = (script.include.clone(), script.exclude.clone());
    let define = |text: &String| text.parse().map_err(|why: String| Diagnostic::error("usage", why).misuse());
    options.sources.defines = script.defines.iter().map(define).collect::<Result<_>>()?;
    (options.device_format, options.allow_undefined) = (script.device_format, script.allow_undefined);
    options.debug = script.debug.unwrap_or_else(|| cargo_variables::is_debug(environment));
    options.execution.cache = script.cache;
    Ok(options)
}

/// Several builds may share `OUT_DIR`, so none removes the files of another.
fn write(out: &Path, files: &[owned_tree::Output]) -> Result<()> {
    let update = Update::compare_within(out, files, |_| false)?;
    update.refuse_to_harm("remove it, or choose another `out_dir`")?;
    update.apply()
}
