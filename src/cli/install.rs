//! `kernelwright install`.

use std::process::ExitCode;

use clap::Args;

use super::Defaults;
use super::printer::Printer;
use crate::Environment;

#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: &Defaults, _: &Environment, _: &mut Printer<'_>) -> ExitCode {
    ExitCode::FAILURE
}
