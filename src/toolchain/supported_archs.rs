//! Which architectures a device compiler has.

use std::path::Path;

use super::archs::{Arch, PORTABLE_AMD_ARCH};
use super::cann::Generation;
use super::probes::Probes;
use super::{DeviceCompiler, socs};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::parent;
use crate::vocabulary::{Backend, Version};

impl DeviceCompiler {
    /// All of them, without the variants that a suffix selects.
    pub fn supported_archs(&self, probes: &mut Probes<'_>) -> Result<Vec<String>> {
        match self.backend {
            Backend::Cuda => Ok(self.cuda_archs(probes)?.iter().map(|number| format!("sm_{number}")).collect()),
            Backend::Ascend => Ok(socs::names(Generation::of(self.version))),
            _ => self.amd_archs(probes),
        }
    }

    /// Those that the clang behind hipcc knows, and that have a device library.
    fn amd_archs(&self, probes: &mut Probes<'_>) -> Result<Vec<String>> {
        let words = self.clang_commands(probes)?;
        let library = words.iter().map(Path::new).find(|path| path.ends_with("oclc_isa_version_90a.bc"));
        let Some((clang, library)) = words.first().zip(library) else {
            return Ok(self.recorded_archs().into_iter().flatten().map(str::to_owned).collect());
        };
        let mut command = probes.environment.command(clang);
        let reply = probes
            .ask(&self.identity, command.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]))?;
        let has_library = |name: &&str| {
            let file = |number| parent(library).join(format!("oclc_isa_version_{number}.bc"));
            name.strip_prefix("gfx").is_some_and(|number| file(number).exists())
        };
        let known = reply.iter().flat_map(|reply| reply.text.split_whitespace());
        let mut names: Vec<_> = known.filter(has_library).map(str::to_owned).collect();
        names.sort_by_key(String::len);
        Ok(names)
    }

    pub(super) fn lacks(&self, arch: &str) -> Diagnostic {
        Diagnostic::error("unsupported-arch", format!("{} cannot build for {arch}", self.describe()))
    }

    /// The numbers of the `sm_` architectures that nvcc has.
    pub fn cuda_archs(&self, probes: &mut Probes<'_>) -> Result<Vec<u32>> {
        let reply = probes.ask(&self.identity, self.command(probes.environment).arg("--list-gpu-code"))?;
        let listed = reply
            .iter()
            .flat_map(|reply| reply.text.split_whitespace())
            .filter_map(|word| word.strip_prefix("sm_")?.parse().ok());
        let mut numbers: Vec<u32> = listed.collect();
        if numbers.is_empty() {
            numbers.extend(self.recorded_archs().into_iter().flatten().filter_map(|number| number.parse::<u32>().ok()));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    fn recorded_archs(&self) -> Option<Vec<&'static str>> {
        Some(self.profile.release(self.version).archs.as_ref()?.split_whitespace().collect())
    }

    /// How to get a release that has these architectures.
    fn elsewhere(&self, archs: &[Arch]) -> String {
        let (backend, profile, variable) = (self.backend, self.profile, &self.profile.variables[0]);
        let fitting = profile.install.iter().find(|recipe| recipe.builds_for(archs));
        let install = match fitting.and_then(|recipe| recipe.versions.first()) {
            Some(version) => format!(
                "with {variable} unset, `kernelwright install {backend}@{version}` or --install fetches one, without root"
            ),
            None => format!(
                "`kernelwright install {backend}@VERSION` sets up some releases; for the others, {}",
                profile.download()
            ),
        };
        format!("choose another --arch, or point {variable} at a release that has it; {install}")
    }

    /// Fails, naming the architecture, unless the compiler has them all.
    pub fn check_archs(&self, archs: &[Arch], probes: &mut Probes<'_>) -> Result<()> {
        if self.backend == Backend::Ascend {
            return socs::check(archs, self);
        }
        let elsewhere = self.elsewhere(archs);
        if self.backend == Backend::Cuda {
            let numbers = self.cuda_archs(probes)?;
            let has = |arch: &&Arch| {
                let (number, suffix) = arch.cuda_parts();
                numbers.contains(&number)
                    && match suffix {
                        "a" => number >= 90 && self.version >= Version(12, 0),
                        "f" => number >= 100 && self.version >= Version(12, 9),
                        _ => true,
                    }
            };
            let has_code = |name: &str| archs.iter().any(|arch| arch.name == name && arch.machine_code);
            let mut plain_names =
                archs.iter().filter(|arch| arch.machine_code).filter_map(|arch| arch.name.strip_suffix('f'));
            if let Some(plain) = plain_names.find(|plain| has_code(plain)) {
                let hint = format!("keep {plain}f, whose code runs wherever that of {plain} does");
                return Err(self.lacks(&format!("{plain} together with {plain}f")).hint(hint).failure());
            }
            let known = self.supported_archs(probes)?;
            let missing = archs.iter().find(|arch| !has(arch));
            return missing.map_or(Ok(()), |arch| {
                Err(self.lacks(&arch.to_string()).hint(format!("it has {}; {elsewhere}", known.join(", "))).failure())
            });
        }
        let mut names: Vec<_> = archs.iter().map(|arch| arch.name.as_str()).collect();
        names.sort_unstable();
        let Some(reply) = self.plan_for(&names, probes)? else {
            let is_missing = |name: &&&str| {
                self.recorded_archs().is_some_and(|known| !known.contains(&name.split(':').next().unwrap_or(name)))
            };
            return names
                .iter()
                .find(is_missing)
                .map_or(Ok(()), |name| Err(self.lacks(name).hint(elsewhere).failure()));
        };
        // clang names a helper without a folder if it has found none.
        let mut helpers = reply.lines().filter_map(|line| line.strip_prefix(" \"")?.split('"').next());
        if let Some(helper) = helpers.find(|name| name.contains("spirv") && probes.environment.program(name).is_none())
        {
            let hint = format!("it needs `{helper}`, the SPIR-V translator of its LLVM release; put that on PATH");
            return Err(self.lacks(PORTABLE_AMD_ARCH).hint(hint).failure());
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
                    self.lacks(&named.join(if line.contains("combination") { " together with " } else { " or " }));
                return Err(refusal.hint(elsewhere).failure());
            }
        }
        Ok(())
    }
}
