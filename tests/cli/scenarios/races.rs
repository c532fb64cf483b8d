//! Files that change under a build, and commands that outlive one.

use super::{manifest, program, status_of};
use crate::support::*;

/// A compiler that runs `before` and `after` around each command whose line matches `pattern`.
fn compiler(sandbox: &Sandbox, pattern: &str, before: &str, after: &str) -> std::path::PathBuf {
    let (real, root) = (real_compiler("cpu"), sandbox.root.display());
    let around = format!("(cd {root}; {before}); {} \"$@\" || exit; (cd {root}; {after}); exit 0", real.display());
    sandbox.script("cxx", &format!("case \"$*\" in {pattern}) {around};; esac\nexec {} \"$@\"", real.display()))
}

#[test]
fn a_file_that_changes_and_changes_back_during_its_compile_is_compiled_again() {
    for header in ["src/v.h", "dep/v.h"] {
        let sandbox = Sandbox::with(&[
            ("src/kernelwright.toml", &manifest("sources = ['a.c']\nsystem-include = ['../dep']")),
            ("src/a.c", "#include \"v.h\"\nint main(void) { return V; }"),
            ("dep/.keep", ""),
            (header, "#define V 1\n"),
        ]);
        let write = |value| format!("[ -e done ] || echo '#define V {value}' > {header}");
        let cxx = compiler(&sandbox, "*a.c\\ *", &write(2), &format!("{}; touch done", write(1)));
        assert_eq!(status_of(program(&sandbox).env("CXX", &cxx)), 1, "{header}");
        assert_eq!(program(&sandbox).env("CXX", &cxx).succeeds().compiled(), 0);
    }
}

#[test]
fn a_source_that_never_stops_changing_fails_the_build() {
    let sandbox = Sandbox::with(&[("src/a.c", "int a;")]);
    let cxx = compiler(&sandbox, "*a.c\\ *", ":", "echo >> src/a.c");
    let run = sandbox.build("cpu").env("CXX", cxx).exits(1);
    assert_eq!((run.places("error"), run.artifacts().len()), (vec!["changing-input src/a.c:0".to_owned()], 0));
}

#[test]
fn a_link_that_outlives_its_build_is_not_published_and_the_compiles_are_kept() {
    let sandbox = Sandbox::with(&[("src/a.c", "int a;")]);
    let hold = "touch started; while [ ! -e go ]; do sleep 0.01; done";
    let cxx = compiler(&sandbox, "*/experiment*", hold, "touch done");
    let build = || sandbox.build("cpu").env("CXX", &cxx);
    build().succeeds();

    sandbox.write("src/a.c", "int b;");
    let mut killed = build().env("LDFLAGS", "-Wl,-rpath,/experiment").0;
    std::os::unix::process::CommandExt::process_group(&mut killed, 0);
    // Stopped first, ninja cannot end its commands before it is killed itself.
    let mut child = killed.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
    sandbox.wait_for("started");
    sandbox.tool("bash", &["-c", &format!("kill -STOP -- -{0}; kill -KILL -- -{0}", child.id())]);
    child.wait().unwrap();
    sandbox.write("go", "");
    sandbox.wait_for("done");

    let run = build().succeeds();
    assert!(run.compiled() == 0 && !holds(&run.artifact(), "/experiment"), "{run:?}");
}
