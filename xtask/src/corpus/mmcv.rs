//! mmcv, as the torch extension that it is.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::Trial;
use crate::extension_packages::{BUILD_IN_PLACE, MMCV};
use crate::tools::{copy_tree, succeed, test_variable};

const THREE_OPERATORS: &str = r#"schema = 1
[target._ext]
kind = "torch-extension"
sources = ["pytorch/{focal_loss,roi_align,ball_query}.cpp"]
include = ["common"]
[target._ext.cuda]
sources = ["pytorch/cuda/{focal_loss,roi_align,ball_query}_cuda.cu"]
include = ["common/cuda"]
defines = ["MMCV_WITH_CUDA"]
[target._ext.rocm]
defines = ["HIP_DIFF"]
archs = ["gfx803"]
"#;

const WHOLE_LIBRARY: &str = r#"schema = 1
[target._ext]
kind = "torch-extension"
sources = ["pytorch/*.cpp", "pytorch/cpu/*.cpp"]
include = ["common"]
[target._ext.cuda]
sources = ["pytorch/cuda/*.cu", "pytorch/cuda/*.cpp"]
include = ["pytorch", "common/cuda"]
defines = ["MMCV_WITH_CUDA"]
[target._ext.rocm]
defines = ["MMCV_WITH_HIP"]
archs = ["gfx90a"]
"#;

const COMPARE: &str = r#"
import glob, importlib.util, torch, torchvision
spec = importlib.util.spec_from_file_location("_ext", glob.glob("mmcv/_ext*.so")[0])
ext = importlib.util.module_from_spec(spec)
torch.manual_seed(0)
corners = torch.rand(500, 2) * 40
boxes, scores = torch.cat([corners, corners + torch.rand(500, 2) * 20], 1), torch.rand(500)
kept = ext.nms(boxes, scores, iou_threshold=0.5, offset=0)
assert 0 < len(kept) < 500 and torch.equal(kept, torchvision.ops.nms(boxes, scores, 0.5))
image, rois = torch.rand(2, 3, 32, 32), torch.cat([torch.randint(2, (500, 1)), boxes], 1)
pooled, unused = torch.zeros(500, 3, 7, 5), torch.zeros(0)
ext.roi_align_forward(image, rois, pooled, unused, unused, 7, 5, 0.5, 2, 1, True)
torch.testing.assert_close(pooled, torchvision.ops.roi_align(image, rois, (7, 5), 0.5, 2, True))
"#;

impl Trial<'_> {
    fn compile_for_rocm(&self, package: &Path, manifest: &str, sources: usize) -> Result<()> {
        let tree = self.out.with_file_name("copy");
        succeed(&mut copy_tree(&package.join("mmcv/ops/csrc"), &tree))?;
        std::fs::write(tree.join("kernelwright.toml"), manifest)?;
        let state = || -> Result<Vec<(PathBuf, SystemTime)>> {
            let entries = walkdir::WalkDir::new(&tree).sort_by_file_name().into_iter().flatten();
            entries.map(|entry| Ok((entry.path().to_owned(), entry.metadata()?.modified()?))).collect()
        };
        let before = state()?;
        let mut command = Command::new(&self.program);
        command
            .arg("build")
            .arg(&tree)
            .args(["--backend", "rocm", "--no-link", "--keep-going", "--out"])
            .arg(&self.out);
        command.arg("--torch").arg(test_variable("KERNELWRIGHT_TEST_TORCH_ROCM")?);
        succeed(command.env("ROCM_PATH", test_variable("KERNELWRIGHT_TEST_ROCM6")?))?;
        // A batch is one object, so the sources are counted.
        let database = std::fs::read(self.out.join("rocm-release/compile_commands.json"))?;
        let compiled = serde_json::from_slice::<Vec<serde_json::Value>>(&database)?.len();
        ensure!(compiled == sources, "{compiled} sources, not {sources}");
        ensure!(state()? == before, "the sources' tree has changed");
        Ok(())
    }

    pub(super) fn mmcv_gfx803(&self, package: &Path) -> Result<String> {
        self.compile_for_rocm(package, THREE_OPERATORS, 6)?;
        Ok("mmcv-full: focal_loss, roi_align and ball_query compile for gfx803".to_owned())
    }

    pub(super) fn mmcv_rocm(&self, package: &Path) -> Result<String> {
        self.compile_for_rocm(package, WHOLE_LIBRARY, 58 + 78)?;
        Ok("mmcv: all 58 .cu and 78 .cpp files compile for gfx90a, and the tree is untouched".to_owned())
    }

    pub(super) fn mmcv_cpu(&self, root: &Path) -> Result<String> {
        std::fs::create_dir_all(&self.out)?;
        let tree = MMCV.copy_with_our_import(root, &self.out)?;
        for arguments in [&BUILD_IN_PLACE[..], &["-c", COMPARE]] {
            let mut python = Command::new(test_variable("KERNELWRIGHT_TEST_TORCH")?.join("bin/python"));
            python.arg("-B").args(arguments).current_dir(&tree).env("PYTHONPATH", root.join("python"));
            succeed(python.env("KERNELWRIGHT_PROGRAM", &self.program))?;
        }
        Ok("mmcv: built by its own setup.py, its nms and roi_align agree with torchvision's".to_owned())
    }
}
