//! What a build writes and prints, and what `clean` removes.

use crate::support::*;

#[test]
fn device_code_is_one_module_for_each_source() {
    let sandbox = Sandbox::with(&[
        ("src/a/op.cu", KERNEL),
        ("src/b/op.cu", KERNEL),
        ("src/host.cpp", "#error not device code\n"),
    ]);
    let modules = |call: Call| call.args(&["--kind", "device-code"]).succeeds().artifacts();
    let names = |paths: &[String]| {
        paths.iter().map(|path| path.split_once("device-code/src/").unwrap().1.to_owned()).collect::<Vec<_>>()
    };

    let ptx = modules(sandbox.build("cuda"));
    assert!(names(&ptx) == ["a/op.ptx", "b/op.ptx"] && holds(&ptx[0], ".entry _Z4fillPi"));
    let cubins =
        modules(sandbox.build("cuda").args(&["--arch", "sm_90a", "--device-format", "cubin", "--exclude", "b"]));
    assert_eq!(names(&cubins), ["a/op.sm_80.cubin", "a/op.sm_90a.cubin"]);
    let hsaco = modules(sandbox.build("rocm"));
    assert!(names(&hsaco) == ["a/op.hsaco", "b/op.hsaco"] && holds(&hsaco[0], "_Z4fillPi.kd"));
}

#[test]
fn keep_going_hands_over_only_what_built() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "#error\n"), ("src/b.cpp", "#error\n"), ("src/c.cpp", "")]);
    assert_eq!(sandbox.build("cpu").args(&["--no-link", "-j1"]).exits(1).compiled(), 1);
    let run = sandbox.build("cpu").args(&["--no-link", "-j1", "--keep-going"]).exits(1);
    assert!(run.places("error").len() == 2 && run.artifact().contains("/objects/src/c-"));
}

#[test]
fn debug_builds_have_their_own_folder() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    for backend in GPUS {
        let library = sandbox.build(backend).arg("--debug").succeeds().artifact();
        assert!(library.ends_with(&format!("{backend}-debug/libsrc.so")) && holds(&library, ".debug_info"));
    }
}

#[test]
fn a_dry_run_compiles_and_writes_nothing() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with(&[(&format!("src/a.{}", suffix(backend)), "")]);
        let wrapper = sandbox
            .wrap(backend, &format!("case $* in *--version) ;; *) touch {}/called;; esac", sandbox.root.display()));
        let run = sandbox.build(backend).arg("--dry-run").through(&wrapper).succeeds();
        assert_eq!((run.records("command").len(), run.compiled(), run.artifacts().len()), (2, 0, 0));
        assert!(!sandbox.path("called").exists() && !sandbox.path("out").exists());
    }
}

#[test]
fn the_compilation_database_replays() {
    let sandbox = Sandbox::with(&[("src/a b.cpp", "static_assert(N == 2);")]);
    sandbox.build("cpu").arg("-DN=1 + 1").succeeds();
    let database: serde_json::Value =
        serde_json::from_str(&sandbox.read("out/cpu-release/compile_commands.json")).unwrap();
    let entry = &database[0];
    assert_eq!(entry["file"], sandbox.path("src/a b.cpp").to_str().unwrap());
    let arguments: Vec<_> = entry["arguments"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    sandbox.tool("env", &[&["-C", entry["directory"].as_str().unwrap()], arguments.as_slice()].concat());
}

#[test]
fn an_error_inside_a_system_header_is_placed_in_the_users_code() {
    let sandbox = Sandbox::with(&[(
        "src/a_cuda.cu",
        "#include <algorithm>\nstruct S {};\nvoid f(S* s) { std::sort(s, s + 2); }\n",
    )]);
    for backend in GPUS {
        let run = sandbox.build(backend).exits(1);
        assert!(
            run.places("error").iter().all(|place| place == "compile-error src/a_cuda.cu:3")
                && !run.stdout.contains("a_hip"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_hand_edit_in_the_build_folder_is_set_aside() {
    let sandbox = Sandbox::with(&[("src/a.cu", "")]);
    sandbox.build("rocm").succeeds();
    sandbox.append("out/rocm-release/hip/src/a.hip", "#error mine\n");
    sandbox.build("rocm").succeeds().says("hand-edit", &["a.hip.edited-1"]);
    assert!(sandbox.read("out/rocm-release/hip/src/a.hip.edited-1").contains("mine"));
}

#[test]
fn files_of_others_are_neither_overwritten_nor_cleaned() {
    let sandbox = Sandbox::with(&[("src/a.cpp", ""), ("out/cpu-release/libsrc.so", "mine"), ("out/notes.txt", "mine")]);
    assert_eq!(sandbox.build("cpu").exits(1).places("error"), ["foreign-file out/cpu-release/libsrc.so:0"]);
    assert_eq!(sandbox.read("out/cpu-release/libsrc.so"), "mine");
    sandbox.remove("out/cpu-release/libsrc.so");
    sandbox.build("cpu").succeeds();
    sandbox.build("cpu").arg("--debug").succeeds();
    sandbox.write("out/cpu-release/obj/mine.o", "mine");
    sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
    assert_eq!(sandbox.files(""), ["out/cpu-release/obj/mine.o", "out/notes.txt", "src/a.cpp"]);
}

#[test]
fn by_default_builds_go_to_the_cache_and_clean_finds_them() {
    let sandbox = Sandbox::with(&[("a.cpp", "")]);
    let cache = Sandbox::with(&[]);
    let run = sandbox.kernelwright(&["build", "--backend", "cpu"]).env("KERNELWRIGHT_HOME", &cache.root).succeeds();
    assert!(std::path::Path::new(run.stdout.trim()).starts_with(&cache.root) && sandbox.files("") == ["a.cpp"]);
    sandbox.kernelwright(&["clean"]).env("KERNELWRIGHT_HOME", &cache.root).succeeds();
    assert_eq!(cache.files(""), [""; 0]);
}

#[test]
fn a_wrong_call_is_status_2_even_in_json() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    assert_eq!(sandbox.build_at("src", "rcom").exits(2).says("usage", &["rcom"]).finished()["success"], false);
    sandbox.build("cpu").arg("-Inowhere").exits(2).says("missing-include-folder", &["nowhere"]);
    sandbox.build("cpu").env("MAX_JOBS", "many").exits(2).says("bad-variable", &["MAX_JOBS"]);
}

#[test]
fn colour_follows_the_flag_and_no_color() {
    let sandbox = Sandbox::with(&[]);
    let is_coloured = |call: Call| call.exits(2).stderr.contains('\x1b');
    let call = || sandbox.kernelwright(&["build", "nowhere", "--backend", "cpu"]);
    assert!(is_coloured(call().args(&["--color", "always"])) && is_coloured(call().env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(call()) && !is_coloured(call().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
    assert!(sandbox.kernelwright(&["completions", "bash"]).succeeds().stdout.contains("--backend"));
}
