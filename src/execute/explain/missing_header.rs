//! Works out whose header is missing, and so what the cure is.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::diagnostic::{Diagnostic, nearest, quoted_list};
use crate::host::files::{parent, relative};
use crate::sources::discover;
use crate::sources::file::is_header;
use crate::sources::infer_includes::HeaderIndex;
use crate::sources::spelling::{self, Spellings};
use crate::vendor::{embedded, headers};

const ADD_ITS_FOLDER: &str = "add its folder with -I, or to `include` in kernelwright.toml";
const GENERATE_IT: &str = "run that step first, and add the folder that it writes to with -I";

static KNOWN: LazyLock<Known> = LazyLock::new(|| embedded(include_str!("../../../toolchains/missing-headers.toml")));

/// `toolchains/missing-headers.toml`, which describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Known {
    templates: Vec<String>,
    schemas: Vec<(String, String)>,
    build_files: Vec<String>,
    generating_commands: Vec<String>,
    usually_generated: Vec<String>,
    foreign: Vec<Foreign>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Foreign {
    names: Vec<String>,
    cure: String,
}

/// The compile that lacks the header.
pub struct Search<'a> {
    pub root: &'a Path,
    pub has_gpu_toolkit: bool,
    pub compiler: Compiler,
}

#[derive(Clone, Copy)]
pub enum Compiler {
    Gcc,
    Clang,
    /// With the major version of its clang.
    Hipcc(u32),
}

impl Search<'_> {
    pub fn diagnostic(&self, name: &Path) -> Diagnostic {
        let hint = self.cure(name, &discover::files_below(self.root));
        Diagnostic::error("missing-header", format!("cannot find the header `{}`", name.display())).hint(hint)
    }

    fn cure(&self, name: &Path, files: &[PathBuf]) -> String {
        let is_toolkits = headers::lookup(name).is_some() || name.starts_with("hip");
        if let Some(mended) = Spellings::of(files).mend(name).filter(|_| !is_toolkits) {
            return spelling::cure(&mended);
        }
        let candidates: Vec<_> = HeaderIndex::new(files).matches(name).map(|path| self.show(path)).collect();
        if !candidates.is_empty() {
            return format!("the tree has {}; {ADD_ITS_FOLDER}", quoted_list(candidates));
        }
        if is_toolkits && !self.has_gpu_toolkit {
            return "it belongs to a GPU toolkit; list this source for the cuda backend only, or leave it out with --exclude"
                .to_owned();
        }
        if is_toolkits || headers::is_hip_name(name) {
            return "it belongs to a library of the GPU toolkit; install that library's development package".to_owned();
        }
        if name == Path::new("omp.h") {
            return self.compiler.openmp_cure();
        }
        let file_name = name.file_name().unwrap_or_default().to_string_lossy();
        if let Some(origin) = self.generator(&file_name, files) {
            return format!("the project's own build system generates it {origin}; {GENERATE_IT}");
        }
        let is_listed = |listed: &String| name.starts_with(listed) || name.as_os_str().eq_ignore_ascii_case(listed);
        if let Some(foreign) = KNOWN.foreign.iter().find(|foreign| foreign.names.iter().any(is_listed)) {
            return foreign.cure.clone();
        }
        let stem = name.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        if KNOWN.usually_generated.iter().any(|ending| stem.ends_with(ending)) {
            return format!(
                "a build system such as CMake or configure usually generates a header of this name; {GENERATE_IT}"
            );
        }
        let own_headers = files.iter().filter(|path| is_header(path)).filter_map(|path| path.file_name()?.to_str());
        match nearest(&file_name, own_headers) {
            Some(near) => {
                format!("did you mean `{}`? If not, add its folder with -I", parent(name).join(near).display())
            }
            None => format!("{ADD_ITS_FOLDER}; if it belongs to a library, install that library's development package"),
        }
    }

    /// What in the tree shows that a header of this name is generated, to follow "generates it".
    fn generator(&self, header: &str, files: &[PathBuf]) -> Option<String> {
        let (stem, suffix) = header.rsplit_once('.').unwrap_or((header, ""));
        let templates = KNOWN.templates.iter().map(|form| form.replace("STEM", stem).replace("SUFFIX", suffix));
        let schemas =
            KNOWN.schemas.iter().filter_map(|(made, from)| Some(format!("{}{from}", header.strip_suffix(made)?)));
        let is_named = |path: &Path, names: &[String]| {
            names.iter().any(|name| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
        };
        let sources: Vec<_> = templates.chain(schemas).collect();
        if let Some(source) = files.iter().find(|path| is_named(path, &sources)) {
            return Some(format!("from `{}`", self.show(source)));
        }
        let generates = |text: &str| {
            let mut calls = KNOWN.generating_commands.iter().flat_map(|command| text.split(command).skip(1));
            calls.any(|call| {
                let mut words = call
                    .split(')')
                    .next()
                    .unwrap_or_default()
                    .split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
                words.any(|word| word.eq_ignore_ascii_case(header))
            })
        };
        let mut build_files = files.iter().filter(|path| is_named(path, &KNOWN.build_files));
        let script = build_files.find(|path| {
            std::fs::read(path).is_ok_and(|text| generates(&String::from_utf8_lossy(&text).to_lowercase()))
        })?;
        Some(format!("in `{}`", self.show(script)))
    }

    fn show(&self, path: &Path) -> String {
        relative(path, self.root).display().to_string()
    }
}

impl Compiler {
    /// The header is each compiler's own, so another one's folder is no cure.
    fn openmp_cure(self) -> String {
        let of_clang = |package: &str| format!("{package} for Debian's or Ubuntu's clang, llvm-openmp for conda's");
        let (compiler, packages) = match self {
            Self::Gcc => ("gcc", "the libgcc-N-dev of its version".to_owned()),
            Self::Clang => ("clang", of_clang("libomp-dev")),
            Self::Hipcc(major) => {
                let others = of_clang(&format!("libomp-{major}-dev"));
                ("hipcc's clang", format!("openmp-extras-dev for AMD's ROCm, {others}"))
            }
        };
        format!(
            "each compiler has an OpenMP of its own, and that of {compiler} is not installed: install it ({packages}), \
             and compile and link with -fopenmp; or put the include and its uses under `#ifdef _OPENMP`"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cure_depends_on_whose_header_it_is() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("config.h.in", ""),
            ("cmake/Limits.hpp.cmake", ""),
            ("tuning.in.cuh", ""),
            ("net.proto", ""),
            ("CMakeLists.txt", "add_library(a listed.h)\nCONFIGURE_FILE (\n  any.txt ${OUT}/lib/sizes.h)"),
            ("cmp.h", ""),
            ("helpers.cuh", ""),
        ];
        std::fs::create_dir(root.path().join("cmake")).unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(root.path().join(name), text).unwrap());
        let search = Search { root: root.path(), has_gpu_toolkit: true, compiler: Compiler::Hipcc(15) };
        for (name, expected) in [
            ("config.h", "generates it from `config.h.in`"),
            ("lib/Limits.hpp", "generates it from `cmake/Limits.hpp.cmake`"),
            ("tuning.cuh", "generates it from `tuning.in.cuh`"),
            ("net.pb.h", "generates it from `net.proto`"),
            ("lib/sizes.h", "generates it in `CMakeLists.txt`"),
            ("lib_version.h", "usually generates"),
            ("omp.h", "libomp-15-dev"),
            ("mpi.h", "MPI"),
            ("Windows.h", "only on Windows"),
            ("torch/extension.h", "--kind torch-extension"),
            ("helper.cuh", "did you mean `helpers.cuh`"),
            ("listed.h", "add its folder"),
        ] {
            let hint = search.diagnostic(Path::new(name)).hint.unwrap();
            assert!(hint.contains(expected), "{name}: {hint}");
        }
    }
}
