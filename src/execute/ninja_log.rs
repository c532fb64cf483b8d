//! When each output was last built, from ninja's own log.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;

/// The times count from the start of the run that built it.
pub fn last_runs(build_folder: &Path) -> FxHashMap<String, Range<Duration>> {
    let entry = |line: &str| {
        let mut fields = line.split('\t');
        let mut time = || fields.next()?.parse().ok().map(Duration::from_millis);
        let (start, end) = (time()?, time()?);
        Some((fields.nth(1)?.to_owned(), start..end.max(start)))
    };
    // An output's last entry is its newest.
    std::fs::read_to_string(build_folder.join(".ninja_log")).unwrap_or_default().lines().filter_map(entry).collect()
}
