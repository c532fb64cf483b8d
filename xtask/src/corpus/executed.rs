//! Real libraries' kernels, executed as gfx942 machine code and compared with references on the host.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Trial;
use crate::simulated::{ARCH, Simulated};
use crate::tools::test_variable;

/// Each of candle's sources, and the program in `fixtures/corpus` that loads its module.
const CANDLE_DRIVERS: [(&str, &str); 3] =
    [("reduce", "candle-reductions"), ("sort", "candle-sorts"), ("quantized", "candle-quantised")];

impl Trial<'_> {
    fn gpu(&self) -> Simulated<'_> {
        Simulated { program: &self.program, out: &self.out }
    }

    /// Returns the number of kernels that the driver found right. It fails if any is wrong.
    fn drive(&self, root: &Path, driver: &str, flags: &[String], module: Option<PathBuf>) -> Result<usize> {
        let source = root.join("fixtures/corpus").join(driver).with_extension("cu");
        let program = self.gpu().build(&source, "executable", flags)?;
        let output = self.gpu().command("simulate")?.arg("--").arg(program).args(module).output()?;
        let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let right = printed.lines().filter(|line| line.ends_with(": right")).count();
        ensure!(output.status.success() && right > 0, "{driver} failed:\n{printed}{errors}");
        Ok(right)
    }

    pub(super) fn candle_executed(&self, package: &Path, root: &Path) -> Result<String> {
        let mut right = 0;
        for (source, driver) in CANDLE_DRIVERS {
            let module = self.gpu().build(&package.join(format!("src/{source}.cu")), "device-code", &[])?;
            right += self.drive(root, driver, &[], Some(module))?;
        }
        Ok(format!("candle-kernels: {right} kernels agree with the host on {ARCH}"))
    }

    pub(super) fn ggml_executed(&self, package: &Path, root: &Path) -> Result<String> {
        let ggml = package.join("llama.cpp/ggml");
        let folders = ["include", "src", "src/ggml-cuda"].map(|folder| format!("-I{}", ggml.join(folder).display()));
        self.drive(root, "ggml-experts", &[&folders[..], &["-DGGML_USE_HIP".to_owned()]].concat(), None)?;
        Ok(format!("ggml-cuda: its own branch for ROCm sorts tokens by expert correctly on {ARCH}"))
    }

    /// Kernels that are written in PTX: each driver, with the folders of the library that it includes.
    pub(super) fn ptx_executed(&self, drivers: &[(&str, Vec<PathBuf>)], root: &Path) -> Result<String> {
        for (driver, folders) in drivers {
            self.drive(
                root,
                driver,
                &Vec::from_iter(folders.iter().map(|folder| format!("-I{}", folder.display()))),
                None,
            )?;
        }
        let names: Vec<_> = drivers.iter().map(|(driver, _)| *driver).collect();
        Ok(format!("{}: right on {ARCH}", names.join(", ")))
    }

    pub(super) fn mmcv_executed(&self, package: &Path, root: &Path) -> Result<String> {
        let common = package.join("mmcv/ops/csrc/common");
        let flags = [
            format!("-I{}", common.display()),
            format!("-I{}", common.join("cuda").display()),
            format!("--torch={}", test_variable("KERNELWRIGHT_TEST_TORCH_ROCM")?.display()),
            "-DMMCV_WITH_HIP".to_owned(),
        ];
        let source = root.join("fixtures/corpus/mmcv-carafe-kernel.cu");
        let module = self.gpu().build(&source, "device-code", &flags)?;
        self.drive(root, "mmcv-carafe", &[], Some(module))?;
        Ok(format!("mmcv: its own branch for ROCm sums CARAFE's gradient correctly on {ARCH}"))
    }
}
