//! A plan in the making.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::compiles::Precompiled;
use super::{Action, Plan, Prepared, Report};
use crate::backend::plain_paths::PlainPaths;
use crate::backend::{Dialect, Driver, Invocation, response_file, words};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::owned_tree::Output;
use crate::toolchain::Toolchain;
use crate::vocabulary::Language;

/// Ninja gives a command to `sh -c` as one argument, which Linux limits to 128 KiB, and drivers add to it.
const COMMAND_LIMIT: usize = 32 * 1024;

#[derive(Clone, Copy, Debug)]
pub struct PlanInput<'a> {
    pub root: &'a Path,
    pub build_folder: &'a Path,
    pub toolchain: &'a Toolchain,
    pub is_debug: bool,
    pub stops_at_objects: bool,
}

pub struct Planner<'a> {
    pub request: PlanInput<'a>,
    pub dialect: Box<dyn Dialect>,
    pub paths: PlainPaths,
    pub plan: Plan,
    pub targets: &'a [Prepared],
    /// For each include folder that no graph covers, a hash of the names in it.
    pub header_lists: FxHashMap<PathBuf, String>,
    /// The precompiled headers so far, by the family of targets that shares each, and its name.
    pub precompiled: FxHashMap<(usize, String), Precompiled>,
}

impl Planner<'_> {
    /// Completes an action with its command, moving long argument lists to a response file.
    pub fn push(&mut self, mut action: Action, invocation: Invocation) -> Result<()> {
        let Invocation { environment, head, mut movable, tail, driver, has_hidden_passes } = invocation;
        (action.driver, action.has_hidden_passes) = (driver, has_hidden_passes);
        if let Some([_, depfile]) = tail.windows(2).rfind(|pair| pair[0] == "-MF") {
            action.report = Report::Compiler(depfile.clone());
        }
        if let Some(word) = head.iter().chain(&movable).chain(&tail).find(|word| word.contains(['\n', '\r', '\0'])) {
            return Err(Diagnostic::error(
                "unusable-argument",
                format!("{word:?} cannot be on a command line: it has a line break"),
            )
            .misuse());
        }
        let toolchain = self.request.toolchain;
        let mut fingerprint = blake3::Hasher::new();
        fingerprint.update(action.fingerprint.as_bytes()).update(toolchain.compiler_variables.as_bytes());

        let is_link = matches!(action.report, Report::Linker(_));
        let misleads_hipcc = |word: &String| {
            let looks_like_source = || Language::of(Path::new(word)).is_some() || word.ends_with(".cuh");
            driver == Driver::Hipcc
                && (word.ends_with(".a") || word.ends_with(".lo") || (is_link && looks_like_source()))
        };
        if movable.iter().map(|word| word.len() + 1).sum::<usize>() > COMMAND_LIMIT
            || movable.iter().any(misleads_hipcc)
        {
            let file = format!("{}.rsp", action.output);
            let text = response_file(&movable);
            fingerprint.update(text.as_bytes());
            movable = if driver == Driver::Nvcc { words(&["--options-file", &file]) } else { vec![format!("@{file}")] };
            self.plan.files.push(Output::bytes(file, text));
        }
        action.fingerprint = fingerprint.finalize().to_hex()[..32].to_owned();
        (action.environment, action.arguments) = (environment, [head, movable, tail].concat());
        self.plan.actions.push(action);
        Ok(())
    }
}
