//! The compilation database that editors and linters read.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::json;

use super::Plan;
use crate::host::owned_tree::Output;

pub fn file(plan: &Plan, build_folder: &Path) -> Output {
    let plain: FxHashSet<_> = plan.plain_compiles.iter().map(|action| &action.output).collect();
    let others = plan.actions.iter().filter(|action| !plain.contains(&action.output));
    let entries = others.chain(&plan.plain_compiles).filter_map(|action| {
        let source = build_folder.join(&action.unit.as_ref()?.1);
        let entry = json!({
            "directory": build_folder.to_string_lossy(),
            "file": source.to_string_lossy(),
            "output": build_folder.join(&action.output).to_string_lossy(),
            "arguments": action.arguments,
        });
        Some(entry.to_string())
    });
    Output::bytes("compile_commands.json", format!("[\n{}\n]\n", entries.collect::<Vec<_>>().join(",\n")))
}
