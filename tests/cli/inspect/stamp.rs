//! The record that a build leaves in what it links.

use serde_json::json;

use crate::support::*;

#[test]
fn a_gpu_build_is_stamped_and_says_how_to_build_for_another_device() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let library = sandbox.build_at("src", "cuda").args(&["--arch", "8.0+PTX"]).succeeds().artifact();
    let stamp = json!({
        "format": 1,
        "backend": "cuda",
        "archs": ["sm_80", "compute_80"],
        "compiler": "nvcc 13.0",
        "target": "src",
        "rebuild": "kernelwright build",
    });
    assert_eq!(sandbox.artifact(&library)["stamps"], json!([stamp]));
    assert!(sandbox.kernelwright(&["inspect", &library]).succeeds().stdout.contains("nvcc 13.0"));

    // hipcc makes this kind of archive itself.
    let archive = sandbox.build("rocm").args(&["--kind", "static", "--rdc"]).succeeds().artifact();
    assert_eq!(sandbox.artifact(&archive)["stamps"][0]["archs"], json!(["gfx90a"]));
    sandbox.judge(&archive, "sm_80", 1).says("wrong-arch", &["build --kind static --backend cuda --arch sm_80"]);
}

#[test]
fn the_stamp_survives_stripping_and_keeps_the_stack_safe() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "int main() {}")]);
    let build = sandbox.build("cpu").args(&["--kind", "executable"]).env("LDFLAGS", "-Wl,--gc-sections");
    sandbox.tool("strip", &[&build.succeeds().artifact(), "-o", "program"]);
    let segments = sandbox.tool("readelf", &["-lW", "program"]);
    assert!(segments.lines().any(|line| line.contains("GNU_STACK") && line.contains(" RW ")), "{segments}");

    // With no section table, only the note's segment is left.
    let mut program = sandbox.bytes("program");
    program[40..48].fill(0);
    program[60..64].fill(0);
    sandbox.write("bare", &program);
    for file in ["program", "bare"] {
        let artifact = sandbox.artifact(file);
        assert_eq!((&artifact["backends"], &artifact["stamps"][0]["backend"]), (&json!([]), &json!("cpu")));
    }

    for (old, new) in [("format=1", "format=7"), ("target=", "future=")] {
        let at = memchr::memmem::find(&program, old.as_bytes()).unwrap();
        program[at..at + new.len()].copy_from_slice(new.as_bytes());
    }
    sandbox.write("newer", program);
    let run = sandbox.inspect("newer").succeeds();
    assert_eq!(run.says("newer-stamp", &["7"]).records("artifact")[0]["stamps"][0]["backend"], "cpu");
}

#[test]
fn another_stamp_links_again_and_the_same_one_is_reproduced() {
    let [sandbox, elsewhere] = [(); 2].map(|()| Sandbox::with(&[("src/a.cpp", "int f() { return 1; }")]));
    let build = |sandbox: &Sandbox| sandbox.build("cpu").args(&["--kind", "static"]).succeeds();
    let archive = build(&sandbox).artifact();
    assert!(sandbox.bytes(&archive) == elsewhere.bytes(&build(&elsewhere).artifact()));
    sandbox.tool("cp", &[&archive, "first.a"]);

    sandbox.write("src/kernelwright.toml", "schema = 1\n[target.src]\nsources = [\"a.cpp\"]\n");
    build(&sandbox);
    assert_eq!(sandbox.artifact(&archive)["stamps"][0]["rebuild"], "kernelwright build --target src --kind static");

    let flags = "-shared -o both.so -Wl,--allow-multiple-definition,--whole-archive first.a out/cpu-release/libsrc.a -Wl,--no-whole-archive";
    sandbox.tool("g++", &flags.split(' ').collect::<Vec<_>>());
    assert_eq!(sandbox.artifact("both.so")["stamps"].as_array().unwrap().len(), 2);
}
