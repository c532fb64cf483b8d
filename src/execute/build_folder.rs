//! One backend's and profile's folder under `--out`, held by one build at a time.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::event::Reporter;
use crate::host::ledger::{LEDGER_FILE, LOCK_FILE};
use crate::host::owned_tree::{self, Output, Owner, Update};
use crate::host::process::Interrupt;
use crate::sources::file::has_source_suffix;
use crate::toolchain::probes::PROBES_FILE;

/// Where results from a cache or a service wait while a build runs.
pub(super) const SCRATCH_FOLDER: &str = ".kernelwright-scratch";
const LOCK_POLL: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub struct BuildFolder {
    pub path: PathBuf,
    /// The kernel releases it however we end, so it is never stale.
    lock: File,
}

impl BuildFolder {
    pub fn is_at(path: &Path) -> bool {
        path.join(LOCK_FILE).is_file()
    }

    /// Creates the folder if need be, and waits for any other build in it.
    pub fn lock(path: &Path, interrupt: &Interrupt, reporter: &mut dyn Reporter) -> Result<Self> {
        let (lock_path, mut has_waited) = (path.join(LOCK_FILE), false);
        loop {
            fs::create_dir_all(path).cannot("create", path)?;
            let lock =
                File::options().read(true).append(true).create(true).open(&lock_path).cannot("create", &lock_path)?;
            // `clean` may have removed the file between our opening it and locking it.
            let is_current = |lock: &File| matches!((lock.metadata(), lock_path.metadata()), (Ok(held), Ok(named)) if held.ino() == named.ino());
            match lock.try_lock() {
                Ok(()) if is_current(&lock) => return Ok(Self { path: path.to_owned(), lock }),
                Err(TryLockError::Error(cause)) => return Err(cause).cannot("lock", &lock_path),
                Ok(()) | Err(TryLockError::WouldBlock) => {}
            }
            if !std::mem::replace(&mut has_waited, true) {
                reporter.status("Waiting", format!("for another build in {}", path.display()));
            }
            interrupt.check()?;
            std::thread::sleep(LOCK_POLL);
        }
    }

    /// A handle that keeps the folder locked for as long as a child holds it.
    pub fn share_lock(&self) -> Result<File> {
        self.lock.try_clone().cannot("lock", &self.path)
    }

    /// Writes `files` and removes what earlier builds left in `scopes`. A hand edit is set aside, never lost.
    pub fn update(&self, files: &[Output], scopes: &[PathBuf], reporter: &mut dyn Reporter) -> Result<()> {
        self.update_where(files, |path| scopes.iter().any(|scope| path.starts_with(scope)), reporter)
    }

    /// Likewise, but the earlier files to remove are those that are `unwanted`.
    pub fn update_where(
        &self,
        files: &[Output],
        unwanted: impl Fn(&Path) -> bool,
        reporter: &mut dyn Reporter,
    ) -> Result<()> {
        let mut update = Update::compare_within(&self.path, files, unwanted)?;
        self.spare_edits(&mut update, reporter);
        let edited: Vec<_> = update
            .changes
            .iter_mut()
            .filter(|change| change.owner == Owner::Edited)
            .map(|change| {
                change.owner = Owner::Nobody;
                self.path.join(&change.path)
            })
            .collect();
        update.refuse_to_harm("move it away, or choose another --out")?;
        for path in edited {
            let mut names = (1..).map(|number| path.with_added_extension(format!("edited-{number}")));
            let kept = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
            fs::rename(&path, &kept).cannot("set aside", &path)?;
            let warning = Diagnostic::warning(
                "hand-edit",
                format!("this generated file was edited; the edit is kept as {}", kept.display()),
            );
            let cure = match has_source_suffix(&path) {
                true => "make the change in the CUDA source, under `#ifdef __HIP_PLATFORM_AMD__` if need be",
                false => "make the change in a copy, outside the build folder",
            };
            reporter.diagnostics([warning.in_file(&path).hint(cure)]);
        }
        update.apply()
    }

    fn spare_edits(&self, update: &mut Update<'_>, reporter: &mut dyn Reporter) {
        reporter.diagnostics(update.spare_edits().into_iter().map(|path| {
            Diagnostic::warning("hand-edit", "this generated file was edited, so it is kept")
                .in_file(&self.path.join(path))
                .hint("nothing keeps it up to date; move it away or remove it")
        }));
    }

    /// Removes the scratch folder, which a killed build may have left. It follows no link.
    pub(super) fn remove_scratch(&self) -> Result<()> {
        let scratch = self.path.join(SCRATCH_FOLDER);
        if scratch.symlink_metadata().is_ok() {
            fs::remove_dir_all(&scratch).cannot("remove", &scratch)
        } else {
            Ok(())
        }
    }

    /// Removes every file of ours, and returns how many. Others' files and hand edits stay.
    pub fn clean(self, reporter: &mut dyn Reporter) -> Result<usize> {
        let mut update = Update::compare(&self.path, &[])?;
        self.spare_edits(&mut update, reporter);
        update.apply()?;
        self.remove_scratch()?;
        owned_tree::forget(&self.path)?;
        self.abandon();
        Ok(update.changes.len())
    }

    pub fn is_used(&self) -> bool {
        self.path.join(LEDGER_FILE).exists()
    }

    /// Removes the folder if no build has used it. Whatever stays does no harm.
    pub fn abandon(&self) {
        if !self.is_used() {
            let _ = [PROBES_FILE, LOCK_FILE].map(|file| fs::remove_file(self.path.join(file)));
            let _ = fs::remove_dir(&self.path);
        }
    }
}
