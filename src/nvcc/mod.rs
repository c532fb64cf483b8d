//! A toolkit's `nvcc`: one call of it, from its command line to its outputs.

mod answers;
mod call;
mod dependencies;
mod device_compile;
mod device_link;
mod host;
mod own_port;
mod session;
mod unit;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use self::call::{Call, Source};
use self::device_compile::Goal;
use self::session::Session;
use crate::diagnostic::{Diagnostic, Result};
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::options::{Role, Step};
use crate::toolkit::settings::Settings;
use crate::vocabulary::Language;

/// Does what nvcc would with these arguments, for the toolkit in `folder`. Returns the text for standard output. The
/// host compiler writes to this process's own output, and `-v` reports each [`Event::Command`](crate::Event::Command).
pub fn nvcc(
    folder: &Path,
    arguments: &[OsString],
    environment: &Environment,
    reporter: &mut dyn Reporter,
) -> Result<String> {
    let settings = Settings::read(folder)?;
    let call = Call::read(arguments, &settings, environment)?;
    if let Some(answer) = answers::to(&call, &settings) {
        return Ok(answer);
    }
    let mut session = Session::open(&call, &settings, environment, reporter)?;
    call.check(environment)?;
    match call.step {
        Some(Step::Ptx) => Err(no_ptx().failure()),
        Some(Step::DeviceLink) | None => build(&mut session).map(|()| String::new()),
        Some(step) => call.sources().map(|source| translate_one(&mut session, &source, step)).collect(),
    }
}

fn no_ptx() -> Diagnostic {
    Diagnostic::error("nvcc-flag", "this nvcc cannot honour `--ptx`: AMD GPUs do not run PTX").hint(
        "use `--cubin` or `--fatbin`, which give a code object for cuModuleLoadData, or build with \
         `kernelwright build --backend rocm --kind device-code`",
    )
}

/// Takes a source as far as `step`. Returns what goes to standard output.
fn translate_one(session: &mut Session<'_>, source: &Source<'_>, step: Step) -> Result<String> {
    let call = session.call;
    match step {
        Step::Dependencies | Step::OwnDependencies => {
            let headers = compile(session, source, Goal::Headers, "/dev/null")?;
            let rule = dependencies::rule(call, source, &call.in_output_folder(source, "o"), &headers);
            session.deliver(call.flags.last(Role::Depfile).or(call.flags.last(Role::Output)), rule)
        }
        Step::Preprocess => {
            let output = call.flags.last(Role::Output).unwrap_or("-");
            compile(session, source, Goal::Text, output).map(|_| String::new())
        }
        _ => {
            let (goal, suffix) =
                if step == Step::Module { (Goal::Module, call.module_suffix()) } else { (Goal::Object, "o") };
            let output =
                call.flags.last(Role::Output).map_or_else(|| call.in_output_folder(source, suffix), str::to_owned);
            let headers = compile(session, source, goal, &output)?;
            write_depfile(session, source, &output, &headers)
        }
    }
}

/// Returns the headers that the source depends on, if the call asks for them.
fn compile(session: &mut Session<'_>, source: &Source<'_>, goal: Goal, output: &str) -> Result<Vec<PathBuf>> {
    match source.language {
        Language::Cuda => device_compile::run(session, source, goal, output),
        _ => host::compile(session, source, goal, output),
    }
}

fn write_depfile(session: &mut Session<'_>, source: &Source<'_>, output: &str, headers: &[PathBuf]) -> Result<String> {
    let call = session.call;
    if call.lists_system_headers().is_none() {
        return Ok(String::new());
    }
    let beside = Path::new(output).with_extension("d");
    let file = call.flags.last(Role::Depfile).or(beside.to_str());
    session.deliver(file, dependencies::rule(call, source, output, headers))
}

/// Compiles the sources, and links or archives them with the other inputs.
fn build(session: &mut Session<'_>) -> Result<()> {
    let call = session.call;
    let links_device_code_only = call.step == Some(Step::DeviceLink);
    let is_archive = call.flags.has(Role::Archive);
    let usual = if is_archive {
        "a.a"
    } else if links_device_code_only {
        "a_dlink.o"
    } else {
        "a.out"
    };
    let output = call.flags.last(Role::Output).unwrap_or(usual);
    let mut objects = Vec::new();
    for source in call.sources() {
        let object = session.scratch_file(&format!("{}-{}.o", objects.len(), source.plain_stem()));
        let headers = compile(session, &source, Goal::Object, &object)?;
        // The host compiler was only asked a question, such as `-Xcompiler --version`.
        if !session.is_dry_run() && !Path::new(&object).exists() {
            return Ok(());
        }
        write_depfile(session, &source, output, &headers)?;
        objects.push(object);
    }
    let mut words = host::link_words(call, &objects);
    if links_device_code_only && !is_archive {
        return device_link::run(session, &words, output, true).map(drop);
    }
    let device_code = session.scratch_file("device_link.o");
    let wants_device_code = links_device_code_only || !(is_archive || call.flags.has(Role::NoDeviceLink));
    if wants_device_code && device_link::run(session, &words, &device_code, false)? {
        words.push(device_code);
    }
    if is_archive { host::archive(session, &words, output) } else { host::link(session, words, output) }
}
