//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command
}

/// Returns the command's standard output; its errors go to ours.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

/// Builds the real program in a cargo profile, and returns its path.
pub fn kernelwright(root: &Path, profile: &str) -> Result<PathBuf> {
    let messages = succeed(cargo(root).args([
        "build",
        "--quiet",
        "--bin",
        "kernelwright",
        "--message-format",
        "json",
        "--profile",
        profile,
    ]))?;
    json_lines(&messages)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no program")
}

/// The files below `folder` that end in one of `suffixes`, sorted.
pub fn files_ending_in(folder: &Path, suffixes: &[&str]) -> Vec<PathBuf> {
    let paths =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths
        .filter(|path| path.extension().is_some_and(|suffix| suffixes.iter().any(|wanted| suffix == *wanted)))
        .collect()
}

/// One of the folders that the tests' `--all` is told of.
pub fn test_variable(name: &str) -> Result<PathBuf> {
    let environment = kernelwright::Environment::capture()?;
    environment.get(name).map(PathBuf::from).with_context(|| format!("set {name}; see docs/development.md"))
}

pub fn copy_tree(from: &Path, to: &Path) -> Command {
    let mut command = Command::new("cp");
    command.arg("-r").arg(from).arg(to);
    command
}
