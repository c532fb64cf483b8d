//! Missing tools, `--install`, and installing kernelwright itself.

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

#[test]
#[ignore = "slow, and needs a git checkout"]
fn the_installed_program_needs_nothing_from_the_checkout() {
    let sandbox =
        Sandbox::with(&[("src/a.cu", "__global__ void k(int* p) { *p = __shfl_sync(~0u, __dp4a(*p, 1, 2), 0); }\n")]);
    let manifest = repository().join("Cargo.toml").display().to_string();
    let cargo = |arguments: &[&str]| {
        sandbox.tool(env!("CARGO"), &[arguments, &["--locked", "--target-dir", "target"]].concat())
    };
    cargo(&["package", "--manifest-path", &manifest, "-p", "kernelwright", "--no-verify", "--allow-dirty"]);
    let package = format!("kernelwright-{}", env!("CARGO_PKG_VERSION"));
    sandbox.tool("tar", &["xf", &format!("target/package/{package}.crate")]);
    cargo(&["install", "--debug", "--root", "from-crate", "--path", &package]);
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
    for root in ["from-crate", "from-git"] {
        let library = sandbox.tool(
            sandbox.path(root).join("bin/kernelwright"),
            &["build", "src", "--backend", "rocm", "--arch", "gfx90a", "--out", root],
        );
        assert!(holds(library.trim(), "amdhsa--gfx90a"));
    }
}
