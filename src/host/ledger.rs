//! The record, kept in each output folder, of which files there are ours.
//!
//! After a header line, each line is a state, a tab and a percent-encoded relative path.
//! A path has several lines while it is being replaced.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{Diagnostic, IoContext, Result};

/// A folder that holds this file is our output, and never a source.
pub const LEDGER_FILE: &str = ".kernelwright-files";
/// A folder that holds this one too is a build's, not a mirror.
pub const LOCK_FILE: &str = ".kernelwright-lock";
const HEADER_START: &str = "kernelwright files ";
const HEADER: &str = "kernelwright files 1";

/// What we last left at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Content with this hash. Anything else there is a hand edit.
    Written(blake3::Hash),
    /// Whatever a tool that we ran put there.
    Produced,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger(BTreeMap<OsString, Vec<State>>);

impl Ledger {
    /// Reads the ledger of `folder`; a folder with none has no file of ours.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(LEDGER_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = std::fs::read(&path).cannot("read", &path)?;
        let text = String::from_utf8_lossy(&text);
        Self::parse(&text).ok_or_else(|| {
            let format = text.lines().next().and_then(|line| line.strip_prefix(HEADER_START)?.parse::<u32>().ok());
            let (problem, cure) = match format {
                Some(2..) => {
                    ("is from a newer kernelwright", "upgrade kernelwright, or choose another --out".to_owned())
                }
                _ => (
                    "is damaged, so our files cannot be told from yours",
                    format!(
                        "move any files of your own out of {}, remove that folder, and run again",
                        folder.display()
                    ),
                ),
            };
            Diagnostic::error("bad-output-record", format!("this record {problem}")).in_file(&path).hint(cure).failure()
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        lines.next().filter(|line| *line == HEADER)?;
        let mut ledger = Self::default();
        for line in lines {
            let (state, path) = line.split_once('\t')?;
            let state = match state {
                "-" => State::Produced,
                hash => State::Written(hash.parse().ok()?),
            };
            let path = decode(path)?;
            // The record decides what is deleted, so it must not lead out of its folder.
            let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
            (stays_inside && path.file_name().is_some()).then(|| ledger.add(&path, state))?;
        }
        Some(ledger)
    }

    pub fn render(&self) -> String {
        let mut text = format!("{HEADER}\n");
        for (path, states) in &self.0 {
            for state in states {
                match state {
                    State::Written(hash) => text.push_str(&hash.to_hex()),
                    State::Produced => text.push('-'),
                }
                text.push('\t');
                for &byte in path.as_bytes() {
                    if (b' '..=b'~').contains(&byte) && byte != b'%' {
                        text.push(char::from(byte));
                    } else {
                        let _ = write!(text, "%{byte:02X}");
                    }
                }
                text.push('\n');
            }
        }
        text
    }

    pub fn add(&mut self, path: &Path, state: State) {
        let states = self.0.entry(path.into()).or_default();
        if !states.contains(&state) {
            states.push(state);
        }
    }

    pub fn remove(&mut self, path: &Path) {
        self.0.remove(path.as_os_str());
    }

    pub fn states(&self, path: &Path) -> &[State] {
        self.0.get(path.as_os_str()).map_or(&[], Vec::as_slice)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Path, &[State])> {
        self.0.iter().map(|(path, states)| (Path::new(path), states.as_slice()))
    }
}

fn decode(text: &str) -> Option<PathBuf> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(piece.get(..2)?, 16).ok()?);
        bytes.extend_from_slice(&piece.as_bytes()[2..]);
    }
    Some(OsString::from_vec(bytes).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_name_survives() {
        let mut ledger = Ledger::default();
        let path = PathBuf::from(OsString::from_vec(b"a b/100%\n\t\xff.h".to_vec()));
        ledger.add(&path, State::Written(blake3::hash(b"x")));
        ledger.add(&path, State::Produced);
        assert_eq!(Ledger::parse(&ledger.render()), Some(ledger));
    }

    #[test]
    fn paths_that_leave_the_folder_are_rejected() {
        assert!(Ledger::parse(&format!("{HEADER}\n-\ta/b\n")).is_some());
        for path in ["../a", "/a", "a/../../b", "%2E%2E/a", ""] {
            assert_eq!(Ledger::parse(&format!("{HEADER}\n-\t{path}\n")), None, "{path}");
        }
    }
}
