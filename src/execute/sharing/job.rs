//! A compile whose result may come from elsewhere.

use rustc_hash::FxHashSet;

use super::rules::RULES;
use crate::backend::Driver;
use crate::plan::relocatable_paths::PathMap;
use crate::plan::{Action, Plan};
use crate::toolchain::Toolchain;

#[derive(Debug)]
pub struct Job<'a> {
    /// Its index among the plan's actions.
    pub index: usize,
    pub action: &'a Action,
    pub driver: Driver,
    /// How many of its first arguments name programs.
    pub program_words: usize,
    /// The text of its response file, if it has one.
    pub response: Option<String>,
    /// Its arguments, and those in the response file.
    pub words: Vec<String>,
    pub folders: PathMap,
    /// Its result names the folders that it was built in.
    pub is_tied_to_folders: bool,
}

impl<'a> Job<'a> {
    /// The jobs among `actions`. `read` gives the text of a file that the plan writes.
    pub fn among(
        actions: impl IntoIterator<Item = usize>,
        plan: &'a Plan,
        toolchain: &Toolchain,
        read: &dyn Fn(&str) -> String,
    ) -> Vec<Self> {
        let outputs: FxHashSet<_> = plan.actions.iter().map(|action| &action.output).collect();
        let is_ready = |&index: &usize| !plan.actions[index].inputs.iter().any(|input| outputs.contains(input));
        actions.into_iter().filter(is_ready).filter_map(|index| Self::new(index, plan, toolchain, read)).collect()
    }

    fn new(index: usize, plan: &'a Plan, toolchain: &Toolchain, read: &dyn Fn(&str) -> String) -> Option<Self> {
        let action = &plan.actions[index];
        let (driver, program_words) = action.compiler(toolchain)?;
        let has_pair = |flag: &str, value: &str| action.arguments.windows(2).any(|pair| pair == [flag, value]);
        if !has_pair("-o", &action.output) || !has_pair("-MF", &depfile(action)) {
            return None;
        }
        let file = response_file(action);
        let mut words = action.arguments.clone();
        let response = words.iter().position(|word| word.trim_start_matches('@') == file).map(|at| {
            words.drain(at - usize::from(driver == Driver::Nvcc)..=at);
            read(&file)
        });
        words.extend(shlex::split(response.as_deref().unwrap_or_default())?);

        let flags = words.iter().filter(|word| !word.starts_with("-D")).chain([&toolchain.compiler_variables]);
        let parts: Vec<_> = flags.flat_map(|flag| flag.split([',', '=', ' ', '"'])).collect();
        let is_local = |part: &&str| {
            let names_response_file = part.starts_with('@') || matches!(*part, "-optf" | "--options-file");
            names_response_file || RULES.local_flags.iter().any(|flag| part.starts_with(flag))
        };
        if parts.iter().any(is_local) {
            return None;
        }
        let records_paths =
            driver == Driver::Nvcc && RULES.nvcc_path_flags.iter().any(|flag| parts.contains(&flag.as_str()));
        let folders = PathMap::of(&action.arguments);
        let is_tied_to_folders = records_paths || folders.is_empty();
        Some(Self { index, action, driver, program_words, response, words, folders, is_tied_to_folders })
    }

    /// What it compiles, as the user knows it.
    pub fn name(&self) -> &str {
        self.action.description.strip_prefix("Compile ").unwrap_or(&self.action.description)
    }

    /// A shell line that leaves the preprocessed text of every pass in `.ii` files in the plain `folder`.
    /// `action` is the job's own, or that with other paths.
    pub fn preprocessing_line(&self, action: &Action, folder: &str) -> String {
        let mut action = action.clone();
        for (flags, length) in
            [(&["-o"][..], 2), (&["-MF"], 2), (&["-MD"], 1), (&["-c", "-ptx", "-cubin"], 1), (&["-objtemp"], 1)]
        {
            if let Some(at) = action.arguments.iter().rposition(|word| flags.contains(&word.as_str())) {
                action.arguments.drain(at..at + length);
            }
        }
        let line = action.command_line();
        match self.driver {
            // nvcc's -E shows one pass only.
            Driver::Nvcc => format!("{line} -M --keep --keep-dir {folder} >/dev/null"),
            Driver::Hipcc => format!("{line} -Wno-unused-command-line-argument -E >{folder}/all.ii"),
            Driver::Host => format!("{line} -E >{folder}/all.ii"),
        }
    }
}

pub fn depfile(action: &Action) -> String {
    format!("{}.d", action.output)
}

pub fn response_file(action: &Action) -> String {
    format!("{}.rsp", action.output)
}
