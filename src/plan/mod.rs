//! From targets to actions: commands with their inputs and outputs. It runs nothing and writes nothing.

pub mod compile_commands;
mod compiles;
mod dependencies;
mod dispatch;
mod emulator_runtime;
mod inputs;
mod libraries;
pub mod origins;
pub mod relocatable_paths;
mod stamp;
mod target_plan;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use self::origins::Origins;
use crate::backend::plain_paths::PlainPaths;
use crate::backend::{self, Dialect, Invocation, Response};
use crate::diagnostic::{Diagnostic, Result};
use crate::extension::TorchUse;
use crate::header_reuse::HeaderReuse;
use crate::host::owned_tree::Output;
use crate::host::process::shell_line;
use crate::manifest::Target;
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::toolchain::archs::Arch;
use crate::translate::Translation;
use crate::translate::layout::Layout;
use crate::vocabulary::{Backend, Language};

/// Ninja gives a command to `sh -c` as one argument, which Linux limits to 128 KiB, and drivers add to it.
const COMMAND_LIMIT: usize = 32 * 1024;

/// A target, with all that has been decided about it.
#[derive(Debug)]
pub struct Prepared {
    pub backend: Backend,
    pub target: Target,
    pub archs: Vec<Arch>,
    pub is_relocatable: bool,
    /// For ROCm and the emulator.
    pub mirror: Option<Mirror>,
    pub torch: Option<TorchUse>,
    pub header_reuse: HeaderReuse,
}

impl Prepared {
    /// With no architectures and no mirror.
    pub fn new(backend: Backend, target: Target) -> Self {
        Self {
            backend,
            target,
            archs: Vec::new(),
            is_relocatable: false,
            mirror: None,
            torch: None,
            header_reuse: HeaderReuse::default(),
        }
    }
}

#[derive(Debug)]
pub struct Mirror {
    pub layout: Layout,
    pub translation: Translation,
    /// For a unit that `-include` puts headers before, the file that includes them and it.
    pub entries: FxHashMap<FileId, FileId>,
}

impl Mirror {
    pub fn new(layout: Layout, translation: Translation) -> Self {
        Self { layout, translation, entries: FxHashMap::default() }
    }
}

/// One command. Its paths are plain, and absolute or relative to the build folder.
#[derive(Clone, Debug, Default)]
pub struct Action {
    /// Its index among the prepared targets.
    pub target: usize,
    /// For a compile, the unit, and the file that the compiler is given.
    pub unit: Option<(FileId, PathBuf)>,
    pub description: String,
    pub environment: Vec<String>,
    pub arguments: Vec<String>,
    pub output: String,
    pub inputs: Vec<String>,
    pub report: Report,
    /// Ninja could not read the names in its depfile.
    pub reads_odd_names: bool,
    pub has_hidden_passes: bool,
    /// Covers what the plan knows of its inputs: their content, which header a name means, and the compiler itself.
    pub fingerprint: String,
    /// A hash of the command and the fingerprint.
    pub key: String,
    /// The tool would add to an old output instead of replacing it.
    pub appends: bool,
    /// For a compile, a measure of how long it takes.
    pub weight: u64,
    /// Set if the build can do without it.
    pub reuse: Option<Reuse>,
}

/// The file in which a tool lists what it has read.
#[derive(Clone, Debug, Default)]
pub enum Report {
    #[default]
    None,
    Compiler(String),
    /// An old linker writes none.
    Linker(String),
}

/// An index into a target's [`HeaderReuse`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Prelude(usize),
    Batch(usize),
}

impl Action {
    /// Whether it compiles sources of the user's.
    pub fn is_compile(&self) -> bool {
        self.unit.is_some() || matches!(self.reuse, Some(Reuse::Batch(_)))
    }

    /// Where clang lists the headers of all its passes.
    pub fn header_log(&self) -> Option<String> {
        match &self.report {
            Report::Compiler(depfile) if self.has_hidden_passes => Some(format!("{depfile}.headers")),
            _ => None,
        }
    }

    pub fn written_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let report = match &self.report {
            Report::None => None,
            Report::Compiler(file) | Report::Linker(file) => Some(file.clone()),
        };
        [Some(self.output.clone()), report, self.header_log()].into_iter().flatten().map(PathBuf::from)
    }

    pub fn command_line(&self) -> String {
        let env = (!self.environment.is_empty()).then_some("env");
        shell_line(env.into_iter().chain(self.environment.iter().chain(&self.arguments).map(String::as_str)))
    }
}

/// Something that a build hands over, once it is verified.
#[derive(Clone, Debug)]
pub struct Product {
    pub target: usize,
    /// An action's output.
    pub built: String,
    /// Other outputs that must succeed for it to count.
    pub checks: Vec<String>,
    /// Where it is handed over, in the build folder.
    pub path: PathBuf,
    /// The device code that it must hold, as [`Arch::images`] names it.
    pub images: Vec<String>,
    /// The objects that the units were compiled to, each with its device units.
    pub objects: Vec<(String, Vec<FileId>)>,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub actions: Vec<Action>,
    pub products: Vec<Product>,
    /// How the units that take a shortcut would be compiled without it. They are never run.
    pub plain_compiles: Vec<Action>,
    /// The files that we write in the build folder.
    pub files: Vec<Output>,
    /// The folders that the plan describes completely. Other targets and kinds keep what is elsewhere.
    pub scopes: Vec<PathBuf>,
    pub origins: Origins,
    /// What the users of the static products must link.
    pub link_flags: Vec<String>,
}

impl Plan {
    /// For each action, whether it is chosen or needs one that is. Actions follow their inputs.
    pub fn with_dependants(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<bool> {
        let (mut marks, mut outputs) = (Vec::new(), FxHashSet::default());
        for (index, action) in self.actions.iter().enumerate() {
            marks.push(is_chosen(index) || action.inputs.iter().any(|input| outputs.contains(input)));
            if marks[index] {
                outputs.insert(&action.output);
            }
        }
        marks
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PlanInput<'a> {
    pub root: &'a Path,
    pub build_folder: &'a Path,
    pub toolchain: &'a Toolchain,
    pub is_debug: bool,
    pub stops_at_objects: bool,
}

pub fn plan(request: PlanInput<'_>, targets: &[Prepared]) -> Result<Plan> {
    let mut paths = relocatable_paths::plain_paths(request);
    let dialect = backend::dialect(request.toolchain, &mut paths);
    let mut planner =
        Planner { request, dialect, paths, plan: Plan::default(), targets, header_lists: FxHashMap::default() };
    for (index, prepared) in targets.iter().enumerate() {
        target_plan::add(&mut planner, index, prepared)?;
    }
    relocatable_paths::apply(&mut planner, targets)?;
    let Planner { paths, mut plan, .. } = planner;
    for action in &mut plan.actions {
        let text = [action.environment.join("\0"), action.arguments.join("\0"), action.fingerprint.clone()].join("\n");
        action.key = blake3::hash(text.as_bytes()).to_hex()[..32].to_owned();
    }
    plan.files.extend(paths.outputs());
    plan.origins.finish(request.build_folder, paths.links());
    Ok(plan)
}

struct Planner<'a> {
    request: PlanInput<'a>,
    dialect: Box<dyn Dialect>,
    paths: PlainPaths,
    plan: Plan,
    targets: &'a [Prepared],
    /// For each include folder that no graph covers, a hash of the names in it.
    header_lists: FxHashMap<PathBuf, String>,
}

impl Planner<'_> {
    /// Completes an action with its command, moving long argument lists to a response file.
    fn push(&mut self, mut action: Action, invocation: Invocation) -> Result<()> {
        let Invocation { environment, head, mut movable, tail, response, has_hidden_passes } = invocation;
        action.has_hidden_passes = has_hidden_passes;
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
            response == Response::Hipcc
                && (word.ends_with(".a") || word.ends_with(".lo") || (is_link && looks_like_source()))
        };
        if movable.iter().map(|word| word.len() + 1).sum::<usize>() > COMMAND_LIMIT
            || movable.iter().any(misleads_hipcc)
        {
            let file = format!("{}.rsp", action.output);
            let text: String = movable
                .iter()
                .map(|word| format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\"")))
                .collect();
            fingerprint.update(text.as_bytes());
            movable = if response == Response::OptionsFile {
                backend::words(&["--options-file", &file])
            } else {
                vec![format!("@{file}")]
            };
            self.plan.files.push(Output::bytes(file, text));
        }
        action.fingerprint = fingerprint.finalize().to_hex()[..32].to_owned();
        (action.environment, action.arguments) = (environment, [head, movable, tail].concat());
        self.plan.actions.push(action);
        Ok(())
    }
}
