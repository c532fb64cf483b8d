//! `--remote`, with a real BuildBox executor on a socket of the test's own.

use super::*;

fn buildbox(program: &str) -> PathBuf {
    extra("KERNELWRIGHT_TEST_BUILDBOX").join("bin").join(program)
}

/// It keeps failures, as BuildBox does unless told otherwise.
fn executor(sandbox: &Sandbox) -> Server {
    let mut command = Command::new(buildbox("buildbox-casd"));
    command.env("BUILDBOX_STAGER", "copy-or-link").arg(format!("--bind={}", url(sandbox)));
    command.arg(format!("--buildbox-run={}", buildbox("buildbox-run-hosttools").display()));
    Server::start(command.arg("--reserved=1M").arg(sandbox.path("executor")), &sandbox.path("executor.sock"))
}

fn url(sandbox: &Sandbox) -> String {
    format!("unix:{}", sandbox.path("executor.sock").display())
}

fn remotely(sandbox: &Sandbox, call: Call) -> Call {
    call.args(&["--remote", &url(sandbox)]).env("TREXE_PATH", buildbox("trexe"))
}

#[track_caller]
fn compiles(run: &Run) -> [u64; 3] {
    figures(run, "remote", ["executed", "cached", "local"])
}

/// A host compiler that first runs `script` if it is on the executor. `$out` is set for a compile.
fn on_the_executor(sandbox: &Sandbox, script: &str) -> (&'static str, PathBuf) {
    let root = sandbox.root.display();
    sandbox.wrap("cpu", &format!("root={root}\ncase $(pwd -P) in $root/executor/*) {script};; esac"))
}

#[test]
#[ignore = "needs BuildBox"]
fn the_executor_compiles_gpu_libraries_from_declared_inputs_alone() {
    for backend in GPUS {
        let sandbox = Sandbox::with(&[]);
        let _executor = executor(&sandbox);
        let logging =
            format!("case \" $* \" in *' -c '*) echo \"$(pwd -P) $*\" >> {};; esac", sandbox.path("calls").display());
        let kit = Kit(backend, Some(sandbox.wrap(backend, &logging).1));
        let [first, second] = ["first", "second/deeper"].map(|folder| {
            check_out(&sandbox, folder);
            remotely(&sandbox, kit.build(&sandbox, folder, 2)).succeeds()
        });
        assert_eq!([compiles(&first), compiles(&second)], [[2, 0, 0], [0, 2, 0]], "{first:?}");
        assert_eq!(second.places("warning"), ["compile-warning second/deeper/src/host.cpp:1"]);
        let calls = sandbox.read("calls");
        let [call] = calls.lines().filter(|call| call.contains("kernel-")).collect::<Vec<_>>().try_into().unwrap();
        assert!(call.starts_with(sandbox.path("executor").to_str().unwrap()) && !call.contains("/first/"), "{call}");

        check_out(&sandbox, "local");
        assert!(bytes(&first) == bytes(&kit.build(&sandbox, "local", 2).succeeds()), "{backend}");
        sandbox.write("first/src/one_arch_only.h", "\nstatic_assert(false, \"edited\");\n");
        let run = remotely(&sandbox, kit.build(&sandbox, "first", 2)).exits(1);
        assert_eq!(run.places("error"), ["compile-error first/src/one_arch_only.h:2"]);
        assert_eq!(run.places("warning"), [""; 0]);
    }
}

#[test]
#[ignore = "needs BuildBox"]
fn response_files_and_roundabout_headers_arrive() {
    let source = "#include \"empty/../../../up.h\"\n#include \"é h.h\"\n#include \"other/../é h.h\"\n\
                  #if !__has_include(<tested.h>)\n#error\n#endif\nstatic_assert(D999 && FORCED);\n";
    let sandbox = Sandbox::with(&[
        ("a/src/a.cpp", source),
        ("a/src/é h.h", "#pragma once\n"),
        ("a/src/empty/unused", ""),
        ("a/src/other/unused", ""),
        ("a/src/include/tested.h", ""),
        ("forced/forced.h", "#define FORCED 1\n"),
        ("up.h", ""),
    ]);
    let _executor = executor(&sandbox);
    let call = sandbox.build_at("a/src", "cpu").args(&["-I", "a/src/include"]);
    let call = (0..1000).fold(call, |call, index| call.arg(format!("-DD{index}={}1", "0".repeat(40))));
    let forcing = format!("-include {}", sandbox.path("forced/forced.h").display());
    let wrapper = on_the_executor(&sandbox, "echo \"$*\" | cat - obj/*/*.rsp | grep -F $root && exit 1");
    let run = remotely(&sandbox, call.env("CXXFLAGS", forcing).through(&wrapper)).succeeds();
    assert_eq!(compiles(&run), [1, 0, 0], "{run:?}");
}

#[test]
#[ignore = "needs BuildBox"]
fn failures_are_not_kept_and_another_compiler_is_another_action() {
    let sandbox = Sandbox::with(&[("src/a.cpp", ""), ("broken", "")]);
    let _executor = executor(&sandbox);
    let wrapper = on_the_executor(&sandbox, "[ -n \"$out\" ] && [ -e $root/broken ] && echo disk full && exit 1");
    let build = |out: &str| remotely(&sandbox, sandbox.build("cpu").args(&["--out", out]).through(&wrapper)).succeeds();
    assert_eq!(compiles(build("1").says("remote-fallback", &["a.cpp", "disk full"])), [0, 0, 1]);
    sandbox.remove("broken");
    assert_eq!([compiles(&build("2")), compiles(&build("3"))], [[1, 0, 0], [0, 1, 0]]);
    on_the_executor(&sandbox, ": another release");
    assert_eq!(compiles(&build("4")), [1, 0, 0]);

    sandbox.write("src/a.cpp", "#ifdef ONLY_THERE\nint wrong;\n#endif\n");
    on_the_executor(&sandbox, "set -- -DONLY_THERE \"$@\"");
    assert_eq!(compiles(build("5").says("remote-fallback", &["differ"])), [0, 0, 1]);
}

/// Builds three sources one by one, and does `harm` to the executor while it compiles the second.
fn loses_nothing(flags: &[&str], harm: impl FnOnce(&Server) + Send) -> Run {
    let sandbox = Sandbox::with(&[]);
    for name in ["a", "b", "c"] {
        sandbox.write(&format!("src/{name}.cpp"), format!("extern \"C\" void from_{name}() {{}}\n"));
    }
    let executor = executor(&sandbox);
    let stalling = "case $out in */b-*) echo half > $out; touch $root/stalled; while [ -e $root ]; do sleep 1; done; exit 1;; esac";
    let call = sandbox.build("cpu").through(&on_the_executor(&sandbox, stalling));
    let run = std::thread::scope(|scope| {
        let build = scope.spawn(|| remotely(&sandbox, call).args(&["--remote-jobs", "1"]).args(flags).succeeds());
        while !build.is_finished() && !sandbox.path("stalled").exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        harm(&executor);
        build.join().unwrap()
    });
    let symbols = sandbox.tool("nm", &[&run.artifact()]);
    assert!(["from_a", "from_b", "from_c"].iter().all(|name| symbols.contains(name)));
    assert_eq!(
        remotely(&sandbox, sandbox.build("cpu").through(&on_the_executor(&sandbox, stalling))).succeeds().compiled(),
        0
    );
    run
}

#[test]
#[ignore = "needs BuildBox"]
fn an_executor_that_is_killed_or_frozen_loses_nothing() {
    for signal in [Signal::KILL, Signal::STOP] {
        let run = loses_nothing(&[], |executor| executor.signal(signal));
        assert_eq!(compiles(&run), [1, 0, 2]);
        assert!(run.places("warning").iter().any(|place| place.starts_with("remote-")), "{run:?}");
    }
}

#[test]
#[ignore = "needs BuildBox"]
fn a_worker_that_never_ends_is_given_up() {
    loses_nothing(&["--remote-timeout", "2"], |_| {}).says("remote-unavailable", &["--remote-timeout"]);
}

#[test]
#[ignore = "needs BuildBox"]
fn an_unreachable_service_is_a_stated_fallback() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let run = remotely(&sandbox, sandbox.build("cpu")).succeeds();
    assert_eq!(compiles(run.says("remote-unavailable", &[&url(&sandbox), "local"])), [0, 0, 1]);
}

#[test]
fn a_wrong_address_or_a_missing_trexe_is_an_error() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let build = |url: &str| sandbox.build("cpu").args(&["--remote", url]).env("TREXE_PATH", sandbox.path("nowhere"));
    build("builder").exits(2).says("bad-remote", &["grpc://"]);
    build(&url(&sandbox)).exits(1).says("bad-variable", &["TREXE_PATH"]);
}
