//! gcc and clang, for host code under every backend.

use super::dialect::{Compile, Dialect, Invocation, Link, Options, words};
use crate::options::Compiler;
use crate::toolchain::HostTools;
use crate::vocabulary::Language;

impl dyn Dialect {
    /// The command that compiles one unit, with the compiler that its language needs.
    pub fn compile(&self, host: &HostTools, language: Language, options: &Options, files: Compile<'_>) -> Invocation {
        let for_device = if language.is_device() { self.compile_for_device(options, files) } else { None };
        for_device.unwrap_or_else(|| compile_for_host(host, language, &self.host_flags(), options, files))
    }
}

pub fn compile_for_host(
    host: &HostTools,
    language: Language,
    runtime_flags: &[String],
    options: &Options,
    compile: Compile<'_>,
) -> Invocation {
    let standard = format!("-std={}", options.standard);
    let (compiler, language_flags, user_flags) = match language {
        Language::C => (&host.c, words(&["-x", "c"]), &host.c_flags),
        _ => (&host.cpp, words(&["-x", "c++", &standard]), &host.cpp_flags),
    };
    Invocation {
        head: [compiler.command(), language_flags].concat(),
        movable: [&options.common_flags(), runtime_flags, &options.host_flags.spell(Compiler::Gcc), user_flags]
            .concat(),
        tail: compile.files(),
        ..Invocation::default()
    }
}

/// Holds the words that run the C++ compiler.
pub struct HostLinker(pub Vec<String>);

impl Dialect for HostLinker {
    fn link(&self, _: &Options, link: Link<'_>) -> Invocation {
        Invocation {
            head: self.0.clone(),
            movable: [link.objects, link.flags].concat(),
            tail: words(&["-pthread", "-o", link.output]),
            ..Invocation::default()
        }
    }
}
