//! Situations that a build must survive. The tests of the first fifteen have their numbers in their names.

mod differential;
mod growth;
mod inputs;
mod linking;
mod names;
mod ownership;
mod paths;
mod processes;
mod races;
mod rebuilds;
mod rocm;
mod toolchains;
mod verified;

use std::process::Command;

use crate::support::*;

/// Builds `src` as a program for the processor.
fn program(sandbox: &Sandbox) -> Call {
    sandbox.build("cpu").args(&["--kind", "executable"])
}

/// Runs a build that must succeed, then the program that it made, and returns its exit status.
#[track_caller]
fn status_of(build: Call) -> i32 {
    let program = build.succeeds().artifacts().into_iter().find(|artifact| artifact.contains("/bin/"));
    Command::new(program.unwrap()).status().unwrap().code().unwrap()
}

/// A manifest with the one target `t`.
fn manifest(keys: &str) -> String {
    format!("schema = 1\n[target.t]\n{keys}\n")
}
