//! nvcc or hipcc: its version, its folders, and what it accepts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use super::archs::Arch;
use super::locate::{Located, matching};
use super::probes::Probes;
use super::profile::Profile;
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::{identity, parent};
use crate::host::process::ask;
use crate::vocabulary::{Backend, Version};

#[derive(Debug)]
pub struct DeviceCompiler {
    backend: Backend,
    pub profile: &'static Profile,
    pub program: PathBuf,
    origin: String,
    pub version: Version,
    /// The folder above the program's, if the toolkit's headers are there; a wrapper script has none.
    pub own_root: Option<PathBuf>,
    pub include: Option<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    /// The user's flags for it, from the environment.
    pub flags: Vec<String>,
    /// Changes when the compiler does, even behind the same path.
    pub identity: String,
}

impl DeviceCompiler {
    pub(super) fn examine(
        backend: Backend,
        profile: &'static Profile,
        located: Located,
        probes: &mut Probes<'_>,
    ) -> Result<Self> {
        let Located { program, origin } = located;
        let root = parent(parent(&program)).to_owned();
        let mut compiler = Self {
            backend,
            profile,
            identity: identity(&program),
            program,
            origin,
            version: Version(0, 0),
            own_root: None,
            include: None,
            library_folders: Vec::new(),
            flags: probes.environment.words(&profile.flags_variable)?,
        };
        compiler.own_root = compiler.adopt(&root).then_some(root);
        compiler.version = compiler.find_version(probes)?;
        let reported = match backend {
            Backend::Cuda => compiler.ask_nvcc(probes)?,
            _ => compiler.ask_clang(probes)?,
        };
        if compiler.own_root.is_none() {
            reported.iter().any(|root| compiler.adopt(root));
        }
        Ok(compiler)
    }

    /// Takes the headers and libraries of the toolkit at `root`, if there is one.
    fn adopt(&mut self, root: &Path) -> bool {
        let below =
            |patterns: &[String]| patterns.iter().flat_map(|pattern| matching(root, pattern)).collect::<Vec<_>>();
        let holds_runtime = |folder: &PathBuf| folder.join(&self.profile.runtime_header).is_file();
        let Some(include) = below(&self.profile.include_folders).into_iter().find(holds_runtime) else { return false };
        for file in below(&self.profile.companions).into_iter().chain([include.join(&self.profile.version_header)]) {
            self.identity += &identity(&file);
        }
        self.library_folders = below(&self.profile.library_folders);
        self.include = Some(include);
        true
    }

    /// The variables to set, or to remove, so that the compiler sees one toolkit: its own.
    pub fn variables(&self) -> Vec<(&'static str, Option<OsString>)> {
        match self.backend {
            Backend::Rocm => vec![
                ("HIP_PATH", None),
                ("ROCM_PATH", self.own_root.clone().map(Into::into)),
                ("HIP_PLATFORM", Some("amd".into())),
            ],
            _ => vec![("NVCC_CCBIN", None)],
        }
    }

    fn command(&self, environment: &Environment) -> Command {
        let mut command = environment.command(&self.program);
        for (name, value) in self.variables() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    fn find_version(&self, probes: &mut Probes<'_>) -> Result<Version> {
        let mut command = self.command(probes.environment);
        command.args(&self.profile.version_arguments);
        let reply = match probes.ask(&self.identity, &mut command)? {
            Some(reply) => reply,
            None => match self.version_in_header() {
                Some(version) => return Ok(version),
                None => ask(&mut command)?,
            },
        };
        let pattern = Regex::new(&self.profile.version_pattern).cannot("read the version of", &self.program)?;
        let stated = pattern.captures(&reply.text).and_then(|found| found[1].parse().ok());
        stated.ok_or_else(|| {
            Diagnostic::error(
                "broken-toolchain",
                format!("{} (from {}) does not tell its version", self.program.display(), self.origin),
            )
            .detail(reply.text)
            .hint(format!(
                "reinstall it, or point {} at a working toolkit; if it was killed, free some memory or run fewer jobs",
                self.profile.variables[0]
            ))
            .failure()
        })
    }

    fn version_in_header(&self) -> Option<Version> {
        let text = std::fs::read_to_string(self.include.as_ref()?.join(&self.profile.version_header)).ok()?;
        let value = |name: &str| {
            let definitions =
                text.lines().filter_map(|line| line.strip_prefix("#define")?.trim_start().strip_prefix(name));
            definitions.into_iter().find_map(|rest| rest.trim().parse::<u32>().ok())
        };
        let cuda = value("CUDART_VERSION ").map(|number| Version(number / 1000, number % 1000 / 10));
        cuda.or_else(|| Some(Version(value("HIP_VERSION_MAJOR ")?, value("HIP_VERSION_MINOR ")?)))
    }

    /// Asks nvcc what it would run. Returns the roots that it names, for when it is behind a wrapper.
    fn ask_nvcc(&self, probes: &mut Probes<'_>) -> Result<Vec<PathBuf>> {
        if self.own_root.is_some() {
            return Ok(Vec::new());
        }
        let mut command = self.command(probes.environment);
        let reply = probes.ask(&self.identity, command.args(["-dryrun", "-E", "-x", "cu", "/dev/null"]))?;
        let here = reply.iter().flat_map(|reply| reply.text.lines()).filter_map(|line| line.strip_prefix("#$ _HERE_="));
        // Debian keeps the programs in a folder of their own, and the headers with the system's.
        Ok(here.map(|bin| parent(Path::new(bin)).to_owned()).chain(["/usr".into()]).collect())
    }

    /// Asks the clang behind hipcc what it would run. Returns the roots of its include folders.
    fn ask_clang(&mut self, probes: &mut Probes<'_>) -> Result<Vec<PathBuf>> {
        let Some(reply) = self.plan_for(&["gfx90a"], probes)? else { return Ok(Vec::new()) };
        let words = reply.lines().filter(|line| line.starts_with(" \"")).find_map(shlex::split).unwrap_or_default();
        self.identity.extend(words.first().map(|clang| identity(Path::new(clang))));
        let folders =
            words.windows(2).filter(|pair| matches!(pair[0].as_str(), "-isystem" | "-idirafter" | "-internal-isystem"));
        Ok(folders.map(|pair| parent(Path::new(&pair[1])).to_owned()).collect())
    }

    fn plan_for(&self, archs: &[&str], probes: &mut Probes<'_>) -> Result<Option<String>> {
        let mut command = self.command(probes.environment);
        command.args(archs.iter().map(|arch| format!("--offload-arch={arch}"))).args([
            "-###",
            "-fsyntax-only",
            "-x",
            "hip",
            "/dev/null",
        ]);
        Ok(probes.ask(&self.identity, &mut command)?.map(|reply| reply.text))
    }

    /// The numbers of the `sm_` architectures that nvcc has.
    pub fn cuda_archs(&self, probes: &mut Probes<'_>) -> Result<Vec<u32>> {
        let reply = probes.ask(&self.identity, self.command(probes.environment).arg("--list-gpu-code"))?;
        let listed = reply
            .iter()
            .flat_map(|reply| reply.text.split_whitespace())
            .filter_map(|word| word.strip_prefix("sm_")?.parse().ok());
        let mut numbers: Vec<u32> = listed.collect();
        if numbers.is_empty() {
            numbers.extend(self.recorded_archs().into_iter().flatten().filter_map(|number| number.parse::<u32>().ok()));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    fn recorded_archs(&self) -> Option<Vec<&'static str>> {
        Some(self.profile.release(self.version).archs.as_ref()?.split_whitespace().collect())
    }

    /// Fails, naming the architecture, unless the compiler has them all.
    pub fn check_archs(&self, archs: &[Arch], probes: &mut Probes<'_>) -> Result<()> {
        let lacks =
            |arch: &str| Diagnostic::error("unsupported-arch", format!("{} cannot build for {arch}", self.describe()));
        let elsewhere =
            format!("choose another --arch, or point {} at a release that has it", self.profile.variables[0]);
        if self.backend == Backend::Cuda {
            let numbers = self.cuda_archs(probes)?;
            let has = |arch: &&Arch| {
                let (number, suffix) = arch.cuda_parts();
                numbers.contains(&number)
                    && match suffix {
                        "a" => number >= 90 && self.version >= Version(12, 0),
                        "f" => number >= 100 && self.version >= Version(12, 9),
                        _ => true,
                    }
            };
            let known: Vec<_> = numbers.iter().map(|number| format!("sm_{number}")).collect();
            let missing = archs.iter().find(|arch| !has(arch));
            return missing.map_or(Ok(()), |arch| {
                Err(lacks(&arch.to_string()).hint(format!("it has {}; {elsewhere}", known.join(", "))).failure())
            });
        }
        let mut names: Vec<_> = archs.iter().map(|arch| arch.name.as_str()).collect();
        names.sort_unstable();
        let Some(reply) = self.plan_for(&names, probes)? else {
            let is_missing = |name: &&&str| {
                self.recorded_archs().is_some_and(|known| !known.contains(&name.split(':').next().unwrap_or(name)))
            };
            return names.iter().find(is_missing).map_or(Ok(()), |name| Err(lacks(name).hint(elsewhere).failure()));
        };
        for line in reply.lines().filter(|line| line.contains("error:")) {
            let words: Vec<_> = line.split(|c: char| " ';,".contains(c)).collect();
            let named: Vec<_> = names
                .iter()
                .copied()
                .filter(|name| words.contains(name) || words.contains(&name.split(':').next().unwrap_or(name)))
                .collect();
            if !named.is_empty() {
                let refusal = lacks(&named.join(if line.contains("combination") { " together with " } else { " or " }));
                return Err(refusal.hint(elsewhere).failure());
            }
        }
        Ok(())
    }

    pub fn describe(&self) -> String {
        format!("{} {} at {} (from {})", self.profile.compiler, self.version, self.program.display(), self.origin)
    }
}
