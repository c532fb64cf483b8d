//! What a compiler that is only a wrapper may run, found without running it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::host::environment::Environment;
use crate::host::files::identity;

/// What a wrapper such as ccache or mpicxx looks for on `PATH`, besides its own name.
const USUAL_COMPILERS: [&str; 6] = ["g++", "gcc", "c++", "cc", "clang++", "clang"];
/// The variables by which such wrappers are told of another.
const REDIRECTIONS: [&str; 7] =
    ["CCACHE_COMPILER", "CCACHE_CC", "CCACHE_PATH", "OMPI_CXX", "OMPI_CC", "MPICH_CXX", "MPICH_CC"];
/// The shell sets these for itself.
const SHELL_VARIABLES: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];
/// How much of a script is read, in bytes.
const SCRIPT_LIMIT: u64 = 16 * 1024;

/// Text that changes when anything behind `program` does. It is empty for a compiler that is no wrapper.
pub fn behind(program: &Path, environment: &Environment) -> String {
    let (mut pending, mut seen) = (vec![program.to_owned()], BTreeSet::from([program.to_owned()]));
    let mut variables = BTreeSet::new();
    while let Some(file) = pending.pop() {
        let named = match script(&file) {
            Some(text) => named_in_script(&text, &mut variables, environment),
            None if file == program && !is_compiler(program) => {
                variables.extend(REDIRECTIONS.map(str::to_owned));
                let own_name = program.file_name().and_then(|name| name.to_str());
                USUAL_COMPILERS.into_iter().chain(own_name).flat_map(|name| environment.programs(name)).collect()
            }
            None => Vec::new(),
        };
        pending.extend(named.into_iter().filter(|file| seen.insert(file.clone())));
    }
    seen.remove(program);
    let values = variables.iter().map(|name| format!("{name}={:?}", environment.get(name)));
    seen.iter().map(|file| identity(file)).chain(values).collect()
}

fn is_compiler(program: &Path) -> bool {
    let real = program.canonicalize().unwrap_or_default();
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    ["g++", "gcc", "clang", "nvcc", "hipcc"].iter().any(|known| name.contains(known))
}

/// The text of a shell script, without its comments.
fn script(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    std::fs::File::open(file).ok()?.take(SCRIPT_LIMIT).read_to_end(&mut start).ok()?;
    let text = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let (interpreter, body) = text.split_once('\n')?;
    let code = body.lines().filter(|line| !line.trim_start().starts_with('#'));
    interpreter.split_whitespace().any(|word| word.ends_with("sh")).then(|| code.collect::<Vec<_>>().join("\n"))
}

/// The programs that a script may run and the files that it sources. The variables that it reads go to `variables`.
fn named_in_script(text: &str, variables: &mut BTreeSet<String>, environment: &Environment) -> Vec<PathBuf> {
    let mut words: Vec<String> = Vec::new();
    for after in text.split('$').skip(1) {
        let name = after.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        if let Some(name) = name.filter(|name| !name.is_empty() && !SHELL_VARIABLES.contains(name)) {
            variables.insert(name.to_owned());
            words.extend(environment.text(name));
        }
    }
    let pieces =
        text.split(|c: char| c.is_whitespace() || "\"'`;|&(){}=<>".contains(c)).filter(|word| !word.is_empty());
    words.extend(pieces.map(|word| word.rsplit(":-").next().unwrap_or(word).to_owned()));

    let (mut named, mut previous, mut tried) = (Vec::new(), "", BTreeSet::new());
    for word in &words {
        if matches!(previous, "." | "source") && word.starts_with('/') {
            named.push(word.into());
        } else if (word.starts_with('/') || !word.contains(['/', '$', '*'])) && tried.insert(word) {
            // A wrapper may have the name of the program that it runs, and hide it on `PATH`.
            named.extend(environment.programs(word));
        }
        previous = word;
    }
    named
}
