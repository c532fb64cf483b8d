//! Offline translation: the mirror, and how it is kept.

use crate::support::*;

fn tree() -> Sandbox {
    Sandbox::with(&[
        (
            "src/cuda/op_cuda.cu",
            "#include <cuda_runtime.h>\n#include \"op_cuda_kernel.cuh\"\nint f() { return cudaFree(0); }\n",
        ),
        ("src/common/cuda/op_cuda_kernel.cuh", "// cudaFree\n"),
        ("src/notes.txt", "cudaFree\n"),
    ])
}

fn counts(run: &Run) -> [u64; 2] {
    ["written", "removed"].map(|field| run.records("hipify-finished")[0][field].as_u64().unwrap())
}

#[test]
fn mirrors_with_no_toolchain_and_a_repeat_rewrites_nothing() {
    let sandbox = tree();
    let run = sandbox.hipify().env("PATH", "").succeeds();
    assert_eq!(
        sandbox.files("hip"),
        [".kernelwright-files", "common/hip/op_hip_kernel.cuh", "hip/op_hip.hip", "notes.txt"]
    );
    assert_eq!(
        sandbox.read("hip/hip/op_hip.hip"),
        "#include <hip/hip_runtime.h>\n#include \"op_hip_kernel.cuh\"\nint f() { return hipFree(0); }\n"
    );
    assert_eq!(
        run.records("hipify-finished")[0]["flags"],
        serde_json::json!(["-std=c++17", "-iquote", "hip", "-Ihip/common/hip"])
    );
    let mirror = sandbox.snapshot("hip");
    assert_eq!(counts(&sandbox.hipify().succeeds()), [0, 0]);
    assert!(sandbox.snapshot("hip") == mirror);
}

#[test]
fn check_and_diff_write_nothing() {
    let sandbox = tree();
    let diff = || sandbox.kernelwright(&["hipify", "src", "--out", "hip", "--diff"]).succeeds().stdout;
    assert!(
        diff().contains("-int f() { return cudaFree(0); }\n") && diff().contains("+int f() { return hipFree(0); }\n")
    );
    sandbox.hipify().arg("--check").exits(1);
    assert!(!sandbox.path("hip").exists());

    sandbox.hipify().succeeds();
    sandbox.hipify().arg("--check").succeeds();
    assert_eq!(diff(), "");
    sandbox.append("src/cuda/op_cuda.cu", "cudaEvent_t e;\n");
    assert!(diff().ends_with(" int f() { return hipFree(0); }\n+hipEvent_t e;\n"));
    assert_eq!(sandbox.hipify().arg("--check").exits(1).places("error"), ["out-of-date hip/hip/op_hip.hip:0"]);
}

#[test]
fn only_our_own_stale_files_are_pruned() {
    let sandbox = tree();
    sandbox.hipify().succeeds();
    sandbox.write("hip/mine.txt", "");
    sandbox.remove("src/cuda/op_cuda.cu");
    assert_eq!(counts(&sandbox.hipify().succeeds()), [0, 1]);
    assert!(!sandbox.path("hip/hip").exists() && sandbox.path("hip/mine.txt").exists());
}

#[test]
fn hand_edits_survive_until_forced() {
    let sandbox = tree();
    sandbox.hipify().succeeds();
    ["hip/hip/op_hip.hip", "hip/notes.txt"].iter().for_each(|file| sandbox.append(file, "// mine\n"));
    sandbox.write("hip/new.h", "// mine\n");
    sandbox.remove("src/notes.txt");
    sandbox.write("src/new.h", "");
    let mirror = sandbox.snapshot("hip");
    assert_eq!(
        sandbox.hipify().exits(1).places("error"),
        ["hand-edit hip/hip/op_hip.hip:0", "foreign-file hip/new.h:0", "hand-edit hip/notes.txt:0"]
    );
    assert!(sandbox.snapshot("hip") == mirror);
    assert_eq!(counts(&sandbox.hipify().arg("--force").succeeds()), [2, 1]);
}

#[test]
fn an_output_that_overlaps_the_sources_is_refused() {
    let sandbox = tree();
    sandbox.link("alias", "src");
    sandbox.write("lib/x.h", "");
    sandbox.append("src/cuda/op_cuda.cu", "#include \"../../lib/x.h\"\n");
    let files = sandbox.files("");
    for out in ["src", "src/hip", ".", "alias/new/deeper", "new/../src", "lib"] {
        sandbox.hipify().args(&["--out", out, "--force"]).exits(2).says("out-overlaps-sources", &[]);
    }
    assert_eq!(sandbox.files(""), files);
}

#[test]
fn strict_fails_on_a_warning_and_a_collision_always() {
    let sandbox = Sandbox::with(&[("src/a_cuda.h", "\n#define WARP_SIZE 32\n")]);
    assert_eq!(
        sandbox.hipify().args(&["--strict", "--warp", "native"]).exits(1).places("error"),
        ["warp-size src/a_cuda.h:2"]
    );
    sandbox.hipify().succeeds();
    sandbox.write("src/a_hip.h", "");
    sandbox.hipify().exits(1).says("rename-collision", &["a_cuda.h", "a_hip.h", "--exclude"]);
    sandbox.hipify().args(&["--exclude", "a_hip.h"]).succeeds();
}

#[test]
fn bytes_and_line_numbers_are_kept() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("src/a.h", b"\xEF\xBB\xBF// \xB5\xC8\xE9\r\nint a = cuda\\\r\nSuccess;\r\nint b;");
    sandbox.write("src/wide.h", "\u{FEFF}cudaError_t é;".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(sandbox.hipify().succeeds().places("warning"), ["utf16-source src/wide.h:1"]);
    assert_eq!(
        std::fs::read(sandbox.path("hip/a.h")).unwrap(),
        b"\xEF\xBB\xBF// \xB5\xC8\xE9\r\nint a = hipSuccess\\\r\n;\r\nint b;"
    );
    assert_eq!(sandbox.read("hip/wide.h"), "hipError_t é;");
}

#[test]
fn links_stay_links_and_files_from_outside_come_along() {
    let sandbox = Sandbox::with(&[
        ("src/cuda/a.h", "#include \"../../lib/b_cuda.h\"\n"),
        ("lib/b_cuda.h", "cudaEvent_t b;"),
        ("far/c.h", "cudaEvent_t c;"),
    ]);
    sandbox.link("src/other/a_cuda.h", "../cuda/a.h");
    sandbox.link("src/alias", "cuda");
    sandbox.link("src/cuda/loop", "..");
    sandbox.link("src/vendor", "../far");
    sandbox.link("src/dangling", "nowhere");
    assert_eq!(sandbox.hipify().succeeds().places("warning"), ["not-mirrored src/dangling:0"]);
    let target = |link| std::fs::read_link(sandbox.path(link)).unwrap().display().to_string();
    assert_eq!(["hip/other/a_hip.h", "hip/alias", "hip/hip/loop"].map(target), ["../hip/a.h", "hip", ".."]);
    assert_eq!(sandbox.read("hip/hip/a.h"), "#include \"../kernelwright_external/1/lib/b_hip.h\"\n");
    assert_eq!(
        [sandbox.read("hip/kernelwright_external/1/lib/b_hip.h"), sandbox.read("hip/vendor/c.h")],
        ["hipEvent_t b;", "hipEvent_t c;"]
    );
    assert_eq!(counts(&sandbox.hipify().succeeds()), [0, 0]);
}

#[test]
fn limits_are_refused_by_name() {
    let chain = |count: usize, copies: usize| {
        let sandbox = Sandbox::with(&[("src/a.cu", "#include \"0.h\"\n")]);
        (0..count).for_each(|index| {
            sandbox.write(&format!("src/{index}.h"), format!("#include \"{}.h\"\n", index + 1).repeat(copies))
        });
        sandbox
    };
    chain(250, 1).hipify().succeeds();
    chain(300, 1).hipify().exits(1).says("include-limit", &["256"]);
    chain(40, 2).hipify().exits(1).says("include-limit", &["200000"]);
    let sandbox = chain(0, 0);
    sandbox.tool("truncate", &["-s", "20G", "src/huge.cu"]);
    sandbox.hipify().exits(1).says("file-too-large", &["64 MiB"]);
}

#[test]
fn a_compatibility_header_appears_only_where_it_is_needed() {
    let plain =
        "enum Mode { kA, kB };\n__global__ void k(float* p) { float w[] = {1, 2}; if (*p) { *p = sqrt(w[0]); } }\n";
    let sandbox = Sandbox::with(&[("src/a.cu", plain)]);
    sandbox.hipify().succeeds();
    assert_eq!(sandbox.files("hip"), [".kernelwright-files", "a.hip"]);
    sandbox.write(
        "src/b.cu",
        "__global__ void j(int* p) {\n#if __CUDA_ARCH__ >= 610\n*p = __dp4a(*p, 1, 2);\n#endif\n}\n",
    );
    sandbox.hipify().succeeds();
    assert!(
        sandbox.path("hip/kernelwright_compat/dot_product.h").exists()
            && !sandbox.path("hip/kernelwright_compat/warp.h").exists()
    );
    assert!(!sandbox.read("hip/a.hip").contains("kernelwright_compat"));

    // The mirror is a tree of sources like any other.
    let run = sandbox.build_at("hip", "rocm").for_one_arch("rocm").succeeds();
    assert_eq!((run.compiled(), run.places("warning")), (2, vec![]));
}
