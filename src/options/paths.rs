//! The files and folders that options name.

use std::path::Path;

use super::flag::Flag;
use super::flags::Flags;
use super::table::Role;
use crate::host::observed;

/// A response file that names itself is left for the compiler to refuse.
const NESTING_LIMIT: usize = 8;

impl Flags {
    /// Commands run in the build folder, so each path that exists from `base` is made absolute.
    #[must_use]
    pub fn anchored(mut self, base: &Path) -> Self {
        let from_base = |path: &str| {
            observed::path(&base.join(path));
            base.join(path)
        };
        self.map_values(&[&Role::SEARCH[..], &[Role::PreInclude]].concat(), |path| {
            let real = from_base(path).canonicalize().ok();
            Some(real.as_deref().and_then(Path::to_str).unwrap_or(path).to_owned())
        });
        self.map_values(&[Role::LibraryFolder], |path| {
            let folder = Some(from_base(path)).filter(|folder| folder.is_dir());
            Some(folder.as_deref().and_then(Path::to_str).unwrap_or(path).to_owned())
        });
        self
    }

    /// With the options in response files in place of the files' names, so that translation sees them too.
    #[must_use]
    pub fn with_files_read(self, base: &Path) -> Self {
        self.read_files(base, NESTING_LIMIT)
    }

    fn read_files(self, base: &Path, depth: usize) -> Self {
        let mut flags = Vec::new();
        for flag in self.0 {
            let words = if flag.role() == Role::OptionsFile && depth > 0 { words_in(&flag, base) } else { None };
            let Some(words) = words else {
                flags.push(flag);
                continue;
            };
            let inner = Self::parse(&words, flag.written_for).read_files(base, depth - 1);
            flags.extend(inner.0.into_iter().map(|it| Flag { is_for_host: it.is_for_host || flag.is_for_host, ..it }));
        }
        Self(flags)
    }
}

fn words_in(flag: &Flag, base: &Path) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for file in flag.values() {
        observed::path(&base.join(file));
        words.extend(shlex::split(&std::fs::read_to_string(base.join(file)).ok()?.replace('\r', " "))?);
    }
    Some(words)
}
