//! Real projects, built unedited through their own Make and CMake with a toolkit's nvcc.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use regex::Regex;

use super::Trial;
use crate::simulated::{Simulated, rocm};
use crate::tools::{copy_tree, files_ending_in, succeed};

/// The libraries that are too large to install, each with what its functions' names start with.
const STAND_INS: [(&str, &str); 3] = [("hipblas", "hipblas"), ("hipfft", "hipfft"), ("rccl", "nccl")];
const WHISPER_UNITS: [&str; 10] =
    ["acc", "argsort", "binbcast", "convert", "cpy", "ggml-cuda", "norm", "rope", "softmax", "sumrows"];
/// LightGBM sizes a buffer for the blocks that the whole data takes, though a leaf may take up to 80. These take 80, and
/// with fewer it writes past that buffer.
const ROWS: usize = 2560;
/// The two devices add gradients in different orders and precisions.
const TOLERANCE: f64 = 1e-4;

impl Trial<'_> {
    fn simulated(&self) -> Simulated<'_> {
        Simulated { program: &self.program, out: &self.out }
    }

    /// Makes a toolkit whose mathematical libraries trap, and a copy of the project, since some build in their tree.
    fn set_up(&self, project: &Path) -> Result<PathBuf> {
        let libraries = self.out.join("stand-ins");
        std::fs::create_dir_all(&libraries)?;
        for (library, start) in STAND_INS {
            let (call, mut functions) = (Regex::new(&format!(r"\b({start}[A-Z]\w*) *\("))?, BTreeSet::new());
            for header in files_ending_in(&rocm()?.join("include").join(library), &["h"]) {
                functions
                    .extend(call.captures_iter(&std::fs::read_to_string(header)?).map(|found| found[1].to_owned()));
            }
            let text: String =
                functions.iter().map(|name| format!("void {name}(void) {{ __builtin_trap(); }}\n")).collect();
            std::fs::write(libraries.join("a.c"), text)?;
            succeed(
                Command::new("cc")
                    .args(["-shared", "-fPIC", "a.c", "-o", &format!("lib{library}.so")])
                    .current_dir(&libraries),
            )?;
        }
        succeed(self.simulated().command("toolkit")?.arg(self.out.join("amd")).env("LIBRARY_PATH", libraries))?;
        succeed(&mut copy_tree(project, &self.out.join("project")))?;
        Ok(self.out.join("project"))
    }

    /// Runs a shell's command line in the project, with the toolkit first on `PATH`.
    fn in_project(&self, line: &str) -> Result<String> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("PATH=$TOOLKIT/bin:$PATH; {line}")]).env("TOOLKIT", self.out.join("amd"));
        succeed(shell.current_dir(self.out.join("project")))
    }

    pub(super) fn bart(&self, package: &Path) -> Result<String> {
        let project = self.set_up(package)?;
        self.in_project("make -j$(nproc) CUDA=1 CUDA_BASE=$TOOLKIT CUDA_LIB=lib64 bart >&2")?;
        succeed(Command::new(&self.program).arg("inspect").arg(project.join("bart")).args(["--for", "gfx942"]))?;
        Ok(format!("BART {} builds whole, with code for gfx942", self.in_project("./bart version")?.trim()))
    }

    pub(super) fn lightgbm(&self, package: &Path, root: &Path) -> Result<String> {
        let project = self.set_up(package)?;
        // In the source package, a folder has the name of the program that CMake would write there.
        self.in_project("cmake -G Ninja -B build -DUSE_CUDA=ON -DBUILD_CLI=OFF && ninja -C build >&2")?;
        std::fs::copy(root.join("fixtures/corpus/boosted-trees.cpp"), project.join("train.cpp"))?;
        self.in_project("c++ train.cpp -Iinclude ./lib_lightgbm.so -Wl,-rpath,$PWD -o train")?;
        std::fs::write(project.join("data.csv"), training_data())?;
        let predict = |device: &str| -> Result<Vec<f64>> {
            succeed(self.simulated().command("simulate")?.args(["--", "./train", device]).current_dir(&project))?;
            let text = std::fs::read_to_string(project.join(device).with_extension("txt"))?;
            Ok(text.lines().map(str::parse).collect::<Result<_, _>>()?)
        };
        let (on_cpu, on_gpu) = (predict("cpu")?, predict("cuda")?);
        let worst = on_cpu.iter().zip(&on_gpu).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        let values = on_gpu.iter().map(|value| value.to_bits()).collect::<BTreeSet<_>>().len();
        let summary =
            format!("LightGBM: {ROWS} predictions, of {values} values, differ from the CPU's by at most {worst:.1e}");
        ensure!(on_cpu.len() == ROWS && on_gpu.len() == ROWS && values > 8 && worst < TOLERANCE, summary);
        Ok(summary)
    }

    pub(super) fn whisper(&self, package: &Path) -> Result<String> {
        self.set_up(&package.join("whisper.cpp"))?;
        let objects = WHISPER_UNITS.map(|name| format!("ggml/src/ggml-cuda/CMakeFiles/ggml-cuda.dir/{name}.cu.o"));
        let configure = "cmake -G Ninja -B build -DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=80";
        self.in_project(&format!("{configure} && ninja -C build {} >&2", objects.join(" ")))?;
        Ok(format!("whisper.cpp configures, and {} of its CUDA sources compile", objects.len()))
    }
}

/// A label and four features in each row. No two splits are equally good.
fn training_data() -> String {
    (0..ROWS).fold(String::new(), |mut text, row| {
        let [a, b, c, d] = [0.618_034, 0.414_214, 0.732_051, 0.236_068].map(|step: f64| (row as f64 * step).fract());
        let _ = writeln!(text, "{:.6},{a:.6},{b:.6},{c:.6},{d:.6}", 3.0 * a + (6.0 * b).sin() + c * d);
        text
    })
}
