//! Which release of CANN a folder holds. Its compiler does not tell.

use std::path::Path;

use super::path_patterns::in_toolkit;
use crate::vocabulary::Version;

/// The first release whose compiler takes `-x asc` and `--npu-arch`.
pub const NPU_ARCH_SINCE: Version = Version(8, 3);
/// Each file that may tell the release, and its key; the most reliable first.
const VERSION_FILES: [(&str, &str); 3] = [
    ("ARCH-linux/ascend_toolkit_install.info", "version"),
    ("compiler/version.info", "Version"),
    ("version.cfg", "toolkit_running_version"),
];

/// The two forms of bisheng's command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// `-xcce --cce-aicore-arch=…`.
    Cce,
    /// `-x asc --npu-arch=…`.
    Asc,
}

impl Generation {
    pub fn of(version: Version) -> Self {
        if version >= NPU_ARCH_SINCE { Self::Asc } else { Self::Cce }
    }
}

/// `8.3.RC2` and its first two numbers, from the toolkit's files, or else from a name like `cann-8.5.0`.
pub fn release(root: &Path) -> Option<(String, Version)> {
    let in_file = |&(file, key): &(&str, &str)| {
        stated(&String::from_utf8_lossy(&std::fs::read(in_toolkit(root, file)).ok()?), key)
    };
    let in_name = || {
        let real = root.canonicalize().ok()?;
        let name = real.file_name()?.to_str()?;
        with_version(name.strip_prefix("cann-").unwrap_or(name))
    };
    VERSION_FILES.iter().find_map(in_file).or_else(in_name)
}

/// A release of the generation that the place and name of the compiler suggest.
pub fn guess(root: &Path, program: &Path) -> Version {
    let is_old = program.ends_with("ccec")
        || (program.ends_with("compiler/ccec_compiler/bin/bisheng") && !root.join("bin/bisheng").exists());
    if is_old { Version(8, 0) } else { NPU_ARCH_SINCE }
}

/// The value of `key=8.0.0`, or of `key=[7.6.0.1.220:8.0.0]`, whose first part is an internal number.
fn stated(text: &str, key: &str) -> Option<(String, Version)> {
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) = settings.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    with_version(value.trim().trim_matches(['[', ']', '"']).rsplit(':').next()?)
}

fn with_version(release: &str) -> Option<(String, Version)> {
    Some((release.to_owned(), release.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_version_file() {
        let read = |text, key| stated(text, key).map(|(release, version)| format!("{release} {version}"));
        assert_eq!(
            read("innerversion=V100\r\nversion=8.3.RC1.alpha003\r\n", "version").unwrap(),
            "8.3.RC1.alpha003 8.3"
        );
        assert_eq!(read("a=[1.0:2.0]\nb=[7.6.0.1.220:8.0.T6]", "b").unwrap(), "8.0.T6 8.0");
        assert_eq!(read("Version=\n", "Version"), None);
    }
}
