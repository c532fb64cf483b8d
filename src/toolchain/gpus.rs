//! The architectures of the machine's own GPUs.

use std::path::Path;

use super::locate::matching;
use super::socs;
use crate::host::environment::Environment;
use crate::host::process::ask;
use crate::host::resources::field;
use crate::vocabulary::Backend;

pub fn archs(backend: Backend, environment: &Environment) -> Vec<String> {
    match backend {
        Backend::Cuda => {
            nvidia(&output_of("nvidia-smi", &["--query-gpu=compute_cap", "--format=csv,noheader"], environment))
        }
        Backend::Rocm => {
            let nodes = matching(Path::new("/"), "sys/class/kfd/kfd/topology/nodes/*/properties");
            nodes.iter().filter_map(|node| amd(&std::fs::read_to_string(node).ok()?)).collect()
        }
        Backend::Ascend => ascend(&output_of("npu-smi", &["info"], environment)),
        Backend::Cpu | Backend::Emulator => Vec::new(),
    }
}

/// Empty if the vendor's tool is missing or fails, as it does with no driver.
fn output_of(tool: &str, arguments: &[&str], environment: &Environment) -> String {
    let reply = environment.program(tool).and_then(|tool| ask(environment.command(tool).args(arguments)).ok());
    reply.filter(|reply| reply.success).map(|reply| reply.text).unwrap_or_default()
}

/// Each line is a compute capability, such as 8.6.
fn nvidia(listing: &str) -> Vec<String> {
    let capabilities = listing.lines().map(str::trim).filter(|line| line.parse::<f32>().is_ok());
    capabilities.map(|capability| format!("sm_{}", capability.replace('.', ""))).collect()
}

/// A device's row starts with its number and its SoC.
fn ascend(table: &str) -> Vec<String> {
    table.lines().filter_map(|row| Some(socs::lookup(row.split_whitespace().nth(2)?)?.0)).collect()
}

/// The kernel driver writes gfx90a as 90010, and a CPU as 0.
fn amd(properties: &str) -> Option<String> {
    let version = field(properties, "gfx_target_version").filter(|&version| version != 0)?;
    Some(format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_the_drivers_numbers() {
        assert_eq!(amd("simd_count 4\ngfx_target_version 90010\n").unwrap(), "gfx90a");
        assert_eq!(amd("gfx_target_version 110000").unwrap(), "gfx1100");
        assert_eq!(amd("gfx_target_version 0"), None);
    }

    #[test]
    fn finds_the_socs_in_npu_smis_table() {
        let table = "| NPU   Name    | Health |\n| 0     910B3   | OK     |\n| 0             | 0000:C1:00.0 |\n";
        assert_eq!(ascend(table), ["Ascend910B3"]);
    }
}
