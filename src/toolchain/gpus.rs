//! The architectures of the machine's own GPUs.

use std::path::Path;

use super::locate::matching;
use crate::host::environment::Environment;
use crate::host::process::ask;
use crate::host::resources::field;
use crate::vocabulary::Backend;

pub fn archs(backend: Backend, environment: &Environment) -> Vec<String> {
    match backend {
        Backend::Cuda => nvidia(environment).unwrap_or_default(),
        Backend::Rocm => {
            let nodes = matching(Path::new("/"), "sys/class/kfd/kfd/topology/nodes/*/properties");
            nodes.iter().filter_map(|node| amd(&std::fs::read_to_string(node).ok()?)).collect()
        }
        Backend::Cpu | Backend::Ascend | Backend::Emulator => Vec::new(),
    }
}

fn nvidia(environment: &Environment) -> Option<Vec<String>> {
    let mut command = environment.command(environment.program("nvidia-smi")?);
    let reply =
        ask(command.args(["--query-gpu=compute_cap", "--format=csv,noheader"])).ok().filter(|reply| reply.success)?;
    Some(reply.text.lines().map(str::trim).filter(|line| line.parse::<f32>().is_ok()).map(str::to_owned).collect())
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
}
