//! What the names of a whole tree stand for, where that changes how a file is rewritten.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::launches;

/// The qualifiers that a word is, or that a macro holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers(u8);

impl Qualifiers {
    pub const GLOBAL: Self = Self(1);
    pub const DEVICE: Self = Self(2);
    pub const HOST: Self = Self(4);
    pub const CONSTEXPR: Self = Self(8);
    pub const SHARED: Self = Self(16);
    pub const EXTERN: Self = Self(32);

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Default)]
pub struct Names<'a> {
    qualifiers: FxHashMap<&'a [u8], Qualifiers>,
    /// Macros that are only the `<<<…>>>` of a launch.
    pub configurations: FxHashSet<&'a [u8]>,
    /// Declared `volatile` somewhere. Scopes are ignored, since a name too many costs only time.
    pub volatile: FxHashSet<&'a [u8]>,
    /// Shared variables, the pointers and references made from them, and the macros that work on any of these.
    shared: FxHashSet<&'a [u8]>,
}

impl<'a> Names<'a> {
    pub fn gather<'c>(all: impl Iterator<Item = &'c Code<'a>> + Clone) -> Self
    where
        'a: 'c,
    {
        let mut names = Self::default();
        names.qualifiers.extend([
            (&b"__global__"[..], Qualifiers::GLOBAL),
            (b"__device__", Qualifiers::DEVICE),
            (b"__host__", Qualifiers::HOST),
            (b"constexpr", Qualifiers::CONSTEXPR),
            (b"consteval", Qualifiers::CONSTEXPR),
            (b"__shared__", Qualifiers::SHARED),
            (b"extern", Qualifiers::EXTERN),
        ]);
        for code in all.clone() {
            names.configurations.extend(code.macro_name.filter(|_| launches::opens_at(code, 0)));
            for at in code.find(|word| word == b"volatile") {
                let end = (at + 1..code.len()).find(|&at| b"=;[](){},".contains(&code.word(at)[0])).unwrap_or(at + 1);
                names.volatile.extend((end > at + 1 && code.is_identifier(end - 1)).then(|| code.word(end - 1)));
            }
        }
        // A macro that holds a whole declaration is rewritten where it is defined.
        let heads: Vec<_> = all
            .clone()
            .filter_map(|code| Some((code.macro_name?, code)))
            .filter(|(_, code)| code.find(|word| matches!(word, b"{" | b";" | b"[")).next().is_none())
            .filter(|(_, code)| super::shared::declarations(code, &names).is_empty())
            .collect();
        while names.learn_from(&heads) {}
        for code in all.clone() {
            let variables = super::shared::declarations(code, &names).into_iter().flat_map(|found| found.variables);
            names.shared.extend(variables.map(|name| code.word(name.start)));
        }
        let macros = all.clone().filter_map(|code| code.macro_name).collect();
        all.for_each(|code| names.follow_shared(code, &macros));
        names
    }

    fn follow_shared(&mut self, code: &Code<'a>, macros: &FxHashSet<&[u8]>) {
        for at in (0..code.len()).filter(|&at| code.is_name(at)) {
            let end = match (code.word_before(at), code.word(at + 1)) {
                (b"*" | b"&" | b"__restrict__", b"=") => {
                    code.level(at).find(|&end| code.word(end) == b";").unwrap_or(at)
                }
                (_, b"(") if macros.contains(code.word(at)) => code.next(at + 1),
                _ => at,
            };
            if (at..end).any(|at| self.is_common(code.word(at))) {
                self.shared.insert(code.word(at));
            }
        }
        let mentions_common = (0..code.len()).any(|at| self.is_common(code.word(at)));
        self.shared.extend(code.macro_name.filter(|_| mentions_common));
    }

    /// Whether a word suggests memory through which lanes talk to each other.
    pub fn is_common(&self, word: &[u8]) -> bool {
        word == b"volatile" || self.shared.contains(word) || self.volatile.contains(word)
    }

    fn learn_from(&mut self, macros: &[(&'a [u8], &Code<'a>)]) -> bool {
        let mut has_learnt = false;
        for &(name, code) in macros {
            let known = self.qualifiers(name);
            let held = (0..code.len()).fold(known, |held, at| held.with(self.qualifiers(code.word(at))));
            if held != known {
                self.qualifiers.insert(name, held);
                has_learnt = true;
            }
        }
        has_learnt
    }

    pub fn qualifiers(&self, word: &[u8]) -> Qualifiers {
        self.qualifiers.get(word).copied().unwrap_or_default()
    }
}
