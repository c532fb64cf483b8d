//! Batches, for nvcc and for the host compiler.

use super::*;

fn source(name: &str, start: &str, value: &str) -> String {
    format!(
        "#include <ATen/ATen.h>\n{start}\nextern \"C\" __global__ void work_{name}(int* p) {{ *p = at::scaled(*p) + {value}; }}\n"
    )
}

fn project(sources: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = miniature("cuda", &[]);
    sources
        .iter()
        .for_each(|(name, start, value)| sandbox.write(&format!("src/{name}.cu"), source(name, start, value)));
    sandbox
}

fn build(sandbox: &Sandbox) -> Call {
    compile(sandbox, "cuda").env("CUDAFLAGS", "-Xfatbin=-compress=false")
}

/// The machine code of the kernels alone.
fn of_device(run: &Run) -> Vec<((String, u32), Vec<u8>)> {
    code_of("work_", &run.artifacts()).into_iter().filter(|(key, _)| key.1 != 0).collect()
}

#[test]
fn files_that_define_a_macro_differently_stay_apart_and_the_code_is_the_same() {
    let sandbox = project(&[
        ("a", "#define MAXN 100", "MAXN"),
        ("b", "#define MAXN 20", "MAXN"),
        ("c", "#define STEP 1", "STEP"),
        ("d", "", "[] { int STEP = 2; return STEP; }()"),
    ]);
    let run = build(&sandbox).succeeds();
    assert_eq!(run.compiled(), 2, "{}", run.stderr);
    assert!(run.places("warning").iter().all(|place| place.starts_with("torch-mismatch")), "{run:?}");
    let batches: Vec<_> =
        sandbox.files("out/cuda-release/obj").into_iter().filter(|file| file.ends_with("-batch.cu")).collect();
    assert!(!batches.is_empty());
    for text in batches.iter().map(|file| sandbox.read(&format!("out/cuda-release/obj/{file}"))) {
        assert!(!(text.contains("/a.cu") && text.contains("/b.cu")), "{text}");
    }
    assert_eq!(build(&sandbox).succeeds().compiled(), 0);

    let plain = build(&sandbox).args(&["--no-shortcuts", "--out", "plain"]).succeeds();
    assert_eq!(plain.compiled(), 4);
    assert_eq!(of_device(&run).len(), 4);
    assert_eq!(of_device(&run), of_device(&plain));
}

#[test]
fn an_edited_file_leaves_its_batch() {
    let sandbox = project(&[("a", "", "1"), ("b", "", "2"), ("c", "", "3")]);
    assert_eq!(build(&sandbox).succeeds().compiled(), 1);
    sandbox.write("src/b.cu", source("b", "", "4"));
    assert_eq!(build(&sandbox).succeeds().compiled(), 2);
    sandbox.write("src/b.cu", source("b", "", "5"));
    let run = build(&sandbox).succeeds();
    assert!(run.compiled() == 1 && run.stderr.contains("Compile b.cu\n"), "{}", run.stderr);
    assert_eq!(run.artifacts().len(), 2);
}

#[test]
fn an_error_in_a_batch_comes_from_its_own_file_and_the_rest_are_batched_again() {
    let sandbox = project(&[("a", "", "1"), ("b", "", "2"), ("c", "", "oops")]);
    let run = build(&sandbox).args(&["-j", "1"]).exits(1);
    assert_eq!(run.places("error"), ["compile-error src/c.cu:3"]);
    assert_eq!(run.compiled(), 2, "the batch, then only the file that it blamed");
    sandbox.write("src/c.cu", source("c", "", "3"));
    assert_eq!(build(&sandbox).succeeds().compiled(), 2);
}

#[test]
fn a_batch_that_alone_fails_is_split_for_good() {
    let sandbox = project(&[("a", "", "1"), ("b", "", "2")]);
    let refuses_batches = sandbox.wrap("cuda", "case $out in *-batch.o) kill -9 $$;; esac");
    let run = build(&sandbox).through(&refuses_batches).succeeds();
    assert!(run.stderr.contains("Retrying") && run.places("error").is_empty(), "{run:?}");
    assert_eq!(run.artifacts().len(), 2);
    assert_eq!(build(&sandbox).through(&refuses_batches).succeeds().compiled(), 0);
}

fn host_source(index: usize, start: &str, value: &str) -> String {
    source(&index.to_string(), start, value).replace("__global__", "")
}

/// The first two clash.
fn host_project(backend: &str, sources: usize) -> Sandbox {
    let sandbox = miniature(backend, &[]);
    for index in 0..sources {
        let start = match index {
            0 | 1 => format!("static const int own = {index};"),
            _ => format!("namespace {{ struct In{index} {{}}; }} struct Out{index} {{ In{index} inner; }};"),
        };
        sandbox.write(&format!("src/{index}.cpp"), host_source(index, &start, if index < 2 { "own" } else { "7" }));
    }
    sandbox
}

#[test]
fn many_host_sources_are_batched_over_their_prelude_and_the_code_is_the_same() {
    let sandbox = host_project("cpu", 12);
    let build = || compile(&sandbox, "cpu");
    let commands = build().arg("--dry-run").succeeds().records("command");
    let over_prelude = commands.iter().filter(|record| record["command"].as_str().unwrap().contains(" -include "));
    assert_eq!(over_prelude.count(), 2);

    let run = build().succeeds();
    assert!(run.compiled() == 2 && run.places("warning").is_empty() && !run.stderr.contains("Retrying"), "{run:?}");
    let plain = || build().args(&["--no-shortcuts", "--out", "plain"]).succeeds().artifacts();
    assert_eq!(code_of("work_", &run.artifacts()).len(), 12);
    assert_eq!(code_of("work_", &run.artifacts()), code_of("work_", &plain()));

    for (value, compiled) in [("8", 2), ("9", 1)] {
        sandbox.write("src/5.cpp", host_source(5, "", value));
        let run = build().succeeds();
        assert_eq!(run.compiled(), compiled);
        assert_eq!(code_of("work_", &run.artifacts()), code_of("work_", &plain()));
    }
    sandbox.write("src/6.cpp", host_source(6, "", "oops"));
    assert_eq!(build().exits(1).places("error"), ["compile-error src/6.cpp:3"]);
}

#[test]
fn an_edit_to_most_of_a_host_batch_is_seen_whatever_the_files_times() {
    let sandbox = host_project("cpu", 12);
    let code = |call: Call| code_of("work_", &call.succeeds().artifacts());
    let before = code(compile(&sandbox, "cpu"));
    for index in 0..12 {
        let path = format!("src/{index}.cpp");
        sandbox.write(&path, sandbox.read(&path).replace("(*p) + ", "(*p) - "));
        sandbox.tool("touch", &["-d", "2001-01-01", &path]);
    }
    let after = code(compile(&sandbox, "cpu"));
    assert_ne!(after, before);
    assert_eq!(after, code(compile(&sandbox, "cpu").args(&["--no-shortcuts", "--out", "plain"])));
}

#[test]
fn few_host_sources_keep_an_object_each() {
    assert_eq!(compile(&host_project("cpu", 11), "cpu").succeeds().artifacts().len(), 11);
}

#[test]
fn translated_host_sources_are_batched_unless_translation_sets_them_apart() {
    let sandbox = host_project("rocm", 12);
    sandbox.write("src/9.cpp", host_source(9, "", "__FILE__[0] + sizeof __FILE__"));
    sandbox.write("src/10.cpp", host_source(10, "#define cudaSuccess 5", "cudaSuccess"));
    sandbox.write("src/11.cpp", host_source(11, "", "CUDA_VERSION").replace("#include", "#include <cuda.h>\n#include"));
    let run = compile(&sandbox, "rocm").succeeds();
    assert!(run.compiled() == 4 && !run.stderr.contains("Retrying"), "{run:?}");
    let plain = compile(&sandbox, "rocm").args(&["--no-shortcuts", "--out", "plain"]).succeeds();
    assert_eq!(code_of("work_", &run.artifacts()).len(), 12);
    assert_eq!(code_of("work_", &run.artifacts()), code_of("work_", &plain.artifacts()));
}

#[test]
fn many_light_kernels_are_batched_for_hipcc_and_the_code_is_the_same() {
    let sandbox = miniature("rocm", &[]);
    let heavy = format!("/*{}*/", " ".repeat(200_000));
    for index in 0..12 {
        let start = [heavy.as_str(), "#define STEP 1", "#define STEP 2"].get(index).copied().unwrap_or("");
        let value = if start.contains("STEP") { "STEP" } else { "7" };
        sandbox.write(&format!("src/{index}.cu"), source(&index.to_string(), start, value));
    }
    let run = compile(&sandbox, "rocm").succeeds();
    assert!(
        run.compiled() == 3 && run.stderr.contains("Compile 0.cu\n") && !run.stderr.contains("Retrying"),
        "{run:?}"
    );
    let plain = compile(&sandbox, "rocm").args(&["--no-shortcuts", "--out", "plain"]).succeeds();
    assert_eq!(of_device(&run).len(), 12);
    assert_eq!(of_device(&run), of_device(&plain));
}
