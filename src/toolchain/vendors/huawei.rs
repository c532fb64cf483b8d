//! What CANN's files and npu-smi are asked, and what bisheng does not check.

use std::path::PathBuf;

use super::vendor::{Vendor, output_of};
use crate::diagnostic::{Diagnostic, Level, Result};
use crate::host::environment::Environment;
use crate::manifest::Target;
use crate::toolchain::arch::Arch;
use crate::toolchain::cann::{self, Generation, NPU_ARCH_SINCE};
use crate::toolchain::install::Tool;
use crate::toolchain::probes::Probes;
use crate::toolchain::{DeviceCompiler, matching, socs};

/// The ways in which an Ascend C kernel states its type.
const KERNEL_TYPE_WORDS: [&str; 4] = ["KERNEL_TASK_TYPE", "__vector__", "__cube__", "__mix__"];

pub struct Huawei;

impl Vendor for Huawei {
    fn examine(&self, bisheng: &mut DeviceCompiler, root: PathBuf, probes: &mut Probes<'_>) -> Result<()> {
        if !bisheng.adopt(&root) {
            bisheng.library_folders =
                bisheng.profile.library_folders.iter().flat_map(|name| matching(&root, name)).collect();
        }
        (bisheng.release, bisheng.version) = match cann::release(&root) {
            Some((release, version)) => (Some(release), version),
            None => (None, cann::guess(&root, &bisheng.program)),
        };
        bisheng.own_root = Some(root);
        bisheng.identity.extend(bisheng.release.clone());
        // Only a timestamp in the first line differs between releases.
        let mut command = bisheng.command(probes.environment);
        let banner = probes.ask_once(&bisheng.identity, command.args(&bisheng.profile.version_arguments))?;
        bisheng.identity.extend(banner.as_ref().and_then(|text| text.lines().next()));
        Ok(())
    }

    fn cautions(&self, compiler: &DeviceCompiler) -> Vec<Diagnostic> {
        let message = "the ascend backend is untested with the real compiler: its commands follow Huawei's build \
            scripts, and have run only against a fake bisheng";
        let hint = "check the results on an NPU before you rely on them";
        let mut findings = vec![Diagnostic::warning("untested-backend", message).hint(hint)];
        if compiler.program.exists() {
            findings.extend(compiler.release.is_none().then(|| guessed_cann(compiler)));
        } else {
            let missing = Tool::toolkit(compiler.backend, compiler.profile).missing();
            let message = format!(
                "{}; these are the commands for CANN {NPU_ARCH_SINCE} or later in its usual place",
                missing.message
            );
            findings.push(Diagnostic { level: Level::Warning, message, ..missing });
        }
        findings
    }

    /// Warnings for the Ascend C kernels that do not state their type, on an SoC for which it is not deduced.
    fn judge_sources(&self, bisheng: &DeviceCompiler, target: &Target, archs: &[Arch]) -> Vec<Diagnostic> {
        let is_newer = Generation::of(bisheng.version) == Generation::Asc;
        let with_type = |arch| Some((arch, socs::lookup(&Arch::to_string(arch))?.1.kernel_type.as_ref()?));
        let Some((soc, usual)) = archs.iter().find_map(with_type).filter(|_| is_newer) else { return Vec::new() };
        let (graph, mut warnings) = (&target.graph, Vec::new());
        for unit in target.device_units() {
            let states_type = |id| {
                KERNEL_TYPE_WORDS.iter().any(|word| memchr::memmem::find(&graph[id].text, word.as_bytes()).is_some())
            };
            let file = &graph[unit.file];
            if let Some(kernel) = file.functions().iter().find(|function| function.is_kernel(file))
                && !graph.closure(unit.file).into_iter().any(states_type)
            {
                let message =
                    format!("`{}` does not state its type, which is not deduced for {soc}", file.name(kernel.name));
                let hint =
                    format!("start its body with `KERNEL_TASK_TYPE_DEFAULT({usual});`, or the type that it needs");
                warnings.push(file.locate(Diagnostic::warning("kernel-type", message).hint(hint), kernel.name));
            }
        }
        warnings
    }

    fn parse_arch(&self, word: &str, _: &str) -> Option<Arch> {
        socs::lookup(word).map(|(name, _)| Arch::named(name))
    }

    fn misspelt(&self, _: &DeviceCompiler, word: &str, origin: &str) -> Diagnostic {
        Diagnostic::error("unknown-arch", format!("`{word}`, from {origin}, is not an Ascend SoC"))
            .hint(format!("write one of {}", socs::names(Generation::Cce).join(", ")))
    }

    fn supported_archs(&self, bisheng: &DeviceCompiler, _: &mut Probes<'_>) -> Result<Vec<String>> {
        Ok(socs::names(Generation::of(bisheng.version)))
    }

    /// Fails unless one compile serves them all.
    fn check_archs(&self, compiler: &DeviceCompiler, archs: &[Arch], _: &mut Probes<'_>) -> Result<()> {
        let generation = Generation::of(compiler.version);
        let socs: Vec<_> = archs.iter().filter_map(|arch| socs::lookup(&arch.name)).collect();
        if let Some((name, family)) = socs.iter().find(|(_, family)| family.core(generation).is_none()) {
            let hint = format!(
                "it has a {} core, which needs a CANN before {NPU_ARCH_SINCE}; this one has {}",
                family.aicore_arch,
                socs::names(generation).join(", ")
            );
            return Err(compiler.lacks(name).hint(hint).failure());
        }
        match socs.windows(2).find(|pair| pair[0].1 != pair[1].1) {
            None => Ok(()),
            Some(pair) => {
                let message = format!("one library cannot hold code for both {} and {}", pair[0].0, pair[1].0);
                Err(Diagnostic::error("unsupported-arch", message)
                    .hint("their cores differ; build for each with an --out of its own")
                    .failure())
            }
        }
    }

    fn present_archs(&self, environment: &Environment) -> Vec<String> {
        listed_socs(|arguments| output_of("npu-smi", arguments, environment))
    }
}

fn guessed_cann(bisheng: &DeviceCompiler) -> Diagnostic {
    let side = if Generation::of(bisheng.version) == Generation::Asc { "since" } else { "before" };
    let message = format!(
        "no file tells the CANN release of {}; by its layout, it takes the command line of those {side} {NPU_ARCH_SINCE}",
        bisheng.program.display()
    );
    Diagnostic::warning("unknown-release", message).hint(
        "point ASCEND_HOME_PATH at a whole toolkit, whose compiler/version.info has a line like `Version=8.3.RC2`",
    )
}

/// A device's row in npu-smi's table starts with its number and its name. For an A3 or a 950 that is only the series.
fn listed_socs(npu_smi: impl Fn(&[&str]) -> String) -> Vec<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_socs_in_npu_smis_table() {
        let table = "| NPU   Name    | Health |\n| 0     910B3   | OK     |\n| 0             | 0000:C1:00.0 |\n";
        assert_eq!(listed_socs(|_| table.to_owned()), ["Ascend910B3"]);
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
            assert_eq!(listed_socs(npu_smi), [format!("{chip}_{model}")]);
        }
    }
}
