//! Options on kernelwright's own command line, where they mean what they would on nvcc's, and on that of a toolkit's nvcc.

use std::path::Path;

use super::flag::Flag;
use super::flags::Flags;
use super::table::{Compiler, INDEX, Owner, Reach, Role};
use crate::diagnostic::{Diagnostic, Result, nearest};

impl Flags {
    /// Fails on a word that is no option, and on an option that no build can follow.
    pub fn from_command_line(words: &[String]) -> Result<Self> {
        let flags = Self::parse(words, Compiler::Nvcc);
        for flag in flags.each().filter(|flag| !flag.is_for_host) {
            if flag.role() == Role::Unknown {
                return Err(unknown(&flag.to_string()).misuse());
            }
            if let Some(why) = flag.entry.refused.as_ref().filter(|_| flag.entry.reach == Reach::None) {
                return Err(Diagnostic::error("usage", format!("kernelwright does not take `{flag}`"))
                    .hint(why)
                    .misuse());
            }
        }
        Ok(flags)
    }

    /// As nvcc reads them: an option that it lacks is an error, unless it is told to pass such options on.
    pub fn from_nvcc_line(words: &[String], folder: &Path) -> Result<Self> {
        let mut flags = Self::parse(words, Compiler::Nvcc).with_files_read(folder);
        let forwards = flags.has(Role::Forward);
        for flag in flags.0.iter_mut().filter(|flag| !flag.is_for_host && !flag.is_input()) {
            if flag.role() == Role::OptionsFile {
                let unread = Diagnostic::error("usage", format!("cannot read the options in `{flag}`"));
                return Err(unread.hint("check that the file exists, and that its quotes are closed").misuse());
            }
            let name = flag.words[0].split('=').next().unwrap_or_default();
            let has_wrong_value = flag.role() == Role::Unknown && INDEX.by_name.contains_key(name);
            if flag.role() == Role::Unknown || flag.entry.of == Owner::Gcc {
                if has_wrong_value && name != "-Werror" || !forwards {
                    return Err(unknown_to_nvcc(flag).misuse());
                }
                *flag = Flag { is_for_host: true, ..flag.clone() };
            }
        }
        Ok(flags)
    }

    /// Those that go to the commands of one kind.
    #[must_use]
    pub fn reaching(&self, commands: Reach) -> Self {
        self.clone().take(|flag| match flag.entry.reach {
            Reach::All => true,
            Reach::Compiles => commands != Reach::Link,
            Reach::Device if flag.is_for_host => commands != Reach::Link,
            reach => reach == commands,
        })
    }
}

#[cfg(feature = "cli")]
impl Flag {
    /// kernelwright's own flags with the same meaning.
    pub fn instead(&self) -> Option<Vec<String>> {
        Some(self.fill_in(self.entry.instead.as_ref()?))
    }
}

/// The names of all options, in order.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = INDEX.by_name.keys().copied().collect();
    names.sort_unstable();
    names
}

fn unknown_to_nvcc(flag: &Flag) -> Diagnostic {
    if flag.role() == Role::Unknown {
        return unknown(&flag.to_string());
    }
    Diagnostic::error("usage", format!("`{flag}` is an option of the host compiler, not of nvcc"))
        .hint("put `-Xcompiler` before it")
}

fn unknown(word: &str) -> Diagnostic {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    let Some(entries) = INDEX.by_name.get(name) else {
        let hint = match nearest(name, names().into_iter()) {
            Some(right) => format!("did you mean `{right}`?"),
            None => {
                "to give it to the host compiler, put `-Xcompiler` before it; a manifest's `flags` take any".to_owned()
            }
        };
        return Diagnostic::error("usage", format!("`{word}` is not an option of kernelwright, nvcc or gcc"))
            .hint(hint);
    };
    let values: Vec<_> = entries.iter().flat_map(|entry| entry.values.split_whitespace()).collect();
    let wrong = Diagnostic::error("usage", format!("`{word}` lacks a value that `{name}` takes"));
    if values.is_empty() { wrong.hint("see `nvcc --help`") } else { wrong.suggest(value, &values) }
}
