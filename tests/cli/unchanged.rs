//! A repeated build ends early, and only when a whole one would change nothing.

use crate::support::*;

const MANIFEST: &str = "schema = 1\n[target.a]\nsources = [\"ops/**/*.c\"]\ninclude = [\"deep/early\", \"late\"]\n";
const SOURCE: &str =
    "#include <sub/value.h>\n#if __has_include(\"maybe.h\")\n#error\n#endif\nint f(void) { return VALUE; }\n";

fn project() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("src/kernelwright.toml", MANIFEST),
        ("src/ops/a.c", SOURCE),
        ("src/ops/empty/notes.txt", ""),
        ("src/late/sub/value.h", "#define VALUE 1\n"),
        ("one/other.h", ""),
        ("two/sub/value.h", "#error\n"),
    ]);
    sandbox.link("src/deep/early", "../../one");
    sandbox
}

/// Whether the build got as far as running its plan.
fn was_whole(run: &Run) -> bool {
    run.stderr.contains("Running")
}

#[test]
fn a_repeated_build_reports_the_same_and_touches_nothing() {
    let warp = "__global__ void k(int* p) { *p = threadIdx.x / 32 + __shfl_down_sync(0xffffffff, *p, 16);\n\
        #if 0\n#endif\n}\ninline __device__ void unused() { asm(\"bar.sync 1, 64;\"); }\n";
    let sandbox = Sandbox::with(&[("src/a.cu", warp), ("src/.gitignore", "old.cu"), ("src/old.cu", "")]);
    let build = || sandbox.build("rocm").args(&["--exclude", "nothing"]).succeeds();
    let (first, before) = (build(), sandbox.snapshot("out"));
    let second = build();
    assert!(was_whole(&first) && !was_whole(&second) && before == sandbox.snapshot("out"));
    assert!(
        ["empty-glob", "source-left-out", "inline-ptx"].iter().all(|code| second.stdout.contains(code)),
        "{second:?}"
    );

    sandbox.remove("out/rocm-release/.kernelwright-unchanged");
    let whole = build();
    assert!(was_whole(&whole) && !was_whole(&build()));
    assert_eq!(second.stdout, whole.stdout);

    sandbox.append("out/rocm-release/hip/src/a.hip", "// mine\n");
    build().says("hand-edit", &["kept as"]);
    sandbox.write("src/.gitignore", "");
    assert_eq!(build().compiled(), 1);
}

#[test]
fn every_change_that_breaks_a_whole_build_breaks_a_repeated_one() {
    let changes = [
        // The same size and time, in the same inode.
        "cp -p src/late/sub/value.h old; printf '#error  VALUE 1\\n' > src/late/sub/value.h; touch -r old src/late/sub/value.h",
        "mkdir one/sub; echo '#error' > one/sub/value.h",
        "touch src/ops/maybe.h",
        "touch one/maybe.h",
        "echo '#error' > src/ops/empty/new.c",
        "ln -sfn ../../two src/deep/early",
        "rm src/late/sub/value.h",
        "echo 'defines = [\"f=1\"]' >> src/kernelwright.toml",
        "echo '#error' > later.c",
        "mkdir later; echo '#error' > later/value.h",
        "echo '#error' > system/stdc-predef.h",
        "printf '#!/bin/sh\\nexit 1' > bin/g++; chmod +x bin/g++",
    ];
    for change in changes {
        let sandbox = project();
        sandbox.write("system/stdc-predef.h", "");
        sandbox.write("bin/.keep", "");
        sandbox.link("src/ops/dangling.c", "../../later.c");
        if change.starts_with("mkdir later") {
            sandbox.link("one/sub", "../later");
        }
        let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
        let flags = format!("-isystem {}", sandbox.path("system").display());
        let build = || sandbox.build("cpu").env("PATH", &path).env("CFLAGS", &flags);
        assert!(was_whole(&build().succeeds()) && !was_whole(&build().succeeds()));
        sandbox.tool("sh", &["-c", change]);
        assert!(!build().0.output().unwrap().status.success(), "{change}");
    }
}

#[test]
fn options_variables_outputs_and_the_program_count_too() {
    let sandbox = project();
    let artifact = sandbox.build("cpu").succeeds().artifact();
    assert!(!was_whole(&sandbox.build("cpu").env("UNRELATED", "1").arg("-j3").succeeds()));
    assert_eq!(sandbox.build("cpu").env("CFLAGS", "-DA").succeeds().compiled(), 1);
    assert_eq!(sandbox.build("cpu").env("CFLAGS", "-DA").arg("-DB").succeeds().compiled(), 1);
    assert_eq!(sandbox.build("cpu").succeeds().compiled(), 1);

    let library = std::fs::read(&artifact).unwrap();
    for change in [
        "rm liba.so",
        "echo >> liba.so",
        "rm obj/a/a-*.o",
        "rm compile_commands.json",
        "echo >> .kernelwright-unchanged",
    ] {
        assert!(!was_whole(&sandbox.build("cpu").succeeds()));
        sandbox.tool("sh", &["-c", &format!("cd out/cpu-release; {change}")]);
        assert!(was_whole(&sandbox.build("cpu").succeeds()), "{change}");
        assert!(
            std::fs::read(&artifact).unwrap() == library
                && sandbox.path("out/cpu-release/compile_commands.json").exists()
        );
    }

    sandbox.tool("cp", &[env!("CARGO_BIN_EXE_kernelwright"), "another"]);
    let mut another = std::process::Command::new(sandbox.path("another"));
    another.args(sandbox.build("cpu").0.get_args()).current_dir(&sandbox.root);
    assert!(was_whole(&Call(another).succeeds()));
}
