//! `--cache`, with a real sccache on a socket of the test's own.

use super::*;
use crate::ptx::matrix_pass::{went_through_pass, write_loop};

/// The settings of one sccache server, which kernelwright starts and this stops.
struct Sccache(Vec<(&'static str, PathBuf)>);

impl Sccache {
    fn on_disk(sandbox: &Sandbox) -> Self {
        Self(vec![
            ("SCCACHE_PATH", extra("KERNELWRIGHT_TEST_TOOLS").join("bin/sccache")),
            ("SCCACHE_SERVER_UDS", sandbox.path("sccache.sock")),
            ("SCCACHE_DIR", sandbox.path("store")),
            ("SCCACHE_CONF", sandbox.path("no-settings")),
        ])
    }

    fn on_redis(sandbox: &Sandbox) -> (Self, Server) {
        let (mut sccache, socket) = (Self::on_disk(sandbox), sandbox.path("redis.sock"));
        sccache.0.push(("SCCACHE_REDIS_ENDPOINT", format!("unix://localhost{}", socket.display()).into()));
        let mut redis = Command::new(extra("KERNELWRIGHT_TEST_TOOLS").join("bin/redis-server"));
        redis.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket).current_dir(&sandbox.root);
        (sccache, Server::start(&mut redis, &socket))
    }

    fn serve(&self, mut call: Call) -> Call {
        // No store but the test's may be reached.
        let variables = Call(Command::new("env")).succeeds().stdout;
        for (name, _) in
            variables.lines().filter(|line| line.starts_with("SCCACHE_")).filter_map(|line| line.split_once('='))
        {
            call.0.env_remove(name);
        }
        self.0.iter().fold(call.arg("--cache"), |call, (name, value)| call.env(name, value))
    }

    fn stop(&self) {
        Command::new(&self.0[0].1).arg("--stop-server").envs(self.0.iter().cloned()).output().unwrap();
    }
}

impl Drop for Sccache {
    fn drop(&mut self) {
        self.stop();
    }
}

#[track_caller]
fn lookups(run: &Run) -> [u64; 3] {
    figures(run, "cache", ["hits", "misses", "skipped"])
}

fn hits_elsewhere_and_is_never_stale(kit: &Kit, sandbox: &Sandbox, sccache: &Sccache) {
    let folder = |name: &str| format!("{}/{name}", kit.0);
    let build = |folder: &str| sccache.serve(kit.build(sandbox, folder, 2));
    let (first, second) = (folder("first"), folder("second one/deeper"));
    check_out(sandbox, &first);
    check_out(sandbox, &second);
    let (built, fetched) = (build(&first).succeeds(), build(&second).succeeds());
    assert_eq!((lookups(&built), lookups(&fetched)), ([0, 2, 0], [2, 0, 0]), "{kit:?}");
    assert!(bytes(&built) == bytes(&fetched));
    assert_eq!(fetched.places("warning"), [format!("compile-warning {second}/src/host.cpp:1")]);
    assert_eq!(build(&second).succeeds().compiled(), 0);

    // Each edit passes the preprocessor, so only the key stands between it and the old object.
    for header in ["vendor/vendor_device_only.h", "src/host_only.h", "src/one_arch_only.h"] {
        let header = format!("{second}/{header}");
        sandbox.write(&header, "static_assert(false, \"edited\");\n");
        let run = build(&second).exits(1);
        assert_eq!(lookups(&run), [0, 1, 0], "{kit:?} {header}");
        run.says("compile-error", &["edited"]);
        sandbox.write(&header, "");
    }
    assert_eq!(lookups(&build(&second).succeeds()), [1, 0, 0]);
}

#[test]
#[ignore = "needs sccache"]
fn on_disk_another_checkout_hits_and_edits_miss() {
    let sandbox = Sandbox::with(&[]);
    let sccache = Sccache::on_disk(&sandbox);
    Kit::usual().iter().for_each(|kit| hits_elsewhere_and_is_never_stale(kit, &sandbox, &sccache));
    assert!(!sandbox.files("store").is_empty());
}

#[test]
#[ignore = "needs sccache, Redis, ROCm 6 and CUDA 12"]
fn slow_on_redis_another_checkout_hits_and_edits_miss() {
    let sandbox = Sandbox::with(&[]);
    let (sccache, _redis) = Sccache::on_redis(&sandbox);
    Kit::others().iter().for_each(|kit| hits_elsewhere_and_is_never_stale(kit, &sandbox, &sccache));
    assert!(!sandbox.path("store").exists());
}

#[test]
#[ignore = "needs sccache and Redis"]
fn slow_a_store_that_is_down_is_reported_and_stops_nothing() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let (sccache, redis) = Sccache::on_redis(&sandbox);
    let build = |define: &str| sccache.serve(sandbox.build("cpu").args(&["-D", define])).succeeds();
    assert_eq!(build("UP").places("warning"), [""; 0]);
    drop(redis);
    build("BEHIND_A_RUNNING_SERVER").says("cache-unavailable", &[]);
    sccache.stop();
    assert_eq!(lookups(build("FROM_THE_START").says("cache-unavailable", &[])), [0, 0, 1]);
}

#[test]
#[ignore = "needs sccache"]
fn whatever_changes_the_object_changes_the_key() {
    let source = "#if __has_include(<optional.h>)\nint with_optional;\n#endif\nint value = VALUE;\n";
    let sandbox = Sandbox::with(&[("src/a.cpp", source), ("system/other.h", "")]);
    let (sccache, wrapper) = (Sccache::on_disk(&sandbox), sandbox.wrap("cpu", ""));
    let count = std::cell::Cell::new(0);
    let run = |flags: &str| {
        let out = format!("out-{}", count.replace(count.get() + 1));
        let call = sandbox.build("cpu").args(&["--out", &out]).through(&wrapper).env("CPATH", sandbox.path("system"));
        sccache.serve(call.env("CXXFLAGS", flags).env("CARGO_INCREMENTAL", "1")).succeeds()
    };
    let build = |flags: &str| lookups(&run(flags));
    assert_eq!([build("-DVALUE=1"), build("-DVALUE=1")], [[0, 1, 0], [1, 0, 0]]);
    assert_eq!(build("-DVALUE=1 -O1"), [0, 1, 0], "a flag");
    sandbox.write("system/optional.h", "");
    assert_eq!(build("-DVALUE=1"), [0, 1, 0], "a header that is only tested for");
    sandbox.wrap("cpu", "# another release");
    assert_eq!(build("-DVALUE=1"), [0, 1, 0], "the compiler");
    sandbox.wrap("cpu", &format!("set -- $(cat {}) \"$@\"", sandbox.path("hidden").display()));
    for hidden in ["-fwrapv", "-ftrapv"] {
        sandbox.write("hidden", hidden);
        assert_eq!(build("-DVALUE=1"), [0, 1, 0], "what a wrapper adds");
    }
    assert_eq!(build("-DVALUE=1 -march=native"), [0, 0, 1], "the machine");

    // The first compile sees an edit that its key does not.
    sandbox.wrap(
        "cpu",
        &format!(
            "[ -n \"$out\" ] && rm {0}/once 2>/dev/null && echo 'int late;' >> {0}/src/a.cpp",
            sandbox.root.display()
        ),
    );
    sandbox.write("once", "");
    assert_eq!(run("-DVALUE=1").compiled(), 2, "the build starts over");
    sandbox.write("src/a.cpp", source);
    assert_eq!(build("-DVALUE=1"), [0, 1, 0], "an edit during the compile");
}

#[test]
#[ignore = "needs sccache"]
fn checkouts_with_no_manifest_hit_whatever_they_are_called() {
    let sandbox = Sandbox::with(&[("one/a.cu", KERNEL), ("two/a.cu", KERNEL)]);
    let sccache = Sccache::on_disk(&sandbox);
    for backend in GPUS {
        let build = |folder| sandbox.build_at(folder, backend).for_one_arch(backend).args(&["--kind", "device-code"]);
        assert_eq!(
            ["one", "two"].map(|folder| lookups(&sccache.serve(build(folder)).succeeds())),
            [[0, 1, 0], [1, 0, 0]]
        );
    }
}

#[test]
fn a_stale_or_missing_sccache_is_refused() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let build = |program: PathBuf| sandbox.build("cpu").arg("--cache").env("SCCACHE_PATH", program).exits(1);
    build(sandbox.script("old/sccache", "echo sccache 0.4.0-pre.6"))
        .says("stale-cache", &["0.4", "pip install sccache"]);
    build(sandbox.path("nowhere")).says("bad-variable", &["SCCACHE_PATH"]);
}

#[test]
fn an_sccache_that_fails_is_reported_and_stops_nothing() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let body =
        "case $1 in --version) echo sccache 0.11.0;; --*) ;; *) echo half >entry.o; echo it broke; exit 2;; esac";
    let build =
        || sandbox.build("cpu").arg("--cache").env("SCCACHE_PATH", sandbox.script("bin/sccache", body)).succeeds();
    assert_eq!(lookups(build().says("cache-unavailable", &["it broke"])), [0, 0, 1]);
    assert_eq!(build().places("warning"), [""; 0], "a build with nothing to do asks nothing");
    assert_eq!(sandbox.build("cpu").succeeds().compiled(), 0);
}

#[test]
fn a_dry_run_shows_the_lookups_and_starts_nothing() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "")]);
    let sccache = sandbox.script("bin/sccache", "[ $1 = --version ] && echo sccache 0.11.0 || touch called");
    let run = sandbox.build("cpu").args(&["--cache", "--dry-run"]).env("SCCACHE_PATH", sccache).succeeds();
    let commands: Vec<_> = run.records("command").iter().map(|record| record["command"].to_string()).collect();
    assert!(commands.len() == 4 && commands[0].contains(" -E ") && commands[1].contains("sccache"), "{commands:?}");
    assert_eq!(sandbox.files(""), ["bin/sccache", "src/a.cpp"]);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_TOOLS and KERNELWRIGHT_TEST_ROCM6"]
fn what_the_matrix_pass_made_is_kept() {
    let sandbox = Sandbox::with(&[]);
    write_loop(&sandbox, "");
    let (sccache, rocm) = (Sccache::on_disk(&sandbox), extra("KERNELWRIGHT_TEST_ROCM6"));
    let build = |out| sandbox.build("rocm").args(&["--no-link", "--out", out]).env("ROCM_PATH", &rocm);
    let [built, fetched] = ["one", "other"].map(|out| sccache.serve(build(out)).succeeds());
    assert_eq!((lookups(&built), lookups(&fetched)), ([0, 1, 0], [1, 0, 0]));
    assert!(went_through_pass(&fetched.artifact()));
}
