//! The `kernelwright` program.

fn main() -> std::process::ExitCode {
    kernelwright::cli::run(std::env::args_os(), &kernelwright::cli::Defaults::default())
}
