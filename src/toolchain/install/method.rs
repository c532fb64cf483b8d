//! The commands that carry out a recipe on this machine.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Manager, Recipe, hip_parts, store};
use crate::diagnostic::{IoContext, Result};
use crate::host::environment::Environment;
use crate::host::process::{Interrupt, Reply, ask, shell_line, spawn_attached};
use crate::toolchain::python::Python;
use crate::vocabulary::Version;

/// How much of a failed installer's output is shown, in lines.
const LOG_TAIL: usize = 15;

/// The error is what the machine lacks.
type Possible<T> = std::result::Result<T, &'static str>;

pub struct Method<'a> {
    recipe: &'a Recipe,
    version: Option<Version>,
    commands: Vec<Vec<String>>,
    /// Our own folder that it fills; `None` for the system's package manager.
    pub prefix: Option<PathBuf>,
}

impl<'a> Method<'a> {
    pub fn new(tool: &str, recipe: &'a Recipe, version: Option<Version>, environment: &Environment) -> Possible<Self> {
        let packages = recipe.packages(version);
        if recipe.manager == Manager::Apt {
            let apt_get = text(&environment.program("apt-get").ok_or("there is no apt-get")?);
            let sudo = match rustix::process::geteuid().is_root() {
                true => None,
                false => Some(text(&environment.program("sudo").ok_or("it needs root, and there is no sudo")?)),
            };
            let start =
                [Vec::from_iter(sudo), command(&[&apt_get, "-y", "-o", "DPkg::Lock::Timeout=300"], &[])].concat();
            let commands = [command(&["update"], &[]), command(&["install"], &packages)];
            return Ok(Self {
                recipe,
                version,
                commands: commands.map(|rest| [start.clone(), rest].concat()).into(),
                prefix: None,
            });
        }
        let prefix = store::prefix(environment, tool, version, recipe.manager)
            .ok_or("neither HOME nor KERNELWRIGHT_HOME is set")?;
        let pip = |verb: &str, rest: &[String]| -> Possible<_> {
            let python = Python::on_path(environment).ok_or("there is no python3")?;
            Ok(command(&[&text(&python), "-m", "pip", verb, "--only-binary", ":all:"], rest))
        };
        let conda = |folder: &Path| -> Possible<_> {
            let manager = ["micromamba", "mamba", "conda"].iter().find_map(|name| environment.program(name));
            let manager = text(&manager.ok_or("there is no micromamba, mamba or conda on PATH")?);
            let start = [&manager, "create", "-y", "--override-channels", "-c", "conda-forge", "-p", &text(folder)];
            Ok(command(&start, &packages))
        };
        let commands = match (&recipe.hip_headers, recipe.manager) {
            (Some(headers), _) => {
                vec![conda(&prefix.join(hip_parts::CONDA))?, pip("download", &headers.pip_arguments(&prefix))?]
            }
            (None, Manager::Pip) => vec![pip("install", &command(&["--target", &text(&prefix)], &packages))?],
            (None, _) => vec![conda(&prefix)?],
        };
        Ok(Self { recipe, version, commands, prefix: Some(prefix) })
    }

    pub fn command_line(&self) -> String {
        self.commands.iter().map(shell_line).collect::<Vec<_>>().join(" && ")
    }

    /// Returns the end of the installer's output if it failed.
    pub fn run(&self, environment: &Environment, interrupt: &Interrupt) -> Result<Option<String>> {
        self.prefix.as_deref().map(store::discard).transpose()?;
        for words in &self.commands {
            interrupt.check()?;
            let mut command = environment.command(&words[0]);
            command.args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive");
            // dpkg must finish what it began; the others must not write on in a folder whose lock is gone.
            let reply = if self.prefix.is_some() { ask_attached(&mut command)? } else { ask(&mut command)? };
            // `apt-get update` fails if any one source is down.
            if !reply.success && words.last().is_some_and(|verb| verb != "update") {
                let lines: Vec<_> = reply.text.lines().collect();
                let tail = lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n");
                return Ok(Some(format!("{} failed:\n{tail}\n", self.recipe.manager)));
            }
        }
        if let Some(prefix) = self.prefix.as_ref().filter(|prefix| prefix.is_dir()) {
            if let Some((headers, version)) = self.recipe.hip_headers.as_ref().zip(self.version) {
                headers.assemble(prefix, version)?;
            }
            store::mark_complete(prefix)?;
        }
        Ok(None)
    }
}

fn ask_attached(command: &mut Command) -> Result<Reply> {
    let child = spawn_attached(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let output = child.wait_with_output().cannot("run", Path::new(command.get_program()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ok(Reply { success: output.status.success(), text })
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn command(start: &[&str], rest: &[String]) -> Vec<String> {
    start.iter().map(|&word| word.to_owned()).chain(rest.iter().cloned()).collect()
}
