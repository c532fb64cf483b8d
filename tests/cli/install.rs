//! Missing tools, `--install`, the `install` verb, and installing kernelwright itself.

use std::path::PathBuf;

use crate::support::*;

/// A machine with a compiler and no ninja, whose only package manager is a stand-in for pip.
fn machine_without_ninja(pip: &str) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    for tool in ["g++", "as", "ld", "mkdir", "ln"] {
        sandbox.link(&format!("bin/{tool}"), sandbox.tool("sh", &["-c", &format!("command -v {tool}")]).trim());
    }
    let ninja = sandbox.tool("sh", &["-c", "command -v ninja || ls ${KERNELWRIGHT_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/kernelwright}/toolchains/*/bin/ninja"]);
    let fetch = format!(
        "for a; do [ \"$p\" = --target ] && to=$a; p=$a; done\nmkdir -p $to/bin; ln -s {} $to/bin/ninja",
        ninja.trim()
    );
    sandbox.script("bin/python3", &format!("{fetch}\n{pip}"));
    let bin = sandbox.path("bin");
    (sandbox, bin)
}

#[test]
fn a_missing_tool_is_an_error_with_its_cure_until_it_is_installed() {
    let (sandbox, bin) = machine_without_ninja("");
    let build = || sandbox.build("cpu").env("PATH", &bin).env("KERNELWRIGHT_HOME", sandbox.path("home"));
    build().exits(1).says("missing-tool", &["ninja", "--install", "apt-get install ninja-build"]);
    assert!(!sandbox.path("home").exists());
    assert!(build().arg("--install").succeeds().stderr.contains("Installing ninja with"));
    assert!(!build().succeeds().stderr.contains("Installing"));
}

#[test]
fn a_failed_install_is_not_taken_for_a_whole_one() {
    let (sandbox, bin) = machine_without_ninja("echo the network is down; exit 1");
    let build = || sandbox.build("cpu").env("PATH", &bin).env("KERNELWRIGHT_HOME", sandbox.path("home"));
    build().arg("--install").exits(1).says("install-failed", &["the network is down"]);
    build().exits(1).says("missing-tool", &["ninja"]);
}

/// A stand-in for pip and conda. It logs its call, leaves an nvcc of the release that it is asked for, and runs `last`.
fn add_managers(sandbox: &Sandbox, last: &str) {
    let fetch = r#"for a; do
  case $p in --target) to=$a/nvidia/cu13;; -p) to=$a;; esac
  case $a in cuda-*=*) v=${a##*=}; v=${v%.\*};; esac; p=$a
done
[ -n "$to" ] || exit 1
echo "$*" >> "$0.calls"; mkdir -p "$to/bin"
printf '#!/bin/sh\necho release %s, V%s.1' $v $v > "$to/bin/nvcc"; chmod +x "$to/bin/nvcc""#;
    for manager in ["python3", "micromamba"] {
        sandbox.script(&format!("bin/{manager}"), &format!("{fetch}\n{last}"));
    }
}

fn at_home(call: Call, sandbox: &Sandbox) -> Call {
    let path = format!("{}:{}", sandbox.path("bin").display(), extra("PATH").display());
    let call = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].iter().fold(call, |call, name| call.env(name, ""));
    call.env("PATH", path).env("KERNELWRIGHT_HOME", sandbox.path("home"))
}

fn install(sandbox: &Sandbox, request: &str) -> Call {
    at_home(sandbox.kernelwright(&["install", request, "--message-format", "json"]), sandbox)
}

fn planned_build(sandbox: &Sandbox) -> Call {
    at_home(sandbox.build("cuda").arg("--dry-run"), sandbox)
}

#[test]
fn builds_take_the_release_that_was_last_asked_for() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    add_managers(&sandbox, "");
    for (request, version, is_new) in [
        ("cuda", "13.0", true),
        ("cuda@12", "12.9", true),
        ("cuda", "12.9", false),
        ("cuda@13.0", "13.0", false),
        ("cuda@12.4", "12.4", true),
    ] {
        let finished = install(&sandbox, request).succeeds().records("install-finished").remove(0);
        assert!(finished["version"] == format!("{version}.1") && finished["installed"] == is_new, "{finished}");
        assert!(planned_build(&sandbox).succeeds().stderr.contains(&format!("nvcc {version} at")));
    }
    let before = (sandbox.snapshot("home"), sandbox.snapshot("bin"));
    install(&sandbox, "cuda@12.4").succeeds();
    assert!(before == (sandbox.snapshot("home"), sandbox.snapshot("bin")), "a second install did something");
    assert_eq!(
        ["python3", "micromamba"].map(|name| sandbox.read(&format!("bin/{name}.calls")).lines().count()),
        [1, 2]
    );

    let other = sandbox.path("home/toolchains/nvcc-12.9-conda");
    install(&sandbox, "cuda@12.4")
        .env("CUDA_HOME", other)
        .succeeds()
        .says("toolkit-shadowed", &["CUDA_HOME", "nvcc-12.4"]);
}

#[test]
fn a_killed_or_damaged_install_is_done_again() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let nvcc = "home/toolchains/nvcc-12.9-conda/bin/nvcc";
    add_managers(&sandbox, "kill -9 $PPID");
    assert_eq!(install(&sandbox, "cuda@12.9").0.output().unwrap().status.code(), None);
    assert!(sandbox.path(nvcc).exists());
    let plan = planned_build(&sandbox).0.output().unwrap();
    assert!(!String::from_utf8_lossy(&plan.stdout).contains("nvcc-12.9"), "{plan:?}");

    add_managers(&sandbox, "echo the disk is full; exit 1");
    install(&sandbox, "cuda@12.9").exits(1).says("install-failed", &["the disk is full", "cuda-nvcc-impl=12.9"]);
    assert!(!sandbox.path(nvcc).exists());

    add_managers(&sandbox, "");
    for _ in 0..2 {
        assert_eq!(install(&sandbox, "cuda@12.9").succeeds().records("install-finished")[0]["installed"], true);
        sandbox.remove(nvcc);
    }
}

#[test]
fn what_cannot_be_had_is_refused_with_what_can() {
    let sandbox = Sandbox::with(&[]);
    install(&sandbox, "cuda@10.2").exits(1).says("unavailable-release", &["cuda@12.9", "cuda@13.0", "CUDA_HOME"]);
    install(&sandbox, "rocm@4").exits(1).says("unavailable-release", &["rocm@6.2", "rocm@6.3", "ROCM_PATH"]);
    install(&sandbox, "ascend").exits(1).says("unavailable-release", &["CANN", "https://www.hiascend.com"]);
    install(&sandbox, "cuda@12.9").env("PATH", "").exits(1).says("install-failed", &["no micromamba"]);
    for wrong in ["cuda@", "cuda@../x", "cpu@12", "metal"] {
        install(&sandbox, wrong).exits(2).says("usage", &[]);
    }
    assert!(!sandbox.path("home").exists());
}

#[test]
#[ignore = "slow, and needs pip, micromamba and their registries"]
fn real_toolkits_install_and_build() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let build = |backend, arch| at_home(sandbox.build_at("src", backend), &sandbox).args(&["--arch", arch]);
    install(&sandbox, "cuda@12.9").succeeds();
    // The distribution's hipcc is on PATH, and lacks the architecture.
    build("rocm", "gfx942").exits(1).says("unsupported-arch", &["--install"]);
    for (version, call) in [("12.9", build("cuda", "sm_70")), ("6.3", build("rocm", "gfx942").arg("--install"))] {
        let run = call.succeeds();
        assert!(run.stderr.contains(&format!("{version} at {}", sandbox.path("home").display())), "{run:?}");
        sandbox.dlopen(&run.artifact());
    }
    assert_eq!(build("rocm", "gfx942").succeeds().compiled(), 0);
    assert_eq!(install(&sandbox, "rocm@6.3").succeeds().records("install-finished")[0]["installed"], false);
}

#[test]
#[ignore = "slow, and needs a git checkout"]
fn slow_the_installed_program_needs_nothing_from_the_checkout() {
    let sandbox =
        Sandbox::with(&[("src/a.cu", "__global__ void k(int* p) { *p = __shfl_sync(~0u, __dp4a(*p, 1, 2), 0); }\n")]);
    let manifest = repository().join("Cargo.toml").display().to_string();
    let cargo = |arguments: &[&str]| {
        sandbox.tool(env!("CARGO"), &[arguments, &["--locked", "--target-dir", "target"]].concat())
    };
    cargo(&["package", "--manifest-path", &manifest, "-p", "kernelwright", "--no-verify", "--allow-dirty"]);
    let package = format!("kernelwright-{}", env!("CARGO_PKG_VERSION"));
    sandbox.tool("tar", &["xf", &format!("target/package/{package}.crate")]);
    // pip builds the packed crate with cargo, so it stands for `cargo install kernelwright` too.
    sandbox.tool("python3", &["-m", "venv", "from-crate"]);
    let shared_target = format!("CARGO_TARGET_DIR={}", sandbox.path("target").display());
    let pip = ["from-crate/bin/pip", "install", "--quiet", &format!("./{package}")];
    sandbox.tool("env", &[&["MATURIN_PEP517_ARGS=--profile dev", &shared_target][..], &pip].concat());
    std::fs::remove_dir_all(sandbox.path(&package)).unwrap();
    cargo(&[
        "install",
        "--debug",
        "--root",
        "from-git",
        "--git",
        &format!("file://{}", repository().display()),
        "kernelwright",
    ]);
    let find = "import kernelwright.torch; print(kernelwright.find_program())";
    let found = sandbox.tool(sandbox.path("from-crate/bin/python"), &["-c", find]);
    assert_eq!(PathBuf::from(found.trim()), sandbox.path("from-crate/bin/kernelwright"));
    for root in ["from-crate", "from-git"] {
        let library = sandbox.tool(
            sandbox.path(root).join("bin/kernelwright"),
            &["build", "src", "--backend", "rocm", "--arch", "gfx90a", "--out", root],
        );
        assert!(holds(library.trim(), "amdhsa--gfx90a"));
    }
}
