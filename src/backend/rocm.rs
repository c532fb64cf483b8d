//! hipcc.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::dialect::{Compile, Dialect, Driver, Invocation, Link, Options, compiler_path, system_folder, words};
use super::plain_paths::PlainPaths;
use crate::matrix_pass;
use crate::options::{Compiler, Flags, PER_THREAD_MACROS, Role};
use crate::toolchain::DeviceCompiler;
use crate::toolchain::archs::Arch;
use crate::vocabulary::Version;

/// With C++20's modules on, clang reads a precompiled header as one, and takes a function's overloads for the host and
/// the device for the same function.
const NO_MODULES: [&str; 2] = ["-Xclang", "-fno-cxx-modules"];

/// From this release on, the symbols of linked device code have a suffix of their own.
pub const NAMES_ITS_BUNDLES: Version = Version(6, 2);

/// An older release's clang may merge the votes of different sets of lanes.
const TAKES_MATRIX_PASS: Version = Version(6, 2);

/// A toolkit stores it, so that its nvcc need not question the compiler again.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hipcc {
    environment: Vec<String>,
    program: String,
    user_flags: Vec<String>,
    /// Those, and the ones that it takes from variables itself.
    #[serde(skip)]
    variable_flags: Flags,
    include: Option<String>,
    /// Whether passing a variable that was never set counts as undefined behaviour, as it does from clang 15 on.
    assumes_set_arguments: bool,
    /// The folder of its runtime library, unless that is the system's.
    runtime_folder: Option<String>,
    version: Version,
}

impl Hipcc {
    pub fn new(hipcc: &DeviceCompiler, variable_flags: &Flags, paths: &mut PlainPaths) -> Self {
        let mut variables = hipcc.variables();
        // `env` takes its options first.
        variables.sort_by_key(|(_, value)| value.is_some());
        let argument = |(name, value): (&str, Option<std::ffi::OsString>)| match value {
            Some(value) => vec![format!("{name}={}", paths.folder(Path::new(&value)))],
            None => words(&["-u", name]),
        };
        let environment = variables.into_iter().flat_map(argument).collect();
        let runtime = hipcc.library_folders.iter().find(|folder| folder.join("libamdhip64.so").exists());
        Self {
            environment,
            program: compiler_path(&hipcc.program, paths),
            user_flags: hipcc.flags.clone(),
            variable_flags: variable_flags.clone(),
            include: hipcc.include.as_ref().and_then(|folder| system_folder(folder, paths)),
            assumes_set_arguments: hipcc.clang.is_none_or(|major| major >= 15),
            runtime_folder: runtime.filter(|folder| !folder.starts_with("/usr/lib")).map(|folder| paths.folder(folder)),
            version: hipcc.version,
        }
    }

    /// clang looks in the toolkit only after `/usr`, where a distribution may have another release of HIP.
    fn own_headers(&self) -> Vec<String> {
        self.include.iter().flat_map(|folder| words(&["-isystem", folder])).collect()
    }

    fn defines_any(&self, options: &Options, macros: &[&str]) -> bool {
        let in_flags = options.device_flags.values(&[Role::Define]).chain(self.variable_flags.values(&[Role::Define]));
        let mut defines = options.defines.iter().map(String::as_str).chain(in_flags);
        defines.any(|define| define.split('=').next().is_some_and(|name| macros.contains(&name)))
    }

    /// Every call names the architectures, or hipcc would look for a GPU.
    fn invocation(&self, options: &Options, flags: &[&str], movable: Vec<String>, tail: Vec<String>) -> Invocation {
        let mut head = vec![self.program.clone()];
        head.extend(options.archs.iter().map(|arch| format!("--offload-arch={}", arch.name)));
        head.extend(options.is_relocatable.then(|| "-fgpu-rdc".to_owned()));
        head.extend(words(flags));
        Invocation {
            environment: self.environment.clone(),
            head,
            movable,
            tail,
            driver: Driver::Hipcc,
            has_hidden_passes: true,
        }
    }
}

impl Dialect for Hipcc {
    fn compile_for_device(&self, options: &Options, compile: Compile<'_>) -> Option<Invocation> {
        let standard = format!("-std={}", options.standard);
        // Until AMD's hipcc has seen `-x`, it puts one before any word that ends as a source does, a folder's included.
        let mut flags = vec!["-x", "hip", &standard, "-D__HIP_PLATFORM_AMD__=1"];
        // nvcc lets a call's status be ignored.
        flags.extend(["-Wno-unused-result", "-Wno-unused-value"]);
        // nvcc does not say where it could not obey `#pragma unroll`.
        flags.push("-Wno-pass-failed");
        // The step of a template's backtrace that is in the user's file must not be the one left out.
        flags.push("-ftemplate-backtrace-limit=0");
        // CUDA code passes values that only one lane has set to functions that shuffle them.
        if self.assumes_set_arguments {
            flags.extend(["-Xclang", "-no-enable-noundef-analysis"]);
        }
        // nvcc saturates a cast of any float to an integer, where clang would take an overflow for unreachable code.
        flags.extend(["-Xarch_device", "-fno-strict-float-cast-overflow"]);
        // nvcc obeys `#pragma unroll` in far larger loops than clang, and an array in a loop that is left stays in memory.
        flags.extend(["-mllvm", "-pragma-unroll-threshold=262144"]);
        flags.extend(compile.module.map(|_| "--cuda-device-only"));
        // The macro alone moves copies and waits to the thread's stream, and would leave launches on the other.
        if self.defines_any(options, &PER_THREAD_MACROS) {
            flags.push("-fgpu-default-stream=per-thread");
        }
        let movable = [
            options.common_flags(),
            options.device_flags.spell(Compiler::Hipcc),
            self.user_flags.clone(),
            self.own_headers(),
        ]
        .concat();
        let tail = compile.files();
        Some(self.invocation(options, &flags, movable, tail))
    }

    fn precompile(&self, options: &Options, compile: Compile<'_>, arch: Option<&Arch>) -> Option<Invocation> {
        let mut invocation = self.compile_for_device(options, compile)?;
        let is_other_arch = |word: &String| {
            word.strip_prefix("--offload-arch=").zip(arch).is_some_and(|(name, arch)| name != arch.name)
        };
        invocation.head.retain(|word| !is_other_arch(word));
        invocation.head.extend(words(&NO_MODULES));
        let pass = if arch.is_some() { "--cuda-device-only" } else { "--cuda-host-only" };
        // The driver has no action that makes a HIP header, so its front end is told directly.
        invocation.tail = [
            words(&[pass, "-fpch-instantiate-templates", "-fsyntax-only", "-Wno-unused-command-line-argument"]),
            words(&["-Xclang", "-emit-pch", "-Xclang", "-o", "-Xclang", compile.output]),
            words(&["-MD", "-MF", compile.depfile, compile.source]),
        ]
        .concat();
        Some(invocation)
    }

    fn over_precompiled(&self, folder: &str) -> Vec<String> {
        [words(&NO_MODULES), words(&["-include-pch", folder])].concat()
    }

    fn has_matrix_pass(&self, options: &Options) -> bool {
        self.version >= TAKES_MATRIX_PASS
            && options.archs.iter().any(|arch| matrix_pass::serves(&arch.name))
            && !self.defines_any(options, &["KERNELWRIGHT_NO_MATRIX_PASS", "KERNELWRIGHT_NO_MATRIX_CORES"])
    }

    fn host_flags(&self) -> Vec<String> {
        // CUDA lets a call's status be ignored, so `-Werror` must not fail on HIP's `nodiscard`.
        [words(&["-D__HIP_PLATFORM_AMD__=1", "-Wno-error=unused-result"]), self.own_headers()].concat()
    }

    /// Relocatable objects hold bitcode, which only clang can turn into an archive that any linker takes.
    fn archive(&self, options: &Options, objects: &[String], output: &str) -> Option<Invocation> {
        let flags = ["--hip-link", "--emit-static-lib", "-fPIC", "-Wno-unused-command-line-argument"];
        options.is_relocatable.then(|| self.invocation(options, &flags, objects.to_vec(), words(&["-o", output])))
    }

    fn archive_symbols(&self, options: &Options) -> &'static [&'static str] {
        let is_shared = options.is_relocatable && self.version < NAMES_ITS_BUNDLES;
        if is_shared { &["__hip_fatbin", "__hip_gpubin_handle"] } else { &[] }
    }

    fn link(&self, options: &Options, link: Link<'_>) -> Invocation {
        // clang 15's device link leaves out the note that spares a library an executable stack.
        let flags: &[&str] = if options.is_relocatable { &["--hip-link", "-Wl,-z,noexecstack"] } else { &[] };
        let runtime = Vec::from_iter(self.runtime_folder.iter().map(|folder| format!("-L{folder}")));
        self.invocation(
            options,
            flags,
            [link.objects, link.flags, &runtime].concat(),
            words(&["-pthread", "-o", link.output]),
        )
    }
}
