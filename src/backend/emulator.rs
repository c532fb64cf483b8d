//! The host compiler, on CUDA sources that were rewritten for the emulator.

use super::cpu::HostLinker;
use super::dialect::{Compile, Dialect, Invocation, Link, Options, words};
use crate::options::{Compiler, Flags, Role};
use crate::toolchain::Toolchain;

/// Kernels pun types and overflow integers freely, and results must not depend on whether the host can fuse.
const GPU_SEMANTICS: [&str; 3] = ["-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"];

/// The runtime answers these itself, in `undefined_values.h`, so they need no library.
pub const VALUE_CHECKS: &str = "-fsanitize=float-cast-overflow,shift-exponent";

struct Emulator {
    compiler: Vec<String>,
    user_flags: Flags,
    is_clang: bool,
}

pub fn dialect(toolchain: &Toolchain) -> Box<dyn Dialect> {
    let host = &toolchain.host;
    let program = host.cpp.program.canonicalize().unwrap_or_else(|_| host.cpp.program.clone());
    let is_clang = program.file_name().is_some_and(|name| name.to_string_lossy().contains("clang"));
    let user_flags = Flags::parse(&host.cpp_flags, Compiler::Gcc);
    Box::new(Emulator { compiler: host.cpp.command(), user_flags, is_clang })
}

impl Emulator {
    fn flags(&self, options: &Options) -> Flags {
        options.host_flags.and(&options.device_flags).and(&self.user_flags)
    }
}

impl Dialect for Emulator {
    fn compile_for_device(&self, options: &Options, compile: Compile<'_>) -> Option<Invocation> {
        let mut own = words(&GPU_SEMANTICS);
        // -O3 takes much longer, and gains nothing on code that stops for other threads so often.
        own.extend((!options.is_debug).then(|| "-O2".to_owned()));
        // Or two libraries in one process would share their templates' shared variables, but not their runtimes.
        own.extend((!self.is_clang).then(|| "-fno-gnu-unique".to_owned()));
        let standard = format!("-std={}", options.standard);
        Some(Invocation {
            head: [self.compiler.clone(), words(&["-x", "c++", &standard])].concat(),
            movable: [options.common_flags(), own, self.flags(options).spell(Compiler::Emulator)].concat(),
            tail: compile.files(),
            ..Invocation::default()
        })
    }

    /// A sanitizer that the sources were compiled for needs its library too.
    fn link(&self, options: &Options, link: Link<'_>) -> Invocation {
        let sanitizers =
            self.flags(options).take(|flag| flag.role() == Role::Sanitizer && flag.words() != [VALUE_CHECKS]);
        let flags = [&sanitizers.spell(Compiler::Gcc), link.flags].concat();
        HostLinker(self.compiler.clone()).link(options, Link { flags: &flags, ..link })
    }
}
