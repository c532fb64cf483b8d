//! nvcc, hipcc or bisheng: its version and its folders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use super::archs::PORTABLE_AMD_ARCH;
use super::locate::{Located, matching};
use super::probes::Probes;
use super::profile::Profile;
use super::{cann, known_bad, wrappers};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::{identity, parent};
use crate::host::process::ask;
use crate::vocabulary::{Backend, Version};

#[derive(Debug)]
pub struct DeviceCompiler {
    pub backend: Backend,
    pub profile: &'static Profile,
    pub program: PathBuf,
    /// How it was chosen, to follow "from".
    pub origin: String,
    pub version: Version,
    /// `10.1.105` or `8.3.RC2`. `None` if a dry run did not ask, or if a CANN does not tell and `version` is a guess.
    pub release: Option<String>,
    /// The major version of the clang behind a hipcc, if it was asked.
    pub clang: Option<u32>,
    /// The toolkit's folder; a wrapper script around nvcc or hipcc has none.
    pub own_root: Option<PathBuf>,
    pub include: Option<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    /// The user's flags for it, from the environment.
    pub flags: Vec<String>,
    /// Changes when the compiler does, even behind the same path.
    pub identity: String,
}

impl DeviceCompiler {
    pub fn examine(
        backend: Backend,
        profile: &'static Profile,
        located: Located,
        probes: &mut Probes<'_>,
    ) -> Result<Self> {
        let Located { program, root, origin } = located;
        let mut compiler = Self {
            backend,
            profile,
            identity: identity(&program),
            program,
            origin,
            version: Version(0, 0),
            release: None,
            clang: None,
            own_root: None,
            include: None,
            library_folders: Vec::new(),
            flags: probes.environment.words(&profile.flags_variable)?,
        };
        if backend == Backend::Ascend {
            return compiler.examine_cann(root, probes);
        }
        compiler.own_root = compiler.adopt(&root).then_some(root);
        if compiler.own_root.is_none() {
            compiler.identity += &wrappers::behind(&compiler.program, probes.environment);
        }
        (compiler.release, compiler.version) = compiler.find_version(probes)?;
        let reported = match backend {
            Backend::Cuda => compiler.ask_nvcc(probes)?,
            _ => compiler.ask_clang(probes)?,
        };
        if compiler.own_root.is_none() {
            reported.iter().any(|root| compiler.adopt(root));
        }
        Ok(compiler)
    }

    fn examine_cann(mut self, root: PathBuf, probes: &mut Probes<'_>) -> Result<Self> {
        if !self.adopt(&root) {
            self.library_folders = self.profile.library_folders.iter().flat_map(|name| matching(&root, name)).collect();
        }
        (self.release, self.version) = match cann::release(&root) {
            Some((release, version)) => (Some(release), version),
            None => (None, cann::guess(&root, &self.program)),
        };
        self.own_root = Some(root);
        self.identity.extend(self.release.clone());
        // Only a timestamp in the first line differs between releases.
        let mut command = self.command(probes.environment);
        let banner = probes.ask_once(&self.identity, command.args(&self.profile.version_arguments))?;
        self.identity.extend(banner.as_ref().and_then(|text| text.lines().next()));
        Ok(self)
    }

    /// Takes the headers and libraries of the toolkit at `root`, if there is one.
    fn adopt(&mut self, root: &Path) -> bool {
        let below =
            |patterns: &[String]| patterns.iter().flat_map(|pattern| matching(root, pattern)).collect::<Vec<_>>();
        let holds_runtime = |folder: &PathBuf| folder.join(&self.profile.runtime_header).is_file();
        let Some(include) = below(&self.profile.include_folders).into_iter().find(holds_runtime) else { return false };
        let version_header = Some(include.join(&self.profile.version_header)).filter(|header| *header != include);
        for file in below(&self.profile.companions).into_iter().chain(version_header) {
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
            Backend::Ascend => vec![("ASCEND_HOME_PATH", self.own_root.clone().map(Into::into))],
            _ => vec![("NVCC_CCBIN", None)],
        }
    }

    pub(super) fn command(&self, environment: &Environment) -> Command {
        let mut command = environment.command(&self.program);
        for (name, value) in self.variables() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    fn find_version(&mut self, probes: &mut Probes<'_>) -> Result<(Option<String>, Version)> {
        let mut command = self.command(probes.environment);
        command.args(&self.profile.version_arguments);
        let reply = match probes.ask(&self.identity, &mut command)? {
            Some(reply) => reply,
            // A header does not tell a bad release from its mended update.
            None => match self.version_in_header().filter(|&version| !known_bad::is_suspect(self.backend, version)) {
                Some(version) => return Ok((None, version)),
                None => ask(&mut command)?,
            },
        };
        self.clang = reply.text.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let pattern = Regex::new(&self.profile.version_pattern).cannot("read the version of", &self.program)?;
        let stated =
            pattern.captures(&reply.text).and_then(|found| Some((Some(found[1].to_owned()), found[1].parse().ok()?)));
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

    /// The release of its headers, which in a toolkit that is put together from parts may be older than it.
    pub fn headers_version(&self) -> Version {
        self.version_in_header().map_or(self.version, |headers| headers.min(self.version))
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
        let words = self.clang_commands(probes)?;
        self.identity.extend(words.first().map(|clang| identity(Path::new(clang))));
        let folders =
            words.windows(2).filter(|pair| matches!(pair[0].as_str(), "-isystem" | "-idirafter" | "-internal-isystem"));
        Ok(folders.map(|pair| parent(Path::new(&pair[1])).to_owned()).collect())
    }

    /// The words of the commands that hipcc would run for gfx90a, which every release has.
    pub(super) fn clang_commands(&self, probes: &mut Probes<'_>) -> Result<Vec<String>> {
        let reply = self.plan_for(&["gfx90a"], probes)?.unwrap_or_default();
        Ok(reply.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).flatten().collect())
    }

    pub(super) fn plan_for(&self, archs: &[&str], probes: &mut Probes<'_>) -> Result<Option<String>> {
        let mut command = self.command(probes.environment);
        command.args(archs.iter().map(|arch| format!("--offload-arch={arch}")));
        // The SPIR-V translator runs only when code is generated.
        let stage = if archs.contains(&PORTABLE_AMD_ARCH) { "-c" } else { "-fsyntax-only" };
        command.args(["-###", stage, "-x", "hip", "/dev/null"]);
        Ok(probes.ask(&self.identity, &mut command)?.map(|reply| reply.text))
    }

    /// `nvcc 13.0`, or `bisheng of CANN 8.3.RC2`.
    pub fn name(&self) -> String {
        let program = self.program.file_name().unwrap_or_default().display();
        match (self.backend, &self.release) {
            (Backend::Ascend, Some(release)) => format!("{program} of CANN {release}"),
            (Backend::Ascend, None) => format!("{program} of an unknown CANN"),
            _ => format!("{program} {}", self.version),
        }
    }

    pub fn describe(&self) -> String {
        format!("{} at {} (from {})", self.name(), self.program.display(), self.origin)
    }
}
