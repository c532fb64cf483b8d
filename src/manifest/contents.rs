//! What a project holds: its targets for a build, and its files and operators for the verbs that only read it.

use std::path::PathBuf;

use super::operators::Interface;
use super::tables::TargetTable;
use super::{Given, Project, Settings, Target, infer, resolve};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Result};
use crate::event::Reporter;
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
    /// The targets that have sources for `backend`, or only those in `wanted`.
    pub fn targets(
        &self,
        backend: Backend,
        wanted: &[String],
        given: &Given,
        reporter: &mut dyn Reporter,
    ) -> Result<Vec<Target>> {
        let targets = match &self.manifest {
            Some(manifest) => resolve::targets(manifest, backend, wanted, given, reporter)?,
            None => {
                resolve::check_wanted(wanted, &[self.name()])?;
                vec![infer::target(self, Some(backend), given, reporter)?]
            }
        };
        let files = targets.iter().flat_map(|target| target.graph.files().map(|(_, file)| file));
        let unreadable = files.filter(|file| file.was_utf16 && !backend.translates_to_hip()).map(|file| {
            Diagnostic::error("utf16-source", "this file is UTF-16, which the compiler cannot read")
                .at(&file.path, 1)
                .hint("save it as UTF-8")
        });
        Error::if_any(ErrorKind::Failed, unreadable.collect())?;
        Ok(targets)
    }

    /// The inferred target with the sources of every backend, for writing it down.
    pub fn whole_target(&self, given: &Given, reporter: &mut dyn Reporter) -> Result<Target> {
        infer::target(self, None, given, reporter)
    }

    /// The ROCm settings of all targets together, for translating the whole tree.
    pub fn translation_settings(&self, given: &Given, reporter: &mut dyn Reporter) -> Result<Settings> {
        let mut settings = Settings::default();
        if let Some(manifest) = &self.manifest {
            resolve::merge_all(manifest, Backend::Rocm, &mut settings)?;
        }
        given.apply(&mut settings, Backend::Rocm, reporter);
        settings.search = settings.whole_search(Backend::Rocm);
        Ok(settings)
    }

    pub fn declares_operators(&self) -> bool {
        self.manifest.iter().flat_map(|manifest| manifest.targets.values()).any(|table| !table.operators.is_empty())
    }

    /// One for each target of the manifest and each backend that has operators of its own.
    pub fn listings(&self) -> Result<Vec<Listing>> {
        let Some(manifest) = &self.manifest else { return Ok(Vec::new()) };
        let mut listings = Vec::new();
        for table in manifest.targets.values() {
            for backend in Backend::with_operators() {
                let mut sources: Vec<_> = resolve::listed(manifest, table, backend, &Given::default(), &mut |_| {})?
                    .into_iter()
                    .map(|(path, _)| path)
                    .collect();
                sources.retain(|path| Language::of(path).is_some_and(|language| backend.can_compile(language)));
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
            let patterns = table.exclude.iter().map(|glob| glob.get_ref().clone()).collect();
            Exclusions::new(patterns, &[&self.root]).unwrap_or_default()
        };
        let exclusions: Vec<_> = tables.map(of_table).collect();
        let is_excluded = |path: &PathBuf| !exclusions.is_empty() && exclusions.iter().all(|globs| globs.exclude(path));
        let mut files = discover::all_below(&self.root)?.files;
        files.retain(|path| has_source_suffix(path) && !is_excluded(path));
        Ok(files)
    }
}
