//! hipcc.

use std::path::Path;

use super::plain_paths::PlainPaths;
use super::{Compile, Dialect, Invocation, Link, Options, Response, compiler_path, system_folder, words};
use crate::toolchain::DeviceCompiler;
use crate::toolchain::archs::Arch;

pub struct Hipcc {
    environment: Vec<String>,
    program: String,
    user_flags: Vec<String>,
    include: Option<String>,
    /// Whether passing a variable that was never set counts as undefined behaviour, as it does from clang 15 on.
    assumes_set_arguments: bool,
}

impl Hipcc {
    pub fn new(hipcc: &DeviceCompiler, paths: &mut PlainPaths) -> Self {
        let mut variables = hipcc.variables();
        // `env` takes its options first.
        variables.sort_by_key(|(_, value)| value.is_some());
        let argument = |(name, value): (&str, Option<std::ffi::OsString>)| match value {
            Some(value) => vec![format!("{name}={}", paths.folder(Path::new(&value)))],
            None => words(&["-u", name]),
        };
        Self {
            environment: variables.into_iter().flat_map(argument).collect(),
            program: compiler_path(&hipcc.program, paths),
            user_flags: hipcc.flags.clone(),
            include: hipcc.include.as_ref().and_then(|folder| system_folder(folder, paths)),
            assumes_set_arguments: hipcc.clang.is_none_or(|major| major >= 15),
        }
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
            response: Response::Hipcc,
            has_hidden_passes: true,
        }
    }
}

impl Dialect for Hipcc {
    fn compile_for_device(&self, options: &Options, compile: Compile<'_>) -> Option<Invocation> {
        let standard = format!("-std={}", options.standard);
        // nvcc lets a call's status be ignored.
        let mut flags = vec![&standard, "-D__HIP_PLATFORM_AMD__=1", "-Wno-unused-result"];
        // The step of a template's backtrace that is in the user's file must not be the one left out.
        flags.push("-ftemplate-backtrace-limit=0");
        // CUDA code passes values that only one lane has set to functions that shuffle them.
        if self.assumes_set_arguments {
            flags.extend(["-Xclang", "-no-enable-noundef-analysis"]);
        }
        flags.extend(compile.module.map(|_| "--cuda-device-only"));
        let movable = [options.common_flags(), options.device_flags.clone(), self.user_flags.clone()].concat();
        let tail = words(&["-MD", "-MF", compile.depfile, "-x", "hip", "-c", compile.source, "-o", compile.output]);
        Some(self.invocation(options, &flags, movable, tail))
    }

    fn precompile(&self, options: &Options, compile: Compile<'_>, arch: Option<&Arch>) -> Option<Invocation> {
        let mut invocation = self.compile_for_device(options, compile)?;
        let is_other_arch = |word: &String| {
            word.strip_prefix("--offload-arch=").zip(arch).is_some_and(|(name, arch)| name != arch.name)
        };
        invocation.head.retain(|word| !is_other_arch(word));
        let pass = if arch.is_some() { "--cuda-device-only" } else { "--cuda-host-only" };
        // The driver has no action that makes a HIP header, so its front end is told directly.
        invocation.tail = [
            words(&[pass, "-fpch-instantiate-templates", "-fsyntax-only", "-Wno-unused-command-line-argument"]),
            words(&["-Xclang", "-emit-pch", "-Xclang", "-o", "-Xclang", compile.output]),
            words(&["-MD", "-MF", compile.depfile, "-x", "hip", compile.source]),
        ]
        .concat();
        Some(invocation)
    }

    fn host_flags(&self) -> Vec<String> {
        let include = self.include.iter().flat_map(|folder| words(&["-isystem", folder]));
        words(&["-D__HIP_PLATFORM_AMD__=1"]).into_iter().chain(include).collect()
    }

    /// Relocatable objects hold bitcode, which only clang can turn into an archive that any linker takes.
    fn archive(&self, options: &Options, objects: &[String], output: &str) -> Option<Invocation> {
        let flags = ["--hip-link", "--emit-static-lib", "-fPIC", "-Wno-unused-command-line-argument"];
        options.is_relocatable.then(|| self.invocation(options, &flags, objects.to_vec(), words(&["-o", output])))
    }

    fn link(&self, options: &Options, link: Link<'_>) -> Invocation {
        // clang 15's device link leaves out the note that spares a library an executable stack.
        let flags: &[&str] = if options.is_relocatable { &["--hip-link", "-Wl,-z,noexecstack"] } else { &[] };
        self.invocation(options, flags, [link.objects, link.flags].concat(), words(&["-pthread", "-o", link.output]))
    }
}
