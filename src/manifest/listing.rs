//! A project's files and declared operators, for the verbs that read a tree without building it.

use std::path::PathBuf;

use super::operators::{Interface, OPERATOR_BACKENDS};
use super::schema::TargetTable;
use super::{Given, Project, can_compile, resolve};
use crate::diagnostic::Result;
use crate::sources::discover;
use crate::sources::exclusions::Exclusions;
use crate::sources::file::has_source_suffix;
use crate::vocabulary::{Backend, Language};

/// What one target holds for one backend.
#[derive(Debug)]
pub struct Listing {
    pub backend: Backend,
    pub interface: Option<Interface>,
    pub sources: Vec<PathBuf>,
}

impl Project {
    pub fn declares_operators(&self) -> bool {
        self.manifest.iter().flat_map(|manifest| manifest.targets.values()).any(|table| !table.operators.is_empty())
    }

    /// One for each target of the manifest and each backend that has operators of its own.
    pub fn listings(&self) -> Result<Vec<Listing>> {
        let Some(manifest) = &self.manifest else { return Ok(Vec::new()) };
        let mut listings = Vec::new();
        for table in manifest.targets.values() {
            for backend in OPERATOR_BACKENDS {
                let mut sources: Vec<_> = resolve::listed(manifest, table, backend, &Given::default(), &mut |_| {})?
                    .into_iter()
                    .map(|(path, _)| path)
                    .collect();
                sources.retain(|path| Language::of(path).is_some_and(|language| can_compile(backend, language)));
                listings.push(Listing { backend, interface: manifest.interface(table, backend)?, sources });
            }
        }
        Ok(listings)
    }

    /// The sources and headers below the root, but for those that every target excludes.
    pub fn source_files(&self) -> Result<Vec<PathBuf>> {
        if let Some(file) = &self.single_file {
            return Ok(vec![file.clone()]);
        }
        let tables = self.manifest.iter().flat_map(|manifest| manifest.targets.values());
        let of_table = |table: &TargetTable| {
            let patterns = table.lists().exclude.iter().map(|glob| glob.get_ref().clone()).collect();
            Exclusions::new(patterns, &[&self.root]).unwrap_or_default()
        };
        let exclusions: Vec<_> = tables.map(of_table).collect();
        let is_excluded = |path: &PathBuf| !exclusions.is_empty() && exclusions.iter().all(|globs| globs.exclude(path));
        let mut files = discover::all_below(&self.root)?.files;
        files.retain(|path| has_source_suffix(path) && !is_excluded(path));
        Ok(files)
    }
}
