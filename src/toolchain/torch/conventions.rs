//! What `torch.utils.cpp_extension` gives a compiler, worked out from the installed files.

use std::path::{Path, PathBuf};

use regex::bytes::Regex;

use super::Torch;
use crate::binary;
use crate::host::files::parent;
use crate::toolchain::matching;
use crate::vocabulary::{Backend, Version};

/// Beyond the toolkit's own headers, of which a second copy must not be mixed in.
const TOOLKIT_PACKAGES: [&str; 4] = ["cuda_runtime", "cuda_nvcc", "cuda_cccl", "cuda_crt"];

impl Torch {
    /// conda keeps torch's headers and libraries with those of its whole environment.
    fn conda_prefix(&self) -> Option<&Path> {
        self.folder.ancestors().nth(4).filter(|prefix| prefix.join("include/ATen").is_dir())
    }

    /// The folders of torch's own headers.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let roots = [Some(self.folder.as_path()), self.conda_prefix()].into_iter().flatten();
        let older = if self.hip.is_some() { "include/THH" } else { "include/THC" };
        let folders = roots.flat_map(|root| {
            ["include", "include/torch/csrc/api/include", "include/TH", older].map(|below| root.join(below))
        });
        folders.filter(|folder| folder.is_dir()).collect()
    }

    /// The wheels of cuBLAS and the like that torch depends on. Its headers need theirs, which a toolkit may lack.
    pub fn vendor_folders(&self, below: &str) -> Vec<PathBuf> {
        let mut folders = matching(parent(&self.folder), &format!("nvidia/*/{below}"));
        folders.retain(|folder| !TOOLKIT_PACKAGES.iter().any(|package| parent(folder).ends_with(package)));
        folders
    }

    pub fn library(&self, name: &str) -> Option<PathBuf> {
        let roots = [Some(self.folder.as_path()), self.conda_prefix()].into_iter().flatten();
        roots.map(|root| root.join(format!("lib/lib{name}.so"))).find(|file| file.is_file())
    }

    /// The libraries to link.
    pub fn library_names(backend: Backend, with_python: bool) -> Vec<&'static str> {
        let mut names = vec!["c10", "torch", "torch_cpu"];
        names.extend(with_python.then_some("torch_python"));
        names.extend(backend.abilities().torch.libraries.iter().map(String::as_str));
        names
    }

    pub fn standard(&self) -> String {
        let stated = search(&self.folder.join("utils/cpp_extension.py"), r#"cpp_flag_prefix \+ ['"](c\+\+\d\d)"#);
        let usual = if self.version >= Version(2, 12) { "c++20" } else { "c++17" };
        stated.map_or_else(|| usual.to_owned(), |mut groups| groups.remove(0))
    }

    /// Whether its `std::string` is that of libstdc++'s C++11 ABI. `None` if it has no library to tell by.
    pub fn has_cxx11_abi(&self) -> Option<bool> {
        Some(search(&self.library("c10")?, "St7__cxx11").is_some())
    }

    /// Through 2.8, pybind11 shares its types only between modules that name the same compiler.
    pub fn pybind_defines(&self) -> Vec<String> {
        let library = self.library("torch_python").filter(|_| self.version < Version(2, 9));
        let pattern = r"__pybind11_internals_v\d+(_[a-z]+)(_libstdcpp|_libcpp)(_cxxabi\d+)__";
        let values = library.and_then(|library| search(&library, pattern)).unwrap_or_default();
        let names = ["COMPILER_TYPE", "STDLIB", "BUILD_ABI"];
        names.iter().zip(values).map(|(name, value)| format!("PYBIND11_{name}=\"{value}\"")).collect()
    }

    /// The macros that only the device compiler is given.
    pub fn device_defines(&self, backend: Backend) -> Vec<&'static str> {
        let mut defines: Vec<_> = backend.abilities().torch.device_defines.iter().map(String::as_str).collect();
        if backend.translates_to_hip() && self.version >= Version(2, 8) {
            defines.push("HIP_ENABLE_WARP_SYNC_BUILTINS=1");
        }
        defines
    }
}

/// The groups of the first match in a file.
fn search(path: &Path, pattern: &str) -> Option<Vec<String>> {
    let bytes = binary::map(path).ok()?;
    let found = Regex::new(&format!("(?-u){pattern}")).ok()?.captures(&bytes)?;
    Some(found.iter().skip(1).flatten().map(|group| String::from_utf8_lossy(group.as_bytes()).into_owned()).collect())
}
