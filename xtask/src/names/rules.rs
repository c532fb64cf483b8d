//! The contents of `name-rules.toml`, whose opening comment explains each key.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub hip_defines: Vec<String>,
    pub leave_out: Patterns,
    #[serde(rename = "library")]
    pub libraries: Vec<Library>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Library {
    pub name: String,
    pub cuda_headers: Patterns,
    pub hip_headers: Vec<String>,
    pub names: Patterns,
    pub leave_out: Patterns,
    pub retired: Vec<String>,
    pub retired_mirrors: Vec<Rewrite>,
    pub no_equivalent: Patterns,
    pub irregular: BTreeMap<String, String>,
    pub rewrites: Vec<Rewrite>,
    pub signature_differs: Patterns,
}

impl Rules {
    pub fn load(path: &Path) -> Result<Self> {
        toml::from_str(&super::read_text(path)?).with_context(|| format!("invalid rules in {}", path.display()))
    }
}

/// Regular expressions, of which one must match a whole name.
#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns(Option<Regex>);

impl Patterns {
    pub fn matches(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(name))
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = regex::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        Regex::new(&format!("^(?:{})$", patterns.join("|"))).map(Some).map(Self)
    }
}

/// A regular expression, and what replaces its first match.
#[derive(Deserialize)]
#[serde(try_from = "(String, String)")]
pub struct Rewrite {
    pattern: Regex,
    replacement: String,
}

impl Rewrite {
    pub fn apply(&self, name: &str) -> Option<String> {
        let replace = || self.pattern.replace(name, &self.replacement).into_owned();
        self.pattern.is_match(name).then(replace)
    }
}

impl TryFrom<(String, String)> for Rewrite {
    type Error = regex::Error;

    fn try_from((pattern, replacement): (String, String)) -> Result<Self, Self::Error> {
        Ok(Self { pattern: Regex::new(&pattern)?, replacement })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_names() {
        let library: Library = toml::from_str("names = ['cu[A-Z].*', 'a|b']").unwrap();
        assert!(library.names.matches("cuInit") && library.names.matches("b"));
        assert!(!library.names.matches("mycuInit") && !library.names.matches("ab"));
        assert!(!library.leave_out.matches("cuInit"));
    }

    #[test]
    fn bad_patterns_and_misspelt_keys_are_refused() {
        assert!(toml::from_str::<Library>("names = ['cu[']").is_err());
        assert!(toml::from_str::<Library>("rewrite = []").is_err());
    }
}
