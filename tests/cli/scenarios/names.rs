//! A name means the file that it means for the compiler.

use super::{manifest, status_of};
use crate::support::*;

/// Those that compile a mirror of the sources, and one that does not.
fn agree_on(sandbox: &Sandbox, value: i32) {
    for (backend, arch) in [("cpu", None), ("rocm", Some("gfx90a")), ("emulator", None)] {
        let build = sandbox.build_at("src", backend).args(&["--kind", "executable"]);
        let build = arch.into_iter().fold(build, |build, arch| build.args(&["--arch", arch]));
        assert_eq!(status_of(build), value, "{backend}");
    }
}

#[test]
fn each_include_finds_what_it_would_in_the_sources() {
    let keys = "sources = ['main.cpp', '[abc]/*.cpp']\ninclude = ['inc']\nsystem-include = ['../dep']";
    let sandbox = Sandbox::with(&[
        ("src/kernelwright.toml", &manifest(keys)),
        (
            "src/main.cpp",
            "#include \"own.h\"\n#include \"outside.h\"\nint a(), b(), c();\nint main() { return a() + b() + c(); }",
        ),
        ("src/own.h", ""),
        ("src/outside.h", ""),
        ("src/common/unit.cpp", "#include \"impl.h\"\nint NAME() { return TILE; }"),
        ("src/common/impl.h", "#include \"config.h\""),
        ("src/common/config.h", "#error"),
        ("src/a/config.h", "#define NAME a\n#define TILE 1"),
        ("src/b/config.h", "#define NAME b\n#define TILE 2"),
        ("src/c/c.cpp", "#include \"own.h\"\n#include \"outside.h\"\nint c() { return OWN + OUTSIDE; }"),
        ("src/inc/own.h", "#define OWN 4"),
        ("dep/outside.h", "#define OUTSIDE 8"),
    ]);
    for link in ["a/unit.cpp", "a/impl.h", "b/unit.cpp", "b/impl.h"] {
        sandbox.link(&format!("src/{link}"), format!("../common/{}", &link[2..]));
    }
    agree_on(&sandbox, 15);

    sandbox.hipify().succeeds();
    let flags = ["-iquote", "hip", "-Ihip/inc", "-isystem", "dep", "-o", "program"];
    sandbox.tool("g++", &[&flags[..], &["hip/main.cpp", "hip/a/unit.cpp", "hip/b/unit.cpp", "hip/c/c.cpp"]].concat());
    sandbox.tool("sh", &["-c", "./program; test $? = 15"]);
}

#[test]
fn a_header_that_is_linked_elsewhere_is_still_read_once() {
    let sandbox = Sandbox::with(&[
        ("src/main.cpp", "#include \"real/a.h\"\n#include \"farm/a.h\"\nint main() { return value; }"),
        ("src/real/a.h", "#pragma once\n#include \"b.h\"\nint value = B;"),
        ("src/real/b.h", "#define B 3"),
    ]);
    ["a.h", "b.h"].iter().for_each(|name| sandbox.link(&format!("src/farm/{name}"), format!("../real/{name}")));
    assert_eq!(status_of(sandbox.build("rocm").args(&["--kind", "executable"])), 3);
}

#[test]
fn a_folder_is_not_dropped_in_silence() {
    let sandbox = Sandbox::with(&[("src/a.c", ""), ("src/ops/b.c", ""), ("src/ops/CMakeCache.txt", "")]);
    sandbox.build("cpu").succeeds().says("source-left-out", &["ops/b.c", "CMakeCache.txt"]);
    sandbox.write("src/kernelwright.toml", manifest("sources = ['**/*.c']"));
    sandbox.build("cpu").succeeds().says("source-left-out", &["ops/b.c"]);
    assert_eq!(sandbox.build("cpu").args(&["--exclude", "b.c"]).succeeds().stdout.matches("left-out").count(), 0);

    sandbox.write("src/ops/CMakeLists.txt", "");
    sandbox.write("src/ops/CMakeFiles/probe.c", "#error");
    assert_eq!(sandbox.build("cpu").succeeds().compiled(), 1);
}

#[test]
fn names_that_only_windows_would_find_are_explained() {
    let sandbox = Sandbox::with(&[("src/Common/Utils.h", "")]);
    for name in ["common/utils.h", "Common\\Utils.h"] {
        sandbox.write("src/a.c", format!("#include \"{name}\"\r\n"));
        sandbox.build("cpu").exits(1).says("missing-header", &["`Common/Utils.h`"]);
        sandbox.hipify().arg("--strict").exits(1).says("missing-header", &["`Common/Utils.h`"]);
    }
    sandbox.write("src/Kernelwright.toml", manifest("sources = ['Common\\*.c']"));
    sandbox.build("cpu").exits(2).says("bad-manifest", &["rename it to kernelwright.toml"]);
    sandbox.tool("mv", &["src/Kernelwright.toml", "src/kernelwright.toml"]);
    sandbox.write("src/Common/b.c", "");
    sandbox.build("cpu").exits(2).says("empty-glob", &["`Common/*.c`"]);
}
