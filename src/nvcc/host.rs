//! What the host's own tools do: compile C and C++, link, and archive.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::answers::library_search;
use super::call::{Call, Source};
use super::device_compile::Goal;
use super::session::Session;
use crate::backend::words;
use crate::diagnostic::{Diagnostic, Result};
use crate::execute::receipts::depfile;
use crate::host::files::remove_if_present;
use crate::options::{Compiler, Role};
use crate::toolkit::contents::CONTENTS;
use crate::toolkit::settings::INCLUDE_FOLDER;
use crate::vocabulary::{Language, Version};

/// The one that `-ccbin` names, as a program or by its folder.
pub fn compiler(session: &Session<'_>) -> Result<String> {
    let environment = session.environment;
    let given = session.call.flags.last(Role::HostChoice).map(str::to_owned).or_else(|| environment.text("NVCC_CCBIN"));
    let name = given.unwrap_or_else(|| "g++".to_owned());
    let found = environment.program(&name).or_else(|| environment.program(&format!("{name}/g++")));
    found.map(|program| program.display().to_string()).ok_or_else(|| {
        Diagnostic::error("missing-tool", format!("there is no host compiler `{name}`"))
            .hint("name one with -ccbin")
            .failure()
    })
}

/// Returns the headers that the source depends on, if the call asks for them.
pub fn compile(session: &mut Session<'_>, source: &Source<'_>, goal: Goal, output: &str) -> Result<Vec<PathBuf>> {
    if goal == Goal::Module {
        return Err(Diagnostic::error(
            "usage",
            format!("`{}` is not a CUDA source, so it has no device code", source.path),
        )
        .misuse());
    }
    let (call, is_c) = (session.call, source.language == Language::C);
    let mut flags = call.for_compilers();
    flags.take(|flag| flag.is_for_link() || (is_c && flag.role() == Role::Standard && !flag.is_for_host()));
    let Version(major, minor) = CONTENTS.release;
    let mut line = vec![compiler(session)?, "-D__NVCC__".to_owned()];
    line.extend(
        [("MAJOR", major), ("MINOR", minor), ("BUILD", 0)]
            .map(|(part, value)| format!("-D__CUDACC_VER_{part}__={value}")),
    );
    line.extend(flags.spell(Compiler::Gcc));
    line.push(format!("-I{}", session.settings.folder.join(INCLUDE_FOLDER).display()));
    let list = session.write("host.d", "")?;
    if let Some(has_system) = call.lists_system_headers() {
        line.extend(words(&[if has_system { "-MD" } else { "-MMD" }, "-MF", &list, "-MT", "x"]));
    }
    let stage = if goal == Goal::Object { "-c" } else { "-E" };
    line.extend(words(&[stage, "-x", if is_c { "c" } else { "c++" }, source.path, "-o", output]));
    session.run(&line)?;
    Ok(depfile::of_compiler(&std::fs::read(list).unwrap_or_default()).into_iter().map(Cow::into_owned).collect())
}

/// The inputs and options of a link, in their order, with each source replaced by the next of `objects`.
pub fn link_words(call: &Call, objects: &[String]) -> Vec<String> {
    let (mut objects, mut line) = (objects.iter().cloned(), Vec::new());
    for flag in call.flags.each() {
        if flag.is_input() {
            line.extend(if call.language_of(flag).is_some() { objects.next() } else { flag.words().first().cloned() });
        } else if flag.is_for_host() || flag.is_for_link() {
            line.extend(flag.spell(Compiler::Gcc).into_iter().flatten());
        }
    }
    line
}

/// As under nvcc, the order of libraries does not matter.
pub fn link(session: &mut Session<'_>, inputs: Vec<String>, output: &str) -> Result<()> {
    let flags = &session.call.flags;
    let mut line = vec![compiler(session)?];
    line.extend(flags.has(Role::Shared).then(|| "-shared".to_owned()));
    line.extend(
        flags.each().filter(|flag| flag.role() == Role::Profile).flat_map(|flag| flag.spell(Compiler::Gcc)).flatten(),
    );
    line.extend(["-Wl,--start-group".to_owned()].into_iter().chain(inputs).chain([library_search(session.settings)]));
    line.extend(match flags.last(Role::Runtime) {
        Some("none") => Vec::new(),
        Some("shared") => words(&["-lcudadevrt", "-lcudart"]),
        _ => words(&["-lcudadevrt", "-lcudart_static", "-lrt", "-lpthread", "-ldl"]),
    });
    // The compiler may be one for C.
    line.extend(words(&["-Wl,--end-group", "-lstdc++", "-lm", "-o", output]));
    session.run(&line)
}

pub fn archive(session: &mut Session<'_>, inputs: &[String], output: &str) -> Result<()> {
    let environment = session.environment;
    let is_object = |word: &&String| !word.starts_with('-') && environment.absolute(Path::new(word)).is_file();
    if !session.is_dry_run() {
        remove_if_present(&environment.absolute(Path::new(output)))?;
    }
    session.run(&[words(&["ar", "qcsD", output]), inputs.iter().filter(is_object).cloned().collect()].concat())
}
