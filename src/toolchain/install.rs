//! Fetches missing tools through the machine's package managers.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::profile::{Packages, Profile};
use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::host::process::{Interrupt, ask, shell_line};

/// Written last, so that an interrupted install is never taken for a whole one.
const COMPLETE_MARK: &str = ".kernelwright-complete";
const PREFIX_MANAGERS: [&str; 2] = ["pip", "conda"];
/// How much of a failed installer's output is shown, in lines.
const LOG_TAIL: usize = 15;

#[derive(Debug)]
pub struct Tool {
    name: String,
    packages: Packages,
    /// How to use one that is installed elsewhere.
    alternative: String,
    download_page: Option<String>,
}

impl Tool {
    pub fn toolkit(profile: &Profile) -> Self {
        let alternative = format!("set {} to its folder", profile.variables[0]);
        Self {
            name: profile.compiler.clone(),
            packages: profile.install.clone(),
            alternative,
            download_page: (profile.compiler == "bisheng").then(|| profile.download_page.clone()),
        }
    }

    pub fn ninja() -> Self {
        let packages =
            Packages { apt: vec!["ninja-build".into()], pip: vec!["ninja".into()], conda: vec!["ninja".into()] };
        Self { name: "ninja".into(), packages, alternative: "put it on PATH".into(), download_page: None }
    }

    pub fn sccache() -> Self {
        let packages = Packages { pip: vec!["sccache".into()], conda: vec!["sccache".into()], ..Packages::default() };
        let alternative = "put it on PATH, or set SCCACHE_PATH".into();
        Self { name: "sccache".into(), packages, alternative, download_page: None }
    }

    pub fn host_compiler() -> Self {
        Self {
            name: "g++".into(),
            packages: Packages { apt: vec!["g++".into()], ..Packages::default() },
            alternative: "set CXX".into(),
            download_page: None,
        }
    }

    /// The command that a user would run.
    fn manual_command(&self) -> String {
        let Packages { apt, pip, .. } = &self.packages;
        if apt.is_empty() {
            format!("pip install {}", shell_line(pip))
        } else {
            format!("sudo apt-get install {}", shell_line(apt))
        }
    }
}

/// One way to install a tool.
struct Method {
    commands: Vec<Vec<String>>,
    /// Our own folder that it fills; `None` for the system's package manager.
    prefix: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Installer<'a> {
    pub environment: &'a Environment,
    pub is_allowed: bool,
    pub interrupt: &'a Interrupt,
}

impl Installer<'_> {
    /// What `find` finds, after installing it if it is missing and that is allowed.
    pub fn require<T>(
        &self,
        tool: Tool,
        reporter: &mut dyn Reporter,
        find: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        if let Some(found) = find()? {
            return Ok(found);
        }
        if let Some(page) = &tool.download_page {
            let hint = format!("get CANN from {page}; if it is installed already, {}", tool.alternative);
            return Err(Diagnostic::error("missing-tool", format!("cannot find {}", tool.name)).hint(hint).failure());
        }
        let by_hand = format!("run `{}`; if it is installed already, {}", tool.manual_command(), tool.alternative);
        if !self.is_allowed {
            return Err(Diagnostic::error("missing-tool", format!("cannot find {}", tool.name))
                .hint(format!("build with --install, or {by_hand}"))
                .failure());
        }
        let mut log = String::from("no package manager that has it can be used here\n");
        for (attempt, method) in self.methods(&tool).iter().enumerate() {
            let _turn = method.prefix.as_deref().map(lock_beside).transpose()?;
            if let Some(found) = find()? {
                return Ok(found);
            }
            let lines: Vec<_> = method.commands.iter().map(shell_line).collect();
            reporter.status("Installing", format!("{} with `{}`", tool.name, lines.join(" && ")));
            let complaint = self.run(method)?;
            if let Some(found) = find()? {
                return Ok(found);
            }
            log.truncate(if attempt == 0 { 0 } else { log.len() });
            log +=
                &complaint.unwrap_or_else(|| format!("it was installed, but {} is still not to be found\n", tool.name));
        }
        Err(Diagnostic::error("install-failed", format!("could not install {}", tool.name))
            .detail(log)
            .hint(by_hand)
            .failure())
    }

    fn methods(&self, tool: &Tool) -> Vec<Method> {
        let environment = self.environment;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let command = |start: &[&str], rest: &[String]| {
            start.iter().map(|&word| word.to_owned()).chain(rest.iter().cloned()).collect::<Vec<_>>()
        };
        let Packages { apt, pip, conda } = &tool.packages;
        let by_apt = || {
            let apt_get = text(&environment.program("apt-get").filter(|_| !apt.is_empty())?);
            let sudo =
                if rustix::process::geteuid().is_root() { None } else { Some(text(&environment.program("sudo")?)) };
            let start: Vec<_> = sudo
                .iter()
                .map(String::as_str)
                .chain([apt_get.as_str(), "-y", "-o", "DPkg::Lock::Timeout=300"])
                .collect();
            let commands =
                vec![command(&start, &["update".into()]), [command(&start, &["install".into()]), apt.clone()].concat()];
            Some(Method { commands, prefix: None })
        };
        let by_pip = || {
            let (python, prefix) =
                (python(environment).filter(|_| !pip.is_empty())?, prefix(environment, &tool.name, "pip")?);
            let start = [&text(&python), "-m", "pip", "install", "--only-binary", ":all:", "--target", &text(&prefix)];
            Some(Method { commands: vec![command(&start, pip)], prefix: Some(prefix) })
        };
        let by_conda = || {
            let manager = ["micromamba", "mamba", "conda"]
                .iter()
                .find_map(|name| environment.program(name))
                .filter(|_| !conda.is_empty())?;
            let prefix = prefix(environment, &tool.name, "conda")?;
            let start =
                [&text(&manager), "create", "-y", "--override-channels", "-c", "conda-forge", "-p", &text(&prefix)];
            Some(Method { commands: vec![command(&start, conda)], prefix: Some(prefix) })
        };
        [by_apt(), by_pip(), by_conda()].into_iter().flatten().collect()
    }

    /// Returns the end of the installer's output if it failed.
    fn run(&self, method: &Method) -> Result<Option<String>> {
        if let Some(prefix) = method.prefix.as_ref().filter(|prefix| prefix.exists()) {
            fs::remove_dir_all(prefix).cannot("remove the unfinished install in", prefix)?;
        }
        // Only the last command counts: `apt-get update` fails if any one source is down.
        let mut complaint = None;
        for words in &method.commands {
            self.interrupt.check()?;
            let reply =
                ask(self.environment.command(&words[0]).args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive"))?;
            let lines: Vec<_> = reply.text.lines().collect();
            complaint = (!reply.success).then(|| lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n") + "\n");
        }
        if let Some(prefix) = method.prefix.as_ref().filter(|prefix| complaint.is_none() && prefix.is_dir()) {
            fs::write(prefix.join(COMPLETE_MARK), "").cannot("write in", prefix)?;
        }
        Ok(complaint)
    }
}

fn lock_beside(prefix: &Path) -> Result<File> {
    let path = prefix.with_extension("lock");
    fs::create_dir_all(crate::host::files::parent(prefix)).cannot("create", prefix)?;
    let file = File::create(&path).cannot("create", &path)?;
    file.lock().cannot("lock", &path)?;
    Ok(file)
}

fn prefix(environment: &Environment, tool: &str, manager: &str) -> Option<PathBuf> {
    Some(environment.cache_folder()?.join("toolchains").join(format!("{tool}-{manager}")))
}

/// The folders of the finished installs of a tool.
pub fn installed(environment: &Environment, tool: &str) -> impl Iterator<Item = PathBuf> {
    PREFIX_MANAGERS
        .iter()
        .filter_map(move |manager| prefix(environment, tool, manager))
        .filter(|prefix| prefix.join(COMPLETE_MARK).is_file())
}

/// The folder of the release that `kernelwright install` was last asked for.
pub fn selected(environment: &Environment, tool: &str) -> Option<PathBuf> {
    let folder = environment.cache_folder()?.join("toolchains");
    let name = fs::read_to_string(folder.join(format!("{tool}.selected"))).ok()?;
    installed(environment, tool).find(|prefix| prefix.ends_with(name.trim()))
}

pub fn python(environment: &Environment) -> Option<PathBuf> {
    environment.program("python3").or_else(|| environment.program("python"))
}
