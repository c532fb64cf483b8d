//! Runs the steps of a hipcc command itself. Each that compiles for MFMA is cut in two, with the pass in between.

use std::fs;
use std::path::Path;

use super::module::{rewrite, with_products_in_kernels};
use crate::host::bounded::{self, Ending, Stop};
use crate::host::environment::Environment;
use crate::translate::layout::part_path;
use crate::vendor::compat::MATRIX_PASS;

/// Those for which `matrix_mfma.h` has something.
const ARCHS: [&str; 5] = ["gfx90a", "gfx940", "gfx941", "gfx942", "gfx950"];
const OUTPUT_KINDS: [&str; 2] = ["-emit-obj", "-emit-llvm-bc"];
/// Options with a value, which are only for the reading of the source.
const ONLY_FOR_SOURCE: [&str; 4] = ["-mlink-builtin-bitcode", "-dependency-file", "-include-pch", "-x"];

/// `arch` may have features after its name.
pub fn serves(arch: &str) -> bool {
    arch.split(':').next().is_some_and(|name| ARCHS.contains(&name))
}

pub struct Compiler<'a> {
    pub environment: &'a Environment,
    pub working_directory: &'a Path,
    /// A folder that no other compile uses.
    pub scratch: &'a Path,
    pub stop: Stop<'a>,
}

enum Failure {
    /// The command would fail without the pass too.
    Source,
    /// With the source's name and the reason.
    Pass(String, String),
}

impl Compiler<'_> {
    /// Ends as the command would. After any failure it runs as it is, so that errors are hipcc's own.
    pub fn run(&self, command: &[String]) -> Ending {
        let failure = match self.run_steps(command) {
            Ok(text) => return Ending { status: Some(0), text },
            Err(failure) => failure,
        };
        let mut ending = self.run_one(command);
        if let (Failure::Pass(source, reason), true) = (failure, ending.succeeded()) {
            ending.text += &format!(
                "{source}:1: warning: kernelwright's matrix pass failed on this source, so its products are several \
                 times slower than they could be; please report this\n{reason}\n"
            );
        }
        ending
    }

    fn run_one(&self, words: &[String]) -> Ending {
        let mut command = self.environment.command(&words[0]);
        command.args(&words[1..]).current_dir(self.working_directory);
        // clang makes paths absolute from `PWD`, which may lead through a link.
        command.env("PWD", self.working_directory).env("TMPDIR", self.scratch);
        bounded::run(&mut command, &self.scratch.join("log"), self.stop)
    }

    fn output_of(&self, words: &[String]) -> Result<String, Failure> {
        Some(self.run_one(words)).filter(Ending::succeeded).map(|ending| ending.text).ok_or(Failure::Source)
    }

    fn run_steps(&self, command: &[String]) -> Result<String, Failure> {
        let listing = self.output_of(&[command, &["-###".to_owned()]].concat())?;
        let steps: Vec<_> = listing.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
        if listing.contains("error: ") || !steps.iter().any(|step| takes_pass(step)) {
            return Err(Failure::Source);
        }
        let mut output: String = listing.split_inclusive('\n').filter(|line| line.contains("warning: ")).collect();
        for step in steps {
            output += &if takes_pass(&step) { self.run_with_pass(&step) } else { self.output_of(&step) }?;
        }
        Ok(output)
    }

    fn run_with_pass(&self, step: &[String]) -> Result<String, Failure> {
        let module = self.scratch.join("module.ll").display().to_string();
        // A `-D` would not suit a precompiled header.
        let switch = ["-include".to_owned(), part_path(MATRIX_PASS).display().to_string()];
        let said = self.output_of(&printing(&[step, &switch].concat(), &module))?;
        let ending = self.finish(&reading(step, &module), &module);
        Ok(said + &ending.map_err(|reason| Failure::Pass(step[step.len() - 1].clone(), reason))?)
    }

    /// `step` reads `module`. Returns what it says, or why it failed.
    fn finish(&self, step: &[String], module: &str) -> Result<String, String> {
        let read = || fs::read_to_string(module).map_err(|cause| cause.to_string());
        let run = |step: &[String], text: String| {
            fs::write(module, text).map_err(|cause| cause.to_string())?;
            let ending = self.run_one(step);
            // The compile goes on, so this must not read as one of its errors.
            if ending.succeeded() { Ok(ending.text) } else { Err(ending.reason().replace("error: ", "")) }
        };
        let mut text = read()?;
        if let Some(marked) = with_products_in_kernels(&text) {
            run(&printing(step, module), marked)?;
            text = read()?;
        }
        run(step, rewrite(&text))
    }
}

/// Whether the step optimises a source for MFMA. A sanitizer would instrument the code in both halves.
fn takes_pass(step: &[String]) -> bool {
    let value = |flag: &str| step.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_str());
    let level = step.iter().rfind(|word| word.starts_with("-O"));
    value("-target-cpu").is_some_and(serves)
        && value("-x") == Some("hip")
        && level.is_some_and(|level| level != "-O0")
        && step.iter().any(|word| OUTPUT_KINDS.contains(&word.as_str()))
        && !step.iter().any(|word| word.starts_with("-fsanitize="))
}

/// The step, up to optimised text.
fn printing(step: &[String], module: &str) -> Vec<String> {
    // Sums must stay single values, and the order of a value's uses would not fit the rewritten text.
    let is_kept =
        |word: &&str| !["-vectorize-slp", "-emit-llvm-uselists"].contains(word) && !OUTPUT_KINDS.contains(word);
    // Of several outputs, the last counts.
    step.iter().map(String::as_str).filter(is_kept).chain(["-emit-llvm", "-o", module]).map(str::to_owned).collect()
}

/// The step, from that text in place of its source, which is its last word.
fn reading(step: &[String], module: &str) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), step.iter().map(String::as_str));
    while let Some(word) = words.next() {
        match word {
            _ if ONLY_FOR_SOURCE.contains(&word) => _ = words.next(),
            // What the pass has written is checked.
            "-disable-llvm-verifier" => {}
            _ => kept.push(word),
        }
    }
    kept.pop();
    kept.into_iter().chain(["-x", "ir", module]).map(str::to_owned).collect()
}
