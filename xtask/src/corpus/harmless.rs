//! Two properties of every edit, with the real compiler as the judge: working code goes on working, and a project's own
//! branches for HIP stay switched on.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use regex::Regex;

use super::Trial;
use crate::tools::files_ending_in;

const SOURCES: [&str; 6] = ["cu", "cuh", "cpp", "hpp", "h", "c"];
/// What hipcc, a ROCm torch and the two libraries' own builds define in a device pass.
const ON_AMD: [&str; 9] = [
    "__HIPCC__",
    "__HIP__",
    "__HIP_DEVICE_COMPILE__",
    "__HIP_PLATFORM_AMD__",
    "__HIP_PLATFORM_HCC__",
    "USE_ROCM",
    "HIP_DIFF",
    "MMCV_WITH_HIP",
    "GGML_USE_HIP",
];
/// ggml has these under both vendors' names, which become one.
const TWINS: [&str; 4] = ["--exclude", "**/vendors/cuda.h", "--exclude", "CMakeLists.txt"];
/// One unit in so many is compiled, since each takes seconds, and is compiled twice.
const STEP: usize = 4;

/// Where the mirror has a file, given its path below the source folder.
fn mirrored(path: &Path) -> PathBuf {
    let path = PathBuf::from(path.to_string_lossy().replace("cuda", "hip").replace("CUDA", "HIP"));
    if path.extension().is_some_and(|suffix| suffix == "cu") { path.with_extension("hip") } else { path }
}

/// The lines of the conditionals whose branches the preprocessor takes, when it is shown no other directive.
fn branches_taken(text: &str, macros: &[&str], scratch: &Path) -> Result<BTreeSet<usize>> {
    let conditional = Regex::new(r"(?m)^[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b(?:\\\r?\n|[^\n])*")?;
    let comment = Regex::new(r"(?s)/\*.*?\*/|//[^\n]*")?;
    let body = text.split_once("\n#line 1").and_then(|(_, rest)| rest.split_once('\n')).map_or(text, |(_, body)| body);
    let body = comment.replace_all(body, |found: &regex::Captures| "\n".repeat(found[0].matches('\n').count()));
    let (mut skeleton, mut line, mut done) = (String::new(), 1, 0);
    for found in conditional.captures_iter(&body) {
        let start = found.get_match().start();
        line += body[done..start].matches('\n').count();
        done = start;
        writeln!(skeleton, "{}", &found[0])?;
        if &found[1] != "endif" {
            writeln!(skeleton, "{line}")?;
        }
    }
    std::fs::write(scratch, skeleton)?;
    // A condition that calls a missing macro is an error, and counts as false in both texts.
    let mut command = Command::new("g++");
    command.args(["-E", "-P", "-x", "c++"]).args(macros.iter().map(|name| format!("-D{name}"))).arg(scratch);
    Ok(String::from_utf8_lossy(&command.output()?.stdout).lines().filter_map(|line| line.trim().parse().ok()).collect())
}

impl Trial<'_> {
    pub(super) fn hip_branches_stay(&self, trees: &[PathBuf]) -> Result<String> {
        let (mut count, mut lost) = (0, Vec::new());
        for (number, tree) in trees.iter().enumerate() {
            let trial =
                Trial { program: self.program.clone(), hipcc: self.hipcc, out: self.out.join(number.to_string()) };
            trial.kernelwright("hipify", tree, &TWINS, "flags")?;
            let scratch = trial.out.join("skeleton");
            for source in files_ending_in(tree, &SOURCES) {
                let text = String::from_utf8_lossy(&std::fs::read(&source)?).into_owned();
                if !ON_AMD.iter().any(|name| text.contains(name)) {
                    continue;
                }
                let translated = std::fs::read(trial.out.join(mirrored(source.strip_prefix(tree)?)))?;
                let kept = branches_taken(&String::from_utf8_lossy(&translated), &ON_AMD, &scratch)?;
                let lines: Vec<_> = text.lines().collect();
                let mut own = branches_taken(&text, &ON_AMD, &scratch)?;
                own.retain(|line| ON_AMD.iter().any(|name| lines[line - 1].contains(name)));
                own = &own - &branches_taken(&text, &[], &scratch)?;
                count += own.len();
                lost.extend(own.difference(&kept).map(|line| format!("{}:{line}", source.display())));
            }
        }
        ensure!(count > 0 && lost.is_empty(), "of {count} branches for HIP, these are off:\n{}", lost.join("\n"));
        Ok(format!("mmcv and ggml: all {count} of their own branches for HIP are still taken"))
    }

    pub(super) fn working_code_stays(&self, tree: &Path) -> Result<String> {
        let folders = ["include", "src", "common", "vendor", "ggml/include", "ggml/src", "ggml/src/ggml-cpu"];
        let includes = |root: &Path| folders.map(|folder| format!("-I{}", root.join(folder).display()));
        let given = includes(tree);
        let mut arguments = [&TWINS[..], &["-DGGML_USE_HIP"]].concat();
        arguments.extend(given.iter().map(String::as_str));
        self.kernelwright("hipify", tree, &arguments, "flags")?;

        let compiles = |root: &Path, unit: &Path| {
            let mut command = Command::new(self.hipcc);
            command.args(["--offload-arch=gfx942", "-std=c++17", "-fsyntax-only", "-DGGML_USE_HIP", "-x", "hip"]);
            command.args(includes(root)).arg("-iquote").arg(root).arg(root.join(unit));
            command.output().map(|output| output.status.success())
        };
        let (mut working, mut broken) = (0, Vec::new());
        for source in files_ending_in(tree, &["cu", "cpp"]).iter().step_by(STEP) {
            let unit = source.strip_prefix(tree)?;
            let is_unchanged = std::fs::read(source)? == std::fs::read(self.out.join(mirrored(unit)))?;
            if !is_unchanged && compiles(tree, unit)? {
                working += 1;
                broken.extend((!compiles(&self.out, &mirrored(unit))?).then(|| unit.display().to_string()));
            }
        }
        ensure!(working > 0 && broken.is_empty(), "of {working} working units, these broke:\n{}", broken.join("\n"));
        Ok(format!("llama.cpp: all {working} sampled units that compile untranslated, and are edited, still compile"))
    }
}
