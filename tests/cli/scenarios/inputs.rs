//! Whatever a tool reads is tracked, by its content.

use super::{manifest, program, status_of};
use crate::support::*;

/// `prepare` is a script that makes the program return `$1`. No file's time is of any use.
#[track_caller]
fn follows(keys: &str, main: &str, prepare: &str) {
    let sandbox = Sandbox::with(&[("src/main (1).c", main), ("dep/.keep", ""), ("early/.keep", "")]);
    let here = sandbox.root.display().to_string();
    sandbox.write("src/kernelwright.toml", manifest(&format!("sources = ['*.c']\n{keys}")).replace("HERE", &here));
    sandbox.write("src/main (1).c", main.replace("HERE", &here));
    let script = format!(
        "object() {{ echo \"char pad[70000] = {{1}}; int v(void) {{ return $1; }}\" | gcc -c -fPIC -xc - -o dep/v.o; }}
        {prepare}\nfind dep early -type f -exec touch -d @1 {{}} +"
    );
    for value in [1, 2] {
        sandbox.tool("sh", &["-ec", &script, "sh", &value.to_string()]);
        assert_eq!(status_of(program(&sandbox)), value, "{prepare}");
        assert!(!program(&sandbox).succeeds().stderr.contains("Running"), "{prepare}");
    }
}

#[test]
fn what_a_link_reads_is_tracked() {
    let (main, by_name) = ("int v(void); int main(void) { return v(); }", "libraries = ['v']");
    let searched = format!("{by_name}\nlink-flags = ['-LHERE/early', '-L', 'HERE/dep']");
    follows(&searched, main, "object $1; ar rcsD dep/libv.a dep/v.o");
    follows(&searched, main, "object $1; [ $1 = 1 ] && to=dep || to=early; ar rcsD $to/libv.a dep/v.o");
    follows(&searched, main, "object $1; [ $1 = 2 ] || ar rcsDT dep/libv.a dep/v.o");
    follows(&searched, main, "object $1; echo \"INPUT($PWD/dep/v.o)\" > dep/libv.so");
    follows("libraries = ['../dep/libv.a']", main, "object $1; ar rcsD dep/libv.a dep/v.o");
    follows(
        "link-flags = ['-Wl,@HERE/dep/flags']",
        main,
        "object $1; mv dep/v.o dep/$1.o; echo $PWD/dep/$1.o > dep/flags",
    );
}

#[test]
fn what_a_compile_reads_is_tracked() {
    let (main, system) = ("#include <v.h>\nint main(void) { return V; }", "system-include = ['../early', '../dep']");
    follows(system, main, "echo \"#define V $1\" > dep/v.h");
    follows(system, main, "[ $1 = 1 ] && to=dep || to=early; echo \"#define V $1\" > $to/v.h");
    let plain = "int main(void) { return V; }";
    follows("host-flags = ['@HERE/dep/outer']", plain, "echo @$PWD/dep/inner > dep/outer; echo -DV=$1 > dep/inner");
    follows("host-flags = ['-specs=HERE/dep/specs']", plain, "printf '*cpp:\\n+ -DV=%s\\n' $1 > dep/specs");
    follows("", &embedding("\\\"HERE/dep/d\\\""), "printf $1 > dep/d");
}

fn embedding(operand: &str) -> String {
    format!(
        "__asm__(\".section .rodata\\nd: .incbin {operand}\\n.text\");\n\
         extern char d[] __attribute__((visibility(\"hidden\")));\nint main(void) {{ return d[0] - '0'; }}\n"
    )
}

#[test]
fn a_source_that_embeds_a_file_of_unknown_name_is_always_compiled() {
    let sandbox = Sandbox::with(&[("src/a.c", &embedding("\\\"\" FILE \"\\\"")), ("d", "1")]);
    let build = || program(&sandbox).arg(format!("-DFILE=\"{}\"", sandbox.path("d").display()));
    build().succeeds().says("untracked-input", &["every build"]);
    sandbox.write("d", "2");
    assert_eq!(status_of(build()), 2);
}

#[test]
fn the_compiler_behind_a_wrapper_is_tracked() {
    let sandbox = Sandbox::with(&[("src/a.c", "int main(void) { return V; }")]);
    let (wrapper, real) = (sandbox.script("wrapper", "exec inner \"$@\" $MORE"), real_compiler("cpu"));
    let path = format!("{0}/early:{0}/late:{1}", sandbox.root.display(), extra("PATH").display());
    let build = || program(&sandbox).env("CXX", &wrapper).env("PATH", &path);
    for (value, folder) in [(1, "late"), (2, "late"), (3, "early")] {
        sandbox.script(&format!("{folder}/inner"), &format!("exec {} -DV={value} \"$@\"", real.display()));
        assert_eq!(status_of(build()), value);
    }
    assert_eq!(status_of(build().env("MORE", "-UV -DV=4")), 4);
}

#[test]
fn a_new_time_alone_rebuilds_nothing() {
    let sandbox = Sandbox::with(&[("src/a.c", "#include \"a.h\""), ("src/a.h", "")]);
    sandbox.build("cpu").succeeds();
    sandbox.tool("touch", &["src/a.c", "src/a.h"]);
    assert_eq!(sandbox.build("cpu").succeeds().compiled(), 0);
}

fn three_targets(core_kind: &str, middle_kind: &str) -> Sandbox {
    let targets = format!(
        "schema = 1\n[target.app]\nkind = 'executable'\nsources = ['app.c']\nlibraries = ['middle']\n\
         [target.core]\nkind = '{core_kind}'\nsources = ['core.c']\n\
         [target.middle]\nkind = '{middle_kind}'\nsources = ['middle.c']\nlibraries = ['core']\n"
    );
    Sandbox::with(&[
        ("src/kernelwright.toml", &targets),
        ("src/app.c", "int middle(void); int main(void) { return middle(); }"),
        ("src/middle.c", "int core(void); int middle(void) { return core(); }"),
        ("src/core.c", "int core(void) { return 1; }"),
    ])
}

#[test]
fn a_target_links_another_by_its_name() {
    for (core, middle) in [("static", "static"), ("shared", "shared"), ("shared", "static")] {
        let sandbox = three_targets(core, middle);
        let build = || sandbox.build("cpu").args(&["--target", "app"]);
        assert_eq!(status_of(build()), 1);
        sandbox.write("src/core.c", "int core(void) { return 2; }");
        assert_eq!(status_of(build()), 2);
    }
    let sandbox = three_targets("static", "static");
    sandbox.append("src/kernelwright.toml", "[target.core.cpu]\nlibraries = ['middle']");
    sandbox.build("cpu").exits(2).says("bad-manifest", &["middle links core links middle"]);
}

#[test]
fn a_target_that_links_anothers_artifact_by_its_path_is_never_behind() {
    let sandbox = three_targets("static", "static");
    let by_path = sandbox.read("src/kernelwright.toml").replace("['core']", "['../out/cpu-release/libcore.a']");
    sandbox.write("src/kernelwright.toml", by_path);
    sandbox.build("cpu").exits(2).says("bad-manifest", &["write its name, `core`"]);
    sandbox.build("cpu").args(&["--target", "core"]).succeeds();
    sandbox.build("cpu").succeeds();
    sandbox.write("src/core.c", "int core(void) { return 2; }");
    assert_eq!(status_of(sandbox.build("cpu")), 2);
}
