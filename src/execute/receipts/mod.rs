//! The one answer to "is it stale?".
//!
//! An action that has succeeded gets a receipt: its key, and the content of its output and of every file that it read.
//! An output is up to date while it has a receipt with its action's present key, and a receipt is torn up as soon as
//! one of its files differs. Ninja is given only the actions that have none.
//!
//! Each command notes its own success in a journal, from which receipts are made. So a build that is killed loses no
//! finished work, and a command that outlives it gains no trust.

pub mod depfile;
mod files;
pub mod named_files;
pub(super) mod reads;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::{FxHashMap, FxHashSet};

use self::files::{FileIndex, Files};
use self::reads::Reads;
use crate::backend::plain_paths::leads_outside;
use crate::diagnostic::Result;
use crate::host::files::{parent, remove_if_present};
use crate::host::observed::{self, Seen, TICK};
use crate::host::owned_tree::{self, Content, JOURNAL_FILE, RECEIPTS_FILE};
use crate::host::packed::{Packer, Unpacker};
use crate::plan::{Action, Plan};
use crate::toolchain::Toolchain;

const FORMAT: &[u8] = b"kernelwright receipts 1";

/// Sorted. Most compiles read the same system headers, and share one list of them.
type FileList = Rc<[FileIndex]>;

#[derive(Debug)]
struct Receipt {
    key: String,
    output: FileIndex,
    /// What it read in the project and the build folder, and what it read elsewhere.
    reads: [FileList; 2],
    /// A file whose effect on it cannot be told, so that it runs in every build.
    doubt: Option<FileIndex>,
}

pub struct Receipts<'a> {
    root: &'a Path,
    toolchain: &'a Toolchain,
    files: Files,
    lists: FxHashSet<FileList>,
    by_output: BTreeMap<String, Receipt>,
    /// The files that changed while an action read them, or since. They are kept on record, to be trusted next time.
    unsteady: Vec<FileIndex>,
}

impl<'a> Receipts<'a> {
    /// Reads those of a build folder. Call [`Self::update`] before asking them anything.
    pub fn open(folder: &Path, root: &'a Path, toolchain: &'a Toolchain) -> Self {
        let (lists, by_output, unsteady) = Default::default();
        let mut receipts = Self { root, toolchain, files: Files::new(folder), lists, by_output, unsteady };
        if receipts.unpack(&std::fs::read(folder.join(RECEIPTS_FILE)).unwrap_or_default()).is_none() {
            receipts.by_output.clear();
        }
        receipts
    }

    /// Tears up the receipts whose files have changed, and writes those that the journal calls for.
    pub fn update(&mut self, plan: &Plan) -> Result<()> {
        self.unsteady.clear();
        self.tear_up();
        let journal = self.files.folder().join(JOURNAL_FILE);
        let lines = std::fs::read_to_string(&journal).unwrap_or_default();
        let mut endings = FxHashMap::default();
        for line in lines.lines() {
            // Only the last command to write an output counts.
            if let [started, key, output] = line.split(' ').collect::<Vec<_>>()[..] {
                endings.insert(output, (started, key));
            }
        }
        for action in &plan.actions {
            let Some((started, key)) = endings.get(action.output.as_str()) else { continue };
            self.by_output.remove(&action.output);
            self.files.has_news = true;
            if let Some(started) = started.parse().ok().filter(|_| *key == action.key) {
                self.issue(action, UNIX_EPOCH + Duration::from_nanos(started));
            }
        }
        if std::mem::take(&mut self.files.has_news) {
            owned_tree::replace(self.files.folder(), Path::new(RECEIPTS_FILE), &Content::Bytes(self.pack()))?;
        }
        remove_if_present(&journal).map(drop)
    }

    fn tear_up(&mut self) {
        let changed = self.files.refresh();
        let is_outside = |&index: &FileIndex| changed[index] && leads_outside(&self.files[index].path);
        self.unsteady.extend((0..changed.len()).filter(is_outside));
        let is_spoilt = |list: &FileList| list.iter().any(|&index| changed[index]);
        let spoilt: Vec<_> = self.lists.extract_if(is_spoilt).collect();
        let spoilt: FxHashSet<_> = spoilt.iter().map(Rc::as_ptr).collect();
        self.by_output.retain(|_, receipt| {
            !changed[receipt.output] && !receipt.reads.iter().any(|list| spoilt.contains(&Rc::as_ptr(list)))
        });
    }

    /// Gives none if the action may have read other content than its files have now.
    fn issue(&mut self, action: &Action, started: SystemTime) {
        let Reads { files: mut read, mentioned, vanished, opaque } = Reads::of(action, self.toolchain, &mut self.files);
        let files = &self.files;
        // In the build folder, files change only between the runs of ninja, or in the order of the plan.
        let is_unsteady = |&index: &FileIndex| files[index].steady_since > started && leads_outside(&files[index].path);
        // A name that leads nowhere was misread, unless its folder has just changed.
        let was_removed = |&index: &FileIndex| {
            Seen::at(parent(&files.folder().join(&files[index].path))).settles_at() > started
                && leads_outside(&files[index].path)
        };
        let unsteady: Vec<_> = read.iter().copied().filter(is_unsteady).chain(vanished.filter(was_removed)).collect();
        if !unsteady.is_empty() {
            return self.unsteady.extend(unsteady);
        }
        let (written, unchanged): (Vec<_>, Vec<_>) = mentioned.into_iter().partition(is_unsteady);
        read.extend(unchanged);
        read.sort_unstable();
        read.dedup();
        let is_own = |&index: &FileIndex| files[index].path.is_relative() || files[index].path.starts_with(self.root);
        let (own, elsewhere): (Vec<_>, Vec<_>) = read.into_iter().partition(is_own);
        let receipt = Receipt {
            key: action.key.clone(),
            output: self.files.look_at(Path::new(&action.output)),
            reads: [own, elsewhere].map(|list| self.shared(list)),
            doubt: opaque.or(written.first().copied()),
        };
        self.by_output.insert(action.output.clone(), receipt);
    }

    fn shared(&mut self, list: Vec<FileIndex>) -> FileList {
        if let Some(known) = self.lists.get(list.as_slice()) {
            return Rc::clone(known);
        }
        let list = FileList::from(list);
        self.lists.insert(Rc::clone(&list));
        list
    }

    fn of(&self, action: &Action) -> Option<&Receipt> {
        self.by_output.get(&action.output).filter(|receipt| receipt.key == action.key)
    }

    /// For each action, whether it must run.
    pub fn stale(&self, plan: &Plan) -> Vec<bool> {
        let is_sound = |receipt: &Receipt| receipt.doubt.is_none() && self.files[receipt.output].seen != Seen::Nothing;
        plan.with_dependants(|index| !self.of(&plan.actions[index]).is_some_and(is_sound))
    }

    pub fn vouch_for_action(&self, action: &Action) -> bool {
        self.of(action).is_some()
    }

    /// Whether an output, of this plan or of an earlier one, was made from the files as they are now.
    pub fn vouch_for(&self, output: &str) -> bool {
        self.by_output.contains_key(output)
    }

    /// The files that an output was made from, if it has a receipt.
    pub fn sources_of(&self, output: &str) -> impl Iterator<Item = PathBuf> {
        let lists = self.by_output.get(output).into_iter().flat_map(|receipt| &receipt.reads);
        lists.flat_map(|list| list.iter()).map(|&index| self.files.folder().join(&self.files[index].path))
    }

    /// After every action has succeeded: a file that has changed under one of them.
    pub fn disturbance(&self, plan: &Plan) -> Option<PathBuf> {
        let lacking = plan.actions.iter().find(|action| self.of(action).is_none())?;
        let path = self.unsteady.last().map_or(Path::new(&lacking.output), |&index| &self.files[index].path);
        Some(self.files.folder().join(path))
    }

    /// The actions that run in every build, each with the file that is the reason.
    pub fn doubts<'p>(&self, plan: &'p Plan) -> impl Iterator<Item = (&'p Action, &Path)> {
        plan.actions.iter().filter_map(|action| Some((action, self.files[self.of(action)?.doubt?].path.as_path())))
    }

    /// Adds the files of a plan's receipts to what the build has looked at.
    pub fn observe(&self, plan: &Plan) {
        let (mut lists, mut is_used) = (FxHashSet::default(), vec![false; self.files.len()]);
        for action in &plan.actions {
            let Some(receipt) = self.of(action) else { continue };
            if receipt.doubt.is_some() {
                observed::something_else();
            }
            is_used[receipt.output] = true;
            for list in receipt.reads.iter().filter(|list| lists.insert(Rc::as_ptr(list))) {
                list.iter().for_each(|&index| is_used[index] = true);
            }
        }
        for file in (0..is_used.len()).filter(|&index| is_used[index]).map(|index| &self.files[index]) {
            let path = self.files.folder().join(&file.path);
            if file.path.is_absolute() && !path.starts_with(self.files.folder()) {
                observed::sight(&path, file.seen);
            } else {
                observed::output(&path, || file.seen);
            }
        }
    }

    /// Files and lists that no receipt needs are left out, so the rest are numbered anew.
    fn pack(&self) -> Vec<u8> {
        let (mut lists, mut list_numbers) = (Vec::new(), FxHashMap::default());
        let mut kept = self.unsteady.clone();
        for receipt in self.by_output.values() {
            kept.extend([receipt.output].into_iter().chain(receipt.doubt));
            for list in &receipt.reads {
                list_numbers.entry(Rc::as_ptr(list)).or_insert_with(|| {
                    kept.extend_from_slice(list);
                    lists.push(list);
                    lists.len() - 1
                });
            }
        }
        kept.sort_unstable();
        kept.dedup();
        let number = |index: FileIndex| kept.partition_point(|&other| other < index);

        let mut packer = Packer::default();
        packer.bytes(FORMAT);
        self.files.pack(&kept, &mut packer);
        packer.count(lists.len());
        for list in lists {
            packer.count(list.len());
            list.iter().for_each(|&index| packer.count(number(index)));
        }
        packer.count(self.by_output.len());
        for Receipt { key, output, reads, doubt } in self.by_output.values() {
            packer.bytes(key.as_bytes());
            packer.count(number(*output));
            reads.iter().for_each(|list| packer.count(list_numbers[&Rc::as_ptr(list)]));
            packer.count(doubt.map_or(0, |index| number(index) + 1));
        }
        packer.finish()
    }

    fn unpack(&mut self, bytes: &[u8]) -> Option<()> {
        let mut unpacker = Unpacker::new(bytes)?;
        unpacker.bytes().filter(|format| *format == FORMAT)?;
        self.files = Files::unpack(self.files.folder(), &mut unpacker)?;
        let count = self.files.len();
        let file = |number: Option<usize>| number.filter(|&index| index < count);
        let mut lists = Vec::new();
        for _ in 0..unpacker.count()? {
            let list = (0..unpacker.count()?).map(|_| file(unpacker.count())).collect::<Option<_>>()?;
            lists.push(self.shared(list));
        }
        for _ in 0..unpacker.count()? {
            let receipt = Receipt {
                key: String::from_utf8_lossy(unpacker.bytes()?).into_owned(),
                output: file(unpacker.count())?,
                reads: [Rc::clone(lists.get(unpacker.count()?)?), Rc::clone(lists.get(unpacker.count()?)?)],
                doubt: file(unpacker.count()?.checked_sub(1)),
            };
            self.by_output.insert(self.files[receipt.output].path.to_str()?.to_owned(), receipt);
        }
        Some(())
    }
}

/// The time for a run's commands to put in the journal. It first waits until all earlier changes have earlier stamps.
pub fn start_of_run() -> String {
    std::thread::sleep(TICK);
    files::nanoseconds(SystemTime::now()).to_string()
}
