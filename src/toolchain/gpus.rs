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
        Backend::Ascend => ascend(|arguments| output_of("npu-smi", arguments, environment)),
        Backend::Cpu | Backend::Emulator => Vec::new(),
    }
}

pub fn noun(backend: Backend) -> &'static str {
    if backend == Backend::Ascend { "NPU" } else { "GPU" }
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

/// A device's row in npu-smi's table starts with its number and its name. For an A3 or a 950 that is only the series.
fn ascend(npu_smi: impl Fn(&[&str]) -> String) -> Vec<String> {
    let (table, mut found) = (npu_smi(&["info"]), Vec::<String>::new());
    for row in table.lines() {
        let mut cells = row.split(|c: char| c == '|' || c.is_whitespace()).filter(|cell| !cell.is_empty());
        let (Some(id), Some(name)) = (cells.next().filter(|id| id.parse::<u32>().is_ok()), cells.next()) else {
            continue;
        };
        if !name.starts_with("Ascend") {
            found.extend(socs::lookup(name).map(|(soc, _)| soc));
        } else if !found.iter().any(|soc| soc.starts_with(name)) {
            // An A3 has two chips, and wants to be told which; a 950 does not.
            let boards = [&["info", "-t", "board", "-i", id, "-c", "0"][..], &["info", "-t", "board", "-i", id]];
            found.push(
                boards.into_iter().find_map(|question| soc_on_board(&npu_smi(question))).unwrap_or(name.to_owned()),
            );
        }
    }
    found
}

fn soc_on_board(listing: &str) -> Option<String> {
    let value = |key| listing.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key);
    Some(format!("{}_{}", value("Chip Name")?.1.trim(), value("NPU Name")?.1.trim()))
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
        assert_eq!(ascend(|_| table.to_owned()), ["Ascend910B3"]);
    }

    #[test]
    fn asks_the_board_where_the_table_has_only_a_series() {
        for (row, last_word, chip, model) in [
            ("| 4  Ascend910 | OK |", "0", "Ascend910", "9392"),
            ("| 4 | Ascend950PR | OK |", "4", "Ascend950PR", "9599"),
        ] {
            let npu_smi = |arguments: &[&str]| match arguments {
                ["info"] => format!("{row}\n{row}"),
                [_, "-t", "board", "-i", "4", ..] if arguments.ends_with(&[last_word]) => {
                    format!("\tNPU Name : {model}\n\tChip Name : {chip}\n")
                }
                _ => String::new(),
            };
            assert_eq!(ascend(npu_smi), [format!("{chip}_{model}")]);
        }
    }
}
