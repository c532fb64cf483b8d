//! The manifest of a library whose files the script lists one by one.

use std::collections::BTreeMap;

use serde_json::json;

use super::Build;
use super::link_lines::text;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::observed;
use crate::host::owned_tree::Output;
use crate::manifest::Project;
use crate::vocabulary::{Backend, Language};

/// The library's name, and its manifest. A device source counts only for the backends that can compile it.
pub fn manifest(script: &Build, environment: &Environment) -> Result<(String, Output)> {
    let mut sources: BTreeMap<Option<String>, Vec<String>> = BTreeMap::new();
    for file in &script.files {
        let path = environment.absolute(file);
        observed::path(&path);
        let wrong = |why| Diagnostic::error("no-such-path", format!("{} {why}", file.display())).misuse();
        let home = match Language::of(&path) {
            _ if !path.is_file() => return Err(wrong("is not a file")),
            None => return Err(wrong("is not a C, C++, CUDA, HIP or Ascend C source")),
            Some(language) => Backend::homes().into_iter().find(|(_, own)| *own == language),
        };
        sources.entry(home.map(|(backend, _)| backend.to_string())).or_default().push(text(&path)?.to_owned());
    }
    let name =
        script.name.clone().map_or_else(|| Project::locate(&script.files[0], environment).map(|it| it.name()), Ok)?;
    if name.is_empty() || name.starts_with('.') || name.contains('/') {
        let wrong = Diagnostic::error("usage", format!("`{name}` cannot name a library"));
        return Err(wrong.hint("use letters, digits, `_` and `-`").misuse());
    }
    let mut target = json!({ "sources": sources.remove(&None).unwrap_or_default() });
    for (table, sources) in sources {
        target[table.unwrap_or_default()] = json!({ "sources": sources });
    }
    let file = format!("{name}.kernelwright.toml");
    let document =
        toml::to_string(&json!({ "schema": 1, "target": { &name: target } })).cannot("write", file.as_ref())?;
    Ok((name, Output::bytes(file, document)))
}
