//! The compilers' identity, by content, so that it is the same on every machine that has them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::diagnostic::{IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::host::process::ask;
use crate::toolchain::{DeviceCompiler, Toolchain, matching};
use crate::vocabulary::Backend;

use super::rules::RULES;

#[derive(Debug)]
pub struct Compilers {
    /// The drivers, and the programs and device libraries behind them.
    pub files: Vec<PathBuf>,
    pub identity: blake3::Hash,
}

impl Compilers {
    pub fn examine(toolchain: &Toolchain, environment: &Environment) -> Result<Self> {
        let host = &toolchain.host;
        let mut files = Vec::new();
        for (compiler, language) in [(&host.cpp, "c++"), (&host.c, "c"), (&host.for_nvcc, "c++")] {
            files.push(compiler.program.clone());
            files.extend(files_behind(environment.command(&compiler.program).args(&compiler.arguments), language)?);
        }
        if let Some(device) = &toolchain.device {
            files.push(device.program.clone());
            files.extend(device_files(toolchain.backend, device, environment)?);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        files.retain(|file| seen.insert(file.clone()));

        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{:?}", toolchain.device.as_ref().map(|device| device.version)).as_bytes());
        for file in &files {
            hasher.update_reader(File::open(file).cannot("read", file)?).cannot("read", file)?;
        }
        Ok(Self { files, identity: hasher.finalize() })
    }
}

fn device_files(backend: Backend, device: &DeviceCompiler, environment: &Environment) -> Result<Vec<PathBuf>> {
    let mut command = environment.command(&device.program);
    for (name, value) in device.variables() {
        command.env(name, value.unwrap_or_default());
    }
    match backend {
        Backend::Cuda => {
            // It may be behind a wrapper.
            let reply = ask(command.args(["-dryrun", "-E", "-x", "cu", "/dev/null"]))?.text;
            let named = reply.lines().find_map(|line| line.strip_prefix("#$ _HERE_=")).map(Path::new);
            let root = parent(named.unwrap_or(parent(&device.program)));
            Ok(RULES.nvcc_parts.iter().flat_map(|pattern| matching(root, pattern)).collect())
        }
        Backend::Rocm => files_behind(command.arg("--offload-arch=gfx90a"), "hip"),
        _ => Ok(Vec::new()),
    }
}

/// The files in the commands that gcc or clang would run.
fn files_behind(driver: &mut Command, language: &str) -> Result<Vec<PathBuf>> {
    let reply = ask(driver.args(["-###", "-fsyntax-only", "-x", language, "/dev/null"]))?.text;
    let words = reply.lines().filter(|line| line.starts_with(' ')).filter_map(shlex::split).flatten();
    Ok(words.map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file()).collect())
}
