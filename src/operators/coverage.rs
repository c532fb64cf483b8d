//! Operators against backends: those that a manifest declares, and those that sources register.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::definitions::{self, Device};
use super::registrations;
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::event::Reporter;
use crate::manifest::{Given, Project};
use crate::sources::file::SourceFile;
use crate::vocabulary::Backend;

/// An operator, and where it is implemented.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Operator {
    /// Its name; torch's have their namespace, as in `torchvision::nms`.
    pub name: String,
    /// The file that declares it, or else the first that names it.
    pub file: PathBuf,
    /// The line in `file`, from 1.
    pub line: u32,
    /// Those for our backends first.
    pub implementations: Vec<Implementation>,
}

/// One implementation of an operator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Implementation {
    /// The backends that run it. There are none for a device such as MLU, or a key such as Autograd.
    pub backends: Vec<Backend>,
    /// The device or dispatch key, as the source spells it.
    pub device: String,
    /// The file that defines or registers it.
    pub file: PathBuf,
    /// The line in `file`, from 1.
    pub line: u32,
}

impl Operator {
    /// Whether a backend has it. The emulator has what CUDA has.
    pub fn is_on(&self, backend: Backend) -> bool {
        self.implementations.iter().any(|implementation| implementation.backends.contains(&backend.runs_code_of()))
    }

    /// The backends that have it, among cpu, cuda, rocm and ascend, in that order.
    pub fn backends(&self) -> Vec<Backend> {
        Backend::with_operators().into_iter().filter(|&backend| self.is_on(backend)).collect()
    }

    fn add(&mut self, mut new: Implementation) {
        let is_same =
            |old: &&mut Implementation| (&old.file, old.line, &old.device) == (&new.file, new.line, &new.device);
        match self.implementations.iter_mut().find(is_same) {
            Some(same) => same.backends.append(&mut new.backends),
            None => self.implementations.push(new),
        }
    }

    fn sort(&mut self) {
        for Implementation { backends, .. } in &mut self.implementations {
            *backends = Backend::with_operators().into_iter().filter(|backend| backends.contains(backend)).collect();
        }
        self.implementations.sort_by_key(|implementation| {
            let first = Backend::with_operators().iter().position(|backend| implementation.backends.contains(backend));
            first.unwrap_or(usize::MAX)
        });
    }
}

#[derive(Default)]
struct Table(BTreeMap<String, Operator>);

impl Table {
    fn operator(&mut self, name: &str, file: &std::path::Path, line: u32) -> &mut Operator {
        let new = || Operator { name: name.to_owned(), file: file.to_owned(), line, implementations: Vec::new() };
        self.0.entry(name.to_owned()).or_insert_with(new)
    }
}

/// All the operators of a project, by name.
pub fn survey(project: &Project, given: &Given, reporter: &mut dyn Reporter) -> Result<Vec<Operator>> {
    let (listings, mut table) = (project.listings()?, Table::default());
    let mut paths = project.source_files()?;
    reporter.diagnostics(given.idle_exclusions(&paths));
    paths.extend(listings.iter().flat_map(|listing| listing.sources.iter().cloned()));
    paths.retain(|path| !given.excludes(path));
    let files = read(paths, reporter);

    for listing in &listings {
        let Some(interface) = &listing.interface else { continue };
        let (backend, device) = (listing.backend, Device::of(listing.backend));
        let sources: FxHashSet<_> = listing.sources.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let defined = definitions::by_name(files.iter().filter(|file| sources.contains(&file.path)), backend);
        for declared in &interface.operators {
            let operator = table.operator(&declared.name, &interface.manifest, declared.line);
            let function = device.function(&declared.name);
            match defined.get(&function).cloned() {
                _ if !declared.is_on(backend) => {}
                Some(definitions::Definition { file, line, .. }) => {
                    operator.add(Implementation { backends: vec![backend], device: device.to_string(), file, line });
                }
                None => {
                    let message =
                        format!("`{}` is declared for {backend}, but no source defines `{function}`", declared.name);
                    let warning = Diagnostic::warning("missing-operator", message)
                        .hint("define it, or take the backend off the operator's list");
                    reporter.diagnostics([interface.locate(warning, declared)]);
                }
            }
        }
    }

    let (declarations, implementations): (Vec<_>, Vec<_>) = registrations::find(&files)
        .into_iter()
        .flat_map(|(file, all)| all.into_iter().map(move |found| (&file.path, found)))
        .partition(|(_, found)| found.device.is_none());
    for (file, found) in declarations.into_iter().chain(implementations) {
        let operator = table.operator(&found.operator, file, found.line);
        if let Some(device) = found.device {
            operator.add(Implementation { backends: found.backends, device, file: file.clone(), line: found.line });
        }
    }
    table.0.values_mut().for_each(Operator::sort);
    Ok(table.0.into_values().collect())
}

/// Each file once, however many links lead to it. One that cannot be read does not hide the others' operators.
fn read(paths: Vec<PathBuf>, reporter: &mut dyn Reporter) -> Vec<SourceFile> {
    let mut real: Vec<_> = paths.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect();
    real.sort();
    real.dedup();
    let mut skip = |error: crate::Error| {
        reporter.diagnostics(error.diagnostics.into_iter().map(|cause| Diagnostic { level: Level::Warning, ..cause }));
    };
    real.into_iter().filter_map(|path| SourceFile::read(path).map_err(&mut skip).ok()).collect()
}
