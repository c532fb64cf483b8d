//! Small extensions that are built together share their shortcuts.

use super::*;

/// Each module has a kernel and two host sources, of which one defines what the other calls. `c` has a macro of its own.
fn project(backend: &str) -> Sandbox {
    let shared = "#pragma once\n#if __cplusplus > 1\n#define SAMPLE_API\n#endif\n#include <ATen/ATen.h>\n\
        #include <array>\nSAMPLE_API int helper(int x);\n#define JOIN(a, b) a##b\n#define NAMED(a, b) JOIN(a, b)\n";
    let sandbox = miniature(backend, &[("src/shared.h", shared)]);
    let mut manifest = "schema = 1\n".to_owned();
    for name in ["a", "b", "c"] {
        let write = |file: &str, code: &str| {
            sandbox.write(&format!("src/{name}/{file}"), format!("#include \"../shared.h\"\n{code}\n"))
        };
        write("main.cpp", &format!("extern \"C\" int work_{name}(int x) {{ return helper(at::scaled(x)); }}"));
        write("helper.cpp", "int helper(int x) { return x + 1; }");
        write(
            "kernel.cu",
            "extern \"C\" __global__ void NAMED(work_on_, TORCH_EXTENSION_NAME)(std::array<int, 2> p, int* q) { *q = at::scaled(p.at(*q)); }",
        );
        let defines = if name == "c" { "\"AT_SCALE=5\"" } else { "" };
        manifest += &format!("[target.{name}]\nsources = [\"{name}/*.cpp\"]\ndefines = [{defines}]\n");
        manifest += &format!("[target.{name}.cuda]\nsources = [\"{name}/*.cu\"]\n");
    }
    sandbox.write("src/kernelwright.toml", manifest);
    sandbox
}

fn code(run: &Run) -> BTreeMap<(String, u32), Vec<u8>> {
    let mut code = code_of("work_", &run.artifacts());
    assert!(!code.is_empty());
    // A kernel's host stub has addresses in it.
    code.retain(|(name, target), _| *target != 0 || !name.contains("_on_"));
    code
}

#[test]
fn targets_with_the_same_options_share_their_preludes_and_the_code_is_the_same() {
    for (backend, compiles, preludes, functions) in [("cpu", 4, 2, 3), ("rocm", 7, 4, 6)] {
        let sandbox = project(backend);
        let run = compile(&sandbox, backend).succeeds();
        assert!(run.compiled() == compiles && !run.stderr.contains("Retrying"), "{run:?}");
        assert!(run.stderr.matches("Precompile").count() == preludes && run.stderr.contains("of 4 sources"), "{run:?}");
        assert_eq!(compile(&sandbox, backend).succeeds().compiled(), 0);
        let plain = compile(&sandbox, backend).args(&["--no-shortcuts", "--out", "plain"]).succeeds();
        assert_eq!((code(&run).len(), code(&run)), (functions, code(&plain)));
        assert_eq!(code(&compile(&sandbox, backend).args(&["--target", "b"]).succeeds()).len(), functions / 3);
    }
}

#[test]
fn a_shared_prelude_that_fails_is_given_up_for_all() {
    let sandbox = project("cpu");
    let refusal = format!("case \"$*\" in *c++-header*) exit 1;; esac; exec {} \"$@\"", real_compiler("cpu").display());
    let compiler = sandbox.script("bin/g++", &refusal);
    let build = || compile(&sandbox, "cpu").env("CXX", &compiler).succeeds();
    let run = build();
    assert!(run.stderr.contains("Retrying") && code(&run).len() == 3, "{run:?}");
    assert!(!build().stderr.contains("ompile "));
}
