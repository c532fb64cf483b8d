//! Tells a compiler's options from kernelwright's own, which clap cannot: to it, `-lm` is two short flags.

use std::ffi::OsString;

use clap::{Arg, Command};

use crate::diagnostic::nearest;
use crate::options::{self, Compiler, Flag, Role};

/// The command line with each word of a compiler option as `--flag=WORD`, or with our own flag in the option's place.
pub fn mark_compiler_flags(words: &[OsString], program: &Command) -> Vec<OsString> {
    let mut ours: Vec<_> = program.get_arguments().collect();
    let (mut marked, mut has_verb) = (Vec::new(), false);
    let mut words = words.iter().peekable();
    marked.extend(words.next().cloned());
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        if text == "--" || (has_verb && find("--std", &ours).is_none()) {
            marked.push(word.clone());
            break;
        }
        if let Some(verb) = program.find_subcommand(text).filter(|_| !has_verb) {
            ours.extend(verb.get_arguments());
            has_verb = true;
        }
        let next = words.peek().and_then(|next| next.to_str());
        if let Some((replacement, length)) = compiler_option(text, next, &ours).filter(|_| has_verb) {
            marked.extend(replacement.into_iter().map(OsString::from));
            words.by_ref().take(length - 1).for_each(drop);
            continue;
        }
        marked.push(word.clone());
        if find(text, &ours).is_some_and(|argument| argument.get_action().takes_values()) {
            marked.extend(words.next().cloned());
        }
    }
    marked.extend(words.cloned());
    marked
}

/// The flag of ours that is spelt just so.
fn find<'a>(name: &str, ours: &[&'a Arg]) -> Option<&'a Arg> {
    ours.iter().copied().find(|argument| match name.strip_prefix("--") {
        Some(long) => argument.get_long() == Some(long),
        None => argument.get_short().is_some_and(|short| name == format!("-{short}")),
    })
}

/// What clap is to see in place of the option that `word` starts, and how many words that option has.
fn compiler_option(word: &str, next: Option<&str>, ours: &[&Arg]) -> Option<(Vec<String>, usize)> {
    let name = word.split('=').next().filter(|name| name.starts_with('-') && name.len() > 1)?;
    let is_ours = |name: &str| matches!(name, "-h" | "--help") || find(name, ours).is_some();
    if is_ours(name) || word.starts_with("-D") || word.starts_with("-I") {
        return None;
    }
    let flag = Flag::read(word, next, Compiler::Nvcc);
    if let Some(own) = flag.instead().filter(|own| own.iter().all(|word| word.split('=').next().is_some_and(is_ours))) {
        return Some((own, flag.words().len()));
    }
    if flag.role() == Role::Unknown {
        // clap knows `-j4`, and corrects a misspelling of ours.
        let longs: Vec<_> = ours.iter().filter_map(|argument| Some(format!("--{}", argument.get_long()?))).collect();
        let meant = nearest(name, longs.iter().map(String::as_str).chain(options::names()));
        if name.get(..2).is_some_and(is_ours) || meant.map_or(name.starts_with("--"), is_ours) {
            return None;
        }
    }
    find("--flag", ours)?;
    Some((flag.words().iter().map(|word| format!("--flag={word}")).collect(), flag.words().len()))
}
