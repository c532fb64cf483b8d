//! Builds the simulator's libraries, which the program embeds. Without the feature `simulator` it builds nothing.
//!
//! Cargo cannot make a library that is only data to its user, so this runs a cargo of its own.

#![expect(clippy::disallowed_methods, reason = "variables are how cargo speaks to a build script")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ENGINE: &str = "libkernelwright_simulator.so";
const RUNTIME_NAMES: [&str; 4] = ["libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7", "libamdhip64.so"];
const SOURCES: [&str; 4] =
    ["simulator/src", "simulator/Cargo.toml", "src/binary/amd_layout.rs", "src/simulate/protocol.rs"];
/// The crate embeds these folders whole. The compiler tracks the files that it has read, and would miss a new one.
const EMBEDDED: [&str; 4] = ["docs/codes", "toolchains/emulator", "toolchains/hip/compat", "toolchains/toolkit"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    EMBEDDED.iter().for_each(|folder| println!("cargo::rerun-if-changed={folder}"));
    if env::var_os("CARGO_FEATURE_SIMULATOR").is_none() {
        return;
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    let folder = out.join("simulator");
    fs::create_dir_all(&folder).expect("cannot make a folder in OUT_DIR");
    // `cargo package` leaves other packages out. What is built from there says that it cannot simulate.
    if !Path::new("simulator/Cargo.toml").exists() || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    SOURCES.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    fs::copy(build_engine(&out), folder.join(ENGINE)).expect("cannot copy the simulator");
    for name in RUNTIME_NAMES {
        link_facade(name, &out, &folder);
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo has not set {name}"))
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    assert!(status.success(), "{command:?} failed");
}

fn build_engine(out: &Path) -> PathBuf {
    // Each profile, set of features and run of clippy has its own OUT_DIR. They share one build beside the profiles.
    let profile = out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent);
    let shared = profile.and_then(Path::parent).unwrap_or(out).join("embedded");
    let target = variable("TARGET");
    // Without these instructions, a fused multiply-add is a call for each lane.
    let flags = if target.starts_with("x86_64") { "-Ctarget-cpu=x86-64-v3" } else { "" };
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["build", "--manifest-path", "simulator/Cargo.toml", "--profile", "simulator", "--target", &target]);
    cargo.arg("--target-dir").arg(&shared).env("CARGO_BUILD_BUILD_DIR", &shared);
    run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env_remove("RUSTC_WORKSPACE_WRAPPER"));
    shared.join(target).join("simulator").join(ENGINE)
}

/// An empty library with the real runtime's name and symbol versions, so that the loader never looks for that one.
fn link_facade(name: &str, out: &Path, folder: &Path) {
    let versions: String = (40..80).map(|number| format!("hip_{}.{} {{}};\n", number / 10, number % 10)).collect();
    let script = out.join("versions.map");
    fs::write(&script, versions).expect("cannot write in OUT_DIR");
    let mut linker = Command::new(env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".to_owned()));
    linker.current_dir(folder).args(["-shared", "-nostdlib", "-o", name, &format!("-Wl,-soname,{name}")]);
    linker.args(["-Wl,--version-script=../versions.map", "-Wl,-rpath,$ORIGIN", "-Wl,--no-as-needed", "-L."]);
    run(linker.arg(format!("-l:{ENGINE}")));
}
