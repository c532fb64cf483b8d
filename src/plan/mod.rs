//! From targets to actions: commands with their inputs and outputs. It runs nothing and writes nothing.

pub mod compile_commands;
mod compiles;
mod dispatch;
mod emulator_runtime;
mod inputs;
mod libraries;
pub mod origins;
pub mod relocatable_paths;
mod stamp;
mod target_plan;

use std::path::{Path, PathBuf};

use self::origins::Origins;
use crate::backend::plain_paths::PlainPaths;
use crate::backend::{self, Dialect, Invocation, Response};
use crate::diagnostic::{Diagnostic, Result};
use crate::extension::TorchUse;
use crate::host::owned_tree::Output;
use crate::host::process::shell_line;
use crate::manifest::Target;
use crate::shortcuts::Shortcuts;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::toolchain::archs::Arch;
use crate::translate::Translation;
use crate::translate::layout::Layout;
use crate::vocabulary::Backend;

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
    pub shortcuts: Shortcuts,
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
            shortcuts: Shortcuts::default(),
        }
    }
}

#[derive(Debug)]
pub struct Mirror {
    pub layout: Layout,
    pub translation: Translation,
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
    /// Set if ninja can read it.
    pub depfile: Option<String>,
    /// Covers what file times cannot: content, which header a name means, and the compiler itself.
    pub fingerprint: String,
    /// For an untranslated host source, a hash of its text, which `fingerprint` then leaves out.
    pub content: String,
    /// The tool would add to an old output instead of replacing it.
    pub appends: bool,
    /// For a compile, a measure of how long it takes.
    pub weight: u64,
    /// Set if the build can do without it.
    pub shortcut: Option<Shortcut>,
}

/// An index into a target's [`Shortcuts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    Prelude(usize),
    Batch(usize),
}

impl Action {
    /// Whether it compiles sources of the user's.
    pub fn is_compile(&self) -> bool {
        self.unit.is_some() || matches!(self.shortcut, Some(Shortcut::Batch(_)))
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
    /// The units whose code it holds.
    pub units: Vec<FileId>,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub actions: Vec<Action>,
    pub products: Vec<Product>,
    /// How the units that take a shortcut would be compiled without it. They are never run.
    pub plain_compiles: Vec<Action>,
    /// Every file of the build folder: those that we write, and those that the actions will.
    pub files: Vec<Output>,
    /// The folders that `files` describes completely. Other targets and kinds keep what is elsewhere.
    pub scopes: Vec<PathBuf>,
    pub origins: Origins,
    /// What the users of the static products must link.
    pub link_flags: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub root: &'a Path,
    pub build_folder: &'a Path,
    pub toolchain: &'a Toolchain,
    pub is_debug: bool,
    pub stops_at_objects: bool,
}

pub fn content_hash(file: &SourceFile) -> String {
    blake3::hash(&file.text).to_hex()[..32].to_owned()
}

pub fn plan(request: Request<'_>, targets: &[Prepared]) -> Result<Plan> {
    let mut paths = relocatable_paths::plain_paths(request);
    let dialect = backend::dialect(request.toolchain, &mut paths);
    let mut planner = Planner { request, dialect, paths, plan: Plan::default() };
    for (index, prepared) in targets.iter().enumerate() {
        target_plan::add(&mut planner, index, prepared)?;
    }
    relocatable_paths::apply(&mut planner, targets)?;
    let Planner { paths, mut plan, .. } = planner;
    plan.files.extend(paths.outputs());
    plan.origins.finish(request.build_folder, paths.links());
    Ok(plan)
}

struct Planner<'a> {
    request: Request<'a>,
    dialect: Box<dyn Dialect>,
    paths: PlainPaths,
    plan: Plan,
}

impl Planner<'_> {
    /// Completes an action with its command, moving long argument lists to a response file.
    fn push(&mut self, mut action: Action, invocation: Invocation) -> Result<()> {
        let Invocation { environment, head, mut movable, tail, response } = invocation;
        if let Some(word) = head.iter().chain(&movable).chain(&tail).find(|word| word.contains(['\n', '\r', '\0'])) {
            return Err(Diagnostic::error(
                "unusable-argument",
                format!("{word:?} cannot be on a command line: it has a line break"),
            )
            .misuse());
        }
        let toolchain = self.request.toolchain;
        let mut fingerprint = blake3::Hasher::new();
        fingerprint.update(action.fingerprint.as_bytes()).update(toolchain.ambience.as_bytes());

        let looks_like_archive =
            |word: &String| response == Response::Hipcc && (word.ends_with(".a") || word.ends_with(".lo"));
        if movable.iter().map(|word| word.len() + 1).sum::<usize>() > COMMAND_LIMIT
            || movable.iter().any(looks_like_archive)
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
        self.plan.files.push(Output::produced(&action.output));
        self.plan.actions.push(action);
        Ok(())
    }
}
