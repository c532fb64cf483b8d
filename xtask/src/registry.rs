//! Real source trees from package registries, kept under `target/` and never in the repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::tools::{cargo, files_ending_in, succeed};

/// Unpacks the archive that `download` leaves, unless an earlier run has.
fn cached(root: &Path, name: &str, download: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    let corpora = root.join("target/corpora");
    if !corpora.join(name).exists() {
        std::fs::create_dir_all(&corpora)?;
        let (scratch, unpacked) = (tempfile::tempdir()?, tempfile::tempdir_in(&corpora)?);
        succeed(Command::new("tar").arg("xf").arg(download(scratch.path())?).current_dir(&unpacked))?;
        std::fs::rename(unpacked.path().join(name), corpora.join(name))?;
    }
    Ok(corpora.join(name))
}

pub fn rust_crate(root: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let folder = format!("{name}-{version}");
    cached(root, &folder, |scratch| {
        // `cargo info` downloads the one crate, without its dependencies.
        succeed(cargo(scratch).args(["info", "--quiet", &format!("{name}@{version}")]))?;
        let home = kernelwright::Environment::capture()?.get("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo"))).context("cannot find cargo's home")?;
        let archives = files_ending_in(&home.join("registry/cache"), &["crate"]);
        archives
            .into_iter()
            .find(|path| path.file_stem().is_some_and(|stem| *stem == *folder))
            .context("cargo kept no archive")
    })
}

pub fn python_source(root: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let folder = format!("{name}-{version}");
    cached(root, &folder, |scratch| {
        // pip runs a source archive's setup.py, and mmcv's needs an older setuptools.
        succeed(Command::new("python3").args(["-m", "venv", "env"]).current_dir(scratch))?;
        let pip = |arguments: &[&str]| {
            succeed(Command::new(scratch.join("env/bin/pip")).arg("--quiet").args(arguments).current_dir(scratch))
        };
        pip(&["install", "setuptools<80", "wheel", "packaging"])?;
        pip(&["download", "--no-deps", "--no-binary", ":all:", "--no-build-isolation", &format!("{name}=={version}")])?;
        Ok(scratch.join(format!("{folder}.tar.gz")))
    })
}

pub fn python_wheel(root: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let corpora = root.join("target/corpora");
    let folder = corpora.join(format!("{name}-{version}"));
    if !folder.exists() {
        std::fs::create_dir_all(&corpora)?;
        let (scratch, mut pip) = (tempfile::tempdir_in(&corpora)?, Command::new("python3"));
        pip.args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--only-binary",
            ":all:",
            "--target",
        ]);
        succeed(pip.arg(scratch.path().join("tree")).arg(format!("{name}=={version}")))?;
        std::fs::rename(scratch.path().join("tree"), &folder)?;
    }
    Ok(folder)
}
