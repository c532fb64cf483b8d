//! Writes an inferred target as a manifest that resolves to the same target.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::Target;
use super::schema::SCHEMA;
use crate::diagnostic::{IoContext, Result};
use crate::host::files::{parent, relative};
use crate::sources::discover;
use crate::vocabulary::{Backend, Language};

pub fn render(root: &Path, target: &Target) -> Result<String> {
    let text = |path: &Path| {
        relative(path, root)
            .to_str()
            .map(str::to_owned)
            .ok_or("it is not valid UTF-8")
            .cannot("write the name of", path)
    };
    let texts = |paths: &[PathBuf]| paths.iter().map(|path| text(path)).collect::<Result<Vec<_>>>();
    let sources = |languages: &[Language]| {
        let mut groups: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
        for unit in target.units.iter().filter(|unit| languages.contains(&unit.language)) {
            groups
                .entry((parent(&unit.path), unit.path.extension().unwrap_or_default()))
                .or_default()
                .push(unit.path.clone());
        }
        let mut globs = Vec::new();
        for ((folder, suffix), paths) in groups {
            let glob = format!("{}/*.{}", globset::escape(&text(folder)?), suffix.display())
                .trim_start_matches("./")
                .to_owned();
            // A glob also takes the files added later, so it is used wherever it is exact today.
            globs.extend(if discover::expand_glob(root, &glob).is_ok_and(|found| found == paths) {
                vec![glob]
            } else {
                texts(&paths)?
            });
        }
        Ok(globs)
    };

    let key = if target.name.contains('.') { format!("\"{}\"", target.name) } else { target.name.clone() };
    let mut manifest = format!("schema = {SCHEMA}\n\n[target.{key}]\nkind = \"{}\"\n", target.kind());
    list(&mut manifest, "sources", &sources(&[Language::C, Language::Cpp])?);
    list(&mut manifest, "include", &texts(&target.settings.search.all)?);
    list(&mut manifest, "quote-include", &texts(&target.settings.search.quoted)?);
    list(&mut manifest, "defines", &target.settings.defines.iter().map(ToString::to_string).collect::<Vec<_>>());
    for (backend, language) in Backend::homes() {
        let globs = sources(&[language])?;
        let warp = target.settings.warp.filter(|_| backend.translates_to_hip());
        if !globs.is_empty() || warp.is_some() {
            let _ = writeln!(manifest, "\n[target.{key}.{backend}]");
            list(&mut manifest, "sources", &globs);
            manifest.extend(warp.map(|model| format!("warp = \"{model}\"\n")));
        }
    }
    Ok(manifest)
}

fn list(manifest: &mut String, key: &str, items: &[String]) {
    let quoted: Vec<_> = items.iter().map(|item| toml::Value::from(item.as_str()).to_string()).collect();
    let _ = match quoted.join(", ") {
        line if line.is_empty() => Ok(()),
        line if line.len() <= 80 => writeln!(manifest, "{key} = [{line}]"),
        _ => writeln!(manifest, "{key} = [\n  {},\n]", quoted.join(",\n  ")),
    };
}
