//! The host's C and C++ compilers and archiver, and the flags that the environment gives them.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::identity;
use crate::options::Compiler;
use crate::vocabulary::Backend;

const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "cachepot", "buildcache"];

#[derive(Clone, Debug)]
pub struct HostCompiler {
    /// `ccache` in `CXX="ccache g++ -m64"`.
    pub launcher: Option<PathBuf>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The variable that chose it.
    pub variable: Option<&'static str>,
    /// Changes with the programs that it runs in turn.
    pub(super) behind: String,
}

impl HostCompiler {
    fn from_variable(variable: &'static str, environment: &Environment) -> Result<Option<Self>> {
        let Some(text) = environment.text(variable) else { return Ok(None) };
        // A whole value that names a program, or nvcc's folder of one, may have spaces in it.
        let whole = environment
            .program(&text)
            .or_else(|| environment.program(&format!("{text}/g++")).filter(|_| variable == "NVCC_CCBIN"));
        if let Some(program) = whole {
            return Ok(Some(Self {
                launcher: None,
                program,
                arguments: Vec::new(),
                variable: Some(variable),
                behind: String::new(),
            }));
        }
        let mut words = environment.words(variable)?;
        let is_launcher =
            |word: &str| Path::new(word).file_name().is_some_and(|name| LAUNCHERS.iter().any(|known| name == *known));
        let has_launcher = matches!(words.as_slice(), [first, second, ..] if is_launcher(first) || (!second.starts_with('-') && environment.program(second).is_some()));
        let mut take = || {
            let word = if words.is_empty() { String::new() } else { words.remove(0) };
            environment.program(&word).ok_or_else(|| {
                Diagnostic::error("bad-variable", format!("{variable} is `{text}`, but there is no program `{word}`"))
                    .hint(format!("set {variable} to an installed compiler, or unset it"))
                    .failure()
            })
        };
        let (launcher, program) = (has_launcher.then(&mut take).transpose()?, take()?);
        Ok(Some(Self { launcher, program, arguments: words, variable: Some(variable), behind: String::new() }))
    }

    fn on_path(names: &[&str], environment: &Environment) -> Option<Self> {
        let program = names.iter().find_map(|name| environment.program(name))?;
        Some(Self { launcher: None, program, arguments: Vec::new(), variable: None, behind: String::new() })
    }

    /// The words that run it.
    pub fn command(&self) -> Vec<String> {
        let programs = self.launcher.iter().chain([&self.program]).map(|path| path.to_string_lossy().into_owned());
        programs.chain(self.arguments.iter().cloned()).collect()
    }

    pub fn identity(&self) -> String {
        identity(&self.program) + &self.behind
    }

    /// How it was chosen, to follow "from".
    pub fn origin(&self) -> &'static str {
        self.variable.unwrap_or("PATH")
    }

    pub fn describe(&self) -> String {
        format!("{} (from {})", self.program.display(), self.origin())
    }
}

#[derive(Clone, Debug)]
pub struct HostTools {
    pub cpp: HostCompiler,
    /// Without `CC`, the C++ compiler's driver compiles C too, so that the two match.
    pub c: HostCompiler,
    /// What nvcc compiles host code with.
    pub for_nvcc: HostCompiler,
    pub cpp_flags: Vec<String>,
    pub c_flags: Vec<String>,
    pub link_flags: Vec<String>,
    archiver: Option<Vec<String>>,
}

impl HostTools {
    pub fn find(backend: Backend, environment: &Environment) -> Result<Option<Self>> {
        let for_nvcc = if backend.compiler() == Compiler::Nvcc {
            HostCompiler::from_variable("NVCC_CCBIN", environment)?
        } else {
            None
        };
        let chosen = HostCompiler::from_variable("CXX", environment)?.or_else(|| for_nvcc.clone());
        let Some(cpp) = chosen.or_else(|| HostCompiler::on_path(&["g++", "c++", "clang++"], environment)) else {
            return Ok(None);
        };
        Ok(Some(Self {
            c: HostCompiler::from_variable("CC", environment)?.unwrap_or_else(|| cpp.clone()),
            for_nvcc: for_nvcc.unwrap_or_else(|| cpp.clone()),
            cpp,
            cpp_flags: environment.words("CXXFLAGS")?,
            c_flags: environment.words("CFLAGS")?,
            link_flags: environment.words("LDFLAGS")?,
            archiver: Some(environment.words("AR")?).filter(|words| !words.is_empty()),
        }))
    }

    /// The words that run the archiver: `AR`, or the one that `cc` would choose under cargo.
    pub fn archiver(&self) -> Result<Vec<String>> {
        if let Some(words) = &self.archiver {
            return Ok(words.clone());
        }
        let triple = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
        let command = cc::Build::new()
            .target(&triple)
            .host(&triple)
            .cargo_metadata(false)
            .cargo_warnings(false)
            .try_get_archiver();
        let command = command.map_err(|cause| {
            Diagnostic::error("missing-tool", format!("found no archiver: {cause}")).hint("set AR").failure()
        })?;
        Ok(std::iter::once(command.get_program())
            .chain(command.get_args())
            .map(|word| word.to_string_lossy().into_owned())
            .collect())
    }
}
