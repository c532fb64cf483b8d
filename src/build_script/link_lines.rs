//! Tells cargo how to link the artifacts, and the runtimes and libraries behind them.

use std::path::Path;

use crate::build::BuildReport;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;

/// These serve only a link in the build folder.
const OWN_LINK_FLAGS: [&str; 4] =
    ["-Wl,--push-state,--as-needed", "-Wl,--pop-state", "-Wl,@linked/", "-Wl,-rpath-link,linked/"];

pub fn of(report: &BuildReport, is_whole: bool, environment: &Environment) -> Result<Vec<String>> {
    let mut link = Link::default();
    let mut archives = None;
    for artifact in &report.artifacts {
        let (folder, file) = (parent(artifact), artifact.file_name().unwrap_or_default().to_string_lossy());
        let named = |suffix| file.strip_prefix("lib")?.strip_suffix(suffix);
        if let Some(name) = named(".a") {
            link.search(folder)?;
            link.library(if is_whole { "static:+whole-archive" } else { "static" }, name);
            archives = Some(folder);
        } else if let Some(name) = named(".so") {
            link.search(folder)?;
            link.library("dylib", name);
            link.run_path(text(folder)?);
        }
    }
    if let Some(folder) = archives {
        link.flags(&report.link_flags, folder)?;
        link.library("dylib", &cpp_library(environment)?);
    }
    let Link { mut lines, run_paths } = link;
    for folder in &run_paths {
        // `-Wl,` would split the path at its commas.
        lines.extend(["-Xlinker", "-rpath", "-Xlinker", folder].map(|word| format!("cargo:rustc-link-arg={word}")));
    }
    // Cargo gives link arguments to this package alone, and this to the scripts of those that depend on it.
    lines.extend((!run_paths.is_empty()).then(|| format!("cargo:rpath={}", run_paths.join(":"))));
    Ok(lines)
}

fn cpp_library(environment: &Environment) -> Result<String> {
    let flags = [environment.words("CXX")?, environment.words("CXXFLAGS")?].concat();
    let flagged = flags.iter().rev().find_map(|flag| flag.strip_prefix("-stdlib=lib"));
    Ok(environment.text("CXXSTDLIB").unwrap_or_else(|| flagged.unwrap_or("stdc++").to_owned()))
}

#[derive(Default)]
struct Link {
    lines: Vec<String>,
    run_paths: Vec<String>,
}

impl Link {
    fn search(&mut self, folder: &Path) -> Result<()> {
        let line = format!("cargo:rustc-link-search=native={}", text(folder)?);
        self.lines.extend((!self.lines.contains(&line)).then_some(line));
        Ok(())
    }

    /// A library comes after all that use it, so of two mentions the last stays.
    fn library(&mut self, kind: &str, name: &str) {
        let line = format!("cargo:rustc-link-lib={kind}={name}");
        self.lines.retain(|known| *known != line);
        self.lines.push(line);
    }

    fn run_path(&mut self, folder: &str) {
        if !self.run_paths.iter().any(|known| known == folder) {
            self.run_paths.push(folder.to_owned());
        }
    }

    /// Takes the flags of a C++ link that runs in `base`.
    fn flags(&mut self, flags: &[String], base: &Path) -> Result<()> {
        let words: Vec<_> = flags.iter().map(String::as_str).collect();
        let mut rest = words.as_slice();
        while let [word, after @ ..] = rest {
            rest = match (*word, after) {
                ("-Xlinker", ["-rpath", "-Xlinker", folder, after @ ..]) => {
                    self.run_path(folder);
                    after
                }
                ("-L" | "-l", [value, after @ ..]) => self.flag(&format!("{word}{value}"), base).map(|()| after)?,
                ("-Xlinker", [value, after @ ..]) => {
                    self.lines.extend([word, value].map(|word| format!("cargo:rustc-link-arg={word}")));
                    after
                }
                _ => self.flag(word, base).map(|()| after)?,
            };
        }
        Ok(())
    }

    fn flag(&mut self, word: &str, base: &Path) -> Result<()> {
        let file = base.join(word);
        if let Some(folder) = word.strip_prefix("-L") {
            self.search(&base.join(folder))?;
        } else if let Some(name) = word.strip_prefix("-l:") {
            self.library("dylib:+verbatim", name);
        } else if let Some(name) = word.strip_prefix("-l") {
            // The linker takes an archive where there is no shared library, as for a C++ link.
            self.library("dylib", name);
        } else if (word.ends_with(".a") || word.contains(".so")) && !word.starts_with('-') && file.is_file() {
            self.search(parent(&file))?;
            self.library("dylib:+verbatim", &file.file_name().unwrap_or_default().to_string_lossy());
            if !word.ends_with(".a") {
                self.run_path(text(parent(&file))?);
            }
        } else if !OWN_LINK_FLAGS.iter().any(|flag| word.starts_with(flag)) {
            self.lines.push(format!("cargo:rustc-link-arg={word}"));
        }
        Ok(())
    }
}

/// Cargo reads lines of UTF-8, with no way to escape.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(['\n', '\r']) && text.trim() == *text).ok_or_else(|| {
        Diagnostic::error("unusable-path", format!("cargo cannot be told of {path:?}"))
            .hint("use a path that is UTF-8, with no line break")
            .failure()
    })
}
