//! `cargo xtask VERB …` is `kernelwright VERB …` on this repository's `kernels/`, plus the repository's own chores.

mod bench;

mod corpus;
mod extension_packages;
mod names;
mod registry;
mod simulated;
mod test;
mod tools;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use kernelwright::OutFolder;

/// The repository's chores. Every verb of kernelwright works here too, with kernels/ as its default PATH
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Chore {
    /// Install the compilers that the tests need, and run them
    Test(test::Args),
    /// Measure speed and memory beside the peers
    Bench(bench::Args),
    /// Build real libraries from package registries, unedited
    Corpus(corpus::Args),
    /// Generate and check the CUDA-to-HIP name table
    Names(names::Args),
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(1).unwrap_or(Path::new("."));
    let verb = std::env::args_os().nth(1).unwrap_or("--help".into());
    if !(Chore::command().find_subcommand(&verb).is_some() || verb == "--help" || verb == "-h") {
        let mut defaults = kernelwright::cli::Defaults::default();
        (defaults.path, defaults.out) = (root.join("kernels"), OutFolder::Below(root.join("target/kernelwright")));
        return kernelwright::cli::run(std::env::args_os(), &defaults);
    }
    let result = match Chore::parse() {
        Chore::Test(args) => test::run(&args, root),
        Chore::Bench(args) => bench::run(&args, root),
        Chore::Corpus(args) => corpus::run(&args, root),
        Chore::Names(args) => names::run(&args, root),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
