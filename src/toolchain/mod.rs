//! Finding, questioning and installing compilers.

mod arch;
pub mod archs;
pub mod cann;
pub mod checks;
mod choice;
mod device_compiler;
#[cfg(feature = "simulator")]
pub mod disassembler;
mod host_compiler;
mod host_release;
pub mod install;
mod known_bad;
pub mod locate;
mod path_patterns;
pub mod probes;
pub mod profile;
pub mod python;
pub mod signatures;
pub mod socs;
pub mod torch;
mod vendors;
mod wrappers;

use std::path::PathBuf;

use self::archs::Arch;
use self::install::{Installer, Tool};
use self::locate::Located;
use self::probes::Probes;
use self::profile::Profile;
use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::host::environment::Environment;
use crate::options::{Compiler, Flags};
use crate::vocabulary::{Backend, Version};

pub use self::device_compiler::DeviceCompiler;
pub use self::host_compiler::HostTools;
pub use self::path_patterns::matching;

/// Variables by which any compiler finds headers that its command line does not show.
const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"];
/// The others by which its results change.
const OTHER_VARIABLES: [&str; 5] =
    ["LIBRARY_PATH", "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH"];

#[derive(Debug)]
pub struct Toolchain {
    pub backend: Backend,
    pub host: HostTools,
    pub device: Option<DeviceCompiler>,
    /// The name and version of the compiler that matters most: `nvcc 13.0`, or `gcc 12.2.0` if there is no device.
    pub release: String,
    /// What the host compiler builds for; `None` if it does not tell, or a dry run did not ask.
    pub host_triple: Option<String>,
    /// Whether the host compilers take `-ffile-prefix-map`.
    pub host_maps_paths: bool,
    /// Changes when a variable that the compilers read does.
    pub compiler_variables: String,
    /// What all variables give the C++ compiler.
    pub host_flags: Flags,
    /// What all variables give the device compiler.
    pub device_flags: Flags,
    /// The folders that such variables add to the search for headers.
    pub include_path: Vec<PathBuf>,
    /// Likewise, for libraries.
    pub library_path: Vec<PathBuf>,
    /// Whether the linker can list the files that it reads.
    pub linker_reports: bool,
}

impl Toolchain {
    pub fn describe(&self) -> String {
        self.device.as_ref().map_or_else(|| self.host.cpp.describe(), DeviceCompiler::describe)
    }

    /// It passes over a toolkit that lacks `archs`, unless a variable names it.
    pub fn find(
        backend: Backend,
        archs: &[Arch],
        installer: &Installer<'_>,
        probes: &mut Probes<'_>,
        reporter: &mut dyn Reporter,
    ) -> Result<Self> {
        let find_device = |profile| choice::device_compiler(backend, profile, archs, installer, probes, reporter);
        let device = Profile::of(backend).map(find_device).transpose()?;
        let host =
            installer.require(Tool::host_compiler(), reporter, || HostTools::find(backend, installer.environment))?;
        Self::of(backend, host, device, probes)
    }

    /// From tools that have been found.
    pub fn of(
        backend: Backend,
        mut host: HostTools,
        device: Option<DeviceCompiler>,
        probes: &mut Probes<'_>,
    ) -> Result<Self> {
        let (environment, profile) = (probes.environment, Profile::of(backend));
        let read = profile.into_iter().flat_map(|profile| &profile.read_variables).map(String::as_str);
        let flags = read.clone().filter_map(|name| shlex::split(&environment.text(name)?));
        let of_device: Vec<_> = device.iter().flat_map(|device| device.flags.clone()).chain(flags.flatten()).collect();
        let device_flags = Flags::parse(&of_device, backend.compiler());
        let variables = read.chain(INCLUDE_VARIABLES).chain(OTHER_VARIABLES);
        let compiler_variables = variables.map(|name| format!("{name}={:?}\n", environment.get(name))).collect();
        let folders = |name| environment.get(name).into_iter().flat_map(std::env::split_paths);
        for compiler in [&mut host.cpp, &mut host.c, &mut host.for_nvcc] {
            compiler.look_behind(probes)?;
        }
        let release = match &device {
            Some(device) => device.name(),
            None => host.cpp.name(probes)?,
        };
        let mut host_maps_paths = true;
        for compiler in [&host.cpp, &host.c, &host.for_nvcc] {
            host_maps_paths &= compiler.release(probes)?.is_none_or(|release| release.maps_paths());
        }
        Ok(Self {
            backend,
            host_maps_paths,
            host_flags: Flags::parse(&[&host.cpp.arguments[..], &host.cpp_flags].concat(), Compiler::Gcc),
            device_flags,
            host_triple: host.cpp.triple(probes)?,
            linker_reports: host.cpp.linker_reports(&host.link_flags, probes)?,
            host,
            device,
            release,
            compiler_variables,
            include_path: INCLUDE_VARIABLES.into_iter().flat_map(folders).collect(),
            library_path: folders("LIBRARY_PATH").collect(),
        })
    }
}

/// The root and version of each working toolkit: those at `extra_roots`, then the machine's in a build's order.
pub fn toolkits(backend: Backend, extra_roots: &[PathBuf], environment: &Environment) -> Vec<(PathBuf, Version)> {
    let Some(profile) = Profile::of(backend) else { return Vec::new() };
    let named = extra_roots.iter().filter_map(|root| locate::in_prefix(profile, &environment.absolute(root), "a flag"));
    let mut probes = Probes::in_memory(environment);
    let with_version = |located: Located| {
        Some((located.root.clone(), DeviceCompiler::examine(backend, profile, located, &mut probes).ok()?.version))
    };
    named.chain(locate::all(profile, environment)).filter_map(with_version).collect()
}

pub fn find_ninja(installer: &Installer<'_>, reporter: &mut dyn Reporter) -> Result<PathBuf> {
    installer.require(Tool::ninja(), reporter, || Ok(ninja(installer.environment)))
}

pub fn ninja(environment: &Environment) -> Option<PathBuf> {
    let installed =
        || install::installed(environment, "ninja").map(|prefix| prefix.join("bin/ninja")).find(|path| path.is_file());
    environment.program("ninja").or_else(|| environment.program("ninja-build")).or_else(installed)
}
