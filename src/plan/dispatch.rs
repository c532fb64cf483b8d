//! The generated sources that dispatch a target's operators.

use std::path::PathBuf;

use super::target_plan::TargetPlanner;
use super::{Action, Product};
use crate::backend::{Compile, compile_for_host};
use crate::diagnostic::Result;
use crate::host::files::short_hash;
use crate::host::owned_tree::Output;
use crate::operators::dispatch::Dispatch;
use crate::operators::generate::{self, COMMON_HEADER, OWN_HEADER, RUNTIME};
use crate::vocabulary::{Kind, Language};

const OBJECT: &str = "kernelwright-dispatch.o";

/// Returns the objects to link. Runs before the units are planned, so it may add to their options.
pub(super) fn add(target: &mut TargetPlanner<'_, '_>) -> Result<Vec<String>> {
    let (prepared, request) = (target.prepared, target.planner.request);
    let (name, kind) = (&prepared.target.name, prepared.target.kind());
    // The hash is in the commands that name the folder, so another release's types compile the units again.
    let folder = format!("{}/dispatch-{}", target.folder, short_hash(COMMON_HEADER.1.as_bytes()));
    let public_header = PathBuf::from(format!("{name}.h"));
    target.planner.plan.scopes.push(public_header.clone());
    if prepared.target.settings.interface.is_none() {
        return Ok(Vec::new());
    }
    let common = format!("{folder}/{}", COMMON_HEADER.0);
    target.planner.plan.files.push(Output::bytes(&common, COMMON_HEADER.1));
    let graph = &prepared.target.graph;
    let mut references = graph.files().flat_map(|(id, _)| graph.edges(id));
    if references.any(|(reference, file)| file.is_none() && generate::is_common_header(&reference.name)) {
        target.options.include.push(folder.clone());
    }
    let dispatch = if kind == Kind::DeviceCode { None } else { Dispatch::of(&prepared.target, prepared.backend)? };
    let Some(dispatch) = dispatch else { return Ok(Vec::new()) };

    // A weak reference takes no member from an archive, and only a shared library is sure to be checked for them.
    let is_weak = kind == Kind::Shared && !request.stops_at_objects;
    let files = [
        ("dispatch.cpp", generate::source(&dispatch, is_weak).into_bytes()),
        (OWN_HEADER, dispatch.header.text.clone()),
        (RUNTIME.0, RUNTIME.1.into()),
    ];
    let (mut inputs, mut fingerprint) = (Vec::new(), blake3::Hasher::new());
    for (name, text) in files {
        let path = format!("{folder}/{name}");
        fingerprint.update(&text);
        target.planner.plan.files.push(Output::bytes(&path, text));
        inputs.push(path);
    }
    target.planner.plan.origins.add(PathBuf::from(&inputs[1]), &dispatch.header.path);
    target.planner.plan.files.push(Output::bytes(public_header, generate::header(&dispatch)));
    inputs.push(common);

    let object = format!("{}/{OBJECT}", target.folder);
    let depfile = format!("{object}.d");
    let compile = Compile { source: &inputs[0], output: &object, depfile: &depfile, module: None };
    // The project's choice of warnings, and its -Werror, are for its own code.
    let runtime_flags = [target.planner.dialect.host_flags(), vec!["-w".to_owned()]].concat();
    let invocation = compile_for_host(&request.toolchain.host, Language::Cpp, &runtime_flags, &target.options, compile);
    target.planner.plan.files.push(Output::produced(&depfile));
    let action = Action {
        target: target.index,
        description: format!("Compile the entry points of {name}"),
        output: object.clone(),
        inputs,
        depfile: Some(depfile),
        fingerprint: format!("{}{}", fingerprint.finalize(), target.tools),
        ..Action::default()
    };
    target.planner.push(action, invocation)?;
    if request.stops_at_objects {
        let path = PathBuf::from(format!("objects/{name}/{OBJECT}"));
        target.planner.plan.files.push(Output::produced(&path));
        let (checks, images, units) = Default::default();
        target.planner.plan.products.push(Product {
            target: target.index,
            built: object.clone(),
            checks,
            path,
            images,
            units,
        });
    }
    Ok(vec![object])
}
