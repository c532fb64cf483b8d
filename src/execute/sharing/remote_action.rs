//! A compile as a worker gets it: a tree of every input, and a script with no path of this checkout.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::headers::Header;
use super::job::{Job, response_file};
use super::scan::{Scan, Scanner, is_input};
use crate::host::bounded::Stop;
use crate::host::files::{normalize, parent};
use crate::host::process::{quote, shell_line};
use crate::options::{Compiler, Flags};
use crate::plan::Action;

pub const TREE: &str = "tree";
pub const SCRIPT: &str = "compile.sh";
/// The script's status if the worker would not compile what this machine would.
pub const WORKER_DIFFERS: i32 = 97;

pub struct RemoteAction<'a> {
    job: &'a Job<'a>,
    inputs: BTreeMap<String, Arc<Header>>,
    /// How far below its own folder each of the job's folders is put, so that `..` does not lead out.
    depth: usize,
}

impl<'a> RemoteAction<'a> {
    /// A worker has the toolchain at the same absolute path, and nothing of ours that is not mapped: no pass either.
    pub fn is_possible(job: &Job<'_>) -> bool {
        let mut programs = job.action.arguments[..job.program_words].iter().filter(|word| !word.starts_with('-'));
        programs.all(|program| program.starts_with('/')) && !job.folders.is_empty() && !job.action.takes_matrix_pass
    }

    pub fn new(job: &'a Job<'a>, scan: &Scan, scanner: &Scanner<'_>) -> Self {
        let flags = Flags::parse(&job.words, Compiler::Nvcc);
        let search: Vec<_> = flags.header_folders().filter(|folder| is_input(job, folder)).collect();
        let mut inputs = BTreeMap::new();
        for input in &scan.inputs {
            let beside = input.name.rsplit_once('/').map(|(folder, _)| folder);
            let folders = || beside.iter().chain(&search);
            let names =
                input.unseen_names.iter().flat_map(|name| folders().map(move |folder| format!("{folder}/{name}")));
            let found = names.filter_map(|name| scanner.headers.get(&name)).chain([Arc::clone(input)]);
            inputs.extend(found.map(|header| (header.name.clone(), header)));
        }
        let depth = inputs.keys().map(|name| name.matches("../").count()).max().unwrap_or(0);
        Self { job, inputs, depth }
    }

    /// Where the worker has one of the job's folders, unless it is in the same place as here.
    fn place(&self, index: usize) -> Option<String> {
        let (folder, _) = self.job.folders.folders().nth(index)?;
        (folder.starts_with('/') && is_input(self.job, folder))
            .then(|| format!("inputs/{index}.d{}", "/_".repeat(self.depth)))
    }

    /// A macro's value is the user's text, even if it looks like a path.
    fn moved(&self, word: &str) -> String {
        if word.trim_start_matches('"').starts_with("-D") {
            return word.to_owned();
        }
        self.job.folders.rewrite(word, |index| self.place(index))
    }

    /// A worker's words with this checkout's paths.
    pub fn restore(&self, text: &str) -> String {
        self.job.folders.undo(text, |index| self.place(index))
    }

    /// Writes the tree in `folder`, which holds the job's preprocessed text and is given from the build folder.
    pub fn write(&self, scanner: &Scanner<'_>, folder: &str, stop: Stop<'_>) -> io::Result<()> {
        let tree = scanner.build_folder.join(folder).join(TREE);
        for (name, input) in &self.inputs {
            let place = make_way(&tree, Path::new(&self.moved(name)))?;
            if place.symlink_metadata().is_err() {
                std::os::unix::fs::symlink(&input.path, place)?;
            }
        }
        if let Some(text) = &self.job.response {
            let moved: String = text.split_inclusive('\n').map(|line| self.moved(line)).collect();
            fs::write(make_way(&tree, Path::new(&response_file(self.job.action)))?, moved)?;
        }
        let expected = scanner.shell(&checksum_line(scanner, folder), folder, stop);
        if !expected.succeeded() {
            return Err(io::Error::other(expected.reason()));
        }
        fs::write(tree.join(SCRIPT), self.script(scanner, expected.text.trim()))
    }

    /// Nothing is compiled unless the worker has our compilers' files, and its preprocessor sees what ours did.
    fn script(&self, scanner: &Scanner<'_>, expected: &str) -> String {
        let (programs, flags) = self.job.action.arguments.split_at(self.job.program_words);
        let arguments = programs.iter().cloned().chain(flags.iter().map(|word| self.moved(word))).collect();
        // The toolchain reads these behind the command line. They come after `env`'s own options.
        let names = scanner.toolchain.compiler_variables.lines().filter_map(|line| Some(line.split_once('=')?.0));
        let ambient = names.filter_map(|name| Some(format!("{name}={}", self.moved(&scanner.environment.text(name)?))));
        let environment = self.job.action.environment.iter().cloned().chain(ambient).collect();
        let action = Action { arguments, environment, ..Action::default() };
        let (preprocess, checksum) = (self.job.preprocessing_line(&action, "check"), checksum_line(scanner, "check"));
        format!(
            "mkdir check && {preprocess} 2>check/log || {{ cat check/log; exit {WORKER_DIFFERS}; }}\n\
             [ \"$({checksum})\" = {} ] || {{ echo 'its compiler or its system headers differ'; exit {WORKER_DIFFERS}; }}\n\
             exec {} 2>&1\n",
            quote(expected),
            action.command_line()
        )
    }
}

/// Sums up the sizes of the compilers' files, and the preprocessed text in `folder` without its line markers.
fn checksum_line(scanner: &Scanner<'_>, folder: &str) -> String {
    let files = shell_line(scanner.compilers.files.iter().map(|file| file.to_string_lossy()));
    format!("{{ wc -c {files}; cat {folder}/*.ii | grep -av '^# [0-9]'; }} | cksum")
}

/// Creates every folder that `path` passes through, as `a/../b.h` needs `a`, and returns where it leads.
fn make_way(tree: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut way = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            fs::create_dir_all(tree.join(&way))?;
        }
        way = normalize(&way.join(component));
        if way.is_absolute() || way.starts_with("..") {
            return Err(io::Error::other(format!("{} cannot be given to a worker", path.display())));
        }
    }
    let place = tree.join(way);
    fs::create_dir_all(parent(&place))?;
    Ok(place)
}
