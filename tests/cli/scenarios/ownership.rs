//! No file is deleted or overwritten that a build did not write, and no artifact outlives its sources.

use super::{manifest, program};
use crate::support::*;

const MAIN: &str = "int main(void) { return 0; }\n";

#[test]
fn nothing_is_written_or_removed_through_a_link() {
    for folder in ["bin", "linked", "linked/src", "obj"] {
        let sandbox = Sandbox::with(&[("src/a.c", MAIN)]);
        program(&sandbox).succeeds();
        let ours = format!("out/cpu-release/{folder}");
        sandbox.tool("mv", &[&ours, "mine"]);
        sandbox.link(&ours, sandbox.path("mine"));
        let before = sandbox.snapshot("mine");
        for text in ["int main(void) { return 1; }", "oops"] {
            sandbox.write("src/a.c", text);
            program(&sandbox).exits(1);
        }
        sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
        assert!(before == sandbox.snapshot("mine"), "{folder}");
    }
}

#[test]
fn a_file_at_a_name_that_a_build_only_meant_to_use_is_not_ours() {
    let sandbox = Sandbox::with(&[("src/a.c", "oops")]);
    sandbox.build("cpu").exits(1);
    let names = ["out/cpu-release/libsrc.so", "out/cpu-release/linked/src/libsrc.so"];
    names.iter().for_each(|name| sandbox.write(name, "mine"));
    sandbox.write("src/a.c", MAIN);
    sandbox.build("cpu").exits(1).says("foreign-file", &[]);
    sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
    assert_eq!(names.map(|name| sandbox.read(name)), ["mine", "mine"]);
}

#[test]
fn a_replaced_artifact_is_never_lost() {
    let sandbox = Sandbox::with(&[("src/a.c", MAIN)]);
    sandbox.build("cpu").succeeds();
    sandbox.write("out/cpu-release/libsrc.so", "mine");
    sandbox.write("src/a.c", "oops");
    sandbox.build("cpu").exits(1);
    assert_eq!(sandbox.read("out/cpu-release/libsrc.so"), "mine");
    sandbox.write("src/a.c", MAIN);
    sandbox.build("cpu").succeeds().says("hand-edit", &["kept as"]);
    sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
    assert_eq!(sandbox.files("out"), ["cpu-release/libsrc.so.edited-1"]);
}

#[test]
fn hipify_keeps_other_translations_and_adopts_nothing() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL), ("src/b.cu", KERNEL), ("src/notes", "1"), ("hip/notes", "1")]);
    for source in ["src/a.cu", "src/b.cu"] {
        sandbox.kernelwright(&["hipify", source, "--out", "hip"]).succeeds();
    }
    assert!(sandbox.path("hip/a.hip").exists());
    sandbox.write("src/run.sh", "");
    sandbox.hipify().succeeds();
    sandbox.remove("src/notes");
    sandbox.tool("chmod", &["+x", "src/run.sh"]);
    sandbox.hipify().succeeds();
    assert_eq!(sandbox.read("hip/notes"), "1");
    sandbox.tool("test", &["-x", "hip/run.sh"]);

    sandbox.write("other/c.cu", KERNEL);
    let other = || sandbox.kernelwright(&["hipify", "other", "--out", "hip"]);
    assert!(other().exits(1).stderr.contains("another-mirror") && sandbox.path("hip/a.hip").exists());
    other().arg("--force").succeeds();
    assert!(!sandbox.path("hip/a.hip").exists());
}

#[test]
fn an_artifact_goes_once_it_is_out_of_date() {
    let sandbox = Sandbox::with(&[("src/a.c", "int a;"), ("src/kernelwright.toml", &manifest("sources = ['a.c']"))]);
    let libraries =
        || Vec::from_iter(sandbox.files("out/cpu-release").into_iter().filter(|name| name.starts_with("lib")));
    let build = |kind| sandbox.build("cpu").args(&["--kind", kind]).succeeds();
    build("shared");
    build("static");
    assert_eq!(libraries(), ["libt.a", "libt.so"]);
    sandbox.write("src/a.c", "int b;");
    build("static");
    assert_eq!(libraries(), ["libt.a"]);

    sandbox.write("other.c", "int c;");
    sandbox.build_at("other.c", "cpu").succeeds();
    sandbox.write("src/kernelwright.toml", "schema = 1\n[target.renamed]\nsources = ['a.c']");
    build("static");
    assert_eq!(libraries(), ["libother.so", "librenamed.a"]);
    sandbox.append("src/kernelwright.toml", "\noops");
    sandbox.build("cpu").exits(2);
    assert_eq!(libraries(), ["libother.so"]);
}

#[test]
fn a_damaged_record_has_a_way_out() {
    let sandbox = Sandbox::with(&[("src/a.c", MAIN)]);
    sandbox.build("cpu").succeeds();
    for note in ["receipts", "products"] {
        sandbox.write(&format!("out/cpu-release/.kernelwright-{note}"), "");
        sandbox.remove("out/cpu-release/.kernelwright-unchanged");
        sandbox.build("cpu").succeeds();
    }
    sandbox.write("out/cpu-release/.kernelwright-files", "");
    sandbox.build("cpu").exits(1).says("bad-output-record", &["damaged", "out/cpu-release, remove that folder"]);
    sandbox.write("out/cpu-release/.kernelwright-files", "kernelwright files 2\n");
    sandbox.build("cpu").exits(1).says("bad-output-record", &["upgrade"]);
}

#[test]
fn an_answer_that_cannot_be_written_fails_the_command() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let mut call = sandbox.kernelwright(&["hipify", "src", "--out", "hip", "--diff"]);
    call.0.stdout(std::fs::File::create("/dev/full").unwrap());
    assert!(call.exits(1).stderr.contains("cannot write to standard output"));
}
