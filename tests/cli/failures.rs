//! How a failed compile is explained.

use crate::support::*;

const LOG: &str = "out/cpu-release/failure.log";

fn two_archs(backend: &str) -> [&'static str; 2] {
    ["--arch", if backend == "rocm" { "gfx90a,gfx1030" } else { "sm_75,sm_80" }]
}

#[test]
fn an_error_is_shown_once_for_all_architectures_and_the_log_has_the_command() {
    let sandbox = Sandbox::with(&[("src/a.cu", "__global__ void k(int* p) {\n  *p = lost + gone;\n}\n")]);
    for backend in GPUS {
        let run = sandbox.build_at("src", backend).args(&two_archs(backend)).exits(1);
        assert_eq!(run.says("compile-error", &["lost"]).places("error"), ["compile-error src/a.cu:2"]);
        let path = format!("out/{backend}-release/failure.log");
        run.says("full-log", &["1 more error", sandbox.path(&path).to_str().unwrap()]);
        let log = sandbox.read(&path);
        assert!(log.contains(" -o obj/src/a-") && log.contains("gone") && !log.contains("a.hip:2"), "{log}");
    }
}

#[test]
fn the_assemblers_complaint_is_shown_once_with_its_cure() {
    let line = "asm volatile(\"cp.async.commit_group;\");\n";
    let sandbox = Sandbox::with(&[("src/a.cu", &format!("__global__ void k() {{\n{}}}\n", line.repeat(40)))]);
    let run = sandbox.build_at("src", "cuda").args(&["--arch", "sm_75"]).exits(1);
    run.says("arch-too-old", &["sm_80", "__CUDA_ARCH__"]);
    assert_eq!(run.stdout.matches("requires .target").count(), 1, "{}", run.stdout);
    assert_eq!(sandbox.read("out/cuda-release/failure.log").matches("requires .target").count(), 40);
}

#[test]
fn a_known_failure_is_explained_once_for_all_sources() {
    let sandbox = Sandbox::with(&[("src/a.cu", ""), ("src/b.cu", "")]);
    let error = "/usr/include/c++/7/bits/basic_string.tcc:1067:16: error: cannot call member function \
                 ‘void _Rep::_M_set_sharable() [with _CharT = char${n}_t]’ without object";
    let script = format!("case $out in obj/*) for n in 16 32; do echo \"{error}\"; done; exit 1;; esac");
    let run = sandbox.build("cuda").arg("--keep-going").through(&sandbox.wrap("cuda", &script)).exits(1);
    let mut places = run.says("nvcc-basic-string", &["10.1.105", "CUDA 10.2"]).places("error");
    places.sort();
    assert_eq!(places, ["compile-error src/a.cu:0", "compile-error src/b.cu:0", "nvcc-basic-string :0"]);
}

#[test]
fn pages_of_errors_go_to_a_log_that_success_or_clean_removes() {
    let errors: String = (0..30).map(|number| format!("int v{number} = lost{number};\n")).collect();
    let sandbox = Sandbox::with(&[("src/a.cpp", &errors)]);
    let run = sandbox.build("cpu").exits(1);
    assert_eq!(run.says("full-log", &["25 more errors"]).places("error").len(), 5);
    assert!(sandbox.read(LOG).contains("lost29"));
    sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
    assert_eq!(sandbox.files(""), ["src/a.cpp"]);

    sandbox.build("cpu").exits(1);
    sandbox.write("src/a.cpp", "");
    sandbox.build("cpu").succeeds();
    assert!(!sandbox.path(LOG).exists());
}

#[test]
fn a_file_of_the_logs_name_that_is_not_ours_stays() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "#error Killed\n"), (LOG, "mine")]);
    assert_eq!(sandbox.build("cpu").exits(1).says("foreign-file", &[]).places("error"), ["compile-error src/a.cpp:1"]);
    sandbox.write("src/a.cpp", "");
    sandbox.build("cpu").succeeds();
    assert_eq!(sandbox.read(LOG), "mine");
}
