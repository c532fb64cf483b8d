//! Includes that only Windows or macOS would find: with backslashes, or in another letter case.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::graph::IncludeGraph;
use super::segments::Role;
use super::system_headers::is_system_header;
use crate::diagnostic::Diagnostic;

/// The files of a tree, by their last name in lower case.
pub struct Spellings<'a>(FxHashMap<String, Vec<&'a Path>>);

impl<'a> Spellings<'a> {
    pub fn of(files: &'a [PathBuf]) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in files {
            by_name
                .entry(file.file_name().unwrap_or_default().to_string_lossy().to_lowercase())
                .or_default()
                .push(&**file);
        }
        Self(by_name)
    }

    /// How to write `name` so that it ends as one of the files does. `None` if it does already, or none fits.
    pub fn mend(&self, name: &Path) -> Option<String> {
        let written = name.to_string_lossy();
        let parts: Vec<_> = written.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        let (climbs, named) = parts.split_at(parts.iter().take_while(|part| matches!(**part, "." | "..")).count());
        let mut mended = Vec::new();
        for file in self.0.get(&named.last()?.to_lowercase())? {
            let mut end: Vec<_> = file.iter().rev().take(named.len()).map(|part| part.to_string_lossy()).collect();
            end.reverse();
            if end.iter().map(|part| part.to_lowercase()).eq(named.iter().map(|part| part.to_lowercase())) {
                mended.push(climbs.iter().map(|climb| format!("{climb}/")).collect::<String>() + &end.join("/"));
            }
        }
        if mended.iter().any(|spelling| *spelling == written) { None } else { mended.into_iter().next() }
    }

    /// A warning for each include that leads nowhere only because of how it is written.
    pub fn check(&self, graph: &IncludeGraph) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (id, file) in graph.files() {
            for (reference, _) in graph.edges(id).filter(|(_, target)| target.is_none()) {
                let name = &reference.name.path;
                if file.segments[reference.segment].role != Role::Include || is_system_header(name) {
                    continue;
                }
                if let Some(mended) = self.mend(name) {
                    let message = format!("no compiler for Linux finds the header `{}`", name.display());
                    let warning = Diagnostic::warning("missing-header", message).hint(cure(&mended));
                    warnings.push(file.locate(warning, reference.tokens.start));
                }
            }
        }
        warnings
    }
}

pub fn cure(mended: &str) -> String {
    format!("write `{mended}`: letter case counts, and `/` stands between folders")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mends_every_part_of_a_name() {
        let files = ["/p/Common/Utils.h", "/p/a/b.h", "/p/c/B.h"].map(PathBuf::from);
        let mend = |name| Spellings::of(&files).mend(Path::new(name));
        assert_eq!(mend(r"..\\common\UTILS.H").unwrap(), "../Common/Utils.h");
        assert_eq!([mend("other/utils.h"), mend("B.h"), mend("..")], [None, None, None]);
    }
}
