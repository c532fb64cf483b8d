//! Notes the files, folders and variables that a piece of work depends on.
//!
//! The code that looks at a path says so here, so the list cannot drift from what a build really reads.
//! It tells cargo when to run a build script again, and tells a build that nothing has changed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

/// Linux gives all changes within one tick of its clock, at most 10 ms, the same time.
pub const TICK: Duration = Duration::from_millis(12);
/// Some file systems keep only whole seconds, or even ones.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What was at a path, with links followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Nothing,
    /// Only its presence mattered.
    Something,
    /// Its device, inode, size, and times of modification and of change. No program can set the last back.
    Stamp([u64; 5]),
}

impl Seen {
    pub fn of(file: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest) as u64;
        let (modified, changed) =
            (nanoseconds(file.mtime(), file.mtime_nsec()), nanoseconds(file.ctime(), file.ctime_nsec()));
        Self::Stamp([file.dev(), file.ino(), file.size(), modified, changed])
    }

    pub fn at(path: &Path) -> Self {
        path.metadata().map_or(Self::Nothing, |file| Self::of(&file))
    }

    pub fn still_holds(self, path: &Path) -> bool {
        let now = Self::at(path);
        now == self || (self == Self::Something && now != Self::Nothing)
    }

    /// The time from which any further change alters the stamp.
    pub fn settles_at(self) -> SystemTime {
        let Self::Stamp([.., changed]) = self else { return UNIX_EPOCH };
        UNIX_EPOCH + Duration::from_nanos(changed) + if changed % 1_000_000_000 == 0 { COARSE_TICK } else { TICK }
    }

    /// Waits for [`Self::settles_at`], unless that is far off. Whatever is read afterwards matches the stamp.
    fn settle(self) -> bool {
        let wait = self.settles_at().duration_since(SystemTime::now()).unwrap_or_default();
        (wait <= TICK).then(|| std::thread::sleep(wait)).is_some()
    }
}

#[derive(Debug, Default)]
pub struct Observed {
    /// A folder stands for the names in it.
    pub paths: FxHashMap<OsString, Seen>,
    pub variables: BTreeSet<String>,
    /// The files of ours that were written, or found to be up to date.
    pub outputs: FxHashMap<OsString, Seen>,
    /// Something that matters could change while all the above stays as it is.
    pub is_incomplete: bool,
}

thread_local! {
    static CURRENT: RefCell<Option<Observed>> = const { RefCell::new(None) };
}

/// Does `work`, and returns what this thread looked at meanwhile. An enclosing call learns of the inputs too.
pub fn record<T>(work: impl FnOnce() -> T) -> (T, Observed) {
    let enclosing = CURRENT.replace(Some(Observed::default()));
    let result = work();
    let observed = CURRENT.replace(enclosing).unwrap_or_default();
    note(|enclosing| {
        observed.paths.iter().for_each(|(path, seen)| enclosing.add(Path::new(path), *seen));
        enclosing.variables.extend(observed.variables.iter().cloned());
        enclosing.is_incomplete |= observed.is_incomplete;
    });
    (result, observed)
}

/// Does `work` without noting what it looks at.
pub fn suspended<T>(work: impl FnOnce() -> T) -> T {
    let enclosing = CURRENT.take();
    let result = work();
    CURRENT.set(enclosing);
    result
}

impl Observed {
    /// The first sight counts: what was read then may be out of date by the second.
    fn add(&mut self, path: &Path, seen: Seen) {
        let known = self.paths.entry(path.into()).or_insert(seen);
        if *known == Seen::Something && seen != Seen::Nothing {
            *known = seen;
        }
    }
}

fn note(change: impl FnOnce(&mut Observed)) {
    CURRENT.with_borrow_mut(|current| current.as_mut().map(change));
}

/// Call it before reading a file, or looking in a folder.
pub fn path(path: &Path) {
    let is_new = |current: &Observed| current.paths.get(path.as_os_str()).is_none_or(|seen| *seen == Seen::Something);
    if CURRENT.with_borrow(|current| current.as_ref().is_some_and(is_new)) {
        sight(path, Seen::at(path));
    }
}

/// Like [`path`], for a caller that has just looked.
pub fn sight(path: &Path, seen: Seen) {
    note(|current| {
        current.is_incomplete |= !seen.settle();
        current.add(path, seen);
    });
}

/// Call it once a file of ours is known to be as it should.
pub fn output(path: &Path, seen: impl FnOnce() -> Seen) {
    note(|current| {
        current.outputs.insert(path.into(), seen());
    });
}

/// Call it before relying on something that no stamp stands for, such as what a Python imports.
pub fn something_else() {
    note(|current| current.is_incomplete = true);
}

/// Whether a file is no longer as it was when this work first looked at it.
pub fn has_changed(path: &Path) -> bool {
    let seen = CURRENT.with_borrow(|current| current.as_ref()?.paths.get(path.as_os_str()).copied());
    seen.is_some_and(|seen| !seen.still_holds(path))
}

pub fn is_on() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

pub fn variable(name: &str) {
    note(|current| {
        current.variables.insert(name.to_owned());
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_right_after_a_look_shows_though_it_keeps_size_and_time() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.h");
        let write = |text: &str| {
            std::fs::write(&file, text).unwrap();
            std::fs::File::open(&file).unwrap().set_modified(UNIX_EPOCH).unwrap();
        };
        write("1");
        let ((_, inner), outer) = record(|| record(|| path(&file)));
        write("2");
        assert_eq!(inner.paths, outer.paths);
        assert!(outer.is_incomplete || outer.paths[file.as_os_str()] != Seen::at(&file));
    }
}
