//! Jobs, signals and races.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::support::*;

/// The most compiles that ran at once.
fn overlap(backend: &str, manifest_keys: &str, configure: impl Fn(Call) -> Call) -> i32 {
    let sandbox = Sandbox::with(&[
        ("src/kernelwright.toml", &format!("schema = 1\n[target.t]\nsources = [\"*.c*\"]\n{manifest_keys}")),
        ("empty.c", ""),
    ]);
    (0..3).for_each(|index| sandbox.write(&format!("src/{index}.{}", suffix(backend)), ""));
    sandbox.tool("gcc", &["-c", "empty.c"]);
    // With room for more, each waits to see another start, so that a slow machine cannot hide an overlap.
    let root = sandbox.root.display();
    let logging = format!(
        "case $out in *.o) echo 1 >> {root}/log; for i in 1 2 3 4 5 6 7 8 9 10; do [ $(grep -c '^1' {root}/log) = 3 ] || sleep 0.1; done; \
         echo -1 >> {root}/log; echo \"$out:\" > $out.d; exec cp {root}/empty.o $out;; esac"
    );
    configure(sandbox.build_at("src", backend).arg("--no-link").through(&sandbox.wrap(backend, &logging))).succeeds();
    let running =
        sandbox.read("log").lines().scan(0, |sum, step| Some((*sum += step.parse::<i32>().unwrap(), *sum).1)).max();
    running.unwrap()
}

#[test]
fn s09_jobs_fit_the_limits() {
    assert!(overlap("cpu", "", |call| call.args(&["-j", "3"])) > 1);
    assert_eq!(overlap("cpu", "", |call| call.env("MAX_JOBS", "1")), 1);
    assert_eq!(overlap("cpu", "", |call| call.env("MAX_JOBS", "0")), 1);
    assert_eq!(overlap("cpu", "job-memory-mb = 1_000_000_000", |call| call), 1);

    let on_processors = |count: usize, call: Call| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap().trim();
        let first: usize = allowed.split(['-', ',']).next().unwrap().parse().unwrap();
        let mut pinned = Command::new("taskset");
        pinned
            .args(["-c", &format!("{first}-{}", first + count - 1)])
            .arg(call.0.get_program())
            .args(call.0.get_args());
        pinned
            .current_dir(call.0.get_current_dir().unwrap())
            .envs(call.0.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Call(pinned)
    };
    assert_eq!(overlap("cpu", "", |call| on_processors(1, call)), 1);
    let threaded = "[target.t.cuda]\narchs = [\"sm_80\", \"sm_90\"]\nflags = [\"--threads\", \"2\"]";
    assert_eq!(overlap("cuda", threaded, |call| on_processors(2, call)), 1);
}

#[test]
fn s09_a_killed_compiler_suggests_memory_and_fewer_jobs() {
    for backend in GPUS {
        let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
        let wrapper = sandbox.wrap(backend, "[ -n \"$out\" ] && kill -9 $$");
        sandbox.build(backend).through(&wrapper).exits(1).says("compiler-killed", &["memory", "fewer jobs"]);
    }
}

fn start(mut call: Call) -> Child {
    call.0.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// A process that has closed its files will write no more, though it may stay listed until it is reaped.
fn is_running(pid: &str) -> bool {
    std::fs::read_dir(Path::new("/proc").join(pid.trim()).join("fd")).is_ok_and(|mut files| files.next().is_some())
}

/// A compiler that, while the file `stall` exists, half writes a matching output and hangs.
fn stalling(sandbox: &Sandbox) -> (&'static str, std::path::PathBuf) {
    let root = sandbox.root.display();
    let stall = format!(
        "[ -f {root}/stall ] && case $out in $(cat {root}/stall)) echo cut > $out; echo $$ > {root}/p; mv {root}/p {root}/pid; exec sleep 300;; esac"
    );
    sandbox.wrap("rocm", &stall)
}

#[test]
fn s12_a_killed_build_is_finished_by_the_next() {
    let includes: String = (0..1500).map(|index| format!("#include \"cuda/{index}.h\"\n")).collect();
    let sandbox = Sandbox::with(&[("src/a.cu", &(includes + KERNEL))]);
    (0..1500).for_each(|index| sandbox.write(&format!("src/cuda/{index}.h"), format!("cudaError_t f{index}();\n")));
    let wrapper = stalling(&sandbox);
    let kill_once = |path: &str, whole_group: bool| {
        let mut build = start(sandbox.build("rocm").through(&wrapper));
        sandbox.wait_for(path);
        sandbox.tool("sh", &["-c", &format!("kill -9 {}{}", if whole_group { "-" } else { "" }, build.id())]);
        assert!(!build.wait().unwrap().success());
    };

    kill_once("out/rocm-release/.kernelwright-files", true);
    for (output, whole_group) in [("*.o", false), ("*.so", true)] {
        sandbox.write("stall", output);
        kill_once("pid", whole_group);
        let compiler = sandbox.read("pid");
        sandbox.remove("pid");
        // Killing ninja too orphans its compiler, which must not stand in the next build's way.
        if whole_group {
            sandbox.remove("stall");
            let run = sandbox.build("rocm").through(&wrapper).succeeds();
            sandbox.tool("sh", &["-c", &format!("kill {compiler}")]);
            assert_eq!(run.places("warning"), [""; 0]);
            sandbox.dlopen(&run.artifact());
        }
    }
}

#[test]
fn s12_an_interrupt_leaves_no_compiler_running() {
    // The second compiler ignores the signal.
    for response in ["-", "''"] {
        let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
        let root = sandbox.root.display();
        let compiler = format!(
            "root={root}; case $out in *.o) exec >/dev/null 2>&1; trap {response} TERM
             setsid sh -c 'echo $$ > $0/s; mv $0/s $0/server; exec sleep 300' $root &
             echo $$ > $root/p; mv $root/p $root/pid; while :; do sleep 0.05; done;; esac"
        );
        let build = start(sandbox.build("rocm").through(&sandbox.wrap("rocm", &compiler)));
        ["pid", "server"].into_iter().for_each(|path| sandbox.wait_for(path));
        assert!(is_running(&sandbox.read("pid")));
        sandbox.tool("sh", &["-c", &format!("kill -INT {}", build.id())]);
        let output = build.wait_with_output().unwrap();
        assert!(!is_running(&sandbox.read("pid")), "a compiler with the trap {response} is still running");
        assert!(!output.status.success());

        assert!(is_running(&sandbox.read("server")), "a server such as sccache's must stay");
        sandbox.tool("sh", &["-c", &format!("kill -9 {}", sandbox.read("server"))]);
        let run = Run { stdout: String::from_utf8(output.stdout).unwrap(), stderr: String::new() };
        assert_eq!(run.says("interrupted", &[]).finished()["success"], false);
    }
}

#[test]
fn s12_two_builds_at_once_both_end_well() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let runs = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| sandbox.build("rocm").succeeds())).map(|build| build.join().unwrap())
    });
    assert_eq!(runs.iter().map(Run::compiled).sum::<u64>(), 1);
    runs.iter().for_each(|run| sandbox.dlopen(&run.artifact()));
}
