//! No-op, one-edit and clean builds, beside ninja and CMake.

use std::path::Path;

use anyhow::Result;

#[derive(clap::Args)]
#[group(id = "builds")]
pub struct Args {}

pub fn run(_args: &Args, _root: &Path) -> Result<()> {
    Ok(())
}
