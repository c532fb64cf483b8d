//! Finding, questioning and installing compilers.

pub mod archs;
pub mod checks;
mod device_compiler;
mod gpus;
mod host_compiler;
pub mod install;
mod locate;
pub mod probes;
pub mod profile;
pub mod python;
pub mod signatures;
pub mod torch;

use std::path::PathBuf;

use self::install::{Installer, Tool};
use self::probes::Probes;
use self::profile::Profile;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::vocabulary::Backend;

pub use self::device_compiler::DeviceCompiler;
pub use self::host_compiler::HostTools;
pub use self::locate::matching;

/// Variables by which any compiler's results change behind its command line.
const SEARCH_VARIABLES: [&str; 4] = ["CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH"];

#[derive(Debug)]
pub struct Toolchain {
    pub backend: Backend,
    pub host: HostTools,
    pub device: Option<DeviceCompiler>,
    /// Changes when a variable that the compilers read does.
    pub ambience: String,
}

impl Toolchain {
    pub fn find(
        backend: Backend,
        installer: &Installer<'_>,
        probes: &mut Probes<'_>,
        reporter: &mut dyn Reporter,
    ) -> Result<Self> {
        let environment = installer.environment;
        let profile = Profile::of(backend);
        let located = match profile {
            Some(profile) => {
                Some(installer.require(Tool::toolkit(profile), reporter, || locate::toolkit(profile, environment))?)
            }
            None => None,
        };
        let host = installer.require(Tool::host_compiler(), reporter, || HostTools::find(backend, environment))?;
        let device = match profile.zip(located) {
            Some((profile, located)) => Some(DeviceCompiler::examine(backend, profile, located, probes)?),
            None => None,
        };
        let read = profile.into_iter().flat_map(|profile| &profile.read_variables).map(String::as_str);
        let ambience =
            read.chain(SEARCH_VARIABLES).map(|name| format!("{name}={:?}\n", environment.get(name))).collect();
        Ok(Self { backend, host, device, ambience })
    }
}

pub fn find_ninja(installer: &Installer<'_>, reporter: &mut dyn Reporter) -> Result<PathBuf> {
    let environment: &Environment = installer.environment;
    let installed =
        || install::installed(environment, "ninja").map(|prefix| prefix.join("bin/ninja")).find(|path| path.is_file());
    installer.require(Tool::ninja(), reporter, || {
        Ok(environment.program("ninja").or_else(|| environment.program("ninja-build")).or_else(installed))
    })
}
