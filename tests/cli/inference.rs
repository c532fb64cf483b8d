//! Trees with no manifest, and `init`.

use crate::support::*;

fn plain_tree() -> Sandbox {
    Sandbox::with(&[
        (
            "src/ops/a.cu",
            "#include \"helper_cuda.hpp\"\n#include <lib/api.h>\n#include <math.h>\n#include \"part.cu\"\n",
        ),
        ("src/ops/part.cu", KERNEL),
        ("src/bind.cpp", "extern \"C\" void run(int*);\nvoid bind() { run(nullptr); }\n"),
        ("src/common/helper_cuda.hpp", "#include \"deeper.h\"\n"),
        ("src/common/math.h", "#error this must not hide the system's math.h\n"),
        ("src/more/deeper.h", ""),
        ("src/include/lib/api.h", ""),
        ("src/.gitignore", "scratch/\n"),
        ("src/scratch/old.cu", "#error ignored\n"),
    ])
}

#[test]
fn a_plain_folder_needs_no_flags() {
    let sandbox = plain_tree();
    for backend in GPUS {
        let run = sandbox.build(backend).succeeds();
        assert_eq!(
            run.says("source-left-out", &["ops/part.cu"]).says("source-left-out", &["scratch/old.cu"]).compiled(),
            2
        );
    }
}

#[test]
fn init_writes_a_manifest_that_builds_the_same_way() {
    let sandbox = plain_tree();
    // Only a manifest gives a target a name that holds in every checkout, so only then is it in the compilers' seed.
    let seed = regex::Regex::new("=k[0-9a-f]{16}").unwrap();
    let planned = |backend| format!("{:?}", sandbox.build(backend).arg("--dry-run").succeeds().records("command"));
    let commands = || GPUS.map(|backend| seed.replace_all(&planned(backend), "").into_owned());
    let inferred = commands();
    sandbox.kernelwright(&["init", "src"]).succeeds();
    assert_eq!(commands(), inferred);

    sandbox.append("src/kernelwright.toml", "# mine\n");
    assert!(sandbox.kernelwright(&["init", "src"]).exits(1).stderr.contains("manifest-exists"));
    assert!(sandbox.read("src/kernelwright.toml").ends_with("# mine\n"));
}

#[test]
fn an_ambiguous_header_names_its_candidates() {
    let sandbox = Sandbox::with(&[
        ("src/a.cpp", "\n#include \"tile.h\"\n"),
        ("src/fast/tile.h", ""),
        ("src/slow/tile.h", "#error\n"),
    ]);
    let run = sandbox.build("cpu").exits(1);
    assert_eq!(
        run.says("ambiguous-header", &["fast/tile.h", "slow/tile.h", "-I"]).places("error"),
        ["ambiguous-header src/a.cpp:2"]
    );
    sandbox.build("cpu").arg("-Isrc/fast").succeeds();
}

#[test]
fn a_missing_header_is_reported_where_it_is_included() {
    let sandbox = Sandbox::with(&[
        ("src/a.cu", "#include \"outer_cuda.h\"\n"),
        ("src/outer_cuda.h", "\n#include \"helpr_cuda.h\"\n"),
        ("src/helper_cuda.h", ""),
    ]);
    for backend in GPUS {
        let run = sandbox.build(backend).exits(1);
        assert_eq!(
            run.says("missing-header", &["`helpr_cuda.h`", "`helper_cuda.h`"]).places("error"),
            ["missing-header src/outer_cuda.h:2"]
        );
    }
}

#[test]
fn one_file_builds_alone_and_exclusions_apply() {
    let sandbox =
        Sandbox::with(&[("src/good.cpp", "#include \"h.h\"\n"), ("src/inc/h.h", ""), ("src/old/bad.cpp", "#error\n")]);
    assert!(sandbox.build_at("src/good.cpp", "cpu").succeeds().artifact().ends_with("libgood.so"));
    for glob in ["bad.*", "old", "old/**", "src/old/*.cpp", "**/old/*"] {
        assert_eq!(sandbox.build("cpu").args(&["--exclude", glob]).succeeds().places("warning"), [""; 0], "{glob}");
    }
    sandbox.build("cpu").args(&["--exclude", "bda.cpp"]).exits(1).says("empty-glob", &["bda.cpp"]);
    sandbox.build_at("src/inc", "cpu").exits(2).says("no-sources", &[]);
    sandbox.build_at("nowhere", "cpu").exits(2).says("no-such-path", &["nowhere"]);
}

#[test]
fn headers_that_a_port_already_has_under_both_names_build() {
    let unit =
        "#ifdef __HIPCC__\n#include \"gpu_hip.h\"\n#else\n#include \"gpu_cuda.h\"\n#endif\nstatic_assert(kAmd);\n";
    let sandbox = Sandbox::with(&[
        ("src/a.cu", unit),
        ("src/gpu_hip.h", "constexpr bool kAmd = true;"),
        ("src/gpu_cuda.h", "constexpr bool kAmd = false;"),
    ]);
    assert_eq!(sandbox.build("rocm").succeeds().compiled(), 1);
}
