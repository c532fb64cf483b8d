//! Flags that change meaning, and the ways of each release's hipcc.

use super::manifest;
use crate::support::*;

const ROCM7: &str = "KERNELWRIGHT_TEST_ROCM7";

fn with_keys(keys: &str, source: &str) -> Sandbox {
    let keys = format!("[target.t.cuda]\nsources = ['a.cu']\n{keys}");
    Sandbox::with(&[("src/kernelwright.toml", &manifest(&keys)), ("src/a.cu", source)])
}

#[test]
fn nvccs_flags_that_change_results_reach_hipcc() {
    let stream = "-fgpu-default-stream=per-thread";
    for (keys, flag, is_given) in [
        ("defines = ['CUDA_API_PER_THREAD_DEFAULT_STREAM']", stream, true),
        ("flags = ['--default-stream', 'per-thread']", stream, true),
        ("flags = ['-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1']", stream, true),
        ("flags = ['--default-stream=legacy']", stream, false),
        ("flags = ['--fmad=false']", "-ffp-contract=off", true),
        ("flags = ['--fmad=false']\n[target.t.rocm]\nflags = ['-fmad', 'true']", "-ffp-contract=off", false),
        ("flags = ['-ftz=true']", "-fgpu-flush-denormals-to-zero", true),
    ] {
        let plan = with_keys(keys, KERNEL).build("rocm").arg("--dry-run").succeeds().stdout;
        assert!(plan.contains(flag) == is_given && !plan.contains("fmad"), "{keys}: {plan}");
    }
    let sandbox = with_keys("defines = ['CUDA_API_PER_THREAD_DEFAULT_STREAM']", KERNEL);
    assert!(holds(&sandbox.build("rocm").arg("--no-link").succeeds().artifact(), "hipLaunchKernel_spt"));
}

#[test]
fn a_program_keeps_the_kernels_of_two_archives() {
    let sandbox = Sandbox::with(&[("main.cpp", "void run_a(), run_b(); int main() { run_a(); run_b(); }")]);
    let archives = ["a", "b"].map(|name| {
        let source =
            format!("__global__ void {name}_kernel() {{}}\nvoid run_{name}() {{ {name}_kernel<<<1, 1>>>(); }}");
        sandbox.write(&format!("{name}/k.cu"), source);
        sandbox.build_at(name, "rocm").for_one_arch("rocm").args(&["--kind", "static", "--rdc"]).succeeds().artifact()
    });
    sandbox.tool("g++", &["main.cpp", &archives[0], &archives[1], "-shared", "-fPIC", "-o", "both"]);
    let both = sandbox.path("both").display().to_string();
    assert!(holds(&both, "a_kernelv.kd") && holds(&both, "b_kernelv.kd"));
}

/// Builds a kernel whose name comes from a system header that only the device's pass reads.
fn follows_a_device_header(build: impl Fn(&Sandbox) -> Call) {
    let source = "#ifdef __CUDA_ARCH__\n#include <name.h>\n#endif\nextern \"C\" __global__ void NAME() {}\n";
    let sandbox = with_keys("[target.t.rocm]\nsystem-include = ['../dep']", source);
    for name in ["before", "after"] {
        sandbox.write("dep/name.h", format!("#define NAME {name}\n"));
        assert!(holds(&build(&sandbox).succeeds().artifact(), &format!("{name}.kd")));
    }
}

#[test]
fn a_system_header_of_the_device_pass_is_tracked() {
    follows_a_device_header(|sandbox| sandbox.build("rocm").arg("--no-link"));
}

#[test]
fn a_product_name_leads_to_its_architecture() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    sandbox.build_at("src", "rocm").args(&["--arch", "MI300X"]).exits(2).says("unknown-arch", &["`gfx942`"]);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn rocm7_tracks_device_code_without_a_depfile() {
    follows_a_device_header(|sandbox| {
        sandbox.build("rocm").args(&["--kind", "device-code"]).env("ROCM_PATH", extra(ROCM7))
    });
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn rocm7_takes_its_own_parts_and_no_other_word_for_a_source() {
    let sandbox = Sandbox::with(&[
        (
            "llama.cpp/a.cu",
            "static_assert(HIP_VERSION_MAJOR == FIRST);\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }",
        ),
        ("llama.cpp/first.cuh", "#define FIRST 7"),
    ]);
    let folder = sandbox.path("llama.cpp").display().to_string();
    let keys = format!(
        "kind = 'executable'\nsources = ['a.cu']\nquote-include = ['.']\nlink-flags = ['-L', '{folder}']\n\
         [target.t.rocm]\nflags = ['-include', '{folder}/first.cuh']"
    );
    sandbox.write("llama.cpp/kernelwright.toml", manifest(&keys));
    // The same toolkit, at a path with a space. Its hipcc is a copy, so that it finds itself there.
    let script = "mkdir 'ro cm'; ln -s \"$0\"/* 'ro cm'; rm 'ro cm/bin'; cp -r \"$0/bin\" 'ro cm'";
    sandbox.tool("sh", &["-ec", script, extra(ROCM7).to_str().unwrap()]);
    let build = sandbox.build_at("llama.cpp", "rocm").args(&["--arch", "gfx950"]);
    let run = build.env("ROCM_PATH", sandbox.path("ro cm")).env("CLANG_NO_DEFAULT_CONFIG", "1").succeeds();
    assert!(holds(&run.artifact(), "libamdhip64.so.7"));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn portable_code_needs_a_translator() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let build = sandbox.build_at("src", "rocm").args(&["--arch", "amdgcnspirv"]).env("ROCM_PATH", extra(ROCM7));
    build.env("PATH", "/usr/bin:/bin").exits(1).says("unsupported-arch", &["amdgcnspirv", "llvm-spirv"]);
}

#[test]
fn relocatable_code_that_a_variable_asks_for_is_linked_as_such() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    sandbox.dlopen(&sandbox.build("rocm").env("HIPFLAGS", "-fgpu-rdc").succeeds().artifact());
}
