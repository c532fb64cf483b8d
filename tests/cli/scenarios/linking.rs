//! Device links, flags, and builds that must not pass.

use std::path::Path;

use crate::support::*;

#[test]
fn s08_device_code_is_linked_across_sources() {
    let sandbox = Sandbox::with(&[
        ("src/shared.cuh", "#define ON_GPU __device__\nON_GPU int twice(int x);\n"),
        ("src/callee.cu", "#include \"shared.cuh\"\nON_GPU int twice(int x) { return 2 * x; }\n"),
        (
            "src/caller.cu",
            "#include \"shared.cuh\"\n__global__ void k(int* p) { *p = twice(*p); }\nextern \"C\" void run(int* p) { k<<<1, 1>>>(p); }\n",
        ),
    ]);
    for backend in GPUS {
        let unresolved = |library: &str| {
            let symbols = sandbox.tool("nm", &["-u", library]);
            ["__cudaRegisterLinkedBinary", "__hip_fatbin", "__hip_gpubin"].iter().any(|name| symbols.contains(name))
        };
        let library = sandbox.build(backend).succeeds().artifact();
        assert!(!unresolved(&library));
        sandbox.dlopen(&library);

        // The archive needs no device link from whoever uses it.
        let archive = sandbox.build(backend).args(&["--kind", "static"]).succeeds().artifact();
        sandbox.tool("g++", &["-shared", "-Wl,-u,run", &archive, "-o", "user.so"]);
        assert!(!unresolved("user.so") && sandbox.tool("nm", &["user.so"]).contains("T run"));

        let run = sandbox.build(backend).args(&["--kind", "device-code"]).exits(1);
        assert_eq!(
            run.says("undefined-symbol", &["twice(int)", "--rdc"]).places("error"),
            ["undefined-symbol src/shared.cuh:2"]
        );
    }
}

#[test]
fn s08_a_device_variable_is_shared_not_copied() {
    let sandbox = Sandbox::with(&[
        ("src/a.cu", "__constant__ int scale;\n"),
        ("src/b.cu", "extern __constant__ int scale;\n__global__ void k(int* p) { *p = scale; }\n"),
    ]);
    for backend in GPUS {
        assert!(
            sandbox.build(backend).succeeds().stderr.contains("relocatable device code, since sources share `scale`")
        );
    }
}

#[test]
fn s11_flags_reach_their_compiler_unharmed() {
    let checks = r#"
        constexpr bool same(const char* a, const char* b) { return *a == *b && (!*a || same(a + 1, b + 1)); }
        constexpr int list[] = {L};
        static_assert(same(S, "a b, c") && sizeof list == 2 * sizeof(int), "");
        static_assert(same(SHELL, "$HOME `id` $(id) \\ \" ' #;") && same(__DATE__, __DATE__), "");
        #define TEXT(x) #x
        #define EXPANDED(x) TEXT(x)
        static_assert(same(EXPANDED(MEMBER), "pair.a"), "");
        #if defined(NVCC_ONLY) != (defined(__CUDACC__) && !defined(__HIP_PLATFORM_AMD__))
        #error a flag went to the wrong compiler
        #endif
    "#;
    let manifest = "schema = 1\n[target.t]\nsources = [\"*.cpp\"]\nlink-flags = [\"-Wl,-rpath,$ORIGIN\"]\n\
                    [target.t.cuda]\nsources = [\"*.cu\"]\nflags = [\"--use_fast_math\", \"-DNVCC_ONLY\"]\n";
    let sandbox = Sandbox::with(&[("src/a.cu", checks), ("src/a.cpp", checks), ("src/kernelwright.toml", manifest)]);
    for backend in BACKENDS {
        let defines = [r#"-DS="a b, c""#, "-DL=1,2", r#"-DSHELL="$HOME `id` $(id) \\ \" ' #;""#, "-DMEMBER=pair.a"];
        let library = sandbox.build(backend).args(&defines).succeeds().artifact();
        assert!(sandbox.tool("readelf", &["-d", &library]).contains("$ORIGIN"));
    }
}

#[test]
fn s15_inline_ptx_fails_for_rocm_where_it_is_used() {
    let header = "__device__ inline unsigned lane() {\n  unsigned id;\n  asm(\"mov.u32 %0, %%smid;\" : \"=r\"(id));\n  return id;\n}\n";
    let sandbox = Sandbox::with(&[("src/lane_cuda.cuh", header), ("src/a.cu", "#include \"lane_cuda.cuh\"\n")]);
    assert_eq!(sandbox.build("rocm").succeeds().places("warning"), ["inline-ptx src/lane_cuda.cuh:3"]);
    sandbox.append("src/a.cu", "__global__ void k(unsigned* p) { *p = lane(); }\n");
    for flags in [&[][..], &["--rdc"]] {
        assert_eq!(sandbox.build("rocm").args(flags).exits(1).places("error"), ["inline-ptx src/lane_cuda.cuh:3"]);
    }
}

#[test]
fn s15_an_undefined_launcher_fails_by_name() {
    let sandbox = Sandbox::with(&[
        ("src/api.h", "#pragma once\nvoid launch_blur(float*);\n"),
        ("src/api.cpp", "#include \"api.h\"\nvoid blur() { launch_blur(nullptr); }\n"),
    ]);
    for (backend, kind) in BACKENDS.iter().flat_map(|backend| [(backend, "shared"), (backend, "static")]) {
        let run = sandbox.build(backend).args(&["--kind", kind]).exits(1);
        assert_eq!(
            run.says("undefined-symbol", &["launch_blur(float*)"]).places("error"),
            ["undefined-symbol src/api.h:2"]
        );
        sandbox.build(backend).args(&["--kind", kind, "--allow-undefined"]).succeeds();
    }
}

#[test]
fn s15_an_empty_glob_fails() {
    let sandbox = Sandbox::with(&[
        ("src/a.cu", KERNEL),
        ("src/kernelwright.toml", "schema = 1\n[target.t]\nsources = [\"*.cu\",\n  \"*.cpp\"]\n"),
    ]);
    assert_eq!(sandbox.build("rocm").exits(2).places("error"), ["empty-glob src/kernelwright.toml:4"]);
}

#[test]
fn s15_a_broken_source_leaves_no_library_that_looks_new() {
    for backend in GPUS {
        let sandbox = Sandbox::with(&[("src/cuda/op_cuda.cu", KERNEL)]);
        let library = sandbox.build(backend).succeeds().artifact();
        sandbox.append("src/cuda/op_cuda.cu", "int broken = undeclared;\n");
        let run = sandbox.build(backend).exits(1);
        assert_eq!(run.places("error"), ["compile-error src/cuda/op_cuda.cu:3"]);
        assert!(run.artifacts().is_empty() && run.finished()["success"] == false && !Path::new(&library).exists());

        let text = sandbox.build(backend).args(&["--message-format", "human"]).exits(1).stderr;
        assert!(text.contains("src/cuda/op_cuda.cu:3: error") && !text.contains("op_hip"), "{text}");
    }
}

#[test]
fn s15_an_architecture_that_goes_missing_fails() {
    for (backend, archs, dropped) in [("rocm", "gfx803,gfx90a", "803"), ("cuda", "sm_80,sm_90", "sm_90")] {
        let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
        let wrapper = sandbox.wrap(
            backend,
            &format!("for a; do shift; case $a in -*arch*{dropped}) ;; *) set -- \"$@\" \"$a\";; esac; done"),
        );
        for _ in 0..2 {
            sandbox
                .build_at("src", backend)
                .args(&["--arch", archs])
                .through(&wrapper)
                .exits(1)
                .says("missing-arch", &[dropped]);
        }
    }
}
