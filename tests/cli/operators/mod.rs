//! Operators: listing them, dispatching them, and the library in `kernels/`.

mod dispatch;
mod layouts;
mod library;
mod listing;
mod loader;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::*;

fn in_repository(path: &str) -> String {
    repository().join(path).display().to_string()
}

/// A copy of `kernels/` in `src`.
fn kernels() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.tool("cp", &["-r", &in_repository("kernels"), "src"]);
    sandbox
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{path} has no {old}");
    sandbox.write(path, text.replacen(old, new, 1));
}

fn ops(sandbox: &Sandbox, path: &str) -> Call {
    sandbox.kernelwright(&["ops", path, "--message-format", "json"])
}

/// Each operator's backends, with spaces between them.
fn coverage(run: &Run) -> BTreeMap<String, String> {
    let row = |record: serde_json::Value| {
        let backends: Vec<String> = serde_json::from_value(record["backends"].clone()).unwrap();
        (record["name"].as_str().unwrap().to_owned(), backends.join(" "))
    };
    run.records("op").into_iter().map(row).collect()
}

/// Compiles a C or C++ program against a library and the header beside it, unless `flags` name another.
fn program(sandbox: &Sandbox, source: &str, library: &str, flags: &[&str]) -> PathBuf {
    let folder = Path::new(library).parent().unwrap().to_str().unwrap();
    let compiler = if source.ends_with(".c") { "gcc" } else { "g++" };
    let rpath = format!("-Wl,-rpath,{folder}");
    let rest = ["-I", folder, source, library, &rpath, "-Wl,--allow-shlib-undefined", "-o", "program"];
    sandbox.tool(compiler, &[flags, &rest].concat());
    sandbox.path("program")
}

fn output_of(sandbox: &Sandbox, fixture: &str, library: &str, flags: &[&str]) -> String {
    sandbox.tool(program(sandbox, &in_repository(&format!("fixtures/{fixture}")), library, flags), &[])
}
