//! `matrix`: the jobs, their formats, and running them.

mod listing;
mod running;

use serde_json::Value;

use crate::support::*;

/// A project in `src` whose manifest ends with `rest`, from its line 6.
fn project(rest: &str) -> Sandbox {
    let manifest =
        format!("schema = 1\n[target.a]\nsources = [\"a.c\"]\n[target.a.cuda]\nsources = [\"k.cu\"]\n{rest}");
    Sandbox::with(&[("src/kernelwright.toml", &manifest), ("src/a.c", ""), ("src/k.cu", KERNEL)])
}

/// `matrix` in JSON, with no CI service or toolkit of the machine's own around it.
fn matrix(sandbox: &Sandbox, path: &str) -> Call {
    let call = sandbox.kernelwright(&["matrix", path, "--out", "out", "--message-format", "json"]);
    let unset = ["GITHUB_ACTIONS", "GITHUB_WORKSPACE", "KERNELWRIGHT_TOOLCHAINS", "ASCEND_HOME_PATH"];
    unset.iter().fold(call, |call, name| call.env(name, ""))
}

fn field(records: &[Value], name: &str) -> Vec<String> {
    records.iter().map(|record| record[name].as_str().unwrap_or("-").to_owned()).collect()
}
