//! The compilers' identity, by content, so that it is the same on every machine that has them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::rules::RULES;
use crate::backend::plain_paths::is_plain;
use crate::diagnostic::{IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::host::process::ask;
use crate::options::Compiler;
use crate::toolchain::{Toolchain, matching};

#[derive(Debug, Default)]
pub struct Compilers {
    /// The drivers, and the programs and device libraries behind them.
    pub files: Vec<PathBuf>,
    hasher: blake3::Hasher,
}

impl Compilers {
    /// Each driver is asked what it would run, which also shows what a wrapper hides.
    pub fn examine(toolchain: &Toolchain, environment: &Environment) -> Result<Self> {
        let (host, mut compilers) = (&toolchain.host, Self::default());
        compilers.hasher.update(toolchain.release.as_bytes());
        for (compiler, language) in [(&host.cpp, "c++"), (&host.c, "c"), (&host.for_nvcc, "c++")] {
            compilers.add_driver(environment.command(&compiler.program).args(&compiler.arguments), language)?;
        }
        match (toolchain.backend.compiler(), &toolchain.device) {
            (Compiler::Nvcc, Some(nvcc)) => compilers.add_nvcc(nvcc.command(environment), &host.for_nvcc.program)?,
            (Compiler::Hipcc, Some(hipcc)) => {
                compilers.add_driver(hipcc.command(environment).arg("--offload-arch=gfx90a"), "hip")?;
            }
            _ => {}
        }
        Ok(compilers)
    }

    pub fn identity(&self) -> blake3::Hash {
        self.hasher.finalize()
    }

    /// gcc or clang.
    fn add_driver(&mut self, driver: &mut Command, language: &str) -> Result<()> {
        let reply = ask(driver.args(["-###", "-fsyntax-only", "-x", language, "/dev/null"]))?.text;
        let lines = reply.lines().filter(|line| line.starts_with(' ') || line.contains(" version "));
        let words: Vec<_> = lines.filter_map(shlex::split).flatten().collect();
        self.add_flags(words.iter().map(String::as_str));
        let named = words.iter().map(Path::new).filter(|path| path.is_absolute() && path.is_file());
        std::iter::once(Path::new(driver.get_program())).chain(named).try_for_each(|file| self.add_file(file))
    }

    fn add_nvcc(&mut self, mut nvcc: Command, host: &Path) -> Result<()> {
        // nvcc gives the path to a shell.
        if is_plain(host) {
            nvcc.arg("-ccbin").arg(host);
        }
        let reply = ask(nvcc.args(["-dryrun", "-cubin", "-x", "cu", "/dev/null"]))?.text;
        self.add_flags(reply.split_whitespace());
        let program = Path::new(nvcc.get_program());
        let folder = reply.lines().find_map(|line| line.strip_prefix("#$ _HERE_=")).map_or(parent(program), Path::new);
        self.add_file(program)?;
        let mut parts = RULES.nvcc_parts.iter().flat_map(|pattern| matching(parent(folder), pattern));
        parts.try_for_each(|file| self.add_file(&file))
    }

    /// Leaves out what differs between machines and runs: paths, and names made from them or from a process id.
    fn add_flags<'a>(&mut self, words: impl Iterator<Item = &'a str>) {
        for word in words.filter(|word| !["/", "tmpxft", "cuid", "PATH="].iter().any(|part| word.contains(part))) {
            self.hasher.update(word.as_bytes()).update(b"\0");
        }
    }

    fn add_file(&mut self, file: &Path) -> Result<()> {
        if !self.files.iter().any(|known| known == file) {
            self.hasher.update_reader(File::open(file).cannot("read", file)?).cannot("read", file)?;
            self.files.push(file.to_owned());
        }
        Ok(())
    }
}
