//! What a plan consists of.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::origins::Origins;
use crate::backend::Driver;
use crate::host::owned_tree::Output;
use crate::host::process::shell_line;
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;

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
    pub driver: Driver,
    pub has_hidden_passes: bool,
    pub takes_matrix_pass: bool,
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

/// An index into a target's `HeaderReuse`.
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

    /// The compiler that it compiles with, if we know its passes, and how many of its first arguments name programs.
    pub fn compiler(&self, toolchain: &Toolchain) -> Option<(Driver, usize)> {
        match self.driver {
            _ if !matches!(self.report, Report::Compiler(_)) => None,
            Driver::Nvcc => Some((Driver::Nvcc, 3)),
            Driver::Hipcc => Some((Driver::Hipcc, 1)),
            // Another vendor's compiler may be the host's too, but has passes of its own.
            Driver::Host if self.has_hidden_passes => None,
            Driver::Host => [&toolchain.host.cpp, &toolchain.host.c]
                .into_iter()
                .find(|host| self.arguments.starts_with(&host.command()))
                .map(|host| (Driver::Host, 1 + usize::from(host.launcher.is_some()))),
        }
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
    /// The device code that it must hold, as `Arch::images` names it.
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
