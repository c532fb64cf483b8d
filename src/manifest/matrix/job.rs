//! One build of a matrix.

use serde::Serialize;

use crate::host::files::short_hash;
use crate::vocabulary::{Backend, arch_names};

/// A name must fit a folder's, and a CI job's.
const NAME_LIMIT: usize = 80;

/// One build of a matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Job {
    /// Unique in its matrix, and safe in a path or a command: `rocm-6.4-gfx90a-gfx942`.
    pub name: String,
    /// What it builds for.
    pub backend: Backend,
    /// The toolkit's release, such as `6.4` or `12`. `None` takes the one that `build` would.
    pub version: Option<String>,
    /// Empty for those that `build` would choose.
    pub archs: Vec<String>,
    /// For a test job, the command that runs on a simulated GPU after the build; empty for each program that it makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulate: Option<Vec<String>>,
}

impl Job {
    pub(super) fn new(backend: Backend, version: Option<String>, archs: &[String]) -> Self {
        let parts: Vec<_> = [backend.to_string()].into_iter().chain(version.clone()).chain(archs.to_vec()).collect();
        let mut name = parts.join("-").replace(':', ".");
        // With no version, an architecture such as `8.0` would read as one.
        let is_ambiguous = version.is_none() && archs.first().is_some_and(|arch| arch.starts_with(char::is_numeric));
        if name.len() > NAME_LIMIT || is_ambiguous {
            name.truncate(NAME_LIMIT);
            name = format!("{name}-{}", short_hash(format!("{version:?}{archs:?}").as_bytes()));
        }
        Self { name, backend, version, archs: archs.to_vec(), simulate: None }
    }

    /// The job that builds as this one does, and then tests.
    pub(super) fn testing(self, label: &str, command: &[String]) -> Self {
        Self { name: format!("{}-{label}", self.name), simulate: Some(command.to_vec()), ..self }
    }
}

/// Splits lists as `--arch` does.
pub fn arch_words<'a>(lists: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    lists.into_iter().flat_map(arch_names).map(str::to_owned).collect()
}

/// Only the compiler knows its architectures. This keeps out what a shell or a CI service would read as code.
pub fn is_arch(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_.:+-".contains(c))
}

pub fn is_label(word: &str) -> bool {
    (1..=32).contains(&word.len()) && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}
