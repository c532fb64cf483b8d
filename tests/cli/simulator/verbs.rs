//! What `run` and `simulate` pass through, count and refuse.

use super::*;

const PROGRAM: &str = r#"#include <cstdio>
__global__ void say(int n) { if (threadIdx.x == 0 && n) printf("device %d\n", n); }
int main(int count, char** words) {
  std::printf("host %s\n", words[count - 1]);
  say<<<3, 128>>>(0);
  say<<<1, 1>>>(count - 1);
  cudaDeviceSynchronize();
  std::puts("done");
  return 7;
}
"#;

#[test]
fn run_passes_arguments_output_and_status_through() {
    let sandbox = Sandbox::with(&[("a.cu", PROGRAM)]);
    let run = |flags: &[&str]| Rocm::debian().kernelwright(&sandbox, &["run", "a.cu", "--out", "out"]).args(flags);
    let rocm = ["--backend", "rocm", "--arch", "gfx90a", "--simulate"];
    let output = run(&rocm).args(&["--", "one", "--two"]).exits(7);
    assert_eq!(output.stdout, "host --two\ndevice 2\ndone\n");
    assert!(output.stderr.contains("on a simulated gfx90a"));
    assert_eq!(run(&["--backend", "emulator", "--", "one", "--two"]).exits(7).stdout, output.stdout);
    assert!(!run(&rocm).arg("--dry-run").succeeds().stdout.contains("done"));

    let counted = || {
        let output = run(&rocm).args(&["--stats", "--message-format", "json"]).exits(7);
        let stdout = output.stdout.lines().filter(|line| line.starts_with('{')).collect::<Vec<_>>().join("\n");
        Run { stdout, ..output }
    };
    let output = counted();
    let [stats] = output.records("kernel-stats").try_into().unwrap();
    assert_eq!((&stats["name"], &stats["launches"], &stats["wavefronts"]), (&"say(int)".into(), &2.into(), &7.into()));
    assert!((7 * 5..7 * 50).contains(&stats["instructions"].as_u64().unwrap()), "{stats}");
    assert_eq!(counted().records("kernel-stats"), [stats]);
    assert_eq!(output.records("build-finished")[0]["compiled"], 0);
    assert!(output.stdout.ends_with(r#"{"reason":"run-finished","success":false,"status":7,"simulated":"gfx90a"}"#));
}

#[test]
fn run_needs_exactly_one_executable() {
    let target = |name: &str, kind: &str| format!("[target.{name}]\nkind = \"{kind}\"\nsources = [\"a.c\"]\n");
    let manifest =
        format!("schema = 1\n{}{}{}", target("a", "executable"), target("b", "executable"), target("c", "shared"));
    let sandbox = Sandbox::with(&[("src/kernelwright.toml", &manifest), ("src/a.c", "int main() { return 3; }")]);
    let run = |flags: &[&str]| {
        sandbox
            .kernelwright(&["run", "src", "--backend", "cpu", "--out", "out", "--message-format", "json"])
            .args(flags)
    };
    run(&[]).exits(2).says("several-executables", &["`a`, `b`", "--target"]);
    run(&["--target", "c"]).exits(2).says("no-executable", &[]);
    run(&["--target", "b"]).exits(3);
    run(&["--kind", "static"]).exits(2).says("usage", &["only an executable"]);
    run(&["--simulate"]).exits(2).says("usage", &["only AMD GPUs"]);
    sandbox.write("src/a.c", "wrong");
    assert_eq!(run(&["--target", "b"]).exits(1).finished()["success"], false);
}

#[test]
fn simulate_leaves_a_command_as_it_is() {
    let (rocm, sandbox) = (Rocm::debian(), Sandbox::with(&[("input", "typed\n")]));
    let shell =
        |script: &str| rocm.kernelwright(&sandbox, &["simulate", "--arch", "gfx90a:xnack-", "sh", "-c", script]);
    let mut call = shell("cat; echo $LC_ALL; echo aside >&2; exit 5").env("LC_ALL", "POSIX");
    call.0.stdin(std::fs::File::open(sandbox.path("input")).unwrap());
    let run = call.exits(5);
    assert_eq!((&*run.stdout, &*run.stderr), ("typed\nPOSIX\n", "aside\n"));
    shell("kill -KILL $$").exits(137);
    // The loader splits its list at spaces, so such a cache cannot hold the libraries.
    assert_eq!(shell("true").env("KERNELWRIGHT_HOME", sandbox.path("a cache")).succeeds().stderr, "");
    rocm.simulate(&sandbox, "gfx90a", &["./absent"]).exits(1).says("io", &["absent"]);
    rocm.simulate(&sandbox, "sm_80", &["true"]).exits(2).says("not-simulated", &["gfx942"]);
}

#[test]
fn a_disassembler_that_fails_is_named() {
    let sandbox = Sandbox::with(&[(
        "a.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }",
    )]);
    Rocm { archs: &["gfx90a"], ..Rocm::debian() }.hipcc(&sandbox, &["a.hip", "-o", "a"]);
    sandbox.script("toolkit/bin/hipcc", "");
    let body = "[ $1 = --version ] && exec echo LLVM version 99.0 amdgcn; echo it is broken >&2; exit 1";
    sandbox.script("toolkit/llvm/bin/llvm-objdump", body);
    let broken = Rocm { root: sandbox.path("toolkit"), archs: &[] };
    broken
        .simulate(&sandbox, "gfx90a", &["./a"])
        .exits(1)
        .says("no-disassembler", &["toolkit/llvm/bin", "it is broken"]);
}
