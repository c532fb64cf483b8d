//! The program as a toolkit's `nvcc`. Its command line is nvcc's, so clap never sees it.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::ColorChoice;

use super::printer::{MessageFormat, Printer};
use crate::toolkit::NVCC_VERB;
use crate::{Environment, Event, Reporter};

/// `None` if the program was not called as nvcc.
pub fn run(arguments: &[OsString]) -> Option<ExitCode> {
    let [_, verb, folder, rest @ ..] = arguments else { return None };
    (verb == NVCC_VERB).then_some(())?;
    let environment = Environment::capture();
    let mut printer = Printer::new(MessageFormat::Human, ColorChoice::Auto, false, environment.clone().ok());
    let result = environment.and_then(|environment| {
        crate::nvcc(Path::new(folder), rest, &environment, &mut |event| match event {
            Event::Command(line) => printer.say(&format!("#$ {line}\n")),
            other => printer.report(other),
        })
    });
    let result = result.map(|answer| answer.lines().for_each(|line| printer.text(line)));
    let status = printer.conclude(result);
    printer.point_to_explanations();
    Some(status)
}
