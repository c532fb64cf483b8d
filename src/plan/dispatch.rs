//! The generated sources that dispatch a target's operators.

use std::path::PathBuf;

use super::Product;
use super::target_planner::TargetPlanner;
use crate::backend::{Compile, compile_for_host};
use crate::diagnostic::Result;
use crate::host::files::short_hash;
use crate::host::owned_tree::Output;
use crate::operators::dispatch::Dispatch;
use crate::operators::generate::{self, COMMON_HEADER};
use crate::vocabulary::{Kind, Language};

const OBJECT: &str = "kernelwright-dispatch.o";

/// Returns the objects to link. Runs before the units are planned, so it may add to their options.
pub(super) fn add(target: &mut TargetPlanner<'_, '_>) -> Result<Vec<String>> {
    let (prepared, request) = (target.prepared, target.planner.request);
    let (name, kind) = (&prepared.target.name, prepared.target.kind());
    // The hash is in the commands that name the folder, so another release's types compile the units again.
    let folder = format!("{}/dispatch-{}", target.folder, short_hash(COMMON_HEADER.1.as_bytes()));
    let public_header = PathBuf::from(format!("{name}.h"));
    if generate::needs_common_header(&prepared.target) {
        target.options.include.push(folder.clone());
    }
    if kind == Kind::DeviceCode {
        let common = Output::bytes(format!("{folder}/{}", COMMON_HEADER.0), COMMON_HEADER.1);
        target.planner.plan.files.extend(prepared.target.settings.interface.is_some().then_some(common));
        return Ok(Vec::new());
    }
    target.planner.plan.scopes.push(public_header.clone());
    let Some(dispatch) = Dispatch::of(&prepared.target, prepared.backend)? else { return Ok(Vec::new()) };

    // A weak reference takes no member from an archive, and only a shared library is sure to be checked for them.
    let is_weak = kind == Kind::Shared && !request.stops_at_objects;
    let (mut inputs, mut fingerprint) = (Vec::new(), blake3::Hasher::new());
    for (name, text) in generate::sources(&dispatch, is_weak) {
        let path = format!("{folder}/{name}");
        fingerprint.update(&text);
        target.planner.plan.files.push(Output::bytes(&path, text));
        inputs.push(path);
    }
    target.planner.plan.origins.add(PathBuf::from(&inputs[1]), &dispatch.header.path);
    target.planner.plan.files.push(Output::bytes(public_header, generate::header(&dispatch)));

    let object = format!("{}/{OBJECT}", target.folder);
    let depfile = format!("{object}.d");
    let compile = Compile { source: &inputs[0], output: &object, depfile: &depfile, module: None };
    // The project's choice of warnings, and its -Werror, are for its own code.
    let runtime_flags = [target.planner.dialect.host_flags(), vec!["-w".to_owned()]].concat();
    let invocation = compile_for_host(&request.toolchain.host, Language::Cpp, &runtime_flags, &target.options, compile);
    let mut action = target.step(format!("Compile the entry points of {name}"), &object, &inputs);
    action.fingerprint.insert_str(0, &fingerprint.finalize().to_hex());
    target.planner.push(action, invocation)?;
    if request.stops_at_objects {
        let path = PathBuf::from(format!("objects/{name}/{OBJECT}"));
        let (checks, images, objects) = Default::default();
        target.planner.plan.products.push(Product {
            target: target.index,
            built: object.clone(),
            checks,
            path,
            images,
            objects,
        });
    }
    Ok(vec![object])
}
