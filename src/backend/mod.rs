//! Each compiler's command-line dialect.

mod ascend;
mod cpu;
mod cuda;
mod dialect;
mod emulator;
pub mod plain_paths;
mod rocm;

use self::plain_paths::PlainPaths;
use crate::options::Compiler;
use crate::toolchain::Toolchain;
use crate::vocabulary::Backend;

pub use self::cpu::compile_for_host;
pub use self::cuda::check_build_folder;
pub use self::dialect::{Compile, Dialect, Driver, Invocation, Link, Options, response_file, system_folder, words};
pub use self::emulator::VALUE_CHECKS;
pub use self::rocm::{Hipcc, NAMES_ITS_BUNDLES};

pub fn dialect(toolchain: &Toolchain, paths: &mut PlainPaths) -> Box<dyn Dialect> {
    match (toolchain.backend.compiler(), &toolchain.device) {
        (Compiler::Nvcc, Some(nvcc)) => Box::new(cuda::Nvcc::new(nvcc, &toolchain.host, paths)),
        (Compiler::Hipcc, Some(hipcc)) => Box::new(rocm::Hipcc::new(hipcc, &toolchain.device_flags, paths)),
        (Compiler::Emulator, _) => emulator::dialect(toolchain),
        // Compilers that take gcc's options have each their own way to name a device.
        _ if toolchain.backend == Backend::Ascend => ascend::dialect(toolchain, paths),
        _ => Box::new(cpu::HostLinker(toolchain.host.cpp.command())),
    }
}
