//! bisheng, in both generations of its command line.

use super::Dialect;
use super::cpu::HostLinker;
use super::plain_paths::PlainPaths;
use crate::toolchain::Toolchain;

pub fn dialect(toolchain: &Toolchain, _paths: &mut PlainPaths) -> Box<dyn Dialect> {
    Box::new(HostLinker(toolchain.host.cpp.command()))
}
