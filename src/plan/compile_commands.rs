//! The compilation database that editors and linters read.

use std::path::Path;

use serde_json::json;

use super::Plan;
use crate::host::owned_tree::Output;

pub fn file(plan: &Plan, build_folder: &Path) -> Output {
    let entries = plan.actions.iter().filter_map(|action| {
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
