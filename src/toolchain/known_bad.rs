//! Releases and pairs of compilers that are known to fail, from `toolchains/known-bad.toml`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::DeviceCompiler;
use super::host_release::{HostFamily, HostRelease};
use crate::diagnostic::{Diagnostic, Level};
use crate::vendor::embedded;
use crate::vocabulary::{Backend, Version};

static TABLE: LazyLock<Table> = LazyLock::new(|| embedded(include_str!("../../toolchains/known-bad.toml")));

/// A version stands for all those that it begins: 11.5 for 11.5.119.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    release: Vec<BadRelease>,
    host_limits: Vec<HostLimits>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct BadRelease {
    backend: Backend,
    versions: Vec<String>,
    /// Set if it fails only with these host compilers.
    gcc: Option<Vec<String>>,
    /// Makes it a warning, since other sources build well.
    #[serde(default)]
    only_some_sources: bool,
    fault: String,
    cure: String,
    source: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HostLimits {
    source: String,
    nvcc: Vec<HostLimit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HostLimit {
    versions: Vec<Version>,
    gcc: Option<u32>,
    clang: Option<u32>,
}

fn is_among(release: &str, versions: &[String]) -> bool {
    versions.iter().any(|version| format!("{release}.").starts_with(&format!("{version}.")))
}

/// Whether some release of this version is known to be bad.
pub fn is_suspect(backend: Backend, version: Version) -> bool {
    let of_backend = TABLE.release.iter().filter(|bad| bad.backend == backend);
    of_backend.flat_map(|bad| &bad.versions).any(|bad| bad.parse() == Ok(version))
}

/// What is known against a compiler alone or, if `host` is given, against the two together.
pub fn judge(compiler: &DeviceCompiler, host: Option<&HostRelease>) -> Vec<Diagnostic> {
    let Some(release) = &compiler.release else { return Vec::new() };
    let applies = |bad: &&BadRelease| {
        let fits_host = match (&bad.gcc, host) {
            (Some(versions), Some(host)) => host.family == HostFamily::Gcc && is_among(&host.release, versions),
            (versions, host) => versions.is_none() && host.is_none(),
        };
        bad.backend == compiler.backend && is_among(release, &bad.versions) && fits_host
    };
    let describe = |bad: &BadRelease| {
        let (name, place) = (&compiler.profile.compiler, compiler.program.display());
        let with = host.map(|host| format!(" with {host}")).unwrap_or_default();
        let message =
            format!("{name} {release} at {place} (from {}) is known to fail{with}: {}", compiler.origin, bad.fault);
        let level = if bad.only_some_sources { Level::Warning } else { Level::Error };
        let hint = format!("{}; `kernelwright install {}` sets up a recent release", bad.cure, bad.backend);
        Diagnostic::new(level, "bad-release", message).detail(format!("see {}", bad.source)).hint(hint)
    };
    TABLE.release.iter().filter(applies).map(describe).collect()
}

/// The newest major version of this family that nvcc takes, and who says so. The toolkit has the last word.
pub fn newest_host(nvcc: &DeviceCompiler, family: HostFamily) -> Option<(u32, String)> {
    let header = nvcc.include.as_ref().map(|include| include.join("crt/host_config.h"));
    if let Some((text, header)) = header.and_then(|header| Some((std::fs::read_to_string(&header).ok()?, header))) {
        return Some((limit_in_header(&text, family)?, header.display().to_string()));
    }
    TABLE.host_limits.iter().find_map(|limits| {
        let limit = limits.nvcc.iter().find(|limit| limit.versions.contains(&nvcc.version))?;
        Some((if family == HostFamily::Gcc { limit.gcc } else { limit.clang }?, limits.source.clone()))
    })
}

/// Reads the test that precedes the header's `#error`.
fn limit_in_header(text: &str, family: HostFamily) -> Option<u32> {
    let (name, error) = match family {
        HostFamily::Gcc => ("__GNUC__", "GNU"),
        HostFamily::Clang => ("__clang_major__", "clang"),
    };
    let pattern = format!(r"#\s*if[ (]*{name} *(>=?) *(\d+).*\s*#\s*error.*unsupported {error} version");
    let found = Regex::new(&pattern).ok()?.captures(text)?;
    found[2].parse::<u32>().ok()?.checked_sub(u32::from(&found[1] == ">="))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_covers_its_own_updates_only() {
        let versions = ["11.1".to_owned(), "10.1.105".to_owned()];
        assert!(["11.1", "11.1.74", "10.1.105"].iter().all(|release| is_among(release, &versions)));
        assert!(!["11.10.1", "10.1.243", "10.1"].iter().any(|release| is_among(release, &versions)));
    }

    #[test]
    fn every_entry_has_a_public_source() {
        let sources = TABLE.release.iter().map(|bad| &bad.source);
        assert!(
            sources.chain(TABLE.host_limits.iter().map(|limits| &limits.source)).all(|s| s.starts_with("https://"))
        );
    }

    #[test]
    fn the_header_of_another_compilers_limit_is_passed_over() {
        let text = "#if (__clang_major__ >= 9)\n#error -- unsupported HOS clang version!\n#endif\n\
            #if __GNUC__ > 14\n\n#error -- unsupported GNU version!\n#endif\n\
            #if (__clang_major__ >= 20) || (__clang_major__ < 3)\n#error -- unsupported clang version!\n#endif\n";
        assert_eq!(
            [HostFamily::Gcc, HostFamily::Clang].map(|family| limit_in_header(text, family)),
            [Some(14), Some(19)]
        );
    }
}
