//! Code of one warp model does not link with that of the other in silence.

use crate::support::*;

const LIBRARY: &str = "__global__ void fill(int* p) { *p = warpSize; }\nvoid run(int* p) { fill<<<1, 1>>>(p); }\n";
const PROGRAM: &str = "void run(int*);\n__global__ void k(int* p) { *p = warpSize; }\nint main() { run(nullptr); }\n";

/// Builds a library with native warps, and returns the build of a program that links it.
fn link_to_native(sandbox: &Sandbox, kind: &str) -> impl Fn() -> Call {
    sandbox.write("lib/a.cu", LIBRARY);
    sandbox.write("src/main.cu", PROGRAM);
    let build = sandbox.build_at("lib", "rocm").for_one_arch("rocm").args(&["--kind", kind, "--warp", "native"]);
    let kept = format!("prebuilt/libnative.{}", if kind == "static" { "a" } else { "so" });
    sandbox.tool("install", &["-D", &build.succeeds().artifact(), &kept]);
    assert!(sandbox.kernelwright(&["inspect", &kept]).succeeds().stdout.contains("warp      native"));
    let target = format!("kind = \"executable\"\nlibraries = [\"../{kept}\"]\ncuda.sources = [\"main.cu\"]");
    sandbox.write("src/kernelwright.toml", format!("schema = 1\n[target.main]\n{target}\n"));
    || sandbox.build("rocm")
}

#[test]
fn an_archive_of_the_other_model_is_refused_unless_that_is_allowed() {
    let sandbox = Sandbox::with(&[]);
    let build = link_to_native(&sandbox, "static");
    build().exits(1).says("warp-model", &["--warp", "KERNELWRIGHT_WARP_MODELS_MAY_DIFFER"]);
    assert!(build().args(&["-D", "KERNELWRIGHT_WARP_MODELS_MAY_DIFFER"]).succeeds().places("warning").is_empty());
}

#[test]
fn a_shared_library_of_the_other_model_draws_a_warning() {
    let sandbox = Sandbox::with(&[]);
    let build = link_to_native(&sandbox, "shared");
    build().succeeds().says("warp-model", &["libnative.so", "native", "32"]);
    assert!(build().args(&["--warp", "native"]).succeeds().places("warning").is_empty());
}
