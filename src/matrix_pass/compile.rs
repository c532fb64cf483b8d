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

pub struct StepwiseHipcc<'a> {
    pub environment: &'a Environment,
    pub working_directory: &'a Path,
    /// A folder that no other compile uses.
    pub scratch: &'a Path,
    pub stop: Stop<'a>,
}

/// What a step said if it succeeded, or else why it failed.
type Outcome = Result<String, String>;

impl StepwiseHipcc<'_> {
    /// Ends as the command would. After any failure it runs as it is, so that errors are hipcc's own.
    pub fn run(&self, command: &[String]) -> Ending {
        let listing = self.run_one(&[command, &["-###".to_owned()]].concat());
        let lines = || listing.text.split_inclusive('\n');
        let steps: Vec<_> = lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
        let is_accepted = listing.succeeded() && !listing.text.contains("error: ");
        let Some(source) = steps.iter().find(|step| is_accepted && takes_pass(step)).and_then(|step| step.last())
        else {
            return self.run_one(command);
        };
        let warnings = lines().filter(|line| line.contains("warning: ")).map(|line| Ok(line.to_owned()));
        let run = |step: &Vec<_>| if takes_pass(step) { self.with_pass(step) } else { self.outcome(step) };
        let reason = match warnings.chain(steps.iter().map(run)).collect() {
            Ok(text) => return Ending { status: Some(0), text },
            Err(reason) => reason,
        };
        let mut ending = self.run_one(command);
        if ending.succeeded() {
            ending.text += &format!(
                "{source}:1: warning: kernelwright's matrix pass failed on this source, so its products are several \
                 times slower than they could be; please report this\n{}\n",
                // The compile has succeeded, so this must not read as one of its errors.
                reason.replace("error: ", "")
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

    fn outcome(&self, step: &[String]) -> Outcome {
        let ending = self.run_one(step);
        if ending.succeeded() { Ok(ending.text) } else { Err(ending.reason()) }
    }

    fn with_pass(&self, step: &[String]) -> Outcome {
        let module = self.scratch.join("module.ll").display().to_string();
        let read = || fs::read_to_string(&module).map_err(|cause| cause.to_string());
        let write = |text: String| fs::write(&module, text).map_err(|cause| cause.to_string());
        // A `-D` would not suit a precompiled header.
        let switch = ["-include".to_owned(), part_path(MATRIX_PASS).display().to_string()];
        let said = self.outcome(&printing(&[step, &switch].concat(), &module))?;
        let (rest, mut text) = (reading(step, &module), read()?);
        if let Some(marked) = with_products_in_kernels(&text) {
            write(marked)?;
            self.outcome(&printing(&rest, &module))?;
            text = read()?;
        }
        write(rewrite(&text))?;
        Ok(said + &self.outcome(&rest)?)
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
    // In a large kernel clang would leave even `blockIdx` as a call, of whose result the pass knows nothing.
    let inlining = ["-mllvm", "-amdgpu-inline-max-bb=0"];
    // Of several outputs, the last counts.
    let output = ["-emit-llvm", "-o", module];
    step.iter().map(String::as_str).filter(is_kept).chain(inlining).chain(output).map(str::to_owned).collect()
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
