//! What must not be shared, from `toolchains/cache/rules.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::vendor::embedded;
use crate::vocabulary::Version;

pub static RULES: LazyLock<Rules> = LazyLock::new(|| embedded(include_str!("../../../toolchains/cache/rules.toml")));

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rules {
    pub oldest_sccache: Version,
    /// A compile runs here and uncached if a flag, or a flag's value, starts with one of these.
    pub local_flags: Vec<String>,
    /// With these, nvcc records the sources' absolute paths whatever it is told.
    pub nvcc_path_flags: Vec<String>,
    /// The files below nvcc's root that make it the compiler it is.
    pub nvcc_parts: Vec<String>,
}
