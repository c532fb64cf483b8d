//! A list of options, and the questions that the stages of a build ask of it.

use super::flag::{Flag, split_at_commas};
use super::table::{Compiler, Role};
use crate::vocabulary::Define;

/// Either gives each host thread a default stream of its own.
pub const PER_THREAD_MACROS: [&str; 2] = ["CUDA_API_PER_THREAD_DEFAULT_STREAM", "HIP_API_PER_THREAD_DEFAULT_STREAM"];

#[derive(Clone, Debug, Default)]
pub struct Flags(pub(super) Vec<Flag>);

impl Flags {
    /// Reads words that were written for a compiler. Those for hipcc and the emulator may hold nvcc's options too.
    pub fn parse<S: AsRef<str>>(words: &[S], written_for: Compiler) -> Self {
        let (mut flags, mut for_host, mut rest) = (Self::default(), Vec::new(), words);
        while let Some(first) = rest.first() {
            let flag = Flag::read(first.as_ref(), rest.get(1).map(AsRef::as_ref), written_for);
            rest = &rest[flag.words.len()..];
            if flag.role() == Role::HostOptions {
                // nvcc gives them to a shell.
                for item in split_at_commas(&flag.values[0]) {
                    for_host.extend(shlex::split(&item).unwrap_or_else(|| vec![item]));
                }
            } else {
                flags.add_for_host(&std::mem::take(&mut for_host));
                flags.0.push(flag);
            }
        }
        flags.add_for_host(&for_host);
        flags
    }

    /// An option and its value may each be in an `-Xcompiler` of their own, so neighbours are read together.
    fn add_for_host(&mut self, words: &[String]) {
        if !words.is_empty() {
            let flags = Self::parse(words, Compiler::Gcc);
            self.0.extend(flags.0.into_iter().map(|flag| Flag { is_for_host: true, ..flag }));
        }
    }

    /// These, and then `later`.
    #[must_use]
    pub fn and(&self, later: &Self) -> Self {
        Self([&self.0[..], &later.0].concat())
    }

    pub fn each(&self) -> impl DoubleEndedIterator<Item = &Flag> + Clone {
        self.0.iter()
    }

    pub fn has(&self, role: Role) -> bool {
        self.each().any(|flag| flag.role() == role)
    }

    /// The values of all options that have one of these roles.
    pub fn values<'a>(&'a self, roles: &[Role]) -> impl DoubleEndedIterator<Item = &'a str> {
        self.each().filter(|flag| roles.contains(&flag.role())).flat_map(|flag| &flag.values).map(String::as_str)
    }

    /// The value that wins.
    pub fn last(&self, role: Role) -> Option<&str> {
        self.values(&[role]).next_back()
    }

    /// Removes the options that are chosen, and returns them.
    pub fn take(&mut self, is_chosen: impl Fn(&Flag) -> bool) -> Self {
        Self(self.0.extract_if(.., |flag| is_chosen(flag)).collect())
    }

    /// Replaces each value of the options with these roles. One for which `new` gives nothing is removed.
    pub fn map_values(&mut self, roles: &[Role], mut new: impl FnMut(&str) -> Option<String>) {
        self.0.retain_mut(|flag| {
            if !roles.contains(&flag.role()) {
                return true;
            }
            flag.set_values(flag.values.iter().filter_map(|value| new(value)).collect());
            !flag.values.is_empty()
        });
    }

    /// The folders that are searched for headers, or that hold one which is read before each source.
    pub fn header_folders(&self) -> impl Iterator<Item = &str> {
        let of_forced = self.values(&[Role::PreInclude]).filter_map(|file| Some(file.rsplit_once('/')?.0));
        self.values(&Role::SEARCH).chain(of_forced)
    }

    /// The macros that are left defined, when those in `before` come first.
    pub fn defines(&self, before: &[Define]) -> Vec<Define> {
        let mut defines = before.to_vec();
        for flag in self.each() {
            match flag.role() {
                Role::Define => defines.extend(flag.values.iter().flat_map(|text| text.parse())),
                Role::Undefine => defines.retain(|define| !flag.values.iter().any(|name| name == define.name())),
                _ => {}
            }
        }
        defines
    }

    /// Removes the options that choose relocatable device code, and returns their choice.
    pub fn take_relocatable(&mut self) -> Option<bool> {
        let last = self.take(|flag| flag.role() == Role::Relocatable).0.pop()?;
        Some(last.values != ["false"])
    }

    /// Removes the options by which `compiler` is told its architectures, and returns those as `--arch` takes them.
    pub fn take_archs(&mut self, compiler: Compiler) -> Vec<String> {
        let roles = [Role::NvidiaArch, Role::NvidiaCode, Role::NvidiaArchAndCode, Role::AmdArch];
        let taken = self.take(|flag| roles.contains(&flag.role()) && flag.entry.belongs_to(compiler));
        let names = |list: &str| -> Vec<String> {
            let words = list.split(|c: char| ",[]\"'\\ ".contains(c));
            words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        let mut archs = Vec::new();
        for value in taken.values(&roles[1..]) {
            archs.extend(names(value.split_once("code=").map_or(value, |(_, code)| code)));
        }
        // Alone, `-arch=sm_80` stands for its machine code and its PTX.
        if !taken.has(Role::NvidiaCode) {
            let shorthands = taken.values(&[Role::NvidiaArch]).flat_map(names);
            archs.extend(shorthands.map(|name| if name.starts_with("sm_") { name + "+PTX" } else { name }));
        }
        archs
    }

    /// Removes those of nvcc's options that also hold for another compiler of the same sources, and returns them.
    pub fn take_inherited(&mut self) -> Self {
        let chooses_stream = |flag: &Flag| {
            let mut defines = flag.values.iter().flat_map(|text| text.parse::<Define>());
            flag.role() == Role::Define && defines.any(|define| PER_THREAD_MACROS.contains(&define.name()))
        };
        self.take(|flag| flag.entry.inherited || chooses_stream(flag))
    }

    /// The compiles that one nvcc runs at once.
    pub fn threads(&self, arch_count: usize) -> usize {
        match self.last(Role::Threads).and_then(|count| count.parse().ok()) {
            None => 1,
            // Each thread takes one architecture, and 0 asks for as many as can be used.
            Some(0) => arch_count,
            Some(threads) => arch_count.min(threads),
        }
    }
}

/// The words as they were written, with what `-Xcompiler` held in its place.
impl<'a> IntoIterator for &'a Flags {
    type Item = &'a String;
    type IntoIter = std::iter::FlatMap<std::slice::Iter<'a, Flag>, &'a [String], fn(&Flag) -> &[String]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().flat_map(Flag::words)
    }
}
