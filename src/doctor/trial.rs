//! Proves a toolchain by making a library of one small source, with the commands that a build would use.

use std::fs;
use std::path::Path;

use crate::backend::plain_paths::PlainPaths;
use crate::backend::{self, Compile, Invocation, Link, Options, words};
use crate::diagnostic::{Diagnostic, Error, ErrorKind, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::host::process::{ask, shell_line};
use crate::options::Compiler;
use crate::toolchain::archs::Arch;
use crate::toolchain::{Toolchain, signatures};
use crate::vocabulary::{Language, Version};

const HOST_SOURCE: &str = "#include <string>\nstd::string name(int n) { return std::to_string(n); }\n";
const OBJECT: &str = "trial.o";
const LIBRARY: &str = "libtrial.so";
/// How much of an unknown failure is shown, in lines.
const SHOWN_LINES: usize = 12;

pub fn run(toolchain: &Toolchain, arch: Option<Arch>, environment: &Environment) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("kernelwright-trial").tempdir();
    let scratch = scratch.cannot("create a folder in", &std::env::temp_dir())?;
    let (folder, device) = (scratch.path(), toolchain.device.as_ref());
    // The emulator's toolchain is the host's.
    let language = if device.is_some() { toolchain.backend.own_language() } else { Language::Cpp };
    let source = &format!("trial.{}", language.suffix());
    let text = device.map_or(HOST_SOURCE, |device| &device.profile.trial);
    fs::write(folder.join(source), text).cannot("write in", folder)?;

    let lacks_17 =
        device.is_some_and(|nvcc| nvcc.backend.compiler() == Compiler::Nvcc && nvcc.version < Version(11, 0));
    let standard = if lacks_17 { "c++14" } else { "c++17" }.to_owned();
    let options = Options { archs: Vec::from_iter(arch), standard, ..Options::default() };
    let mut paths = PlainPaths::default();
    let dialect = backend::dialect(toolchain, &mut paths);
    for (link, target) in paths.links() {
        let link = folder.join(link);
        fs::create_dir_all(parent(&link)).cannot("write in", folder)?;
        std::os::unix::fs::symlink(target, &link).cannot("write in", folder)?;
    }

    let files = Compile { source, output: OBJECT, depfile: "trial.d", module: None };
    let compile = dialect.compile(&toolchain.host, language, &options, files);
    let flags = [words(&["-shared", "-Wl,--no-undefined"]), toolchain.host.link_flags.clone()].concat();
    let link = dialect.link(&options, Link { objects: &words(&[OBJECT]), flags: &flags, output: LIBRARY });
    for (verb, invocation, output) in [("compile", compile, OBJECT), ("link", link, LIBRARY)] {
        let (line, log) = match step(invocation, folder, environment)? {
            (_, None) if folder.join(output).is_file() => continue,
            (line, log) => (line, log.unwrap_or_else(|| format!("it reported success, but wrote no {output}"))),
        };
        return Err(failure(toolchain, verb, &line, &log));
    }
    Ok(())
}

/// Returns the command line and, if it failed, its output.
fn step(invocation: Invocation, folder: &Path, environment: &Environment) -> Result<(String, Option<String>)> {
    let Invocation { environment: variables, head, movable, tail, .. } = invocation;
    let env = Vec::from_iter((!variables.is_empty()).then(|| "env".to_owned()));
    let line = shell_line([env, variables, head, movable, tail].concat());
    let reply = ask(environment.command("/bin/sh").args(["-c", &line]).current_dir(folder))?;
    Ok((line, (!reply.success).then_some(reply.text)))
}

fn failure(toolchain: &Toolchain, verb: &str, command_line: &str, log: &str) -> Error {
    let compiler = toolchain.describe();
    let causes: Vec<_> =
        signatures::diagnose(log).into_iter().map(|cause| Diagnostic { line: None, ..cause }).collect();
    let first_error = log.lines().position(|line| line.contains("error")).unwrap_or(0);
    let excerpt: Vec<_> = log.lines().skip(first_error).take(if causes.is_empty() { SHOWN_LINES } else { 0 }).collect();
    let hint = match (&toolchain.device, causes.first()) {
        (_, Some(cause)) => format!("see {}, which follows", cause.code),
        (None, _) => "check CXX, CXXFLAGS and LDFLAGS, or reinstall the compiler".to_owned(),
        (Some(device), _) => format!(
            "check {} and LDFLAGS, or point {} at a whole toolkit; `kernelwright install {}` helps to get one",
            device.profile.flags_variable, device.profile.variables[0], toolchain.backend
        ),
    };
    let failed = Diagnostic::error("trial-failed", format!("{compiler} cannot {verb} a small test source"))
        .detail(format!("$ {command_line}\n{}", excerpt.join("\n")))
        .hint(hint);
    Error::new(ErrorKind::Failed, [vec![failed], causes].concat())
}
