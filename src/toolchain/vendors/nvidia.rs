//! What nvcc and nvidia-smi are asked, and how NVIDIA's architectures are written.

use std::path::{Path, PathBuf};

use super::vendor::{Vendor, output_of};
use crate::diagnostic::Result;
use crate::host::environment::Environment;
use crate::host::files::parent;
use crate::toolchain::DeviceCompiler;
use crate::toolchain::arch::Arch;
use crate::toolchain::probes::Probes;
use crate::vocabulary::Version;

pub struct Nvidia;

impl Vendor for Nvidia {
    fn reported_roots(&self, nvcc: &mut DeviceCompiler, probes: &mut Probes<'_>) -> Result<Vec<PathBuf>> {
        if nvcc.own_root.is_some() {
            return Ok(Vec::new());
        }
        let mut command = nvcc.command(probes.environment);
        let reply = probes.ask(&nvcc.identity, command.args(["-dryrun", "-E", "-x", "cu", "/dev/null"]))?;
        let here = reply.iter().flat_map(|reply| reply.text.lines()).filter_map(|line| line.strip_prefix("#$ _HERE_="));
        // Debian keeps the programs in a folder of their own, and the headers with the system's.
        Ok(here.map(|bin| parent(Path::new(bin)).to_owned()).chain(["/usr".into()]).collect())
    }

    fn parse_arch(&self, word: &str, origin: &str) -> Option<Arch> {
        // To CMake, a bare number asks for PTX as well.
        let bare_has_ptx = origin == "CUDAARCHS";
        let forms = [
            ("", "+ptx", true, true),
            ("", "-real", true, false),
            ("", "-virtual", false, true),
            ("compute_", "", false, true),
        ];
        let matched = forms
            .iter()
            .find_map(|&(start, end, code, ptx)| Some((word.strip_prefix(start)?.strip_suffix(end)?, code, ptx)));
        let (rest, machine_code, ptx) = matched.unwrap_or((word, true, bare_has_ptx && !word.starts_with("sm")));
        let number = rest.trim_start_matches("sm").trim_start_matches('_').replacen('.', "", 1);
        let digits = number.strip_suffix(['a', 'f']).unwrap_or(&number);
        let is_valid = (2..=3).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_valid.then(|| Arch { name: format!("sm_{number}"), machine_code, ptx })
    }

    /// CMake's `all` and `all-major`: machine code for each, and PTX for the last.
    fn set_of_archs(&self, nvcc: &DeviceCompiler, word: &str, probes: &mut Probes<'_>) -> Result<Option<String>> {
        if !matches!(word, "all" | "all-major") {
            return Ok(None);
        }
        let numbers = cuda_archs(nvcc, probes)?;
        let chosen =
            numbers.iter().filter(|&number| word == "all" || number % 10 == 0 || Some(number) == numbers.first());
        Ok(Some(chosen.map(|number| format!("sm_{number}")).collect::<Vec<_>>().join(" ") + "+ptx"))
    }

    fn supported_archs(&self, nvcc: &DeviceCompiler, probes: &mut Probes<'_>) -> Result<Vec<String>> {
        Ok(cuda_archs(nvcc, probes)?.iter().map(|number| format!("sm_{number}")).collect())
    }

    fn check_archs(&self, nvcc: &DeviceCompiler, archs: &[Arch], probes: &mut Probes<'_>) -> Result<()> {
        let numbers = cuda_archs(nvcc, probes)?;
        let has = |arch: &&Arch| {
            let (number, suffix) = arch.cuda_parts();
            numbers.contains(&number)
                && match suffix {
                    "a" => number >= 90 && nvcc.version >= Version(12, 0),
                    "f" => number >= 100 && nvcc.version >= Version(12, 9),
                    _ => true,
                }
        };
        let has_code = |name: &str| archs.iter().any(|arch| arch.name == name && arch.machine_code);
        let mut plain_names =
            archs.iter().filter(|arch| arch.machine_code).filter_map(|arch| arch.name.strip_suffix('f'));
        if let Some(plain) = plain_names.find(|plain| has_code(plain)) {
            let hint = format!("keep {plain}f, whose code runs wherever that of {plain} does");
            return Err(nvcc.lacks(&format!("{plain} together with {plain}f")).hint(hint).failure());
        }
        let Some(missing) = archs.iter().find(|arch| !has(arch)) else { return Ok(()) };
        let hint = format!("it has {}; {}", self.supported_archs(nvcc, probes)?.join(", "), nvcc.elsewhere(archs));
        Err(nvcc.lacks(&missing.to_string()).hint(hint).failure())
    }

    /// Each line is a compute capability, such as 8.6.
    fn present_archs(&self, environment: &Environment) -> Vec<String> {
        let listing = output_of("nvidia-smi", &["--query-gpu=compute_cap", "--format=csv,noheader"], environment);
        let capabilities = listing.lines().map(str::trim).filter(|line| line.parse::<f32>().is_ok());
        capabilities.map(|capability| format!("sm_{}", capability.replace('.', ""))).collect()
    }
}

/// The numbers of the `sm_` architectures that nvcc has.
fn cuda_archs(nvcc: &DeviceCompiler, probes: &mut Probes<'_>) -> Result<Vec<u32>> {
    let reply = probes.ask(&nvcc.identity, nvcc.command(probes.environment).arg("--list-gpu-code"))?;
    let listed = reply
        .iter()
        .flat_map(|reply| reply.text.split_whitespace())
        .filter_map(|word| word.strip_prefix("sm_")?.parse().ok());
    let mut numbers: Vec<u32> = listed.collect();
    if numbers.is_empty() {
        numbers.extend(nvcc.recorded_archs().filter_map(|number| number.parse::<u32>().ok()));
    }
    numbers.sort_unstable();
    Ok(numbers)
}
