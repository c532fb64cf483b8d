//! `kernelwright toolkit`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::printer::Printer;
use crate::diagnostic::IoContext;
use crate::host::process::quote;
use crate::{Environment, Result, ToolkitOptions, WarpModel};

#[derive(Args)]
pub struct Arguments {
    /// The folder to make, or to bring up to date
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The AMD architectures that its nvcc builds for, such as gfx942
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    arch: Vec<String>,
    /// The lanes of a warp
    #[arg(long, value_name = "MODEL", default_value = "32")]
    warp: WarpModel,
    /// The compute capability that the GPU is said to have, and that `native` stands for [default: 890]
    #[arg(long, value_name = "VALUE", value_parser = super::common::cuda_arch)]
    cuda_arch: Option<u32>,
    /// Install hipcc if it is missing
    #[arg(long)]
    install: bool,
}

pub fn run(arguments: Arguments, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let result = make(arguments, environment, printer);
    printer.conclude(result)
}

fn make(arguments: Arguments, environment: &Environment, printer: &mut Printer) -> Result<()> {
    let Arguments { folder, arch, warp, cuda_arch, install } = arguments;
    let program = std::env::current_exe().cannot("find", Path::new("this program"))?;
    let options = ToolkitOptions { archs: arch, warp, cuda_arch, install, ..ToolkitOptions::new(folder, program) };
    let report = crate::toolkit(&options, environment, printer)?;
    let folder = report.folder.to_string_lossy();
    let exports = format!("export PATH={0}/bin:\"$PATH\" CUDA_HOME={0} CUDA_PATH={0}", quote(&folder));
    printer.status("Next", "run this line, and then configure and build your project as you would for CUDA");
    printer.data(
        &exports,
        "toolkit",
        json!({ "root": folder, "nvcc": format!("{folder}/bin/nvcc"), "archs": report.archs }),
    );
    Ok(())
}
