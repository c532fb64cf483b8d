//! Batches for nvcc.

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
    let batches: Vec<_> =
        sandbox.files("out/cuda-release/obj").into_iter().filter(|file| file.ends_with("-batch.cu")).collect();
    assert!(!batches.is_empty());
    for text in batches.iter().map(|file| sandbox.read(&format!("out/cuda-release/obj/{file}"))) {
        assert!(!(text.contains("/a.cu") && text.contains("/b.cu")), "{text}");
    }
    assert_eq!(build(&sandbox).succeeds().compiled(), 0);

    let plain = build(&sandbox).args(&["--no-shortcuts", "--out", "plain"]).succeeds();
    assert_eq!(plain.compiled(), 4);
    let of_device =
        |run: &Run| Vec::from_iter(code_of("work_", &run.artifacts()).into_iter().filter(|(key, _)| key.1 != 0));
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
