//! Reads a `setup.py`'s compiler flags, which also choose architectures and folders, and are written for nvcc.

use crate::diagnostic::{Diagnostic, quoted_list};
use crate::translate::translate_define;
use crate::vocabulary::{Backend, Define};

/// nvcc's options for its own parts, with and without a value. They change no result that hipcc could give.
const NVCC_VALUED: [&str; 16] = [
    "-Xptxas",
    "--ptxas-options",
    "-Xfatbin",
    "-Xcudafe",
    "-Xnvlink",
    "-t",
    "--threads",
    "-maxrregcount",
    "--maxrregcount",
    "-ccbin",
    "--compiler-bindir",
    "-diag-suppress",
    "--diag-suppress",
    "--split-compile",
    "-static-global-template-stub",
    "--compress-mode",
];
const NVCC_BARE: [&str; 15] = [
    "--expt-relaxed-constexpr",
    "--expt-extended-lambda",
    "--extended-lambda",
    "--use_fast_math",
    "-use_fast_math",
    "-lineinfo",
    "--generate-line-info",
    "--resource-usage",
    "-res-usage",
    "--extra-device-vectorization",
    "-allow-unsupported-compiler",
    "--allow-unsupported-compiler",
    "--forward-unknown-to-host-compiler",
    "-Wno-deprecated-gpu-targets",
    "-G",
];

/// What was taken out of the flags.
#[derive(Debug, Default)]
pub struct Taken {
    pub include: Vec<String>,
    pub rdc: Option<bool>,
    /// From `-gencode`, `-code` and `--offload-arch`.
    images: Vec<String>,
    /// From `-arch`, which `-code` overrides.
    shorthands: Vec<String>,
    has_code: bool,
    dropped: Vec<String>,
}

pub(super) struct Flags<'a>(pub &'a [String]);

impl<'a> Flags<'a> {
    /// Takes `NAME VALUE` or `NAME=VALUE` from the front.
    pub fn valued(&mut self, names: &[&str]) -> Option<&'a str> {
        let (first, rest) = self.0.split_first()?;
        let (value, rest) = match first.split_once('=') {
            Some((name, value)) if names.contains(&name) => (value, rest),
            _ if names.contains(&first.as_str()) => rest.split_first().map(|(value, rest)| (value.as_str(), rest))?,
            _ => return None,
        };
        self.0 = rest;
        Some(value)
    }

    /// Takes `-X VALUE` or `-XVALUE` from the front.
    fn joined(&mut self, name: &str) -> Option<&'a str> {
        let value = self.0.first()?.strip_prefix(name)?;
        if value.is_empty() {
            return self.valued(&[name]);
        }
        self.0 = &self.0[1..];
        Some(value)
    }

    fn bare(&mut self, names: &[&str]) -> bool {
        self.0.first().is_some_and(|first| names.contains(&first.as_str())) && self.next().is_some()
    }

    pub fn next(&mut self) -> Option<&'a String> {
        self.0.split_off_first()
    }
}

impl Taken {
    /// The flags that remain.
    pub fn sift_for_host(&mut self, flags: &[String], backend: Backend) -> Vec<String> {
        let (mut flags, mut kept) = (Flags(flags), Vec::new());
        while !flags.0.is_empty() {
            self.take_common(&mut flags, backend, &mut kept);
        }
        kept
    }

    pub fn sift_for_device(&mut self, flags: &[String], backend: Backend) -> Vec<String> {
        let (mut flags, mut kept) = (Flags(flags), Vec::new());
        while !flags.0.is_empty() {
            let is_taken = self.take_code_generation(&mut flags, backend)
                || (backend == Backend::Rocm && self.adapt_to_hipcc(&mut flags, &mut kept));
            if !is_taken {
                self.take_common(&mut flags, backend, &mut kept);
            }
        }
        kept
    }

    fn take_common(&mut self, flags: &mut Flags<'_>, backend: Backend, kept: &mut Vec<String>) {
        if let Some(folder) = flags.joined("-I") {
            return self.include.push(folder.to_owned());
        }
        for option in ["-D", "-U"] {
            if let Some(text) = flags.joined(option) {
                let translated =
                    text.parse().ok().filter(|_| backend == Backend::Rocm).map(|define| translate_define(&define));
                return kept.push(format!("{option}{}", translated.as_deref().unwrap_or(text)));
            }
        }
        let flag = flags.next();
        // What is passed on to another tool is not ours to read.
        let passes_on = flag.is_some_and(|flag| flag.starts_with("-X") || flag.ends_with("-options"))
            && !flag.is_some_and(|flag| flag.contains('='));
        kept.extend(flag.into_iter().chain(passes_on.then(|| flags.next()).flatten()).cloned());
    }

    fn take_code_generation(&mut self, flags: &mut Flags<'_>, backend: Backend) -> bool {
        let names = |list: &str, vendor: Backend| {
            let words = list.split(|c: char| ",[]\"'\\ ".contains(c));
            words.filter(|word| !word.is_empty() && vendor == backend).map(str::to_owned).collect::<Vec<_>>()
        };
        if let Some(value) = flags.valued(&["-gencode", "--generate-code"]) {
            self.images.extend(names(value.split_once("code=").map_or(value, |(_, code)| code), Backend::Cuda));
        } else if let Some(value) = flags.valued(&["-code", "--gpu-code"]) {
            self.images.extend(names(value, Backend::Cuda));
            self.has_code = true;
        } else if let Some(value) = flags.valued(&["-arch", "--gpu-architecture"]) {
            let with_ptx = |name: String| if name.starts_with("sm_") { name + "+PTX" } else { name };
            self.shorthands.extend(names(value, Backend::Cuda).into_iter().map(with_ptx));
        } else if let Some(value) = flags.valued(&["--offload-arch", "--amdgpu-target"]) {
            self.images.extend(names(value, Backend::Rocm));
        } else if let Some(value) = flags.valued(&["-rdc", "--relocatable-device-code"]) {
            self.rdc = Some(value == "true");
        } else if flags.bare(&["-dc", "--device-c", "-fgpu-rdc"]) {
            self.rdc = Some(true);
        } else {
            return flags.bare(&["-fno-gpu-rdc"]);
        }
        true
    }

    fn adapt_to_hipcc(&mut self, flags: &mut Flags<'_>, kept: &mut Vec<String>) -> bool {
        let before = flags.0;
        if let Some(value) = flags.valued(&["-Xcompiler", "--compiler-options"]) {
            let words = value.split(',').flat_map(|part| shlex::split(part).unwrap_or_else(|| vec![part.to_owned()]));
            kept.extend(words.flat_map(|word| ["-Xarch_host".to_owned(), word]));
        } else if flags.valued(&NVCC_VALUED).is_some() || flags.bare(&NVCC_BARE) {
            self.dropped.push(before[..before.len() - flags.0.len()].join(" "));
        }
        flags.0.len() < before.len()
    }

    pub fn archs(self) -> Vec<String> {
        [self.images, if self.has_code { Vec::new() } else { self.shorthands }].concat()
    }

    pub fn dropped_note(&self) -> Option<Diagnostic> {
        let message = format!(
            "hipcc is not given nvcc's own {}",
            quoted_list(self.dropped.iter().map(|flag| format!("`{flag}`")))
        );
        (!self.dropped.is_empty()).then(|| Diagnostic::note("nvcc-flag", message))
    }
}

/// The macros that `-D` options among `flags` leave defined.
pub fn defines_in(flags: &[String]) -> Vec<Define> {
    let (mut flags, mut defines) = (Flags(flags), Vec::<Define>::new());
    while !flags.0.is_empty() {
        if let Some(text) = flags.joined("-D") {
            defines.extend(text.parse());
        } else if let Some(name) = flags.joined("-U") {
            defines.retain(|define| define.name() != name);
        } else {
            flags.next();
        }
    }
    defines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sift(line: &str, backend: Backend) -> (String, Taken) {
        let (flags, mut taken) = (shlex::split(line).unwrap(), Taken::default());
        (taken.sift_for_device(&flags, backend).join(" "), taken)
    }

    const FLAGS: &str = "-O2 -gencode arch=compute_80,code=[sm_80,compute_80] -arch=sm_90 -I a -Ib -rdc=true \
        -U__CUDA_NO_HALF_OPERATORS__ --threads 4 -Xcompiler -Wall,-fopenmp --use_fast_math --offload-arch=gfx90a";

    #[test]
    fn nvcc_keeps_all_but_what_we_manage() {
        let (kept, taken) = sift(FLAGS, Backend::Cuda);
        assert_eq!(kept, "-O2 -U__CUDA_NO_HALF_OPERATORS__ --threads 4 -Xcompiler -Wall,-fopenmp --use_fast_math");
        assert_eq!((taken.include.join(" "), taken.rdc), ("a b".to_owned(), Some(true)));
        assert_eq!(taken.archs(), ["sm_80", "compute_80", "sm_90+PTX"]);
    }

    #[test]
    fn hipcc_gets_them_in_its_own_words() {
        let (kept, taken) = sift(FLAGS, Backend::Rocm);
        assert_eq!(kept, "-O2 -U__HIP_NO_HALF_OPERATORS__ -Xarch_host -Wall -Xarch_host -fopenmp");
        assert_eq!(taken.dropped, ["--threads 4", "--use_fast_math"]);
        assert_eq!(taken.archs(), ["gfx90a"]);
    }

    #[test]
    fn an_option_without_its_value_is_left_for_the_compiler_to_refuse() {
        assert_eq!(sift("-O2 -I", Backend::Cuda).0, "-O2 -I");
        assert_eq!(sift("-gencode", Backend::Rocm).0, "-gencode");
    }
}
