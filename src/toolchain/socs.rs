//! Ascend's SoCs, from `toolchains/ascend-socs.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::cann::Generation;
use crate::vendor::embedded;

/// SoCs that run the same code.
#[derive(Debug, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Family {
    /// Whole names, but a final `*` stands for a model number.
    socs: Vec<String>,
    /// Its name on the newer command line, if it has one.
    npu_arch: Option<String>,
    /// Its name on the older one.
    pub aicore_arch: String,
    /// What the older one passes with `-mllvm`.
    pub llvm_options: Vec<String>,
    /// The usual type of its kernels, if the newer one cannot deduce their type and they must state it.
    pub kernel_type: Option<String>,
}

impl Family {
    /// The name that a compiler of this generation knows it by.
    pub fn core(&self, generation: Generation) -> Option<&str> {
        match generation {
            Generation::Asc => self.npu_arch.as_deref(),
            Generation::Cce => Some(&self.aicore_arch),
        }
    }
}

fn families() -> &'static [Family] {
    #[derive(Deserialize)]
    struct Table {
        family: Vec<Family>,
    }
    static TABLE: LazyLock<Table> = LazyLock::new(|| embedded(include_str!("../../toolchains/ascend-socs.toml")));
    &TABLE.family
}

/// The proper spelling and the family of an SoC, written in any letter case, with or without `Ascend`.
/// A core's own name, such as `dav-2201`, stands for its family.
pub fn lookup(word: &str) -> Option<(String, &'static Family)> {
    let word = word.to_ascii_lowercase();
    if let Some(family) = families().iter().find(|family| family.npu_arch.as_ref() == Some(&word)) {
        return Some((word, family));
    }
    let word = if word.starts_with(|c: char| c.is_ascii_digit()) { format!("ascend{word}") } else { word };
    let spell = |soc: &str| match soc.strip_suffix('*') {
        None => soc.eq_ignore_ascii_case(&word).then(|| soc.to_owned()),
        Some(series) => {
            let model = word.strip_prefix(&series.to_ascii_lowercase())?;
            (!model.is_empty() && model.bytes().all(|byte| byte.is_ascii_alphanumeric()))
                .then(|| format!("{series}{model}"))
        }
    };
    families().iter().find_map(|family| Some((family.socs.iter().find_map(|soc| spell(soc))?, family)))
}

/// The SoCs that a compiler of this generation builds for.
pub fn names(generation: Generation) -> Vec<String> {
    let known = families().iter().filter(|family| family.core(generation).is_some());
    known.flat_map(|family| family.socs.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_whole_and_in_any_case() {
        let found = |word| lookup(word).map(|(name, family)| format!("{name} {}", family.aicore_arch));
        assert_eq!(found("ASCEND910b").unwrap(), "Ascend910B dav-c100");
        assert_eq!(found("910b4-1").unwrap(), "Ascend910B4-1 dav-c220-vec");
        assert_eq!(found("ascend950pr_9599").unwrap(), "Ascend950PR_9599 dav-c310-vec");
        for word in ["Ascend910B5", "Ascend910B22", "Ascend910", "Ascend950PR_", "Ascend950PR_*", "ascend", "sm_80"] {
            assert_eq!(found(word), None, "{word}");
        }
    }
}
