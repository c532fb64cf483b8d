//! Learns from every pass of the preprocessor what a compile reads, and makes its key.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::compilers::Compilers;
use super::headers::{Header, Headers};
use super::job::{Job, depfile};
use crate::execute::receipts::depfile::escaped;
use crate::execute::receipts::named_files::embedded_names;
use crate::host::bounded::{self, Stop};
use crate::host::environment::Environment;
use crate::matrix_pass;
use crate::plan::relocatable_paths::TOOLKIT;
use crate::toolchain::Toolchain;

/// Changes when a key, or what is kept under it, gets a new meaning.
const KEY_FORMAT: &str = "kernelwright compile 1";

#[derive(Debug)]
pub struct Scan {
    /// Equal for two compiles only if their results are.
    pub key: String,
    /// The files that it reads, but for the toolchain's.
    pub inputs: Vec<Arc<Header>>,
}

impl Scan {
    /// Whether the key still describes the files.
    pub fn is_current(&self) -> bool {
        self.inputs.iter().all(|input| input.is_unchanged())
    }
}

#[derive(Debug)]
pub enum Unscanned {
    /// The compile will most likely fail too.
    Failed,
    /// The preprocessor does not show all that the compile reads.
    Opaque,
}

pub struct Scanner<'a> {
    pub build_folder: &'a Path,
    pub toolchain: &'a Toolchain,
    pub environment: &'a Environment,
    pub compilers: &'a Compilers,
    pub headers: &'a Headers<'a>,
}

impl Scanner<'_> {
    /// Runs a shell line as ninja would. `folder` is the job's own, from the build folder.
    pub fn shell(&self, line: &str, folder: &str, stop: Stop<'_>) -> bounded::Ending {
        let mut command = self.environment.command("/bin/sh");
        command.args(["-c", line]).current_dir(self.build_folder).env_remove("NVCC_CCBIN");
        bounded::run(&mut command, &self.build_folder.join(folder).join("shell.log"), stop)
    }

    /// Leaves the preprocessed text in `folder`. Also returns a depfile, which covers every pass.
    pub fn scan(&self, job: &Job<'_>, folder: &str, stop: Stop<'_>) -> Result<(Scan, String), Unscanned> {
        if !self.shell(&job.preprocessing_line(job.action, folder), folder, stop).succeeded() {
            return Err(Unscanned::Failed);
        }
        self.read(job, folder).ok_or(Unscanned::Opaque)
    }

    fn read(&self, job: &Job<'_>, folder: &str) -> Option<(Scan, String)> {
        let mut hasher = blake3::Hasher::new_derive_key(KEY_FORMAT);
        hasher.update(self.compilers.identity().as_bytes()).update(self.describe(job).as_bytes());

        let mut names = BTreeSet::new();
        for pass in crate::toolchain::matching(&self.build_folder.join(folder), "*.ii") {
            let text = fs::read(pass).ok()?;
            if embedded_names(&text).next().is_some() {
                return None;
            }
            let mut portable = Vec::with_capacity(text.len());
            for line in text.split_inclusive(|&byte| byte == b'\n') {
                if !matches!(line, [b'#', b' ', b'0'..=b'9', ..]) {
                    portable.extend(line);
                    continue;
                }
                let marker = String::from_utf8_lossy(line);
                portable.extend(job.folders.portable(&marker).as_bytes());
                names.extend(entered_file(&marker));
            }
            hasher.update(&portable);
        }
        // Even an empty source enters a file of the compiler's own, unless a flag has removed the markers.
        names.first()?;
        names.retain(|name| !name.starts_with('<'));
        names.extend(job.action.inputs.iter().cloned());

        // Comments and columns are not in the preprocessed text, but are in warnings and debug information.
        let inputs = names.iter().filter(|name| is_input(job, name)).map(|name| self.headers.get(name));
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let mut hashes: Vec<_> = inputs.iter().map(|input| (job.folders.portable(&input.name), input.hash)).collect();
        hashes.sort_by(|a, b| a.0.cmp(&b.0));
        for (_, hash) in hashes {
            hasher.update(hash.as_bytes());
        }
        Some((Scan { key: hasher.finalize().to_hex().to_string(), inputs }, depfile_text(job, &names)))
    }

    /// The command and its surroundings, without the folders that leave no trace in the result.
    fn describe(&self, job: &Job<'_>) -> String {
        let action = job.action;
        let output_name = action.output.rsplit('/').next().unwrap_or_default();
        let depfile = depfile(action);
        // The programs count by their content, and by the name that tells `clang++` from `clang`.
        let programs = job.words[..job.program_words].iter().filter_map(|word| word.rsplit('/').next());
        let flags = job.words[job.program_words..].iter().filter(|word| **word != action.output && **word != depfile);
        let rest =
            action.environment.iter().chain(flags).chain([&self.toolchain.compiler_variables]).map(String::as_str);
        let pass = action.takes_matrix_pass.then(|| matrix_pass::REVISION.as_str());
        let text = programs.chain(rest).chain([output_name]).chain(pass).collect::<Vec<_>>().join("\0");
        match job.is_tied_to_folders {
            true => format!("{}\0{}\0{text}", self.build_folder.display(), action.output),
            false => job.folders.portable(&text),
        }
    }
}

/// Whether a file belongs to the project or its libraries, rather than to the toolchain.
pub fn is_input(job: &Job<'_>, name: &str) -> bool {
    match job.folders.find(name) {
        Some((index, _)) => job.folders.folders().nth(index).is_some_and(|(_, name)| name != TOOLKIT),
        None => !name.starts_with('/'),
    }
}

/// The name in a line marker such as `# 1 "a.h" 1 3`, whose first flag says that the file starts here.
fn entered_file(marker: &str) -> Option<String> {
    let (quoted, flags) = marker.split_once('"')?.1.rsplit_once('"')?;
    flags.split_whitespace().next().filter(|flag| *flag == "1")?;
    let (mut name, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => return Some(String::from_utf8_lossy(&name).into_owned()),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        name.push(byte);
        rest = after;
    }
}

fn depfile_text(job: &Job<'_>, names: &BTreeSet<String>) -> String {
    let lines: Vec<_> = names.iter().map(|name| escaped(name)).collect();
    format!("{}: {}\n", job.action.output, lines.join(" \\\n  "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_the_markers_of_files_that_start() {
        assert_eq!(entered_file(r#"# 1 "a\\b \303\251\".h" 1 3"#).as_deref(), Some("a\\b é\".h"));
        assert_eq!(entered_file("# 7 \"a.h\" 2\n"), None);
        assert_eq!(entered_file("# 1 \"from a line directive\"\n"), None);
    }
}
