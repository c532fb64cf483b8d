//! Brings an output folder up to date without harming any file that we did not write.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{is_executable, parent, remove_if_present};
use super::ledger::{LEDGER_FILE, Ledger, State};
use super::observed::{self, Seen};
use super::output_folder::{Folder, file_state, link_state};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};

/// Every file is written here and then renamed, so that a killed run leaves none half written.
const PARTIAL_FILE: &str = ".kernelwright-partial";
/// New top-level folders are filled here and renamed whole, which spares a rename for each file.
const PARTIAL_FOLDER: &str = ".kernelwright-new";

/// A build's note of what it depended on.
pub const UNCHANGED_FILE: &str = ".kernelwright-unchanged";
/// What each action has read and made.
pub const RECEIPTS_FILE: &str = ".kernelwright-receipts";
/// The actions that have succeeded and have no receipt yet.
pub const JOURNAL_FILE: &str = ".kernelwright-journal";
/// The artifacts that are published.
pub const PRODUCTS_FILE: &str = ".kernelwright-products";
/// These names are ours by their look, so they are in no ledger.
const NOTES: [&str; 5] = [PARTIAL_FILE, UNCHANGED_FILE, RECEIPTS_FILE, JOURNAL_FILE, PRODUCTS_FILE];

/// What belongs at a path.
#[derive(Clone, Debug)]
pub enum Content {
    Bytes(Vec<u8>),
    CopyOf(PathBuf),
    LinkTo(PathBuf),
    /// A tool is about to write it. The name is claimed until [`release_unused`].
    Produced,
}

/// A path, relative to the output folder, and what belongs there.
#[derive(Clone, Debug)]
pub struct Output {
    pub path: PathBuf,
    pub content: Content,
}

impl Output {
    pub fn bytes(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: Content::Bytes(bytes.into()) }
    }

    pub fn produced(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), content: Content::Produced }
    }
}

/// Whose a file in the way is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Nobody,
    Us,
    /// We wrote it, and it has changed since.
    Edited,
    /// We never wrote it.
    Foreign,
}

/// One difference between the folder and what belongs in it.
#[derive(Debug)]
pub struct Change<'a> {
    pub path: PathBuf,
    /// `None` removes the file.
    pub content: Option<&'a Content>,
    pub owner: Owner,
}

/// The changes that would bring a folder up to date.
#[derive(Debug)]
pub struct Update<'a> {
    root: &'a Path,
    before: Ledger,
    after: Ledger,
    /// The files that we did not write, and that need no change.
    alike: Vec<(&'a Path, State)>,
    pub changes: Vec<Change<'a>>,
}

impl<'a> Update<'a> {
    /// Compares `root` with `outputs`, and writes nothing.
    pub fn compare(root: &'a Path, outputs: &'a [Output]) -> Result<Self> {
        Self::compare_within(root, outputs, |_| true)
    }

    /// Likewise, but a file of ours that is not in `outputs` is stale only if `is_in_scope`.
    pub fn compare_within(root: &'a Path, outputs: &'a [Output], is_in_scope: impl Fn(&Path) -> bool) -> Result<Self> {
        let before = Ledger::read(root)?;
        let mut folder = Folder::at(root);
        let mut after = Ledger::default();
        let (mut changes, mut alike) = (Vec::new(), Vec::new());
        for Output { path, content } in outputs {
            let (wanted, recorded) = (wanted_state(content)?, before.states(path));
            if wanted == State::Produced && recorded == [State::Produced] {
                after.add(path, wanted);
                continue;
            }
            let found = folder.state_of(path)?;
            let is_current = found.map_or(wanted == State::Produced, |found| found == wanted);
            let owner = owner(found, recorded);
            // A file that somebody else wrote stays theirs, even if we would have written the same.
            if is_current && owner == Owner::Foreign {
                alike.push((path.as_path(), wanted));
                continue;
            }
            after.add(path, wanted);
            if !is_current {
                changes.push(Change { path: path.clone(), content: Some(content), owner });
            } else if matches!(content, Content::CopyOf(source) if is_executable(source) != is_executable(&root.join(path)))
            {
                changes.push(Change { path: path.clone(), content: Some(content), owner: Owner::Us });
            }
        }
        for (path, recorded) in before.entries() {
            if !after.states(path).is_empty() {
                continue;
            }
            if !is_in_scope(path) {
                recorded.iter().for_each(|state| after.add(path, *state));
                continue;
            }
            let found = match recorded {
                [State::Produced] => folder.holds(path).then_some(State::Produced),
                _ => folder.state_of(path)?,
            };
            if found.is_some() {
                changes.push(Change { path: path.to_owned(), content: None, owner: owner(found, recorded) });
            }
        }
        Ok(Self { root, before, after, alike, changes })
    }

    /// Takes the files of others that are already as they should be for our own.
    pub fn adopt_alike(&mut self) {
        self.alike.drain(..).for_each(|(path, state)| self.after.add(path, state));
    }

    /// Leaves in place the edited files that would be removed, and returns them. They stay on record as edited.
    pub fn spare_edits(&mut self) -> Vec<PathBuf> {
        let is_spared = |change: &mut Change<'_>| change.content.is_none() && change.owner == Owner::Edited;
        let spared: Vec<_> = self.changes.extract_if(.., is_spared).map(|change| change.path).collect();
        for path in &spared {
            self.before.states(path).iter().for_each(|state| self.after.add(path, *state));
        }
        spared
    }

    /// Errors for the changes that would destroy somebody's work.
    pub fn refuse_to_harm(&self, cure: &str) -> Result<()> {
        let harms = self.changes.iter().filter_map(|change| {
            let (code, message) = match (change.owner, change.content) {
                (Owner::Edited, Some(_)) => ("hand-edit", "this generated file was edited, and would be overwritten"),
                (Owner::Edited, None) => ("hand-edit", "this generated file was edited, and would be deleted"),
                (Owner::Foreign, _) => ("foreign-file", "kernelwright did not write this file, and would overwrite it"),
                (Owner::Nobody | Owner::Us, _) => return None,
            };
            Some(Diagnostic::error(code, message).in_file(&self.root.join(&change.path)).hint(cure))
        });
        Error::if_any(ErrorKind::Failed, harms.collect())
    }

    /// Makes the changes, whoever owns the files.
    pub fn apply(&self) -> Result<()> {
        if !self.changes.is_empty() || self.before != self.after {
            self.change()?;
        }
        let changed = self.changes.iter().filter(|change| !matches!(change.content, Some(Content::Produced)));
        for path in changed
            .map(|change| change.path.as_path())
            .chain([Path::new(LEDGER_FILE)])
            .take_while(|_| observed::is_on())
        {
            let path = self.root.join(path);
            observed::output(&path, || Seen::at(&path));
        }
        Ok(())
    }

    fn change(&self) -> Result<()> {
        fs::create_dir_all(self.root).cannot("create", self.root)?;
        // Old and new content are both on record while files change, in case we are killed.
        let mut during = self.after.clone();
        for (path, states) in self.before.entries() {
            states.iter().for_each(|state| during.add(path, *state));
        }
        self.record(&during)?;
        for change in self.changes.iter().filter(|change| change.content.is_none()) {
            remove_with_empty_parents(self.root, &change.path)?;
        }
        self.write_changes()?;
        if during == self.after { Ok(()) } else { self.record(&self.after) }
    }

    fn record(&self, ledger: &Ledger) -> Result<()> {
        replace(self.root, Path::new(LEDGER_FILE), &Content::Bytes(ledger.render().into()))
    }

    fn write_changes(&self) -> Result<()> {
        let staging = self.root.join(PARTIAL_FOLDER);
        remove_staging(self.root)?;
        let (mut folders, mut is_new) = (FxHashSet::default(), FxHashMap::default());
        for Change { path, content, .. } in &self.changes {
            let Some(content) = content else { continue };
            let top = parent(path).iter().next();
            if top.is_some_and(|top| {
                *is_new.entry(top).or_insert_with(|| self.root.join(top).symlink_metadata().is_err())
            }) {
                if folders.insert(parent(path)) {
                    fs::create_dir_all(staging.join(parent(path))).cannot("create", &self.root.join(parent(path)))?;
                }
                create(&staging.join(path), content).cannot("write", &self.root.join(path))?;
            } else {
                create_folder(self.root, parent(path), &mut folders)?;
                replace(self.root, path, content)?;
            }
        }
        for (top, _) in is_new.iter().filter(|(_, is_new)| **is_new) {
            fs::rename(staging.join(top), self.root.join(top)).cannot("create", &self.root.join(top))?;
        }
        remove_staging(self.root)
    }
}

/// Never follows a link, which could lead into the sources.
fn create_folder<'p>(root: &Path, folder: &'p Path, done: &mut FxHashSet<&'p Path>) -> Result<()> {
    if folder.as_os_str().is_empty() || !done.insert(folder) {
        return Ok(());
    }
    create_folder(root, parent(folder), done)?;
    let path = root.join(folder);
    match fs::symlink_metadata(&path) {
        Ok(found) if found.is_dir() => Ok(()),
        Ok(_) => Err(Diagnostic::error("foreign-file", "a folder belongs here, but this is a file or a link")
            .in_file(&path)
            .hint("move it away")
            .failure()),
        Err(_) => fs::create_dir(&path).cannot("create", &path),
    }
}

/// Removes claimed files before tools make them again, so that no tool adds to an old one or writes through a link.
pub fn make_way(root: &Path, paths: &[PathBuf]) -> Result<()> {
    let mut folders = FxHashSet::default();
    for path in paths {
        create_folder(root, parent(path), &mut folders)?;
        remove_if_present(&root.join(path))?;
    }
    Ok(())
}

/// Gives up the claimed names that no tool has written, so that a file which is put there later is not taken for ours.
pub fn release_unused(root: &Path) -> Result<()> {
    let mut update = Update::compare_within(root, &[], |_| false)?;
    let mut folder = Folder::at(root);
    for (path, states) in update.before.entries() {
        if states == [State::Produced] && !folder.holds(path) {
            update.after.remove(path);
        }
    }
    update.apply()
}

fn remove_staging(root: &Path) -> Result<()> {
    let staging = root.join(PARTIAL_FOLDER);
    if staging.exists() { fs::remove_dir_all(&staging).cannot("remove", &staging) } else { Ok(()) }
}

fn create(path: &Path, content: &Content) -> std::io::Result<()> {
    match content {
        Content::Bytes(bytes) => fs::File::create_new(path)?.write_all(bytes),
        Content::CopyOf(source) => {
            let (mut from, mut to) = (fs::File::open(source)?, fs::File::create_new(path)?);
            std::io::copy(&mut from, &mut to)?;
            to.set_permissions(from.metadata()?.permissions())
        }
        Content::LinkTo(target) => std::os::unix::fs::symlink(target, path),
        Content::Produced => Ok(()),
    }
}

/// Atomically puts `content` at `path` below `root`.
pub fn replace(root: &Path, path: &Path, content: &Content) -> Result<()> {
    let (partial, path) = (root.join(PARTIAL_FILE), root.join(path));
    if matches!(content, Content::Produced) {
        return remove_if_present(&path).map(drop);
    }
    // A killed run may have left its own behind.
    let retry = |cause| if fs::remove_file(&partial).is_ok() { create(&partial, content) } else { Err(cause) };
    let result = create(&partial, content).or_else(retry).and_then(|()| fs::rename(&partial, &path));
    if result.is_err() {
        remove_if_present(&partial)?;
    }
    result.cannot("write", &path)
}

/// Removes the record of a folder that no longer holds a file of ours.
pub fn forget(root: &Path) -> Result<()> {
    remove_staging(root)?;
    for note in NOTES {
        remove_if_present(&root.join(note))?;
    }
    remove_if_present(&root.join(LEDGER_FILE)).map(drop)
}

fn remove_with_empty_parents(root: &Path, path: &Path) -> Result<()> {
    remove_if_present(&root.join(path))?;
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    while folders.next().is_some_and(|folder| fs::remove_dir(root.join(folder)).is_ok()) {}
    Ok(())
}

fn owner(found: Option<State>, recorded: &[State]) -> Owner {
    match found {
        None => Owner::Nobody,
        Some(_) if recorded.is_empty() => Owner::Foreign,
        Some(found) if recorded.contains(&found) || recorded.contains(&State::Produced) => Owner::Us,
        Some(_) => Owner::Edited,
    }
}

fn wanted_state(content: &Content) -> Result<State> {
    Ok(match content {
        Content::Bytes(bytes) => State::Written(blake3::hash(bytes)),
        Content::CopyOf(source) => file_state(source)?,
        Content::LinkTo(target) => link_state(target),
        Content::Produced => State::Produced,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owners(root: &Path, outputs: &[Output]) -> Vec<Owner> {
        Update::compare(root, outputs).unwrap().changes.iter().map(|change| change.owner).collect()
    }

    #[test]
    fn tells_our_files_from_edited_and_foreign_ones() {
        let root = tempfile::tempdir().unwrap();
        let first = [Output::bytes("a", "1"), Output::bytes("b", "1")];
        Update::compare(root.path(), &first).unwrap().apply().unwrap();
        assert_eq!(owners(root.path(), &first), []);

        fs::write(root.path().join("b"), "mine").unwrap();
        fs::write(root.path().join("c"), "mine").unwrap();
        let second = ["a", "b", "c", "d"].map(|name| Output::bytes(name, "2"));
        assert_eq!(owners(root.path(), &second), [Owner::Us, Owner::Edited, Owner::Foreign, Owner::Nobody]);
    }

    #[test]
    fn a_name_that_was_only_claimed_or_matched_is_not_ours() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("alike"), "1").unwrap();
        Update::compare(root.path(), &[Output::bytes("alike", "1"), Output::produced("claimed")])
            .unwrap()
            .apply()
            .unwrap();
        release_unused(root.path()).unwrap();
        fs::write(root.path().join("claimed"), "mine").unwrap();
        assert_eq!(owners(root.path(), &[]), []);
    }

    #[test]
    fn a_run_that_stops_halfway_still_owns_its_files() {
        let root = tempfile::tempdir().unwrap();
        let outputs = |text| [Output::bytes("a", text), Output::bytes("folder/b", text)];
        Update::compare(root.path(), &outputs("1")[..1]).unwrap().apply().unwrap();
        fs::write(root.path().join("folder"), "in the way").unwrap();
        Update::compare(root.path(), &outputs("2")).unwrap().apply().unwrap_err();
        assert_eq!(fs::read(root.path().join("a")).unwrap(), b"2");
        assert_eq!(owners(root.path(), &outputs("3")), [Owner::Us, Owner::Nobody]);
    }

    #[test]
    fn never_reaches_through_a_link() {
        let (root, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        Update::compare(root.path(), &[Output::bytes("d/a", "1")]).unwrap().apply().unwrap();
        fs::rename(root.path().join("d/a"), elsewhere.path().join("a")).unwrap();
        fs::remove_dir(root.path().join("d")).unwrap();
        std::os::unix::fs::symlink(elsewhere.path(), root.path().join("d")).unwrap();
        Update::compare(root.path(), &[Output::bytes("d/a", "2")]).unwrap().apply().unwrap_err();
        Update::compare(root.path(), &[]).unwrap().apply().unwrap();
        assert_eq!(fs::read(elsewhere.path().join("a")).unwrap(), b"1");
    }
}
