//! From targets to actions: commands with their inputs and outputs. It runs nothing and writes nothing.

mod actions;
pub mod compile_commands;
mod compiles;
mod dispatch;
mod emulator_runtime;
mod inputs;
mod libraries;
pub mod origins;
mod planner;
mod prepared;
pub mod relocatable_paths;
mod stamp;
mod target_plan;
mod target_planner;

use rustc_hash::FxHashMap;

use self::planner::Planner;
use crate::backend;
use crate::backend::plain_paths::PlainPaths;
use crate::diagnostic::Result;

pub use self::actions::{Action, Plan, Product, Report, Reuse};
pub use self::planner::PlanInput;
pub use self::prepared::{Mirror, Prepared};

pub fn plan(request: PlanInput<'_>, targets: &[Prepared]) -> Result<Plan> {
    let mut paths = PlainPaths::of_project(request.root);
    let dialect = backend::dialect(request.toolchain, &mut paths);
    let mut planner = Planner {
        request,
        dialect,
        paths,
        plan: Plan::default(),
        targets,
        header_lists: FxHashMap::default(),
        precompiled: FxHashMap::default(),
    };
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
