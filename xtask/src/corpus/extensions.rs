//! Real torch extensions through their own `setup.py`, with no GPU: tested in the emulator, and built for ROCm.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Trial;
use crate::extension_packages::{BUILD_IN_PLACE, CONVOLUTION, GSPLAT, MMCV, Python, SCATTER, TORCHSORT};
use crate::simulated::ARCH;
use crate::tools::{files_ending_in, json_lines, succeed};

/// What the packages import.
const REQUIREMENTS: [&str; 5] = ["mmengine", "opencv-python-headless", "rich", "jaxtyping", "packaging"];

impl Trial<'_> {
    fn python<'a>(&'a self, root: &'a Path) -> Result<Python<'a>> {
        let python = Python { root, program: &self.program };
        std::fs::create_dir_all(&self.out)?;
        succeed(python.with_cpu_torch(&self.out)?.args(["-m", "pip", "install", "--quiet"]).args(REQUIREMENTS))?;
        Ok(python)
    }

    pub(super) fn extensions_emulated(&self, root: &Path) -> Result<String> {
        let (python, mut lines) = (self.python(root)?, Vec::new());
        for package in [TORCHSORT, SCATTER, MMCV] {
            let tree = package.copy_with_our_import(root, &self.out)?;
            succeed(python.with_cpu_torch(&tree)?.args(BUILD_IN_PLACE).env("KERNELWRIGHT_BACKEND", "emulator"))?;
            let ours = root.join("fixtures/corpus/test_extensions.py");
            lines.push(format!("{}: {}", package.name, pytest(&python, &tree, &ours, package.name)?));
        }
        // Only torchsort ships tests. One of them compares with a library that no registry has.
        let tree = self.out.join(TORCHSORT.name);
        std::fs::write(tree.join("fast_soft_sort.py"), "class pytorch_ops: soft_rank = soft_sort = None\n")?;
        let own = pytest(&python, &tree, &tree.join("tests"), "not test_vs_original")?;
        lines.push(format!("torchsort's own tests: {own}"));
        Ok(lines.join("\n"))
    }

    pub(super) fn extensions_rocm(&self, root: &Path) -> Result<String> {
        let python = self.python(root)?;
        for (package, module, with_kernels) in [
            (TORCHSORT, "torchsort.isotonic_cuda", 1),
            (SCATTER, "torch_scatter", 3),
            (GSPLAT, "gsplat.csrc", 1),
            (CONVOLUTION, "causal_conv1d_cuda", 1),
        ] {
            let tree = package.copy_with_our_import(root, &self.out)?;
            succeed(python.with_rocm_torch(&tree)?.args(BUILD_IN_PLACE))?;
            succeed(python.with_rocm_torch(&tree)?.args(["-c", &format!("import torch, {module}")]))?;
            let in_place =
                files_ending_in(&tree, &["so"]).into_iter().filter(|path| !path.starts_with(tree.join("build")));
            let inspect =
                |path| succeed(Command::new(&self.program).args(["inspect", "--message-format", "json"]).arg(path));
            let reports = in_place.map(inspect).collect::<Result<Vec<_>>>()?;
            let records = reports.iter().flat_map(|report| json_lines(report));
            let found = records.filter(|record| record["archs"] == serde_json::json!([ARCH])).count();
            ensure!(found >= with_kernels, "only {found} modules of {} have code for {ARCH}", package.name);
        }
        Ok(format!("torchsort, torch-scatter, gsplat and causal-conv1d build for {ARCH}, and import into the stand-in"))
    }
}

/// Returns the summary.
fn pytest(python: &Python<'_>, tree: &Path, tests: &Path, chosen: &str) -> Result<String> {
    let mut pytest = python.with_cpu_torch(tree)?;
    pytest.args(["-m", "pytest", "-q", "-p", "kernelwright.pytest_plugin", "-p", "no:cacheprovider"]);
    let output = pytest.args(["--kernelwright-emulate", "-k", chosen]).arg(tests).output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{said}");
    Ok(said.lines().last().context("pytest printed nothing")?.to_owned())
}
