//! What the steps that plan one target share.

use super::inputs::Inputs;
use super::planner::Planner;
use super::{Action, Prepared};
use crate::backend::Options;

pub(super) struct TargetPlanner<'p, 'a> {
    pub planner: &'p mut Planner<'a>,
    pub index: usize,
    pub prepared: &'p Prepared,
    pub inputs: Inputs<'p>,
    pub options: Options,
    /// The target's folder of intermediate files.
    pub folder: String,
    /// Changes with any of the compilers, and with the headers that they could find outside the project.
    pub tools: String,
}

impl TargetPlanner<'_, '_> {
    /// An action that compiles none of the user's units, without its command.
    pub fn step(&self, description: String, output: &str, inputs: &[String]) -> Action {
        let (output, inputs, fingerprint) = (output.to_owned(), inputs.to_vec(), self.tools.clone());
        Action { target: self.index, description, output, inputs, fingerprint, ..Action::default() }
    }
}
