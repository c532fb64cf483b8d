//! Prepares a target for the emulator.

use super::build::BuildOptions;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::manifest::{Project, Target};
use crate::plan::Prepared;
use crate::toolchain::Toolchain;
use crate::toolchain::probes::Probes;
use crate::vocabulary::Backend;

pub fn prepare(
    target: Target,
    _project: &Project,
    _options: &BuildOptions,
    _toolchain: &Toolchain,
    _probes: &mut Probes<'_>,
    _reporter: &mut dyn Reporter,
) -> Result<Prepared> {
    Ok(Prepared::new(Backend::Emulator, target))
}
