//! The builder for `build.rs`: its lines, a Rust link made from them, and the example crate under cargo.

use std::path::Path;
use std::process::Command;

use kernelwright::build_script::{Build, Output};
use kernelwright::{Backend, Environment, ErrorKind, Kind};

use crate::support::*;

const ANSWER: &str =
    "#include <string>\n#include <value.h>\nextern \"C\" int answer() { return std::stoi(std::to_string(VALUE)); }\n";
const MAIN: &str = "unsafe extern \"C\" { fn answer() -> i32; }\nfn main() { print!(\"{}\", unsafe { answer() }); }\n";

/// A build of `src`, with the variables that cargo would set and `variables`.
fn script(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Build {
    let mut environment = Environment::capture().unwrap();
    environment.set("OUT_DIR", sandbox.path("target/out"));
    variables.iter().for_each(|(name, value)| environment.set(name, value));
    let mut build = Build::new(sandbox.path("src"));
    build.environment(environment).cargo_metadata(false).cargo_warnings(false);
    build.arch(Backend::Rocm, arch("rocm")).arch(Backend::Cuda, arch("cuda"));
    build
}

fn values<'a>(output: &'a Output, key: &str) -> Vec<&'a str> {
    output.directives.iter().filter_map(|line| line.strip_prefix(&format!("cargo:{key}="))).collect()
}

/// Links a program as cargo would on these lines, runs it, and returns what it prints.
fn run_rust(sandbox: &Sandbox, output: &Output, main: &str) -> String {
    sandbox.write("main.rs", main);
    let mut arguments = vec!["--edition=2024".to_owned(), "main.rs".to_owned()];
    for (key, flag) in [("rustc-link-search", "-L"), ("rustc-link-lib", "-l"), ("rustc-link-arg", "-Clink-arg=")] {
        arguments.extend(values(output, key).into_iter().map(|value| format!("{flag}{value}")));
    }
    sandbox.tool("rustc", &arguments.iter().map(String::as_str).collect::<Vec<_>>());
    sandbox.tool(sandbox.path("main"), &[])
}

#[test]
fn a_rust_program_links_and_starts_with_each_runtime() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with(&[("src/answer.cpp", ANSWER), ("src/k.cu", KERNEL), ("odd, dir/value.h", "")]);
        let mut build = script(&sandbox, &[("KERNELWRIGHT_BACKEND", backend)]);
        let output = build.include(sandbox.path("odd, dir")).define("VALUE", "42").try_compile().unwrap();
        assert_eq!(values(&output, "rustc-cfg"), [format!("kernelwright_backend=\"{backend}\"")]);
        assert_eq!(run_rust(&sandbox, &output, MAIN), "42");
        assert!(backend == "cpu" || holds(sandbox.path("main").to_str().unwrap(), "_Z4fillPi"));
    }
}

#[test]
fn listed_files_shared_libraries_and_the_manifests_libraries_link() {
    let sandbox = Sandbox::with(&[
        ("src/answer.c", "int helper(void);\nint answer(void) { return helper() + EXTRA; }\n"),
        ("src/broken.c", "#error not listed\n"),
        ("helper.c", "int helper(void) { return 40; }\n"),
    ]);
    let mut listed = script(&sandbox, &[]);
    listed.files(["src/answer.c", "helper.c"].map(|file| sandbox.path(file))).name("pair").host_flag("-DEXTRA=(1 + 1)");
    let output = listed.kind(Kind::Shared).try_compile().unwrap();
    assert!(output.artifacts[0].ends_with("libpair.so"));
    assert_eq!(run_rust(&sandbox, &output, MAIN), "42");

    sandbox.write("my libs/.keep", "");
    sandbox.tool("gcc", &["-shared", "helper.c", "-Wl,-soname,libhelper.so", "-o", "my libs/libhelper.so"]);
    let manifest =
        "schema = 1\n[target.a]\nsources = [\"answer.c\"]\nlibraries = [\"../my libs/libhelper.so\", \"m\"]\n";
    sandbox.write("src/kernelwright.toml", manifest);
    let output = script(&sandbox, &[]).define("EXTRA", None).try_compile().unwrap();
    assert_eq!(run_rust(&sandbox, &output, MAIN), "41");
}

#[test]
fn cargo_hears_of_every_input_and_warning_each_time() {
    let manifest = "schema = 1\n[target.a]\nsources = [\"ops/**/*.c\"]\ninclude = [\"../early\", \"../late\"]\n";
    let sandbox = Sandbox::with(&[
        ("src/kernelwright.toml", manifest),
        ("src/ops/deep/a.c", "#include <value.h>\n#warning careful\n"),
        ("early/other.h", ""),
        ("late/value.h", "#if 0\n#include \"unused.h\"\n#endif\n"),
        ("late/unused.h", ""),
    ]);
    let build = || script(&sandbox, &[("TARGET", "t-u-v"), ("HOST", "t-u-v")]).try_compile().unwrap();
    let (first, second) = (build(), build());
    assert!(values(&first, "warning")[0].contains("a.c:2: warning"), "{first:?}");
    for output in [first, second] {
        let files = values(&output, "rerun-if-changed");
        for input in ["src/kernelwright.toml", "src/ops", "src/ops/deep/a.c", "early", "late/value.h", "late/unused.h"]
        {
            assert!(files.contains(&sandbox.path(input).to_str().unwrap()), "{input} in {files:?}");
        }
        // Either would make cargo run the script every time.
        let is_sound = |file: &Path| file.exists() && !sandbox.path("target/out").starts_with(file);
        assert!(files.iter().all(|file| is_sound(Path::new(file)) && !file.contains("target/out")), "{files:?}");
        let variables = values(&output, "rerun-if-env-changed");
        let wanted = ["KERNELWRIGHT_BACKEND", "CXX", "CXX_t_u_v", "CFLAGS", "CPATH"];
        assert!(wanted.iter().all(|name| variables.contains(name)) && !variables.contains(&"PATH"), "{variables:?}");
    }
}

#[test]
fn cargos_variables_choose_the_backend_the_profile_and_the_tools() {
    let sandbox = Sandbox::with(&[("src/a.c", "#ifndef FOR_TARGET\n#error\n#endif\n")]);
    let native = [("TARGET", "t-u-v"), ("HOST", "t-u-v"), ("CFLAGS", "-DOTHER"), ("CFLAGS_t_u_v", "-DFOR_TARGET")];
    let build = |more: &[(&str, &str)]| script(&sandbox, &[&native, more].concat()).try_compile();
    let folder = |more| build(more).unwrap().artifacts[0].parent().unwrap().file_name().unwrap().to_owned();
    assert_eq!(folder(&[("DEBUG", "true"), ("OPT_LEVEL", "0")]), "cpu-debug");
    assert_eq!(folder(&[("DEBUG", "true"), ("OPT_LEVEL", "3")]), "cpu-release");
    assert_eq!(folder(&[("CARGO_FEATURE_CPU", "1"), ("CARGO_FEATURE_CUDA", "1")]), "cuda-release");
    assert_eq!(folder(&[("CARGO_FEATURE_CUDA", "1"), ("KERNELWRIGHT_BACKEND", "cpu")]), "cpu-release");
    for (wrong, words) in [
        (&[("CARGO_FEATURE_CUDA", "1"), ("CARGO_FEATURE_ROCM", "1")][..], "`cuda`, `rocm`"),
        (&[("KERNELWRIGHT_BACKEND", "rcom")], "did you mean `rocm`"),
        (&[("OUT_DIR", "")], "OUT_DIR is not set"),
    ] {
        let error = build(wrong).unwrap_err();
        assert!(error.kind == ErrorKind::Usage && error.to_string().contains(words), "{error}");
    }
    let error = build(&[("CFLAGS_t_u_v", "")]).unwrap_err();
    assert_eq!(
        (error.diagnostics[0].file.clone(), error.diagnostics[0].line),
        (Some(sandbox.path("src/a.c")), Some(2))
    );
}

#[test]
fn device_code_becomes_constants() {
    for (backend, check) in [(Backend::Cuda, ".contains(\".entry _Z4fillPi\")"), (Backend::Rocm, ".len() > 1000")] {
        let sandbox = Sandbox::with(&[("src/nn/fill-up.cu", KERNEL)]);
        let output = script(&sandbox, &[]).backend(backend).kind(Kind::DeviceCode).try_compile().unwrap();
        assert_eq!(output.generated, [sandbox.path("target/out/src_device_code.rs")]);
        assert!(values(&output, "rustc-link-lib").is_empty());
        let main =
            format!("include!({:?});\nfn main() {{ print!(\"{{}}\", NN_FILL_UP{check}); }}", output.generated[0]);
        assert_eq!(run_rust(&sandbox, &output, &main), "true");
    }
}

fn cargo(folder: &Path, arguments: &[&str]) -> Call {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).args(arguments);
    Call(command)
}

#[test]
fn the_library_alone_pulls_in_no_command_line_crates() {
    let crates = |features: &[&str]| {
        let tree =
            cargo(repository(), &["tree", "--offline", "--package=kernelwright", "--edges=normal", "--prefix=none"]);
        let listing = tree.args(features).succeeds().stdout;
        let names = ["clap", "clap_complete", "indicatif", "anstream", "anstyle", "signal-hook"];
        names.map(|name| listing.lines().any(|line| line.starts_with(&format!("{name} v"))))
    };
    assert_eq!((crates(&[]), crates(&["--no-default-features"])), ([true; 6], [false; 6]));
}

#[test]
#[ignore = "needs libclang, and ROCm 6.4"]
fn slow_the_example_builds_for_each_backend_and_runs() {
    // A copy takes the workspace's lock file, and its profile, so that it reuses the crates that are compiled.
    let sandbox = Sandbox::with(&[]);
    let at = |path: &str| repository().join(path).display().to_string();
    sandbox.tool("cp", &["-r", &at("examples"), &at("kernels"), "."]);
    sandbox.tool("cp", &[&at("Cargo.lock"), "examples/focal-loss"]);
    let manifest = sandbox.read("examples/focal-loss/Cargo.toml").replace("\"../..\"", &format!("{:?}", at("")));
    let profile = "[profile.dev.build-override]\ndebug = \"line-tables-only\"\n[profile.dev.package.blake3]\nopt-level = 3\ndebug = \"line-tables-only\"\n";
    sandbox.write("examples/focal-loss/Cargo.toml", manifest + profile);
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let build = |arguments: &[&str]| {
        let call = cargo(&sandbox.path("examples/focal-loss"), &["build", "--verbose"]).args(arguments);
        call.env("CARGO_TARGET_DIR", target).env("GPU_TARGETS", arch("rocm")).env("CUDAARCHS", "80-real")
    };
    let program = target.join("debug/focal-loss");
    let check = |gpu_code: &str| {
        // By the definition, 0.25 * 0.5^2 * ln 2 for the label's class, and three times that for the other.
        let printed = sandbox.tool("env", &["-u", "LD_LIBRARY_PATH", program.to_str().unwrap()]);
        assert!(printed.starts_with(&format!("built with {gpu_code} GPU code\n[[0.0433, 0.1300], ")), "{printed}");
    };

    let ran_script = |run: Run| run.stderr.contains("build-script-build`");
    assert!(ran_script(build(&[]).succeeds()));
    check("no");
    assert!(!ran_script(build(&[]).succeeds()));
    sandbox.write("kernels/include/math.h", "#error a new header that hides another\n");
    assert!(build(&[]).exits(101).stderr.contains("kernels/include/math.h:1: error"));
    sandbox.remove("kernels/include/math.h");

    for backend in GPUS {
        build(&["--features", backend]).env("ROCM_PATH", extra("KERNELWRIGHT_TEST_ROCM6")).succeeds();
        let inspection = sandbox.kernelwright(&["inspect", "--message-format", "json"]).arg(&program).succeeds();
        assert_eq!(inspection.records("artifact")[0]["archs"], serde_json::json!([arch(backend)]));
        check("its");
    }
    cargo(&sandbox.path("examples/focal-loss"), &["clean", "--package=focal-loss"])
        .env("CARGO_TARGET_DIR", target)
        .succeeds();
}

#[test]
#[ignore = "needs a registry of crates"]
fn slow_the_module_example_launches_its_kernel() {
    let sandbox = Sandbox::with(&[]);
    let at = |path: &str| repository().join(path).display().to_string();
    sandbox.tool("cp", &["-r", &at("examples/module-launch"), "example"]);
    sandbox.tool("cp", &[&at("Cargo.lock"), "example"]);
    sandbox
        .write("example/Cargo.toml", sandbox.read("example/Cargo.toml").replace("\"../..\"", &format!("{:?}", at(""))));
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    cargo(&sandbox.path("example"), &["build"])
        .env("CARGO_TARGET_DIR", target)
        .env("GPU_TARGETS", arch("rocm"))
        .succeeds();
    let run = sandbox.kernelwright(&["simulate", "--arch", arch("rocm"), "--"]).arg(target.join("debug/module-launch"));
    assert_eq!(run.succeeds().stdout, "[2.5, 5.0, 7.5, 10.0]\n");
}
