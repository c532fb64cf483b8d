//! Finds a project, and reads its manifest.

use std::path::{Path, PathBuf};

use super::matrix::{self, Job};
use super::schema::{self, MANIFEST_FILE, Manifest};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::{parent, short_hash};

/// What a PATH argument names.
#[derive(Debug)]
pub struct Project {
    /// With links resolved.
    pub root: PathBuf,
    /// Set when PATH is one source.
    pub single_file: Option<PathBuf>,
    pub(super) manifest: Option<Manifest>,
}

impl Project {
    /// Finds the project, without reading its manifest.
    pub fn locate(path: &Path, environment: &Environment) -> Result<Self> {
        let full = environment.absolute(path);
        let Ok(found) = full.metadata() else {
            let missing = Diagnostic::error("no-such-path", format!("{} does not exist", path.display()));
            return Err(missing.hint("name a folder of CUDA sources, or one source").misuse());
        };
        let folder = if found.is_dir() { &full } else { parent(&full) };
        let root = folder.canonicalize().cannot("open", folder)?;
        let single_file =
            full.file_name().filter(|name| !found.is_dir() && *name != MANIFEST_FILE).map(|name| root.join(name));
        Ok(Self { root, single_file, manifest: None })
    }

    pub fn open(path: &Path, environment: &Environment) -> Result<Self> {
        let mut project = Self::locate(path, environment)?;
        let file = project.root.join(MANIFEST_FILE);
        if project.single_file.is_none() && file.symlink_metadata().is_ok() {
            project.manifest = Some(read_manifest(file)?);
        } else if let Some(misnamed) = project.misnamed_manifest() {
            let error =
                Diagnostic::error("bad-manifest", format!("a manifest is read only under the name {MANIFEST_FILE}"));
            return Err(error.in_file(&misnamed).hint(format!("rename it to {MANIFEST_FILE}")).misuse());
        }
        Ok(project)
    }

    /// One that another system would find by that name, or that an editor there has given a suffix.
    fn misnamed_manifest(&self) -> Option<PathBuf> {
        let is_near = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            name.strip_suffix(".txt").unwrap_or(&name) == MANIFEST_FILE
        };
        match &self.single_file {
            Some(file) => Some(file.clone()).filter(is_near),
            None => self.root.read_dir().ok()?.flatten().map(|entry| entry.path()).find(is_near),
        }
    }

    /// Opens the project at `path` with a manifest that lies elsewhere, as a generated one must.
    pub fn open_with(path: &Path, manifest: &Path, environment: &Environment) -> Result<Self> {
        Ok(Self { manifest: Some(read_manifest(environment.absolute(manifest))?), ..Self::locate(path, environment)? })
    }

    /// The jobs of `[matrix]`, or one for each backend that the project has. There is at least one.
    pub fn matrix_jobs(&self) -> Result<Vec<Job>> {
        match &self.manifest {
            Some(manifest) => matrix::jobs(manifest),
            None => matrix::jobs_of_folder(&self.root, self.single_file.as_deref()),
        }
    }

    /// A name for the inferred target that any tool can take.
    pub fn name(&self) -> String {
        let name = self.single_file.as_ref().map_or(self.root.file_name(), |file| file.file_stem()).unwrap_or_default();
        let name: String = name
            .to_string_lossy()
            .chars()
            .take(64)
            .map(|c| if schema::is_name_character(c) { c } else { '_' })
            .collect();
        Some(name.trim_start_matches(['.', '-'])).filter(|name| !name.is_empty()).unwrap_or("kernels").to_owned()
    }

    /// Tells it from the other projects that are built into one folder.
    pub fn id(&self) -> String {
        short_hash(self.single_file.as_ref().unwrap_or(&self.root).as_os_str().as_encoded_bytes())
    }

    pub fn manifest_path(&self) -> Option<&Path> {
        self.manifest.as_ref().map(|manifest| manifest.path.as_path())
    }
}

fn read_manifest(path: PathBuf) -> Result<Manifest> {
    let manifest = Manifest::read(path)?;
    manifest.targets.values().try_for_each(|target| manifest.check_operators(target))?;
    manifest.check_layouts()?;
    if manifest.matrix.is_some() {
        matrix::jobs(&manifest)?;
    }
    Ok(manifest)
}
