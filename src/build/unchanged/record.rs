//! The file in which a build says what it depended on, and what it answered.
//!
//! Only the program that wrote it takes it for true, so its form needs no version.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::build::BuildReport;
use crate::diagnostic::{Diagnostic, Level};
use crate::event::{Event, Reporter};
use crate::host::observed::Seen;
use crate::host::packed::{Packer, Unpacker};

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
    paths: Unpacker<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut unpacker = Unpacker::new(bytes)?;
        Some(Self { head: serde_json::from_slice(unpacker.bytes()?).ok()?, paths: unpacker })
    }

    pub fn paths(&self) -> impl Iterator<Item = (&'a Path, Seen)> {
        let mut unpacker = self.paths.clone();
        std::iter::from_fn(move || unpacker.path().zip(unpacker.seen()))
    }
}

pub fn render<'a>(head: &Head, paths: impl Iterator<Item = (&'a OsString, &'a Seen)>) -> Option<Vec<u8>> {
    let mut packer = Packer::default();
    packer.bytes(&serde_json::to_vec(head).ok()?);
    for (path, seen) in paths {
        packer.path(Path::new(path));
        packer.seen(*seen);
    }
    Some(packer.finish())
}

/// What a build with nothing to do reports.
#[derive(Deserialize, Serialize)]
pub struct Answer {
    events: Vec<SavedEvent>,
    pub archs: Vec<String>,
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

type Place = (Option<OsString>, Option<u32>, Option<std::ops::Range<u32>>);

impl Answer {
    pub fn of(events: &[Event], report: &BuildReport, folder: &Path) -> Option<Self> {
        let save = |event: &Event| match event.clone() {
            Event::Status { verb, message } => Some(SavedEvent::Status { verb: verb.to_owned(), message }),
            Event::Diagnostic(Diagnostic { level, code, message, file, line, columns, detail, hint }) => {
                let (level, place) =
                    (LEVELS.iter().position(|known| *known == level)?, (file.map(Into::into), line, columns));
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
                SavedEvent::Diagnostic { level, code, message, place: (file, line, columns), detail, hint } => {
                    let (level, code, file) = (LEVELS[level % LEVELS.len()], interned(code), file.map(Into::into));
                    Event::Diagnostic(Diagnostic { level, code, message, file, line, columns, detail, hint })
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
