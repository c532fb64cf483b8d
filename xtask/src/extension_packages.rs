//! Real torch extensions from PyPI, each with the one line of its `setup.py` that its maintainers would change.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::registry;
use crate::simulated::{ARCH, rocm};
use crate::tools::{copy_tree, succeed, test_variable};

const BUILD_EXTENSION: [&str; 2] =
    ["torch.utils.cpp_extension import BuildExtension", "kernelwright.torch import BuildExtension"];
const IMPORT_LIST: [&str; 2] = ["torch.utils.cpp_extension import (", "kernelwright.torch import ("];
const MODULE: [&str; 2] = ["from torch.utils import cpp_extension", "import kernelwright.torch as cpp_extension"];

pub const TORCHSORT: Package = Package { name: "torchsort", version: "0.1.10", change: MODULE };
pub const SCATTER: Package = Package { name: "torch_scatter", version: "2.1.2", change: IMPORT_LIST };
pub const CONVOLUTION: Package = Package { name: "causal_conv1d", version: "1.7.0", change: IMPORT_LIST };
pub const GSPLAT: Package = Package { name: "gsplat", version: "1.5.3", change: BUILD_EXTENSION };
pub const MMCV: Package = Package { name: "mmcv", version: "2.2.0", change: BUILD_EXTENSION };

pub const BUILD_IN_PLACE: [&str; 4] = ["setup.py", "--quiet", "build_ext", "--inplace"];

pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    change: [&'static str; 2],
}

impl Package {
    pub fn source(&self, root: &Path) -> Result<PathBuf> {
        registry::python_source(root, self.name, self.version)
    }

    /// A fresh copy in `scratch`, since builds write in it.
    pub fn copy(&self, root: &Path, scratch: &Path) -> Result<PathBuf> {
        let copy = scratch.join(self.name);
        succeed(&mut copy_tree(&self.source(root)?, &copy))?;
        Ok(copy)
    }

    pub fn copy_with_our_import(&self, root: &Path, scratch: &Path) -> Result<PathBuf> {
        let (copy, [theirs, ours]) = (self.copy(root, scratch)?, self.change);
        let script = std::fs::read_to_string(copy.join("setup.py"))?;
        ensure!(script.matches(theirs).count() == 1, "{}'s setup.py has no one import to change", self.name);
        std::fs::write(copy.join("setup.py"), script.replace(theirs, ours))?;
        Ok(copy)
    }
}

/// Python with torch 2.13, and with this checkout's package and program.
pub struct Python<'a> {
    pub root: &'a Path,
    pub program: &'a Path,
}

impl Python<'_> {
    pub fn with_cpu_torch(&self, folder: &Path) -> Result<Command> {
        let mut python = Command::new(stand_in()?.join("cpu/bin/python"));
        python.arg("-B").current_dir(folder).env("FORCE_CUDA", "1").env("KERNELWRIGHT_PROGRAM", self.program);
        python.env("PYTHONPATH", self.root.join("python"));
        Ok(python)
    }

    /// The torch is a stand-in, whose GPU functions trap.
    pub fn with_rocm_torch(&self, folder: &Path) -> Result<Command> {
        let mut python = self.with_cpu_torch(folder)?;
        python.env("PYTHONPATH", std::env::join_paths([self.root.join("python"), stand_in()?])?);
        python.env("ROCM_PATH", rocm()?).env("PYTORCH_ROCM_ARCH", ARCH);
        python.env("MAX_JOBS", std::thread::available_parallelism()?.to_string());
        Ok(python)
    }
}

fn stand_in() -> Result<PathBuf> {
    test_variable("KERNELWRIGHT_TEST_TORCH_STAND_IN")
}
