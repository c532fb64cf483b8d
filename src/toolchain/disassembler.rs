//! An llvm-objdump that knows an AMD architecture.

use std::path::{Path, PathBuf};

use super::profile::Profile;
use super::{locate, matching};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::files::is_executable;
use crate::host::process::ask;
use crate::vocabulary::Backend;

const PROGRAM: &str = "llvm-objdump";
/// Where toolkits keep their LLVM. Distributions' toolkits are rooted at `/usr`.
const IN_TOOLKIT: [&str; 4] = ["llvm/bin", "lib/llvm/bin", "lib/llvm-*/bin", "bin"];

/// That of the toolkit that a build would take, or else any other whose LLVM is `oldest` or later.
pub fn find(arch: &str, oldest: u32, environment: &Environment) -> Result<PathBuf> {
    let profile = Profile::of(Backend::Rocm);
    let preferred = profile.map(|profile| locate::toolkit(profile, environment)).transpose()?.flatten();
    let others = profile.into_iter().flat_map(|profile| locate::all(profile, environment));
    let in_root = |root: PathBuf| IN_TOOLKIT.into_iter().flat_map(move |folder| matching(&root, folder));
    let roots = preferred.into_iter().chain(others).map(|toolkit| toolkit.root).chain([PathBuf::from("/usr")]);
    let candidates = roots.flat_map(in_root).map(|folder| folder.join(PROGRAM)).chain(environment.programs(PROGRAM));
    let mut too_old = Vec::new();
    for program in candidates.filter(|program| is_executable(program)) {
        match release(&program, environment) {
            Some(release) if release >= oldest => return Ok(program),
            Some(release) => too_old.push(format!("{} is LLVM {release}", program.display())),
            None => {}
        }
    }
    too_old.sort();
    too_old.dedup();
    Err(Diagnostic::error("no-disassembler", format!("simulating {arch} needs {PROGRAM} of LLVM {oldest} or later"))
        .detail(too_old.join("\n"))
        .hint(format!("point ROCM_PATH at the ROCm that built the code, or put a newer {PROGRAM} on PATH"))
        .failure())
}

/// `None` if it does not run, or was built without AMD's GPUs.
fn release(program: &Path, environment: &Environment) -> Option<u32> {
    let banner = ask(environment.command(program).arg("--version")).ok()?.text;
    let (_, version) = banner.split_once("LLVM version ").filter(|_| banner.contains("amdgcn"))?;
    version.split('.').next()?.parse().ok()
}
