//! gcc and clang, for host code under every backend.

use super::dialect::{Compile, Dialect, Invocation, Link, Options, words};
use crate::options::Compiler;
use crate::toolchain::HostTools;
use crate::vocabulary::Language;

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
        tail: words(&["-MD", "-MF", compile.depfile, "-c", compile.source, "-o", compile.output]),
        ..Invocation::default()
    }
}

/// The result serves only compiles with the very same flags.
pub fn precompile_for_host(
    host: &HostTools,
    runtime_flags: &[String],
    options: &Options,
    compile: Compile<'_>,
) -> Invocation {
    let mut invocation = compile_for_host(host, Language::Cpp, runtime_flags, options, compile);
    invocation.tail.splice(..0, words(&["-x", "c++-header"]));
    invocation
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
