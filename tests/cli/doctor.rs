//! `doctor`, and the checks that precede a build. Old and broken compilers are fakes; the others are real.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const BASIC_STRING: &str = "/usr/include/c++/7/bits/basic_string.tcc:1067:16: error: cannot call member function \
    ‘void std::basic_string<_CharT, _Traits, _Alloc>::_Rep::_M_set_sharable() [with _CharT = char16_t]’ without object";

fn doctor(sandbox: &Sandbox, arguments: &[&str]) -> Call {
    sandbox.kernelwright(&["doctor", "--message-format", "json"]).args(arguments)
}

/// Sees no toolkit that this machine's user has installed, so that none is compiled with in vain.
fn doctor_of(sandbox: &Sandbox, cuda: &Path, arguments: &[&str]) -> Call {
    let call = doctor(sandbox, &["--backend", "cuda"]).args(arguments);
    call.env("CUDA_HOME", cuda).env("KERNELWRIGHT_HOME", sandbox.path("home"))
}

/// A toolkit whose nvcc tells its version, and otherwise runs `rest`.
fn fake_cuda(sandbox: &Sandbox, release: &str, rest: &str) -> PathBuf {
    let version = release.rsplit_once('.').unwrap().0;
    let banner =
        format!("[ \"$1\" = --version ] && echo 'Cuda compilation tools, release {version}, V{release}' && exit");
    sandbox.script(&format!("cuda-{release}/bin/nvcc"), &format!("{banner}\n{rest}"));
    sandbox.path(&format!("cuda-{release}"))
}

fn fake_gcc(sandbox: &Sandbox, major: u32, minor: u32) -> PathBuf {
    let macros = format!("-U__GNUC__ -D__GNUC__={major} -U__GNUC_MINOR__ -D__GNUC_MINOR__={minor}");
    sandbox.script(&format!("gcc-{major}/g++"), &format!("exec g++ -w {macros} \"$@\""))
}

fn fake_torch(sandbox: &Sandbox, name: &str, cuda: &str, hip: &str) -> String {
    let facts = format!("__version__ = '2.7.1+{name}'\ncuda: Optional[str] = {cuda}\nhip: Optional[str] = {hip}\n");
    sandbox.write(&format!("{name}/torch/version.py"), facts);
    sandbox.write(&format!("{name}/torch/__init__.py"), "raise SystemExit('torch was imported')");
    format!("{name}/torch")
}

fn chosen(run: &Run, backend: &str) -> Value {
    let is_it = |record: &Value| record["backend"] == backend && record["chosen"] == true;
    run.records("toolchain").into_iter().find(is_it).unwrap_or_else(|| panic!("no {backend} in {run:?}"))
}

#[track_caller]
fn assert_healthy(run: &Run, backend: &str, version: &str, arch: &str) {
    let toolchain = chosen(run, backend);
    assert!(
        toolchain["version"].as_str().unwrap().starts_with(version) && toolchain["trial"] == "passed",
        "{toolchain}"
    );
    assert!(toolchain["archs"].as_array().unwrap().contains(&json!(arch)), "{toolchain}");
    assert!(toolchain["host"]["name"].as_str().unwrap().starts_with("gcc "), "{toolchain}");
    assert!(run.stderr.is_empty() && run.places("error").is_empty(), "{run:?}");
}

#[test]
fn real_compilers_pass_with_no_stray_output() {
    let sandbox = Sandbox::with(&[]);
    sandbox.script("bin/nvidia-smi", "echo 8.6");
    let path = format!("{}:{}", sandbox.path("bin").display(), extra("PATH").display());
    let run = doctor(&sandbox, &["--quiet"]).env("PATH", path).succeeds();
    assert_healthy(&run, "cuda", "1", "sm_80");
    assert_healthy(&run, "rocm", "5.2", "gfx803");
    assert_eq!(chosen(&run, "cpu")["trial"], "passed");
    assert_eq!(run.records("no-toolchain")[0]["backend"], "ascend");
    assert_eq!(run.records("gpu"), [json!({ "reason": "gpu", "backend": "cuda", "arch": "sm_86" })]);
    assert!(run.stdout.lines().last().unwrap().contains("doctor-finished") && sandbox.files("").len() == 1);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn rocm_6_passes_and_the_other_release_is_listed_too() {
    let sandbox = Sandbox::with(&[]);
    let call = doctor(&sandbox, &["--backend", "rocm", "--quiet"]);
    let run = call.env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6")).succeeds();
    assert_healthy(&run, "rocm", "6.4", "gfx942");
    assert_eq!(chosen(&run, "rocm")["origin"], "ROCM_PATH");
    assert!(run.records("toolchain").iter().any(|found| found["path"] == "/usr/bin/hipcc" && found["chosen"] == false));
}

#[test]
fn a_known_bad_release_is_named_with_its_cure_before_any_build() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let gcc = fake_gcc(&sandbox, 7, 3);
    let cuda = fake_cuda(&sandbox, "10.1.105", "case $* in *a.cu*) touch \"$0.compiled\";; esac; exit 1");
    let run = doctor_of(&sandbox, &cuda, &[]).env("CXX", &gcc).exits(1);
    assert_eq!(run.says("bad-release", &["10.1.105", "10.2 or later", "https://"]).places("error").len(), 1);
    assert_eq!(chosen(&run, "cuda")["trial"], "failed");

    sandbox.write("cuda-10.1.105/include/cuda_runtime_api.h", "#define CUDART_VERSION  10010\n");
    for flags in [&["--dry-run"][..], &[], &[]] {
        let build = sandbox.build_at("src", "cuda").args(flags).env("CUDA_HOME", &cuda).env("CXX", &gcc);
        build.exits(1).says("bad-release", &["10.1.105", "10.2 or later"]);
    }
    assert!(!cuda.join("bin/nvcc.compiled").exists());

    let mended = fake_cuda(&sandbox, "10.1.243", "exit 1");
    let run = doctor_of(&sandbox, &mended, &[]).env("CUDA_PATH", &cuda).env("CXX", &gcc).exits(1);
    assert_eq!(
        (run.places("error"), run.places("warning")),
        (vec!["trial-failed :0".into()], vec!["bad-release :0".into()])
    );
}

#[test]
fn a_host_compiler_is_judged_by_the_table_or_by_the_toolkits_header() {
    let sandbox = Sandbox::with(&[]);
    let cuda = fake_cuda(&sandbox, "11.5.119", "exit 1");
    let check =
        |major, minor| doctor_of(&sandbox, &cuda, &[]).env("NVCC_CCBIN", fake_gcc(&sandbox, major, minor)).exits(1);
    check(12, 2).says("host-compiler", &["gcc 12.2", "NVCC_CCBIN", "gcc 11 or earlier", "https://"]);
    check(11, 4).says("bad-release", &["11.5.119", "gcc 11.4", "<functional>"]);
    sandbox.write("cuda-11.5.119/include/cuda_runtime_api.h", "");
    sandbox.write("cuda-11.5.119/include/crt/host_config.h", "#if __GNUC__ > 9\n#error -- unsupported GNU version!\n");
    check(10, 1).says("host-compiler", &["gcc 9 or earlier", "host_config.h"]);
}

#[test]
fn nvccs_own_override_lifts_the_host_check() {
    let manifest = "schema = 1\n[target.t.cuda]\nsources = [\"a.cu\"]\n";
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL), ("src/kernelwright.toml", manifest)]);
    let (cuda, gcc) = (fake_cuda(&sandbox, "12.4.131", "exit 1"), fake_gcc(&sandbox, 14, 1));
    let is_refused =
        |call: Call| call.env("CUDA_HOME", &cuda).env("CXX", &gcc).exits(1).stdout.contains("host-compiler");
    assert!(is_refused(sandbox.build("cuda")));
    assert!(!is_refused(sandbox.build("cuda").env("NVCC_APPEND_FLAGS", "--allow-unsupported-compiler")));
    sandbox.append("src/kernelwright.toml", "flags = [\"-allow-unsupported-compiler\"]\n");
    assert!(!is_refused(sandbox.build("cuda")) && !is_refused(doctor_of(&sandbox, &cuda, &["src"])));
}

#[test]
fn a_torch_for_another_vendor_or_cuda_is_caught() {
    let sandbox = Sandbox::with(&[]);
    let cuda = fake_cuda(&sandbox, "13.0.88", "exit 1");
    let check = |torch: &str| doctor_of(&sandbox, &cuda, &["--torch", torch]).exits(1);
    let rocm = fake_torch(&sandbox, "rocm", "None", "'6.3.42131-fa1d09cbd'");
    check(&rocm).says("torch-mismatch", &["ROCm 6.3", "--backend rocm"]);
    check(&fake_torch(&sandbox, "cpu", "None", "None")).says("torch-mismatch", &["the CPU", "--backend cpu"]);
    let run = check(&fake_torch(&sandbox, "cu126", "'12.6'", "None"));
    assert!(
        run.says("torch-mismatch", &["major", "install cuda@12.6"])
            .places("error")
            .contains(&"torch-mismatch :0".into())
    );
    assert_eq!(check(&fake_torch(&sandbox, "cu132", "'13.2'", "None")).places("warning"), ["torch-mismatch :0"]);

    let run = doctor_of(&sandbox, &cuda, &[]).env("PYTHONPATH", sandbox.path("rocm")).exits(1);
    assert_eq!(run.says("torch-mismatch", &["ROCm 6.3"]).records("torch")[0]["backend"], "rocm");
    doctor(&sandbox, &["--backend", "cpu", "--torch", &rocm]).succeeds();
    doctor(&sandbox, &["--torch", "rocm"]).exits(2).says("bad-torch", &["rocm/torch"]);
}

#[test]
fn every_fault_is_reported_in_one_run() {
    let manifest = "schema = 1\n[target.t.cuda]\nsources = [\"a.cu\"]\narchs = [\"sm_120\"]\n";
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL), ("src/kernelwright.toml", manifest)]);
    let cuda = fake_cuda(&sandbox, "12.4.131", "exit 1");
    let call = doctor(&sandbox, &["src"]).env("CUDA_HOME", &cuda).env("ASCEND_HOME_PATH", sandbox.path("gone"));
    let run = call.env("CXX", "g++-404").exits(1);
    run.says("bad-variable", &["ASCEND_HOME_PATH", "does not exist"]).says("bad-variable", &["g++-404"]);
    assert!(run.places("error").contains(&"unsupported-arch src/kernelwright.toml:4".into()), "{run:?}");
    assert_eq!(
        (&chosen(&run, "cuda")["version"], &chosen(&run, "cuda")["trial"]),
        (&json!("12.4.131"), &json!("skipped"))
    );

    doctor_of(&sandbox, &cuda, &["--arch", "sm_35"]).exits(1).says("unsupported-arch", &["sm_35", "sm_50"]);
    sandbox.append("src/kernelwright.toml", "include = [\"nowhere\"]\n");
    doctor(&sandbox, &["src"]).exits(2).says("missing-include-folder", &["nowhere"]);
}

#[test]
fn a_failed_trial_is_explained() {
    let sandbox = Sandbox::with(&[]);
    let check = |rest: &str| doctor_of(&sandbox, &fake_cuda(&sandbox, "13.0.88", rest), &[]).exits(1);
    check("echo 'nvcc error: the moon is full'; exit 1").says("trial-failed", &["the moon is full", "trial.cu"]);
    check("exit 0").says("trial-failed", &["wrote no trial.o"]);
    assert!(check(&format!("echo '{BASIC_STRING}'; exit 1")).stdout.contains("10.2"));
}

#[test]
fn a_backend_that_is_asked_for_must_be_there() {
    let sandbox = Sandbox::with(&[]);
    let call = |arguments| doctor(&sandbox, arguments).env("HOME", &sandbox.root);
    call(&["--backend", "ascend"]).exits(1).says("missing-tool", &["CANN"]);
    sandbox.write("Ascend/cann/compiler/version.info", "Version=8.5.0\n");
    sandbox.script("Ascend/cann/bin/bisheng", "for a; do [ \"$p\" = -o ] && touch \"$a\"; p=$a; done");
    let run = call(&["--backend", "ascend"]).succeeds();
    assert_eq!(chosen(run.says("untested-backend", &[]), "ascend")["version"], "8.5.0");
}

#[test]
fn a_saved_log_is_explained_whatever_its_bytes() {
    let sandbox = Sandbox::with(&[("clean.log", "[1/1] Linking\n")]);
    sandbox.write("build.log", [b"\xff\x00\x80 binary\r\n\n", BASIC_STRING.as_bytes()].concat());
    let wide = format!("\u{feff}one\r\ntwo\r\n{BASIC_STRING}");
    sandbox.write("wide.log", wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for log in ["build.log", "wide.log", "-"] {
        let mut call = doctor(&sandbox, &["--log", log]);
        call.0.stdin(std::fs::File::open(sandbox.path("build.log")).unwrap());
        let run = call.exits(1);
        let [place] = run.places("error").try_into().unwrap();
        assert!(place.ends_with(&format!(" {log}:3")) && run.stdout.contains("10.2"), "{run:?}");
    }
    assert!(doctor(&sandbox, &["--log", "clean.log"]).succeeds().stderr.contains("no known failure"));
    doctor(&sandbox, &["--log", "absent.log"]).exits(2).says("no-such-path", &["absent.log"]);
    doctor(&sandbox, &["--log", "."]).exits(2).says("io", &["directory"]);
}
