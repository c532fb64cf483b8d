//! Where a function runs and a variable lives, whether that is written out or held by a macro.

use rustc_hash::FxHashMap;

use super::code::Code;
use super::macro_uses::MacroUsers;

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

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

const KEYWORDS: [(&[u8], Qualifiers); 7] = [
    (b"__global__", Qualifiers::GLOBAL),
    (b"__device__", Qualifiers::DEVICE),
    (b"__host__", Qualifiers::HOST),
    (b"constexpr", Qualifiers::CONSTEXPR),
    (b"consteval", Qualifiers::CONSTEXPR),
    (b"__shared__", Qualifiers::SHARED),
    (b"extern", Qualifiers::EXTERN),
];

/// CUDA's qualifiers, and the macros of a tree that hold some in any of their definitions.
pub struct QualifierWords<'a>(FxHashMap<&'a [u8], Qualifiers>);

impl Default for QualifierWords<'_> {
    fn default() -> Self {
        Self(KEYWORDS.into_iter().collect())
    }
}

impl<'a> QualifierWords<'a> {
    /// Learns from the macros among `codes` that can stand in the head of a declaration.
    pub fn of<'c>(codes: impl Iterator<Item = &'c Code<'a>>) -> Self
    where
        'a: 'c,
    {
        let mut users = MacroUsers::default();
        for code in codes {
            if let Some(name) = code.macro_name
                && code.find(|word| matches!(word, b"{" | b";" | b"[")).next().is_none()
            {
                (0..code.len()).for_each(|at| users.add_use(code.word(at), name));
            }
        }
        let mut words = Self::default();
        for (keyword, held) in KEYWORDS {
            for user in users.leading_to(&[keyword]) {
                words.0.insert(user, words.get(user).with(held));
            }
        }
        words
    }

    pub fn get(&self, word: &[u8]) -> Qualifiers {
        self.0.get(word).copied().unwrap_or_default()
    }
}
