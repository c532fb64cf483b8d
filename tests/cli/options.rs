//! Compiler options, from the command line and the manifest.

use crate::support::*;

/// Only a translation makes this compile for ROCm, and only a rewrite for the emulator.
fn header(name: &str) -> String {
    format!(
        "#pragma once\n#include <cuda_runtime.h>\nstatic __global__ void {name}_kernel() {{}}\n\
        inline cudaError_t {name}() {{ {name}_kernel<<<1, 1>>>(); return cudaGetLastError(); }}\n"
    )
}

fn with_manifest(keys: &str, source: &str) -> Sandbox {
    let manifest = format!("schema = 1\n[target.t.cuda]\nsources = ['a.cu']\n{keys}");
    Sandbox::with(&[("src/kernelwright.toml", &manifest), ("src/a.cu", source)])
}

#[test]
fn headers_that_flags_lead_to_are_translated() {
    let source = "#include <plain.h>\n#include \"quoted.h\"\n#include <system.h>\n#include <listed.h>\n\
        static_assert(__cplusplus > 201703L);\n__global__ void k(int* p) { *p = level(); }\n\
        int all() { return plain() + quoted() + of_system() + listed() + forced(); }\n";
    let flags = "flags = ['-I', 'cuda inc', '-Xcompiler=-iquote,../q', '-isystem=../s', '--pre-include', 'f/forced_cuda.h', \
        '-optf', 'more']";
    let sandbox = with_manifest(flags, source);
    sandbox.write("src/more", "-Il\r\n-std c++20\r\n");
    for (path, name) in [
        ("src/cuda inc/plain.h", "plain"),
        ("q/quoted.h", "quoted"),
        ("s/system.h", "of_system"),
        ("src/l/listed.h", "listed"),
    ] {
        sandbox.write(path, header(name));
    }
    let level =
        "__device__ inline int level() {\n#ifdef __CUDA_ARCH__\nreturn __CUDA_ARCH__;\n#else\nreturn 0;\n#endif\n}\n";
    sandbox.write("src/f/forced_cuda.h", header("forced") + level);
    for backend in ["rocm", "cuda"] {
        assert!(holds(&sandbox.build(backend).arg("--no-link").succeeds().artifact(), "forced_kernel"));
    }
    sandbox.build_at("src", "emulator").arg("--no-link").succeeds();

    assert_eq!(sandbox.build("rocm").arg("--no-link").succeeds().compiled(), 0);
    sandbox.append("src/f/forced_cuda.h", "#error edited\n");
    assert!(sandbox.build("rocm").arg("--no-link").exits(1).places("error")[0].ends_with("src/f/forced_cuda.h:12"));
}

#[test]
fn the_host_and_the_device_keep_their_own_folders() {
    let keys = "flags = ['-Idevice']\n[target.t]\nsources = ['b.cpp']\nhost-flags = ['-Ihost']";
    let sandbox = with_manifest(keys, "#include <side.h>\nstatic_assert(SIDE == 1);\n");
    sandbox.write("src/b.cpp", "#include <side.h>\nstatic_assert(SIDE == 2);\n");
    sandbox.write("src/device/side.h", "#define SIDE 1\n");
    sandbox.write("src/host/side.h", "#define SIDE 2\n");
    sandbox.build_at("src", "emulator").arg("--no-link").succeeds();
}

#[test]
fn macros_and_the_standard_in_flags_reach_translation() {
    let source =
        "#if defined(FAST) && __cplusplus >= 202002L\n__device__ void f() { asm(\"bar.sync 1, 64;\"); }\n#endif\n";
    for (flags, findings) in
        [("'-D', 'FAST', '--std', 'c++20'", 1), ("'-DFAST'", 0), ("'-DFAST', '-std=c++2a', '-UFAST'", 0)]
    {
        let sandbox = with_manifest(&format!("[target.t.rocm]\nflags = [{flags}]"), source);
        for call in [sandbox.build("rocm").arg("--dry-run"), sandbox.hipify()] {
            assert_eq!(call.succeeds().places("warning"), vec!["inline-ptx src/a.cu:2"; findings], "{flags}");
        }
    }
    let sandbox = Sandbox::with(&[("src/a.cu", source)]);
    for standard in [&["--std", "c++20"][..], &["-std=c++20"]] {
        let run = sandbox.hipify().arg("-DFAST").args(standard).succeeds();
        assert_eq!(run.places("warning"), ["inline-ptx src/a.cu:2"]);
        assert_eq!(run.records("hipify-finished")[0]["flags"][0], "-std=c++20");
    }
}

#[test]
fn an_nvcc_command_line_builds_and_runs() {
    let kernel = "#include <cstdio>\nstatic_assert(__cplusplus > 201703L);\nextern \"C\" { int from_c(); int from_library(); }\n\
        __global__ void halve(float* p) { *p /= 2; }\n\
        int main(int count, char**) { float *p, x = 1e-38f; cudaMalloc(&p, 4); cudaMemcpy(p, &x, 4, cudaMemcpyHostToDevice);\n\
        halve<<<1, 1>>>(p); cudaMemcpy(&x, p, 4, cudaMemcpyDeviceToHost);\n\
        std::printf(\"%d %d %d %d\\n\", x == 0, from_c(), from_library(), count); }\n";
    let sandbox = Sandbox::with(&[
        ("app/main.cu", kernel),
        ("app/unnamed.cu", "#error not on the command line\n"),
        ("other/part.c", "int from_c(void) { return LEVEL; }\n"),
        ("lib/seven.c", "int from_library(void) { return 7; }\n"),
    ]);
    sandbox.tool("gcc", &["-shared", "-fPIC", "lib/seven.c", "-o", "lib/libseven.so"]);
    let line = "-O2 app/main.cu --use_fast_math other/part.c -std=c++20 -arch=sm_80 -Xcompiler -DLEVEL=3 -Wall -j2 \
        -L lib -lseven -lm -lcudart --out out";
    let call =
        |verb, backend| sandbox.kernelwright(&[verb, "--backend", backend]).args(&line.split(' ').collect::<Vec<_>>());
    assert_eq!(call("run", "rocm").args(&["--arch", "gfx90a", "--", "-O2"]).succeeds().stdout, "1 3 7 2\n");
    let built = call("build", "cuda").args(&["--kind", "executable", "--message-format", "json"]).succeeds();
    assert_eq!((built.compiled(), &built.finished()["archs"][0]), (2, &"sm_80".into()));
    assert!(holds(&built.artifact(), "libseven.so"));
}

#[test]
fn a_wrong_option_is_a_wrong_call() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL), ("b.cu", KERNEL), ("c.hip", KERNEL)]);
    for (words, code, wanted) in [
        (&["--keep-goign"][..], "usage", "--keep-goign"),
        (&["--use-fast-math"], "usage", "`--use_fast_math`?"),
        (&["-zork"], "usage", "-zork"),
        (&["--std", "c++18"], "usage", "c++18"),
        (&["--fmad=maybe"], "usage", "`true`"),
        (&["-o", "app"], "usage", "--out"),
        (&["-E"], "usage", "--kind"),
        (&["b.cu"], "usage", "one folder"),
        (&["-ftz=true"], "nvcc-flag", "subnormal"),
    ] {
        sandbox.build_at("src", "emulator").args(words).exits(2).says(code, &[wanted]);
    }
    sandbox.build_at("b.cu", "cuda").arg("c.hip").exits(2).says("wrong-backend", &[]);
    assert!(sandbox.kernelwright(&["run", "--help"]).succeeds().stdout.contains("--use_fast_math"));
}

#[test]
fn what_does_not_reach_a_compiler_is_named() {
    let sandbox =
        with_manifest("flags = ['-DTILE=8', '-ftz=true']\n[target.t.rocm]\nflags = ['-t4', '--keep']", KERNEL);
    let run = sandbox.build("rocm").arg("--dry-run").succeeds();
    run.says("nvcc-flag", &["out `-t4`, `--keep`,"]).says("nvcc-flag", &["`TILE=8`", "`defines`"]);
    let run = sandbox.build_at("src", "emulator").arg("--dry-run").succeeds();
    assert_eq!(run.places("warning"), ["nvcc-flag src/kernelwright.toml:4"]);
    sandbox.append("src/kernelwright.toml", "\n[target.t.emulator]\nflags = ['-ptx']");
    assert_eq!(sandbox.build_at("src", "emulator").exits(2).places("error"), ["nvcc-flag src/kernelwright.toml:8"]);
}

#[test]
fn the_table_has_every_option_of_nvcc() {
    let help = Sandbox::with(&[]).tool(real_compiler("cuda"), &["--help"]);
    let table = std::fs::read_to_string(repository().join("toolchains/options.toml")).unwrap();
    let known: Vec<_> = table.split(|c: char| c.is_whitespace() || c == '"').collect();
    let headings = help.lines().filter(|line| line.starts_with("--"));
    let names: Vec<_> =
        headings.flat_map(|line| line.split([' ', '(', ')'])).filter(|word| word.starts_with('-')).collect();
    let missing: Vec<_> = names.iter().filter(|name| !known.contains(name)).collect();
    assert!(names.len() > 200 && missing.is_empty(), "{missing:?}");
}

#[test]
fn a_missing_architecture_leads_to_install() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    for arch in ["gfx942", "gfx950"] {
        let build = sandbox.build_at("src", "rocm").args(&["--arch", arch]).through(&sandbox.wrap("rocm", ""));
        build.exits(1).says("unsupported-arch", &["`kernelwright install rocm@"]);
    }
}
