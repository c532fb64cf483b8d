//! The file in which a build says what it depended on, and what it answered.
//!
//! It is a checksum, two lines of JSON, and for each path a tag, a stamp and the path with a NUL after it. Only the
//! program that wrote it takes it for true, so its form needs no version.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::one_edit::Steps;
use crate::diagnostic::{Diagnostic, Level};
use crate::event::{Event, Reporter};
use crate::host::observed::Seen;
use crate::pipeline::build::BuildReport;

const STAMP_BYTES: usize = size_of::<[u64; 5]>();
const LEVELS: [Level; 2] = [Level::Note, Level::Warning];

#[derive(Deserialize, Serialize)]
pub struct Head {
    pub key: String,
    pub machine: String,
    pub variables: Vec<String>,
    /// How many of the paths were read. The rest were written.
    pub inputs: usize,
    pub answer: Answer,
}

pub struct Record<'a> {
    pub head: Head,
    /// Both lines. The second is read only after an edit.
    lines: &'a [u8],
    paths: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (_, body) = bytes.split_first_chunk().filter(|(sum, body)| blake3::hash(body) == **sum)?;
        let mut ends = memchr::memchr_iter(b'\n', body);
        let (head, (lines, paths)) = (&body[..ends.next()?], body.split_at(ends.next()? + 1));
        Some(Self { head: serde_json::from_slice(head).ok()?, lines, paths })
    }

    pub fn steps(&self) -> Option<Steps> {
        serde_json::from_slice(&self.lines[memchr::memchr(b'\n', self.lines)?..]).ok()?
    }

    /// The same record, with these stamps in place of its own.
    pub fn with_stamps(&self, stamps: &FxHashMap<OsString, Seen>) -> Option<Vec<u8>> {
        let paths =
            self.paths().map(|(path, seen)| (path.as_os_str(), stamps.get(path.as_os_str()).copied().unwrap_or(seen)));
        with_paths(self.lines.to_vec(), paths)
    }

    pub fn paths(&self) -> impl Iterator<Item = (&'a Path, Seen)> {
        let mut rest = self.paths;
        std::iter::from_fn(move || {
            let (tag, after) = rest.split_first()?;
            let (stamp, after) = after.split_first_chunk::<STAMP_BYTES>()?;
            let (path, after) = after.split_at(memchr::memchr(0, after)?);
            rest = &after[1..];
            let seen = match tag {
                b'-' => Seen::Nothing,
                b'+' => Seen::Something,
                _ => Seen::Stamp(std::array::from_fn(|at| u64::from_le_bytes(stamp.as_chunks().0[at]))),
            };
            Some((Path::new(OsStr::from_bytes(path)), seen))
        })
    }
}

pub fn render<'a>(
    head: &Head,
    steps: Option<&Steps>,
    paths: impl Iterator<Item = (&'a OsString, &'a Seen)>,
) -> Option<Vec<u8>> {
    let lines =
        [serde_json::to_vec(head).ok()?, serde_json::to_vec(&steps).unwrap_or_default(), Vec::new()].join(&b'\n');
    with_paths(lines, paths.map(|(path, seen)| (path.as_os_str(), *seen)))
}

fn with_paths<'a>(mut body: Vec<u8>, paths: impl Iterator<Item = (&'a OsStr, Seen)>) -> Option<Vec<u8>> {
    for (path, seen) in paths {
        let (tag, stamp) = match seen {
            Seen::Nothing => (b'-', [0; 5]),
            Seen::Something => (b'+', [0; 5]),
            Seen::Stamp(stamp) => (b'=', stamp),
        };
        // No file has such a name, though a source may include one.
        memchr::memchr(0, path.as_bytes()).is_none().then_some(())?;
        body.push(tag);
        body.extend(stamp.map(u64::to_le_bytes).as_flattened());
        body.extend(path.as_bytes());
        body.push(0);
    }
    Some([blake3::hash(&body).as_bytes(), body.as_slice()].concat())
}

/// What a build with nothing to do reports.
#[derive(Deserialize, Serialize)]
pub struct Answer {
    events: Vec<SavedEvent>,
    archs: Vec<String>,
    /// In the build folder.
    artifacts: Vec<OsString>,
    link_flags: Vec<String>,
}

#[derive(Deserialize, Serialize)]
enum SavedEvent {
    Status {
        verb: String,
        message: String,
    },
    Diagnostic {
        level: usize,
        code: String,
        message: String,
        place: Place,
        detail: Option<String>,
        hint: Option<String>,
    },
}

type Place = (Option<OsString>, Option<u32>);

impl Answer {
    pub fn of(events: &[Event], report: &BuildReport, folder: &Path) -> Option<Self> {
        let save = |event: &Event| match event.clone() {
            Event::Status { verb, message } => Some(SavedEvent::Status { verb: verb.to_owned(), message }),
            Event::Diagnostic(Diagnostic { level, code, message, file, line, detail, hint }) => {
                let (level, place) = (LEVELS.iter().position(|known| *known == level)?, (file.map(Into::into), line));
                Some(SavedEvent::Diagnostic { level, code: code.to_owned(), message, place, detail, hint })
            }
            _ => None,
        };
        let in_folder = |artifact: &PathBuf| artifact.strip_prefix(folder).ok().map(Into::into);
        Some(Self {
            events: events.iter().map(save).collect::<Option<_>>()?,
            archs: report.archs.clone(),
            artifacts: report.artifacts.iter().map(in_folder).collect::<Option<_>>()?,
            link_flags: report.link_flags.clone(),
        })
    }

    pub fn give(self, folder: &Path, reporter: &mut dyn Reporter, report: &mut BuildReport) {
        for event in self.events {
            reporter.report(match event {
                SavedEvent::Status { verb, message } => Event::Status { verb: interned(verb), message },
                SavedEvent::Diagnostic { level, code, message, place: (file, line), detail, hint } => {
                    let (level, code, file) = (LEVELS[level % LEVELS.len()], interned(code), file.map(Into::into));
                    Event::Diagnostic(Diagnostic { level, code, message, file, line, detail, hint })
                }
            });
        }
        // Every field is named, so that a new one cannot be forgotten.
        *report = BuildReport {
            archs: self.archs,
            compiled: 0,
            artifacts: self.artifacts.iter().map(|artifact| folder.join(artifact)).collect(),
            link_flags: self.link_flags,
        };
    }
}

/// Codes and verbs are static strings, and there are few of them.
fn interned(word: String) -> &'static str {
    static WORDS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
    let word = words.get(word.as_str()).copied().unwrap_or_else(|| word.leak());
    words.insert(word);
    word
}
