//! Rebuilds after an edit that cannot change the plan, without making the plan again.
//!
//! That is an edit to the code, not the directives, of a host source that nothing includes or translates. Such a
//! source's text is in nothing but its own action's fingerprint. If the tools then have anything to say, a whole build
//! takes over their outcomes, since only it can explain them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{IoContext, Result};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::execute::jobs::Demand;
use crate::execute::ninja_run::{Ninja, Outcome, Pass};
use crate::execute::{NINJA_FILE, with_new_content};
use crate::host::files::short_hash;
use crate::host::observed;
use crate::host::owned_tree::Output;
use crate::plan::{Action, Plan, Prepared, content_hash};
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;
use crate::verify;

/// What it takes to run a plan again.
#[derive(Deserialize, Serialize)]
pub struct Steps {
    pub demand: Demand,
    steps: Vec<Step>,
    /// What is built, where it is handed over, and the device code that it holds.
    products: Vec<(String, PathBuf, Vec<String>)>,
}

#[derive(Deserialize, Serialize)]
struct Step {
    output: String,
    description: String,
    is_compile: bool,
    /// The source whose code may be edited, and a hash of its directives.
    source: Option<(String, String)>,
}

/// How an action ended, before there was a plan to find it in.
#[derive(Debug)]
pub struct EarlyOutcome {
    output: String,
    /// The source's content, if it was the edited one.
    content: Option<String>,
    outcome: Outcome,
}

/// Those of the outcomes that still hold for this plan.
pub fn outcomes_in(plan: &Plan, early: Vec<EarlyOutcome>) -> Vec<Outcome> {
    let is_current = |early: &EarlyOutcome| {
        early.content.is_none()
            || plan
                .actions
                .iter()
                .any(|action| action.output == early.output && Some(&action.content) == early.content.as_ref())
    };
    if early.is_empty() || !early.iter().all(is_current) {
        return Vec::new();
    }
    let places: FxHashMap<_, _> = plan.actions.iter().map(|action| action.output.as_str()).zip(0..).collect();
    early
        .into_iter()
        .filter_map(|early| Some(Outcome { action: *places.get(&*early.output)?, ..early.outcome }))
        .collect()
}

fn directives(file: &SourceFile) -> String {
    let mut text = vec![u8::from(file.was_utf16)];
    for segment in file.segments.iter().filter(|segment| segment.role != Role::Code) {
        // With the `#` and the name before them, and whether each touches the next, as a macro's `(` may.
        for token in segment.tokens.start.saturating_sub(2)..segment.tokens.end {
            text.extend(file.word(token));
            text.push(u8::from(file.touches_next(token)));
        }
        text.push(b'\n');
    }
    short_hash(&text)
}

impl Steps {
    /// `None` if some target draws more from its sources' text. `reported` are the files that a diagnostic points into.
    pub fn of(plan: &Plan, targets: &[Prepared], demand: Demand, reported: &[&Path]) -> Option<Self> {
        let mut fixed: FxHashSet<&Path> = reported.iter().copied().collect();
        for Prepared { target, mirror, torch, .. } in targets {
            let has_computed_include = target.graph.files().any(|(_, file)| file.computed_includes().next().is_some());
            (mirror.is_none() && torch.is_none() && target.settings.interface.is_none() && !has_computed_include)
                .then_some(())?;
            fixed.extend(target.graph.included_files().into_iter().map(|id| target.graph[id].path.as_path()));
        }
        let step = |action: &Action| {
            let file = action.unit.as_ref().map(|(unit, _)| &targets[action.target].target.graph[*unit]);
            let file = file.filter(|file| !action.content.is_empty() && !fixed.contains(file.path.as_path()));
            Step {
                output: action.output.clone(),
                description: action.description.clone(),
                is_compile: action.is_compile(),
                source: file.and_then(|file| Some((file.path.to_str()?.to_owned(), directives(file)))),
            }
        };
        let products =
            plan.products.iter().map(|product| (product.built.clone(), product.path.clone(), product.images.clone()));
        Some(Self { demand, steps: plan.actions.iter().map(step).collect(), products: products.collect() })
    }

    /// The steps that compile the one file that has changed, and its new content, unless the plan may have changed too.
    pub fn edit(&self, changed: &[&Path]) -> Option<Edit> {
        let [path] = *changed else { return None };
        let compiles =
            |step: &&Step| step.source.as_ref().is_some_and(|(source, _)| path.as_os_str() == source.as_str());
        let steps: Vec<_> = self.steps.iter().filter(compiles).collect();
        let (_, before) = steps.first()?.source.as_ref()?;
        observed::path(path);
        // A link that has taken its place has another folder to include from.
        let file = SourceFile::read(path.to_owned()).ok().filter(|_| !path.is_symlink())?;
        (directives(&file) == *before).then(|| Edit {
            outputs: steps.iter().map(|step| step.output.clone()).collect(),
            content: content_hash(&file),
        })
    }

    /// Returns how many compiles ran; or, unless all went well and in silence, what happened.
    pub fn run(
        &self,
        edit: &Edit,
        ninja: &Ninja<'_>,
        folder: &BuildFolder,
        reporter: &mut dyn Reporter,
    ) -> Result<std::result::Result<usize, Vec<EarlyOutcome>>> {
        let file = folder.path.join(NINJA_FILE);
        let text = std::fs::read_to_string(&file).cannot("read", &file)?;
        let edited = edit.outputs.iter().try_fold(text, |text, output| with_new_content(text, output, &edit.content));
        let Some(text) = edited else { return Ok(Err(Vec::new())) };
        folder.update(&[Output::bytes(NINJA_FILE, text)], &[], reporter)?;

        let action = |step: &Step| Action {
            output: step.output.clone(),
            description: step.description.clone(),
            ..Action::default()
        };
        let plan = Plan { actions: self.steps.iter().map(action).collect(), ..Plan::default() };
        let mut outcomes = Vec::new();
        let has_ended = ninja.run(folder, &plan, Pass::default(), &mut outcomes, reporter).is_ok();
        let is_silent = outcomes.iter().all(|outcome| !outcome.failed && outcome.output.trim().is_empty());
        if has_ended && is_silent && self.publish(folder)? {
            return Ok(Ok(outcomes.iter().filter(|outcome| self.steps[outcome.action].is_compile).count()));
        }
        let early = |outcome: Outcome| {
            let output = self.steps[outcome.action].output.clone();
            EarlyOutcome { content: edit.outputs.contains(&output).then(|| edit.content.clone()), output, outcome }
        };
        Ok(Err(outcomes.into_iter().filter(|_| has_ended).map(early).collect()))
    }

    /// Returns whether every product is plainly sound.
    fn publish(&self, folder: &BuildFolder) -> Result<bool> {
        for (built, path, images) in self.products.iter().filter(|(built, path, _)| !folder.is_published(built, path)) {
            if !verify::holds(&folder.path.join(built), images) {
                return Ok(false);
            }
            folder.publish(built, path)?;
        }
        Ok(true)
    }

    /// The files that a run changes behind the build folder's back.
    pub fn results(&self, folder: &Path) -> impl Iterator<Item = OsString> {
        let published = self.products.iter().map(|(_, path, _)| path.as_path());
        published.chain([Path::new(".ninja_log")]).map(|path| folder.join(path).into())
    }
}

pub struct Edit {
    outputs: Vec<String>,
    content: String,
}
