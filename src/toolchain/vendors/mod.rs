//! The questions that each vendor's tools answer in their own way.

mod amd;
mod huawei;
mod nvidia;
mod vendor;

use self::vendor::{ByProfile, Vendor};
use super::DeviceCompiler;
use super::arch::Arch;
use super::locate::Located;
use super::probes::Probes;
use super::profile::Profile;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::identity;
use crate::manifest::Target;
use crate::vocabulary::{Backend, Version};

pub fn of(backend: Backend) -> &'static dyn Vendor {
    match backend {
        Backend::Cuda => &nvidia::Nvidia,
        Backend::Rocm => &amd::Amd,
        Backend::Ascend => &huawei::Huawei,
        _ => &ByProfile,
    }
}

impl DeviceCompiler {
    pub fn examine(
        backend: Backend,
        profile: &'static Profile,
        located: Located,
        probes: &mut Probes<'_>,
    ) -> Result<Self> {
        let Located { program, root, origin } = located;
        let mut compiler = Self {
            backend,
            profile,
            identity: identity(&program),
            program,
            origin,
            version: Version(0, 0),
            release: None,
            clang: None,
            own_root: None,
            include: None,
            library_folders: Vec::new(),
            flags: probes.environment.words(&profile.flags_variable)?,
        };
        of(backend).examine(&mut compiler, root, probes)?;
        Ok(compiler)
    }

    /// All of them, without the variants that a suffix selects.
    pub fn supported_archs(&self, probes: &mut Probes<'_>) -> Result<Vec<String>> {
        of(self.backend).supported_archs(self, probes)
    }

    /// Fails, naming the architecture, unless the compiler has them all.
    pub fn check_archs(&self, archs: &[Arch], probes: &mut Probes<'_>) -> Result<()> {
        of(self.backend).check_archs(self, archs, probes)
    }

    pub fn judge_sources(&self, target: &Target, archs: &[Arch]) -> Vec<Diagnostic> {
        of(self.backend).judge_sources(self, target, archs)
    }
}
