//! Real source trees from package registries, kept under `target/` and never in the repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::tools::{cargo, files_ending_in, succeed};

/// The folder that `fetch` leaves in a scratch folder, unless an earlier run has it.
fn cached(root: &Path, name: &str, fetch: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    let corpora = root.join("target/corpora");
    if !corpora.join(name).exists() {
        std::fs::create_dir_all(&corpora)?;
        let scratch = tempfile::tempdir_in(&corpora)?;
        std::fs::rename(fetch(scratch.path())?, corpora.join(name))?;
    }
    Ok(corpora.join(name))
}

/// Likewise, for an archive that holds a folder of that name.
fn unpacked(root: &Path, name: &str, download: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    cached(root, name, |scratch| {
        // Inside the workspace, cargo would answer for that.
        let elsewhere = tempfile::tempdir()?;
        succeed(Command::new("tar").arg("xf").arg(download(elsewhere.path())?).current_dir(scratch))?;
        Ok(scratch.join(name))
    })
}

pub fn rust_crate(root: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let folder = format!("{name}-{version}");
    unpacked(root, &folder, |scratch| {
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
    cached(root, &format!("{name}-{version}"), |scratch| {
        // pip would run the package's build, unless it has no build backend to import. It then stops after unpacking.
        succeed(Command::new("python3").args(["-m", "venv", "--without-pip", "bare"]).current_dir(scratch))?;
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "--python", "bare/bin/python", "download", "--no-deps", "--no-binary", ":all:"]);
        pip.args(["--no-build-isolation", "--use-pep517", "--no-clean", &format!("{name}=={version}")]);
        let said = pip.env("TMPDIR", scratch).current_dir(scratch).output()?.stderr;
        let mut entries = walkdir::WalkDir::new(scratch).min_depth(3).max_depth(3).into_iter().flatten();
        let found = entries
            .find(|entry| entry.file_name() == "PKG-INFO")
            .and_then(|entry| Some(entry.path().parent()?.to_owned()));
        found.with_context(|| format!("cannot get {name}: {}", String::from_utf8_lossy(&said)))
    })
}

pub fn python_wheel(root: &Path, name: &str, version: &str) -> Result<PathBuf> {
    cached(root, &format!("{name}-{version}"), |scratch| {
        let mut pip = Command::new("python3");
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
        succeed(pip.arg(scratch.join("tree")).arg(format!("{name}=={version}"))).map(|_| scratch.join("tree"))
    })
}

/// The authors' own archive, from the Debian mirror that apt uses.
pub fn debian_source(root: &Path, name: &str, version: &str) -> Result<PathBuf> {
    unpacked(root, &format!("{name}-{version}"), |scratch| {
        let query = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"];
        let mirrors = succeed(Command::new("apt-get").args(query))?;
        let (mirror, file) =
            (mirrors.lines().next().context("apt has no Debian mirror")?, format!("{name}_{version}.orig.tar.gz"));
        let address = format!("{mirror}pool/main/{}/{name}/{file}", &name[..1]);
        succeed(Command::new("/usr/lib/apt/apt-helper").args(["download-file", &address]).arg(scratch.join(&file)))?;
        Ok(scratch.join(file))
    })
}
