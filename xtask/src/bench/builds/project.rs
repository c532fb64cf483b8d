//! A generated operator library: modules of 25 sources, each with seven headers of its own, over twenty shared ones.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

const MODULE_SOURCES: usize = 25;
const MODULE_HEADERS: usize = 6;
const SHARED_HEADERS: usize = 20;
const INCLUDE: [&str; 3] = ["include", "common", "third_party"];
const DEFINE: &str = "OPS_EXPORTS";

pub struct Project {
    pub root: PathBuf,
    pub backend: &'static str,
    sources: Vec<String>,
}

impl Project {
    /// C++ for `cpu`, and CUDA for `rocm`.
    pub fn generate(root: &Path, backend: &'static str, count: usize) -> Result<Self> {
        let (suffix, is_cuda) = if backend == "cpu" { ("cpp", false) } else { ("cu", true) };
        let source = |index: usize| format!("src/module{}/op{index}.{suffix}", index / MODULE_SOURCES);
        let project = Self { root: root.to_owned(), backend, sources: (0..count).map(source).collect() };
        let header = |path: String, name: String, includes: &[String]| {
            project.write(&path, &format!("#pragma once\n{}", code(&name, includes, is_cuda)))
        };
        let runtime = if is_cuda { "<cuda_runtime.h>" } else { "<cstring>" };
        header("third_party/base.h".into(), "base".into(), &["<cstddef>", "<cstdint>", runtime].map(Into::into))?;
        for index in 0..SHARED_HEADERS {
            let above = if index == 0 { "<base.h>".into() } else { format!("\"shared{}.h\"", (index - 1) / 2) };
            header(format!("common/shared{index}.h"), format!("shared{index}"), &[above])?;
        }
        let shared = |seed: usize| format!("\"shared{}.h\"", seed % SHARED_HEADERS);
        let public = |module: usize, seed: usize| format!("\"module{module}/api{}.h\"", seed % MODULE_HEADERS);
        for module in 0..count.div_ceil(MODULE_SOURCES) {
            for index in 0..MODULE_HEADERS {
                let path = format!("include/module{module}/api{index}.h");
                header(path, format!("api{module}_{index}"), &[shared(module + index * 3), "<cstdint>".into()])?;
            }
            header(format!("src/module{module}/detail.h"), format!("detail{module}"), &[public(module, 0)])?;
        }
        for (index, path) in project.sources.iter().enumerate() {
            let module = index / MODULE_SOURCES;
            let includes = [
                "\"detail.h\"".into(),
                public(module, index),
                public(module / 2, index + 1),
                shared(index),
                "<climits>".into(),
            ];
            project.write(path, &(code(&format!("op{index}"), &includes, is_cuda) + &entry(index, is_cuda)))?;
        }
        project.write_manifests(suffix)?;
        Ok(project)
    }

    /// CMake gets the same flags, and a list of sources, which spares it a search on each build.
    fn write_manifests(&self, suffix: &str) -> Result<()> {
        let lists = format!("sources = [\"src/**/*.{suffix}\"]\ninclude = {INCLUDE:?}\ndefines = [\"{DEFINE}\"]");
        self.write("kernelwright.toml", &format!("schema = 1\n\n[target.ops]\n{lists}\n"))?;
        let cmake = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(ops CXX)\nadd_library(ops SHARED\n{})\n\
             set_target_properties(ops PROPERTIES DEFINE_SYMBOL {DEFINE})\n\
             target_include_directories(ops PRIVATE {})\ntarget_compile_options(ops PRIVATE -std=c++17 -O3)\n\
             target_link_options(ops PRIVATE -Wl,--no-undefined -pthread)\n",
            self.sources.join("\n"),
            INCLUDE.join(" "),
        );
        self.write("CMakeLists.txt", &cmake)
    }

    /// Changes the code of one source, differently in each round.
    pub fn edit(&self, round: usize) -> Result<()> {
        let path = &self.sources[self.sources.len() / 2];
        let text = fs::read_to_string(self.root.join(path))?;
        self.write(path, &format!("{text}int edit{round}() {{ return {round}; }}\n"))
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        Ok(fs::write(path, text)?)
    }
}

/// Includes, and about fifty lines of functions.
fn code(name: &str, includes: &[String], is_cuda: bool) -> String {
    let mut text: String = includes.iter().map(|header| format!("#include {header}\n")).collect();
    let space = if is_cuda { "__host__ __device__ " } else { "" };
    for step in 0..5 {
        let _ = write!(
            text,
            "
// Step {step} of {name}: a weighted sum of the values in a window.
{space}inline float {name}_step{step}(const float* values, std::int64_t size, std::int64_t at) {{
  float sum = 0;
  for (std::int64_t offset = -{step}; offset <= {step}; ++offset) {{
    if (at + offset >= 0 && at + offset < size) sum += values[at + offset] / (1 + offset * offset);
  }}
  return sum;
}}
"
        );
    }
    text
}

fn entry(index: usize, is_cuda: bool) -> String {
    let value = (0..5).map(|step| format!("op{index}_step{step}(in, size, at)")).collect::<Vec<_>>().join(" + ");
    let parameters = "const float* in, float* out, std::int64_t size";
    if !is_cuda {
        return format!(
            "\nvoid op{index}({parameters}) {{\n  for (std::int64_t at = 0; at < size; ++at) out[at] = {value};\n}}\n"
        );
    }
    format!(
        "
__global__ void op{index}_kernel({parameters}) {{
  std::int64_t at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < size) out[at] = {value};
}}

cudaError_t op{index}({parameters}, cudaStream_t stream) {{
  op{index}_kernel<<<(size + 255) / 256, 256, 0, stream>>>(in, out, size);
  return cudaGetLastError();
}}
"
    )
}
