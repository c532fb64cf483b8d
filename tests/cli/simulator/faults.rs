//! What goes wrong on the device is reported at the user's CUDA line.

use super::*;

/// `file:line` of the line that ends with this comment.
fn marked(sandbox: &Sandbox, file: &str, comment: &str) -> String {
    let line = sandbox.read(file).lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap();
    format!("{file}:{}", line + 1)
}

fn reports_each_fault(rocm: &Rocm, arch: &str) {
    let sandbox = Sandbox::with(&[]);
    sandbox.tool("cp", &["-r", &fixture("faults"), "src"]);
    let build = sandbox.build_at("src", "rocm").args(&["--arch", arch, "--debug", "--kind", "executable"]);
    let program = build.env("ROCM_PATH", &rocm.root).succeeds().artifact();
    let simulate = |flags: &[&str], how: &str| {
        let call = rocm.kernelwright(&sandbox, &["simulate", "--arch", arch, "--message-format", "json"]);
        call.args(flags).args(&[&program, how])
    };
    assert!(simulate(&[], "nothing").succeeds().places("error").is_empty());

    let run = simulate(&[], "global").exits(1);
    assert_eq!(
        run.places("error"),
        [format!("out-of-bounds {}", marked(&sandbox, "src/cuda/count_cuda.cuh", "in a header"))]
    );
    let caller = format!("called from {}", marked(&sandbox, "src/main.cu", "global"));
    let words = ["offset 400 of an allocation of 400 bytes", "faulty(char, int*, int*)", "thread (36, 0, 0)", &caller];
    run.says("out-of-bounds", &words);

    for (how, code, comment, words) in [
        ("freed", "out-of-bounds", "stray", "has been freed"),
        ("pageable", "out-of-bounds", "stray", "in no device, managed or pinned allocation"),
        ("shared", "out-of-bounds", "shared", "block (1, 0, 0), thread (63, 0, 0)"),
        ("k", "out-of-bounds", "stack", "block (1, 0, 0), thread (6, 0, 0)"),
        ("assert", "trap", "assert", "block (1, 0, 0), thread (3, 0, 0)"),
        ("waits", "hang", "waits", "faulty("),
        ("counts", "hang", "counts", "more than 1000000 instructions"),
    ] {
        let limit = if how == "counts" { &["--instruction-limit", "1000000"][..] } else { &[] };
        let run = simulate(limit, how).exits(1);
        assert_eq!(
            run.says(code, &[words]).places("error"),
            [format!("{code} {}", marked(&sandbox, "src/main.cu", comment))]
        );
    }

    let run = simulate(&[], "refused").exits(1);
    assert!(run.says("launch-refused", &["faulty(", "2048"]).stderr.contains("hipErrorInvalidConfiguration"));
    assert_eq!(simulate(&["--allow-refused-launches"], "refused").succeeds().places("warning"), ["launch-refused :0"]);
    simulate(&[], "unsupported").exits(1).says("unsupported-call", &["hipGraphCreate"]);
    rocm.simulate(&sandbox, "gfx908", &[&program, "nothing"]).exits(1).says("no-code-for-arch", &["gfx908", arch]);
    // A runner that hides its children's failures does not hide these.
    rocm.simulate(&sandbox, arch, &["sh", "-c", "\"$0\" global; true", &program]).exits(1).says("out-of-bounds", &[]);
}

#[test]
fn each_fault_names_its_kernel_thread_and_line() {
    reports_each_fault(&Rocm::debian(), "gfx90a");
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn faults_are_placed_in_what_rocm_6_compiles() {
    reports_each_fault(&Rocm::six(), "gfx942");
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn faults_are_placed_in_what_rocm_7_compiles() {
    reports_each_fault(&Rocm::seven(), "gfx1100");
}

#[test]
fn an_instruction_that_is_not_written_stops_the_run_if_it_is_reached() {
    let source = "#include <hip/hip_runtime.h>\n\
        __global__ void k(int n) { if (n > 1) asm volatile(\"v_cubeid_f32 v0, v0, v0, v0\"); }\n\
        int main(int n, char**) { k<<<1, 1>>>(n); }";
    let (rocm, sandbox) = (Rocm { archs: &["gfx1030"], ..Rocm::debian() }, Sandbox::with(&[("a.hip", source)]));
    rocm.hipcc(&sandbox, &["a.hip", "-o", "a"]);
    rocm.simulate(&sandbox, "gfx1030", &["./a"]).succeeds();
    rocm.simulate(&sandbox, "gfx1030", &["./a", "x"])
        .exits(1)
        .says("unsupported-instruction", &["v_cubeid_f32", "k(int)"]);
}
