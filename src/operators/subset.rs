//! `build --op`: which operators to keep, and which sources they need.

use rustc_hash::FxHashSet;

use super::definitions::{self, Device, MEMORY_STEPS, check_function, entry_point};
use crate::diagnostic::{Diagnostic, Result, counted, quoted_list};
use crate::event::Reporter;
use crate::manifest::operators::Operator;
use crate::manifest::{Project, Target};
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::vocabulary::Backend;

/// Keeps what the `wanted` operators need; everything, if there are none.
pub fn select(
    targets: &mut Vec<Target>,
    project: &Project,
    backend: Backend,
    wanted: &[String],
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let wanted: Vec<_> = wanted.iter().flat_map(|list| list.split(',')).map(str::trim).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    wanted.iter().try_for_each(|name| check_name(name, targets, project, backend))?;
    let mut needed = FxHashSet::default();
    // A target follows those that it links.
    for target in targets.iter().rev() {
        if needed.contains(&target.name) || declared(target).iter().any(|operator| wanted.contains(&&*operator.name)) {
            needed.extend(target.settings.linked_targets.iter().chain([&target.name]).cloned());
        }
    }
    targets.retain(|target| needed.contains(&target.name));
    for target in targets.iter_mut().filter(|target| declared(target).iter().any(|it| wanted.contains(&&*it.name))) {
        let sources = target.units.len();
        narrow(target, backend, &wanted);
        let kept = declared(target).iter().filter(|operator| !operator.is_left_out).map(|operator| &operator.name);
        let share = format!("{} of {}", target.units.len(), counted(sources, "source"));
        reporter.status("Selected", format!("{} of {}: {share}", quoted_list(kept), target.name));
    }
    Ok(())
}

fn declared(target: &Target) -> &[Operator] {
    target.settings.interface.as_ref().map_or(&[], |interface| &interface.operators)
}

fn check_name(name: &str, targets: &[Target], project: &Project, backend: Backend) -> Result<()> {
    let all: Vec<_> = targets.iter().flat_map(declared).collect();
    let unknown = Diagnostic::error("unknown-operator", format!("there is no declared operator `{name}`"));
    if all.is_empty() {
        let unknown = project.manifest_path().into_iter().fold(unknown, Diagnostic::in_file);
        return Err(unknown.hint("--op chooses among a target's `operators`; --exclude leaves out sources").misuse());
    }
    let named: Vec<_> = all.iter().filter(|operator| operator.name == name).collect();
    match named.first() {
        None => Err(unknown.suggest(name, &all.iter().map(|operator| &operator.name).collect::<Vec<_>>()).misuse()),
        Some(_) if named.iter().any(|operator| operator.is_on(backend)) => Ok(()),
        Some(operator) => {
            let missing = Diagnostic::error("missing-operator", format!("`{name}` is not implemented for {backend}"));
            let missing =
                project.manifest_path().into_iter().fold(missing, |found, file| found.at(file, operator.line));
            Err(missing.hint(format!("the backends that have it: {}", quoted_list(&operator.backends))).failure())
        }
    }
}

/// The project's functions that the entry point of an operator may call.
fn functions(operator: &Operator, backend: Backend) -> Vec<String> {
    let steps = MEMORY_STEPS.iter().filter(|_| operator.tensors.is_some()).copied();
    let on_device = steps.chain([operator.name.as_str()]).map(|stem| Device::of(backend).function(stem));
    on_device.chain([Device::Cpu.function(&operator.name), check_function(&operator.name)]).collect()
}

/// Drops the sources that serve only other operators, unless what is kept uses something of theirs.
fn narrow(target: &mut Target, backend: Backend, wanted: &[&str]) {
    let Some(interface) = &mut target.settings.interface else { return };
    let (graph, operators) = (&target.graph, &mut interface.operators);
    let dispatched: FxHashSet<_> = operators.iter().flat_map(|operator| functions(operator, backend)).collect();
    let mut used: FxHashSet<_> = wanted.iter().map(|name| entry_point(name)).collect();
    let external: FxHashSet<_> =
        graph.files().flat_map(|(_, file)| external_tokens(file).map(|token| file.word(token))).collect();
    let mut undecided: Vec<_> =
        target.units.iter().map(|unit| Offer::of(graph, unit.file, backend, &external)).collect();
    loop {
        for operator in operators.iter_mut() {
            operator.is_left_out = !used.contains(&entry_point(&operator.name));
            if !operator.is_left_out {
                used.extend(functions(operator, backend));
            }
        }
        let is_needed = |offer: &mut Offer| {
            !offer.functions.iter().any(|name| dispatched.contains(name))
                || offer.functions.iter().chain(&offer.variables).any(|name| used.contains(name))
        };
        let needed: Vec<_> = undecided.extract_if(.., is_needed).collect();
        if needed.is_empty() {
            break;
        }
        for file in needed.iter().flat_map(|offer| graph.closure(offer.unit)) {
            used.extend(uses(&graph[file]));
        }
    }
    let dropped: FxHashSet<_> = undecided.iter().map(|offer| offer.unit).collect();
    target.units.retain(|unit| !dropped.contains(&unit.file));
}

/// What a source may give to others.
struct Offer {
    unit: FileId,
    functions: Vec<String>,
    /// The names outside its functions that some file declares `extern`.
    variables: Vec<String>,
}

impl Offer {
    fn of(graph: &IncludeGraph, unit: FileId, backend: Backend, external: &FxHashSet<&[u8]>) -> Self {
        let file = &graph[unit];
        let functions = definitions::defined_in(file, backend).into_iter().map(|definition| definition.name).collect();
        let outside = (0..file.tokens.len()).filter(|&token| file.function_around(token).is_none());
        let variables = outside.filter(|&token| external.contains(file.word(token))).map(|token| file.name(token));
        Self { unit, functions, variables: variables.collect() }
    }
}

/// The tokens that name the variables of `extern` declarations.
fn external_tokens(file: &SourceFile) -> impl Iterator<Item = usize> {
    (0..file.tokens.len()).filter(|&token| file.word(token) == b"extern").flat_map(move |start| {
        let declaration =
            (start + 1..file.tokens.len()).take_while(|&token| !matches!(file.word(token), b";" | b"(" | b"{"));
        declaration.filter(|&token| file.is_identifier(token) && matches!(file.word(token + 1), b";" | b"," | b"["))
    })
}

/// The names that a file uses. Declaring or defining one is no use of it.
fn uses(file: &SourceFile) -> impl Iterator<Item = String> {
    let declared: FxHashSet<_> = external_tokens(file).collect();
    let is_use = move |token: &usize| {
        file.is_identifier(*token) && !declared.contains(token) && file.free_function_named(*token).is_none()
    };
    (0..file.tokens.len()).filter(is_use).map(|token| file.name(token))
}
