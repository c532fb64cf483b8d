//! What is known to be wrong with a toolchain, found without compiling.

use super::Toolchain;
use super::probes::Probes;
use super::torch::Torch;
use crate::diagnostic::Result;
use crate::event::Reporter;

/// The cheap checks that precede a build. `torch` is set if it builds an extension.
pub fn before_build(
    _toolchain: &Toolchain,
    _torch: Option<&Torch>,
    _probes: &mut Probes<'_>,
    _reporter: &mut dyn Reporter,
) -> Result<()> {
    Ok(())
}
