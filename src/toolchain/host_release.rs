//! Which compiler a host compiler is, whatever its name.

use std::fmt;

use regex::Regex;

use super::host_compiler::HostCompiler;
use super::probes::Probes;
use super::wrappers;
use crate::diagnostic::Result;
use crate::host::files::identity;
use crate::options::{Compiler, Flags, Role};

/// Compilers that define gcc's or clang's macros and have limits of their own.
const IMITATORS: [&str; 4] = ["__INTEL_COMPILER", "__INTEL_LLVM_COMPILER", "__NVCOMPILER", "__PGI"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostFamily {
    Gcc,
    Clang,
}

#[derive(Clone, Debug)]
pub struct HostRelease {
    pub family: HostFamily,
    /// `12.2.0`.
    pub release: String,
}

impl HostRelease {
    pub fn major(&self) -> Option<u32> {
        self.release.split('.').next()?.parse().ok()
    }

    /// Whether it takes `-ffile-prefix-map`.
    pub fn maps_paths(&self) -> bool {
        self.major() >= Some(if self.family == HostFamily::Gcc { 8 } else { 10 })
    }

    fn from_macros(listing: &str) -> Option<Self> {
        let value = |name: &str| {
            listing.lines().find_map(|line| line.strip_prefix("#define ")?.strip_prefix(name)?.strip_prefix(' '))
        };
        let (family, names) = match value("__clang__") {
            _ if IMITATORS.iter().any(|name| value(name).is_some()) => return None,
            Some(_) => (HostFamily::Clang, ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]),
            None => (HostFamily::Gcc, ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]),
        };
        let parts: Vec<_> = names.into_iter().map_while(value).collect();
        (!parts.is_empty()).then(|| Self { family, release: parts.join(".") })
    }

    fn from_banner(banner: &str) -> Option<Self> {
        let pattern = Regex::new(r"\A(?:.*(clang) version|\S*(?:g\+\+|gcc|c\+\+)\S* \(.*?\)) (\d+(?:\.\d+)+)").ok()?;
        let found = pattern.captures(banner)?;
        let family = if found.get(1).is_some() { HostFamily::Clang } else { HostFamily::Gcc };
        Some(Self { family, release: found[2].to_owned() })
    }
}

impl fmt::Display for HostFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Gcc { "gcc" } else { "clang" })
    }
}

impl fmt::Display for HostRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.family, self.release)
    }
}

impl HostCompiler {
    /// `None` if it is neither gcc nor clang, or if this is a dry run. Its macros count, as they do for nvcc.
    pub fn release(&self, probes: &mut Probes<'_>) -> Result<Option<HostRelease>> {
        let macros = self.ask(&["-dM", "-E", "-x", "c++", "/dev/null"], probes)?;
        if macros.contains("#define ") {
            return Ok(HostRelease::from_macros(&macros));
        }
        Ok(HostRelease::from_banner(&self.ask(&["--version"], probes)?))
    }

    /// `gcc 12.2.0`, or else the program's name.
    pub fn name(&self, probes: &mut Probes<'_>) -> Result<String> {
        let program = || self.program.file_name().unwrap_or_default().display().to_string();
        Ok(self.release(probes)?.map_or_else(program, |release| release.to_string()))
    }

    pub fn triple(&self, probes: &mut Probes<'_>) -> Result<Option<String>> {
        let answer = self.ask(&["-dumpmachine"], probes)?.trim().to_owned();
        Ok(Some(answer).filter(|answer| answer.contains('-') && !answer.contains(char::is_whitespace)))
    }

    /// Adds to its identity what a wrapper hides, and the compiler proper, assembler and linker that it would run.
    pub(super) fn look_behind(&mut self, probes: &mut Probes<'_>) -> Result<()> {
        let environment = probes.environment;
        self.behind = wrappers::behind(&self.program, environment);
        let proper = self.ask(&["-print-prog-name=cc1plus"], probes)?;
        let parts = [proper.trim(), "as", "ld"].into_iter().filter_map(|name| environment.program(name));
        self.behind.extend(parts.map(|part| identity(&part)));
        Ok(())
    }

    /// GNU's linkers have `--dependency-file` since 2.35, and lld since 12.
    pub(super) fn linker_reports(&self, link_flags: &[String], probes: &mut Probes<'_>) -> Result<bool> {
        let choice = Flags::parse(link_flags, Compiler::Gcc).take(|flag| flag.role() == Role::LinkerChoice);
        let question: Vec<_> = choice.into_iter().map(String::as_str).chain(["-Wl,--help"]).collect();
        Ok(self.ask(&question, probes)?.contains("--dependency-file"))
    }

    fn ask(&self, question: &[&str], probes: &mut Probes<'_>) -> Result<String> {
        let mut command = probes.environment.command(&self.program);
        Ok(probes.ask_once(&self.identity(), command.args(&self.arguments).args(question))?.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_gcc_from_clang_and_from_others() {
        let by_macros = |listing| HostRelease::from_macros(listing).map(|found| found.to_string());
        assert_eq!(by_macros("#define __GNUC_MINOR__ 3\n#define __GNUC__ 7\n").unwrap(), "gcc 7.3");
        assert_eq!(
            by_macros("#define __GNUC__ 4\n#define __clang__ 1\n#define __clang_major__ 15\n").unwrap(),
            "clang 15"
        );
        assert_eq!(by_macros("#define __GNUC__ 99\n#define __NVCOMPILER 1\n"), None);
        let by_banner = |banner| HostRelease::from_banner(banner).map(|found| found.to_string());
        assert_eq!(by_banner("g++-7 (Ubuntu 7.3.0-16ubuntu3) 7.3.0\n").unwrap(), "gcc 7.3.0");
        assert_eq!(by_banner("Debian clang version 15.0.6\n").unwrap(), "clang 15.0.6");
    }
}
