//! Chooses a target's shortcuts, and gives up those that fail, so that errors come from plain compiles.

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
use crate::event::Reporter;
use crate::execute::ninja_run::Outcome;
use crate::header_reuse::memory::Memory;
use crate::header_reuse::{self, HeaderReuse, Prelude, ReuseInput};
use crate::plan::{Plan, Prepared, Reuse};
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::vocabulary::Kind;

/// Chooses again if it has before.
pub fn choose(targets: &mut [Prepared], toolchain: &Toolchain, build_folder: &Path) {
    if toolchain.backend.abilities().lacks_kinds.contains(&Kind::TorchExtension) {
        return;
    }
    let mut families: Vec<Vec<usize>> = Vec::new();
    let has_shortcuts = |prepared: &Prepared| prepared.torch.is_some() && prepared.target.kind() != Kind::DeviceCode;
    for (index, prepared) in targets.iter().enumerate().filter(|(_, prepared)| has_shortcuts(prepared)) {
        match families.iter_mut().find(|family| targets[family[0]].compiles_like(prepared)) {
            Some(family) => family.push(index),
            None => families.push(vec![index]),
        }
    }
    for family in &families {
        let request = |&index: &usize| {
            let Prepared { target, torch, mirror, header_reuse, .. } = &targets[index];
            let before = header_reuse.memory.clone().unwrap_or_else(|| Memory::load(build_folder, &target.name));
            let translation = mirror.as_ref().map(|mirror| &mirror.translation);
            Some(ReuseInput { target, torch: torch.as_ref()?, toolchain, translation, before })
        };
        let chosen = header_reuse::choose(&Vec::from_iter(family.iter().filter_map(request)));
        for (&index, chosen) in family.iter().zip(chosen) {
            targets[index].header_reuse = HeaderReuse { family: family[0], ..chosen };
        }
    }
}

/// The shortcut that a failure may be due to, with its target.
pub fn suspect(plan: &Plan, outcome: &Outcome) -> Option<(usize, Reuse)> {
    let action = &plan.actions[outcome.action];
    let rejects_header = || ["precompiled header", "PCH", ".gch"].iter().any(|word| outcome.output.contains(word));
    let prelude = || plan.actions.iter().find(|other| other.reuse.is_some() && action.inputs.contains(&other.output));
    let shortcut =
        if action.reuse.is_some() { action } else { (action.unit.is_some() && rejects_header()).then(prelude)?? };
    Some((shortcut.target, shortcut.reuse.filter(|_| outcome.failed)?))
}

/// The shortcuts that one build has given up.
#[derive(Debug, Default)]
pub struct GivenUp {
    preludes: Vec<(usize, Prelude)>,
    /// The members of failed batches that have not been compiled since.
    untried: Vec<(usize, FileId)>,
    /// Those that the errors pointed at. They go first, so that a real error stops the build early.
    pub blamed: Vec<(usize, FileId)>,
}

impl GivenUp {
    pub fn note_compiles(&mut self, plan: &Plan, outcomes: &[Outcome]) {
        for action in outcomes.iter().map(|outcome| &plan.actions[outcome.action]) {
            self.untried
                .retain(|&untried| action.unit.as_ref().is_none_or(|(unit, _)| untried != (action.target, *unit)));
        }
    }

    /// Returns whether a shortcut failed.
    pub fn note_failures(
        &mut self,
        targets: &mut [Prepared],
        plan: &Plan,
        outcomes: &[Outcome],
        reporter: &mut dyn Reporter,
    ) -> bool {
        let mut suspects = Vec::new();
        for outcome in outcomes {
            let Some((index, reuse)) = suspect(plan, outcome).filter(|found| !suspects.contains(found)) else {
                continue;
            };
            suspects.push((index, reuse));
            let Prepared { target, header_reuse, .. } = &mut targets[index];
            let memory = header_reuse.memory.get_or_insert_default();
            match reuse {
                Reuse::Prelude(prelude) => {
                    reporter.status("Retrying", "without a precompiled header that failed");
                    memory.refuse(&header_reuse.preludes[prelude]);
                    self.preludes.push((index, header_reuse.preludes[prelude].clone()));
                }
                Reuse::Batch(batch) => {
                    let members = &header_reuse.batches[batch].members;
                    reporter.status(
                        "Retrying",
                        format!("the {} sources of a batch that failed, one by one", members.len()),
                    );
                    let is_named = |file: FileId| {
                        let name = target.graph[file].path.file_name().unwrap_or_default().to_string_lossy();
                        outcome.output.lines().any(|line| line.contains("error") && line.contains(&*name))
                    };
                    for &member in members {
                        memory.keep_alone(&target.graph[member].path);
                        self.untried.push((index, member));
                        self.blamed
                            .extend(target.graph.closure(member).into_iter().any(is_named).then_some((index, member)));
                    }
                }
            }
        }
        !suspects.is_empty()
    }

    /// After a failed build the fault is likely the sources', so the shortcuts get another chance.
    pub fn remember(self, targets: &mut [Prepared], build_folder: &Path, has_failed: bool) -> Result<()> {
        for (index, Prepared { target, header_reuse, .. }) in targets.iter_mut().enumerate() {
            let Some(memory) = &mut header_reuse.memory else { continue };
            let untried = self.untried.iter().filter(|(target, _)| has_failed && *target == index);
            let paths: Vec<&PathBuf> = untried.map(|&(_, file)| &target.graph[file].path).collect();
            paths.into_iter().for_each(|path| memory.release(path));
            let refused = self.preludes.iter().filter(|(target, _)| has_failed && *target == index);
            refused.for_each(|(_, prelude)| memory.accept_again(prelude));
            memory.save(build_folder, &target.name)?;
        }
        Ok(())
    }
}
