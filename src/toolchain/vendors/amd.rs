//! What hipcc and the kernel's driver are asked, and how AMD's architectures are written.

use std::path::{Path, PathBuf};

use super::vendor::{ByProfile, Vendor};
use crate::diagnostic::Result;
use crate::host::environment::Environment;
use crate::host::files::{identity, parent};
use crate::host::resources::field;
use crate::toolchain::arch::Arch;
use crate::toolchain::probes::Probes;
use crate::toolchain::{DeviceCompiler, matching};

/// SPIR-V, which the runtime compiles for whichever AMD GPU it finds.
const PORTABLE_AMD_ARCH: &str = "amdgcnspirv";

pub struct Amd;

impl Vendor for Amd {
    /// Asks the clang behind hipcc what it would run. Returns the roots of its include folders.
    fn reported_roots(&self, hipcc: &mut DeviceCompiler, probes: &mut Probes<'_>) -> Result<Vec<PathBuf>> {
        let words = clang_commands(hipcc, probes)?;
        hipcc.identity.extend(words.first().map(|clang| identity(Path::new(clang))));
        let folders =
            words.windows(2).filter(|pair| matches!(pair[0].as_str(), "-isystem" | "-idirafter" | "-internal-isystem"));
        Ok(folders.map(|pair| parent(Path::new(&pair[1])).to_owned()).collect())
    }

    fn parse_arch(&self, word: &str, _: &str) -> Option<Arch> {
        if word == PORTABLE_AMD_ARCH {
            return Some(Arch::named(word));
        }
        let mut parts: Vec<_> = word.split(':').collect();
        parts[1..].sort_unstable();
        let number = parts[0].strip_prefix("gfx")?;
        let is_valid = number.starts_with(|c: char| c.is_ascii_digit())
            && number.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && parts[1..].iter().all(|feature| matches!(feature.strip_suffix(['+', '-']), Some("xnack" | "sramecc")));
        is_valid.then(|| Arch::named(parts.join(":")))
    }

    /// Those that the clang behind hipcc knows, and that have a device library.
    fn supported_archs(&self, hipcc: &DeviceCompiler, probes: &mut Probes<'_>) -> Result<Vec<String>> {
        let words = clang_commands(hipcc, probes)?;
        let library = words.iter().map(Path::new).find(|path| path.ends_with("oclc_isa_version_90a.bc"));
        let Some((clang, library)) = words.first().zip(library) else {
            return ByProfile.supported_archs(hipcc, probes);
        };
        let mut command = probes.environment.command(clang);
        let reply = probes.ask(
            &hipcc.identity,
            command.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]),
        )?;
        let has_library = |name: &&str| {
            let file = |number| parent(library).join(format!("oclc_isa_version_{number}.bc"));
            name.strip_prefix("gfx").is_some_and(|number| file(number).exists())
        };
        let known = reply.iter().flat_map(|reply| reply.text.split_whitespace());
        let mut names: Vec<_> = known.filter(has_library).map(str::to_owned).collect();
        names.sort_by_key(String::len);
        Ok(names)
    }

    fn check_archs(&self, hipcc: &DeviceCompiler, archs: &[Arch], probes: &mut Probes<'_>) -> Result<()> {
        let mut names: Vec<_> = archs.iter().map(|arch| arch.name.as_str()).collect();
        names.sort_unstable();
        let Some(reply) = plan_for(hipcc, &names, probes)? else { return ByProfile.check_archs(hipcc, archs, probes) };
        // clang names a helper without a folder if it has found none.
        let mut helpers = reply.lines().filter_map(|line| line.strip_prefix(" \"")?.split('"').next());
        if let Some(helper) = helpers.find(|name| name.contains("spirv") && probes.environment.program(name).is_none())
        {
            let hint = format!("it needs `{helper}`, the SPIR-V translator of its LLVM release; put that on PATH");
            return Err(hipcc.lacks(PORTABLE_AMD_ARCH).hint(hint).failure());
        }
        for line in reply.lines().filter(|line| line.contains("error:")) {
            let words: Vec<_> = line.split(|c: char| " ';,".contains(c)).collect();
            let named: Vec<_> = names
                .iter()
                .copied()
                .filter(|name| words.contains(name) || words.contains(&name.split(':').next().unwrap_or(name)))
                .collect();
            if !named.is_empty() {
                let refusal =
                    hipcc.lacks(&named.join(if line.contains("combination") { " together with " } else { " or " }));
                return Err(refusal.hint(hipcc.elsewhere(archs)).failure());
            }
        }
        Ok(())
    }

    fn present_archs(&self, _: &Environment) -> Vec<String> {
        let nodes = matching(Path::new("/"), "sys/class/kfd/kfd/topology/nodes/*/properties");
        nodes.iter().filter_map(|node| arch_of_node(&std::fs::read_to_string(node).ok()?)).collect()
    }
}

/// The words of the commands that hipcc would run for gfx90a, which every release has.
fn clang_commands(hipcc: &DeviceCompiler, probes: &mut Probes<'_>) -> Result<Vec<String>> {
    let reply = plan_for(hipcc, &["gfx90a"], probes)?.unwrap_or_default();
    Ok(reply.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).flatten().collect())
}

fn plan_for(hipcc: &DeviceCompiler, archs: &[&str], probes: &mut Probes<'_>) -> Result<Option<String>> {
    let mut command = hipcc.command(probes.environment);
    command.args(archs.iter().map(|arch| format!("--offload-arch={arch}")));
    // The SPIR-V translator runs only when code is generated.
    let stage = if archs.contains(&PORTABLE_AMD_ARCH) { "-c" } else { "-fsyntax-only" };
    command.args(["-###", stage, "-x", "hip", "/dev/null"]);
    Ok(probes.ask(&hipcc.identity, &mut command)?.map(|reply| reply.text))
}

/// The kernel driver writes gfx90a as 90010, and a CPU as 0.
fn arch_of_node(properties: &str) -> Option<String> {
    let version = field(properties, "gfx_target_version").filter(|&version| version != 0)?;
    Some(format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_the_drivers_numbers() {
        assert_eq!(arch_of_node("simd_count 4\ngfx_target_version 90010\n").unwrap(), "gfx90a");
        assert_eq!(arch_of_node("gfx_target_version 110000").unwrap(), "gfx1100");
        assert_eq!(arch_of_node("gfx_target_version 0"), None);
    }
}
