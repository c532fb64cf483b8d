//! Tells cargo how to link the artifacts, and the runtimes and libraries behind them.

use std::path::Path;

use crate::build::BuildReport;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::options::{Compiler, Flags, Role};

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
    let flags = Flags::parse(&[environment.words("CXX")?, environment.words("CXXFLAGS")?].concat(), Compiler::Gcc);
    Ok(environment.text("CXXSTDLIB").unwrap_or_else(|| flags.last(Role::CppLibrary).unwrap_or("stdc++").to_owned()))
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
    fn flags(&mut self, words: &[String], base: &Path) -> Result<()> {
        let flags = Flags::parse(words, Compiler::Gcc);
        let mut flags = flags.each().peekable();
        while let Some(flag) = flags.next() {
            match (flag.role(), flag.values()) {
                (Role::LibraryFolder, [folder]) => self.search(&base.join(folder))?,
                // The linker takes an archive where there is no shared library, as for a C++ link.
                (Role::Library, [name]) => match name.strip_prefix(':') {
                    Some(file) => self.library("dylib:+verbatim", file),
                    None => self.library("dylib", name),
                },
                (Role::LinkerOptions, [option]) if option == "-rpath" => {
                    let folder = flags.next_if(|next| next.role() == Role::LinkerOptions);
                    folder.into_iter().for_each(|folder| self.run_path(&folder.values()[0]));
                }
                (Role::LinkerOptions, _) => {
                    self.lines.extend(flag.words().iter().map(|word| format!("cargo:rustc-link-arg={word}")))
                }
                _ => flag.words().iter().try_for_each(|word| self.other_word(word, base))?,
            }
        }
        Ok(())
    }

    fn other_word(&mut self, word: &str, base: &Path) -> Result<()> {
        let file = base.join(word);
        if (word.ends_with(".a") || word.contains(".so")) && !word.starts_with('-') && file.is_file() {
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
