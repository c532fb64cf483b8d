//! Options in the words of the compiler that is to take them.

use super::flag::Flag;
use super::flags::Flags;
use super::table::{Compiler, Role};
use crate::diagnostic::{Diagnostic, quoted_list};

/// nvcc's host compiler is the preprocessor of every pass, so in `-Xcompiler` these still reach device code.
const OF_PREPROCESSOR: [Role; 6] =
    [Role::Define, Role::Undefine, Role::Include, Role::QuoteInclude, Role::SystemInclude, Role::PreInclude];

impl Flag {
    /// `None` if the compiler has no counterpart.
    pub fn spell(&self, compiler: Compiler) -> Option<Vec<String>> {
        if compiler == Compiler::Nvcc && self.passes_through_nvcc() {
            return Some(self.spell(Compiler::Gcc)?.iter().map(|word| through_nvcc(word)).collect());
        }
        // hipcc's and the emulator's lists may hold nvcc's forms of their own options, such as `-std c++17`.
        let has_own_form = self.written_for == compiler && matches!(compiler, Compiler::Nvcc | Compiler::Gcc);
        let mut words = match self.entry.spelling(compiler) {
            Some(spelling) if !has_own_form => self.fill_in(spelling),
            _ if self.entry.belongs_to(compiler) => self.words.clone(),
            _ => return None,
        };
        // `-Xarch_host` can carry only an option of one word.
        if compiler == Compiler::Hipcc
            && self.is_for_host
            && words.len() == 1
            && (!self.entry.every_pass || words[0] == "-O0")
            && !OF_PREPROCESSOR.contains(&self.role())
        {
            words.insert(0, "-Xarch_host".to_owned());
        }
        Some(words)
    }
}

impl Flags {
    /// The words for a compiler's command line.
    pub fn spell(&self, compiler: Compiler) -> Vec<String> {
        self.in_effect().iter().filter_map(|flag| flag.spell(compiler)).flatten().collect()
    }

    /// Without the choices that a later one overrides, and with fast math first, since any other choice overrides it.
    fn in_effect(&self) -> Vec<&Flag> {
        let (mut flags, mut chosen) = (Vec::new(), Vec::new());
        for flag in self.each().rev() {
            if flag.role() == Role::Results {
                if chosen.contains(&&flag.entry.names) {
                    continue;
                }
                chosen.push(&flag.entry.names);
            }
            flags.push(flag);
        }
        flags.reverse();
        flags.sort_by_key(|flag| flag.role() != Role::FastMath);
        flags
    }

    /// An error for each option that the compiler lacks and cannot do without, and a note of the others that it lacks.
    pub fn lacked_by(&self, compiler: Compiler, name: &str) -> Vec<Diagnostic> {
        let (mut findings, mut harmless) = (Vec::new(), Vec::new());
        for flag in self.in_effect() {
            // kernelwright itself links relocatable code, for any compiler.
            if flag.role() == Role::Relocatable || flag.spell(compiler).is_some() {
                continue;
            }
            match &flag.entry.refused {
                Some(why) => {
                    let error = Diagnostic::error("nvcc-flag", format!("{name} cannot honour `{flag}`: {why}"));
                    findings.push(error.hint("leave it out, or give it only to the cuda backend"));
                }
                None => harmless.push(flag),
            }
        }
        if !harmless.is_empty() {
            let message =
                format!("{name} leaves out {}, which its compiler lacks and can do without", quoted_list(harmless));
            findings.push(Diagnostic::note("nvcc-flag", message));
        }
        findings
    }
}

/// One word for nvcc's host compiler. nvcc undoes a level of backslashes and splits at commas, then runs a shell.
pub fn through_nvcc(word: &str) -> String {
    let mut text = String::from("-Xcompiler=");
    for character in word.chars() {
        text.push_str(match character {
            '\\' => r"\\\",
            ',' | '"' => r"\",
            c if !c.is_ascii() || c.is_ascii_alphanumeric() || "=_-+./".contains(c) => "",
            _ => r"\\",
        });
        text.push(character);
    }
    text
}
