//! Precompiled headers.

use super::*;
use crate::ptx::matrix_pass::{went_through_pass, write_loop};

fn project(backend: &str) -> Sandbox {
    let sandbox = miniature(
        backend,
        &[("src/helper.h", "#ifndef HELPER\n#define HELPER\n#ifndef OTHER\n#include <ATen/ATen.h>\n#endif\n#endif\n")],
    );
    let marker = if backend == "cpu" { "" } else { "__global__" };
    for (name, start) in [("a", ""), ("b", "#include <stdio.h>\n"), ("own", "#define AT_SCALE 77\n")] {
        let body = format!(
            "{start}#include \"helper.h\"\nextern \"C\" {marker} void work_{name}(int* p) {{ *p = at::scaled(*p); }}\n"
        );
        sandbox.write(&format!("src/{name}.{}", suffix(backend)), body);
    }
    sandbox
}

fn users(call: Call) -> Vec<String> {
    let commands = call.arg("--dry-run").succeeds().records("command");
    let lines =
        commands.iter().map(|command| command["command"].as_str().unwrap()).filter(|line| line.contains(" -include"));
    lines.map(|line| line.rsplit('/').next().unwrap().split('-').next().unwrap().to_owned()).collect()
}

fn gives_the_same_code(backend: &str, images: usize, with_toolchain: impl Fn(Call) -> Call) {
    let sandbox = project(backend);
    let build = || with_toolchain(compile(&sandbox, backend));
    assert_eq!(users(build()), ["a", "b"], "a macro before the include rules it out");
    assert!(users(build().arg("--no-shortcuts")).is_empty());

    let run = build().succeeds();
    assert!(run.stderr.contains("Precompile") && !run.stderr.contains("Retrying"), "{}", run.stderr);
    assert!(run.places("warning").iter().all(|place| place.starts_with("torch-mismatch")), "{run:?}");
    let fast = code_of("work_", &run.artifacts());
    assert!(!build().succeeds().stderr.contains("ompile "));
    assert_eq!(fast, code_of("work_", &build().args(&["--no-shortcuts", "--out", "plain"]).succeeds().artifacts()));
    let of_a: std::collections::BTreeSet<_> =
        fast.iter().filter(|(key, _)| key.0 == "work_a").map(|(_, code)| code).collect();
    assert_eq!(of_a.len(), images);
}

#[test]
fn the_host_compiler_gives_the_same_code() {
    gives_the_same_code("cpu", 1, |call| call);
}

#[test]
fn hipcc_gives_the_same_code_for_each_architecture() {
    gives_the_same_code("rocm", 2, |call| call.args(&["--arch", "gfx908"]));
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn rocm_6_gives_the_same_code_for_each_architecture() {
    gives_the_same_code("rocm", 2, |call| {
        call.args(&["--arch", "gfx908"]).env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6"))
    });
}

#[test]
#[ignore = "needs ROCm 6.4 and 7.2"]
fn overloads_for_the_host_and_the_device_stay_two_under_cpp_20() {
    let sandbox = project("rocm");
    let overloads = "#pragma once\nnamespace at {\n__host__ inline int scaled(int x) { return x + 1; }\n\
        __device__ inline int scaled(int x) { return x + 2; }\n}\n";
    sandbox.write("torch/include/ATen/ATen.h", overloads);
    for rocm in ["/usr".into(), extra("KERNELWRIGHT_TEST_ROCM6"), extra("KERNELWRIGHT_TEST_ROCM7")] {
        let build = || compile(&sandbox, "rocm").args(&["--std", "c++20"]).env("ROCM_PATH", &rocm);
        let run = build().succeeds();
        assert!(run.stderr.contains("Precompile") && !run.stderr.contains("Retrying"), "{}", run.stderr);
        let plain = build().args(&["--no-shortcuts", "--out", "plain"]).succeeds();
        assert_eq!(code_of("work_", &run.artifacts()), code_of("work_", &plain.artifacts()));
    }
}

fn a_longer_one_is_made_over_the_first(rocm: &std::path::Path) {
    let sandbox = miniature("rocm", &[]);
    let weight = |words| format!("// {}\n", "weighty ".repeat(words));
    sandbox.write("torch/include/ATen/ATen.h", format!("{LIBRARY}{}", weight(4000)));
    let more = |value| {
        let both = "__host__ inline int more() { return 1; }\n__device__ inline int more()";
        sandbox.write(
            "torch/include/torch/more.h",
            format!("#pragma once\n{both} {{ return {value}; }}\n{}", weight(1000)),
        );
    };
    for (name, has_more) in [("a", false), ("b", true), ("c", true)] {
        let (include, value) = if has_more { ("#include <torch/more.h>\n", "more()") } else { ("", "0") };
        let kernel = format!("extern \"C\" __global__ void work_{name}(int* p) {{ *p = at::scaled(*p) + {value}; }}\n");
        sandbox.write(&format!("src/{name}.cu"), format!("#include <ATen/ATen.h>\n{include}{kernel}"));
    }
    let build = || compile(&sandbox, "rocm").args(&["--std", "c++20"]).env("ROCM_PATH", rocm);
    more(2);
    let run = build().succeeds();
    assert!(run.stderr.matches("Precompile").count() == 4 && !run.stderr.contains("Retrying"), "{}", run.stderr);
    assert_eq!(build().succeeds().compiled(), 0);
    more(3);
    let run = build().succeeds();
    assert!(run.compiled() == 2 && !run.stderr.contains("Retrying"), "{}", run.stderr);
    let plain = build().args(&["--no-shortcuts", "--out", "plain"]).succeeds();
    assert_eq!(code_of("work_", &run.artifacts()), code_of("work_", &plain.artifacts()));
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn on_rocm_6_a_longer_one_is_made_over_the_first() {
    a_longer_one_is_made_over_the_first(&extra("KERNELWRIGHT_TEST_ROCM6"));
}

#[test]
#[ignore = "needs ROCm 7.2 and Debian's hipcc"]
fn slow_so_it_is_on_the_other_releases() {
    a_longer_one_is_made_over_the_first("/usr".as_ref());
    a_longer_one_is_made_over_the_first(&extra("KERNELWRIGHT_TEST_ROCM7"));
}

#[test]
fn torchs_headers_come_earlier_only_where_none_of_them_can_tell() {
    let openings = [
        ("a", "ATen/ATen.h"),
        ("b", "ATen/ATen.h"),
        ("after_another", "torch/light.h ATen/ATen.h"),
        ("through_another", "torch/wrapped.h"),
        ("after_a_setting", "torch/scale.h ATen/ATen.h"),
        ("through_a_setting", "torch/scaled.h"),
        ("after_python", "Python.h ATen/ATen.h"),
        ("perhaps", "torch/perhaps.h"),
    ];
    let sandbox = miniature("cpu", &[]);
    for (name, text) in [
        ("light", "#pragma once\n#define LIGHT 1\n"),
        ("wrapped", "#if !defined(STABLE)\n#pragma once\n#include <ATen/ATen.h>\n#else\n#error unstable\n#endif\n"),
        ("scale", "#pragma once\n#define AT_SCALE 77\n"),
        ("scaled", "#pragma once\n#include \"scale.h\"\n#include <ATen/ATen.h>\n"),
        ("perhaps", "#pragma once\n#if 0\n#include <ATen/ATen.h>\n#else\nnamespace at { int scaled(int); }\n#endif\n"),
    ] {
        sandbox.write(&format!("torch/include/torch/{name}.h"), text);
    }
    sandbox.write("torch/include/ATen/ATen.h", format!("{LIBRARY}// {}\n", "weighty ".repeat(1000)));
    for (name, headers) in openings {
        let includes: String = headers.split(' ').map(|header| format!("#include <{header}>\n")).collect();
        let code = format!("extern \"C\" void work_{name}(int* p) {{ *p = at::scaled(*p); }}\n");
        sandbox.write(&format!("src/{name}.cpp"), includes + &code);
    }
    // Alone, none of the last four has a prelude; two of them together might.
    for (doubtful, _) in &openings[4..] {
        let sources = format!("[\"a.cpp\", \"b.cpp\", \"*_another.cpp\", \"{doubtful}.cpp\"]");
        sandbox.write("src/kernelwright.toml", format!("schema = 1\n[target.t]\nsources = {sources}\n"));
        let mut users = users(compile(&sandbox, "cpu"));
        users.sort();
        assert_eq!(users, ["a", "after_another", "b", "through_another"], "with {doubtful}");
    }
    sandbox.remove("src/kernelwright.toml");
    let run = compile(&sandbox, "cpu").succeeds();
    assert!(run.stderr.contains("Precompile") && !run.stderr.contains("Retrying"), "{}", run.stderr);
    let plain = compile(&sandbox, "cpu").args(&["--no-shortcuts", "--out", "plain"]).succeeds();
    assert_eq!(code_of("work_", &run.artifacts()), code_of("work_", &plain.artifacts()));
}

#[test]
fn a_changed_flag_or_header_is_precompiled_again() {
    let sandbox = project("cpu");
    let code = |call: Call| code_of("work_a", &call.succeeds().artifacts());
    let first = code(compile(&sandbox, "cpu"));
    let with_flag = code(compile(&sandbox, "cpu").arg("-DAT_SCALE=5"));
    assert_ne!(with_flag, first);
    assert_eq!(code(compile(&sandbox, "cpu")), first);

    sandbox.write("torch/include/ATen/ATen.h", LIBRARY.replace("AT_SCALE 3", "AT_SCALE 5"));
    sandbox.tool("touch", &["-d", "2001-01-01", "torch/include/ATen/ATen.h"]);
    assert_eq!(code(compile(&sandbox, "cpu")), with_flag);
}

#[test]
fn a_wrong_guess_about_a_macro_falls_back_once() {
    let sandbox = project("cpu");
    sandbox.write(
        "src/helper.h",
        "#ifdef OTHER\nnamespace at { inline int scaled(int) { return 1; } }\n#else\n#include <ATen/ATen.h>\n#endif\n",
    );
    let compiler = sandbox.script("bin/g++", &format!("exec {} -DOTHER \"$@\"", real_compiler("cpu").display()));
    let build = || compile(&sandbox, "cpu").env("CXX", &compiler).succeeds();
    let run = build();
    assert!(run.stderr.contains("Retrying") && run.places("error").is_empty(), "{run:?}");
    assert_eq!(run.artifacts().len(), 3);
    assert!(!build().stderr.contains("ompile "));
}

#[test]
fn editors_are_given_plain_commands() {
    let sandbox = project("cpu");
    compile(&sandbox, "cpu").succeeds();
    let database = sandbox.read("out/cpu-release/compile_commands.json");
    assert!(database.matches("\"file\"").count() == 3 && !database.contains("prelude"), "{database}");
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn a_source_goes_through_the_matrix_pass_over_one() {
    let sandbox = project("rocm");
    write_loop(&sandbox, "");
    for name in ["src/a.cu", "src/b.cu", "src/loop.cu"] {
        sandbox.write(name, format!("#include <ATen/ATen.h>\n#include <cuda_fp16.h>\n{}", sandbox.read(name)));
    }
    let build = || compile(&sandbox, "rocm").env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6"));
    assert!(users(build()).contains(&"loop".to_owned()));
    let run = build().succeeds();
    assert!(!run.stderr.contains("Retrying") && run.artifacts().iter().any(|object| went_through_pass(object)));
}
