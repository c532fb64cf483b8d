//! The Ascend backend, against a fake bisheng that records its calls. No registry has the real one.

use serde_json::json;

use crate::support::*;

const MANIFEST: &str =
    "schema = 1\n[target.ops]\nsources = [\"host.cpp\"]\n[target.ops.ascend]\nsources = [\"k.asc\"]\n";
const NEW_LAYOUT: [&str; 3] = ["bin/bisheng", "compiler/version.info", "Version=9.0.0\n"];
const OLD_LAYOUT: [&str; 3] =
    ["compiler/ccec_compiler/bin/bisheng", "version.cfg", "toolkit_running_version=[7.6.0.1.220:8.0.0]\n"];
/// Makes an object with nothing in it, whatever it is asked for.
const MINIMAL: &str =
    "for a; do [ \"$p\" = -o ] && out=$a; p=$a; done; [ -z \"$out\" ] || gcc -c -xc /dev/null -o \"$out\"";

fn project() -> Sandbox {
    Sandbox::with(&[
        ("src/kernelwright.toml", MANIFEST),
        ("src/k.asc", "#include \"tile.h\"\n__global__ __aicore__ int kernel() { return TILE; }\n"),
        ("src/tile.h", "#define TILE 8\n"),
        (
            "src/host.cpp",
            "#include <acl/acl.h>\n#include <string>\nint kernel();\nstd::string run() { return std::to_string(kernel()); }\n",
        ),
    ])
}

fn add_cann(sandbox: &Sandbox, root: &str, [program, version_file, version]: [&str; 3]) {
    let fake = repository().join("fixtures/ascend/bisheng");
    sandbox.tool("install", &["-D", fake.to_str().unwrap(), &format!("{root}/{program}")]);
    sandbox.write(&format!("{root}/{version_file}"), version);
    sandbox.write(&format!("{root}/include/acl/acl.h"), "");
}

fn without_cann(call: Call, sandbox: &Sandbox) -> Call {
    let unset = ["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_OPP_PATH"];
    unset.iter().fold(call, |call, name| call.env(name, "")).env("HOME", sandbox.path("home"))
}

fn build(sandbox: &Sandbox, root: &str, soc: &str) -> Call {
    let call = without_cann(sandbox.build_at("src", "ascend"), sandbox);
    call.args(&["--arch", soc]).env("ASCEND_HOME_PATH", sandbox.path(root))
}

fn commands(call: Call) -> String {
    let records = call.arg("--dry-run").succeeds().records("command");
    records.iter().map(|record| format!("{}\n", record["command"].as_str().unwrap())).collect()
}

#[track_caller]
fn assert_call(calls: &str, words: &[&str]) {
    assert!(calls.lines().any(|call| words.iter().all(|word| call.contains(word))), "no {words:?} in\n{calls}");
}

#[test]
fn both_generations_build_link_and_rebuild() {
    let new: [&[&str]; 2] = [
        &["--npu-arch=dav-2201", "-O3", "-std=c++17", "-fPIC", "-MD -MT", "-c -x asc"],
        &["-shared", "--npu-arch=dav-2201", "-lm"],
    ];
    let old: [&[&str]; 2] = [
        &[
            "-xcce --cce-aicore-arch=dav-c220-vec",
            "-O2",
            "--cce-auto-sync",
            "-std=gnu++17",
            "tikcfw/impl",
            "-mllvm -cce-aicore-addr-transform",
        ],
        &["-shared", "--cce-fatobj-link"],
    ];
    for (layout, wanted, foreign) in [(NEW_LAYOUT, new, "cce"), (OLD_LAYOUT, old, "npu-arch")] {
        let (sandbox, root) = (project(), "the cann");
        add_cann(&sandbox, root, layout);
        let (build, calls) = (|| build(&sandbox, root, "ascend910b2"), || sandbox.read("the cann/calls"));
        let planned = commands(build());
        assert!(!sandbox.path("the cann/calls").exists() && !sandbox.path("out").exists());

        let run = build().arg("--quiet").succeeds();
        run.says("untested-backend", &["untested with the real compiler"]);
        assert_eq!((run.compiled(), &run.finished()["archs"]), (2, &json!(["Ascend910B2"])));
        sandbox.dlopen(&run.artifact());
        let first = calls();
        for words in wanted {
            assert_call(&first, words);
            assert_call(&planned, words);
        }
        assert!(!first.contains(foreign) && !first.contains("host.cpp"), "{first}");

        assert_eq!((build().succeeds().compiled(), calls()), (0, first));
        sandbox.write("src/tile.h", "#define TILE 16\n");
        assert_eq!(build().succeeds().compiled(), 1);
    }
}

#[test]
fn the_table_decides_what_an_soc_means() {
    let sandbox = project();
    add_cann(&sandbox, "new", NEW_LAYOUT);
    add_cann(&sandbox, "old", OLD_LAYOUT);
    for (root, soc, flag) in [
        ("old", "Ascend910B", "--cce-aicore-arch=dav-c100 "),
        ("old", "ASCEND310B4", "--cce-aicore-arch=dav-m300 "),
        ("new", "Ascend910B4-1,Ascend910_9391", "--npu-arch=dav-2201 "),
        ("new", "ascend310p3", "--npu-arch=dav-2002 "),
        ("new", "Ascend310P3Vir01", "--npu-arch=dav-2002 "),
        ("new", "Ascend350_354f,dav-3510", "--npu-arch=dav-3510 "),
        ("old", "KirinX90", "--cce-aicore-arch=dav-l300 "),
        ("new", "Ascend950PR_9599", "--npu-arch=dav-3510 "),
    ] {
        assert_call(&commands(build(&sandbox, root, soc)), &[flag, "k.asc"]);
    }
    build(&sandbox, "new", "Ascend910B").exits(1).says("unsupported-arch", &["Ascend910B,", "dav-c100", "before 8.3"]);
    build(&sandbox, "new", "Ascend910B2,Ascend310P3").exits(1).says("unsupported-arch", &["both", "--out"]);
    build(&sandbox, "new", "Ascend910B9").exits(2).says("unknown-arch", &["Ascend910B9", "Ascend910B2"]);

    sandbox.append("src/kernelwright.toml", "flags = [\"--cce-aicore-arch=dav-c220-cube\"]\n");
    assert_eq!(commands(build(&sandbox, "old", "Ascend910B2")).matches("--cce-aicore-arch").count(), 1);
}

#[test]
fn cann_is_found_in_each_of_its_places() {
    let info = format!("{}-linux/ascend_toolkit_install.info", std::env::consts::ARCH);
    let layout = ["tools/ccec_compiler/bin/bisheng", &info, "version=8.3.RC1.alpha003\n"];
    let sandbox = project();
    let find = || without_cann(sandbox.build_at("src", "ascend").arg("--dry-run"), &sandbox);
    let cure = ["CANN", "hiascend.com", "ASCEND_HOME_PATH"];
    without_cann(sandbox.build_at("src", "ascend").arg("--install"), &sandbox).exits(1).says("missing-tool", &cure);
    let imagined = find().succeeds();
    assert!(
        imagined.says("missing-tool", &cure).stdout.contains("/usr/local/Ascend/cann/bin/bisheng --npu-arch=dav-2201")
    );
    find().env("ASCEND_TOOLKIT_HOME", sandbox.path("src")).exits(1).says("bad-variable", &["no bisheng or ccec"]);

    let on_path = format!("{}:{}", sandbox.path("cann/tools/ccec_compiler/bin").display(), extra("PATH").display());
    for (root, call) in [
        ("home/Ascend/ascend-toolkit/latest", find()),
        ("home/Ascend/cann", find()),
        ("cann", find().env("PATH", on_path)),
        ("cann", find().env("ASCEND_OPP_PATH", sandbox.path("cann/opp"))),
        ("cann", find().env("ASCEND_TOOLKIT_HOME", "cann")),
    ] {
        add_cann(&sandbox, root, layout);
        let run = call.succeeds();
        assert!(run.stderr.contains("CANN 8.3.RC1.alpha003") && run.stdout.contains("--npu-arch=dav-2201"), "{run:?}");
        assert!(run.stdout.contains(&format!("ASCEND_HOME_PATH={} ", sandbox.path(root).display())), "{run:?}");
    }
}

#[test]
fn without_a_version_file_the_layout_tells_the_generation() {
    let sandbox = project();
    for (index, (program, flag)) in
        [("bin/bisheng", "-x asc"), ("compiler/ccec_compiler/bin/bisheng", "-xcce"), ("bin/ccec", "-xcce")]
            .iter()
            .enumerate()
    {
        sandbox.script(&format!("cann{index}/{program}"), MINIMAL);
        let run = build(&sandbox, &format!("cann{index}"), "Ascend910B2").arg("--dry-run").succeeds();
        assert!(run.says("unknown-release", &["version.info"]).stdout.contains(flag));
    }
}

#[test]
fn the_operator_library_builds_on_both_generations() {
    for [program, version_file, version] in [NEW_LAYOUT, OLD_LAYOUT] {
        let sandbox = Sandbox::with(&[(&format!("cann/{version_file}"), version)]);
        sandbox.script(&format!("cann/{program}"), &format!("echo \"$*\" >> \"$ASCEND_HOME_PATH/calls\"\n{MINIMAL}"));
        sandbox.link("src", repository().join("kernels"));
        assert!(build(&sandbox, "cann", "Ascend910B2").succeeds().artifact().ends_with("libkernels.so"));
        let calls = sandbox.read("cann/calls");
        for source in ["abs.asc", "add.asc", "fused_relu_grad.asc"] {
            assert_call(&calls, &[source, "dav-"]);
        }
        assert_eq!(
            (build(&sandbox, "cann", "Ascend910B2").succeeds().compiled(), sandbox.read("cann/calls")),
            (0, calls)
        );
    }
}

#[test]
fn an_artifact_is_checked_as_far_as_it_can_be() {
    let sandbox = project();
    add_cann(&sandbox, "cann", NEW_LAYOUT);
    let run = build(&sandbox, "cann", "Ascend310P3").succeeds();
    run.says("unverified-artifact", &["no Ascend image"]).says("kernel-type", &["`kernel`", "KERNEL_TYPE_AICORE"]);
    sandbox.script("cann/bin/bisheng", "for a; do [ \"$p\" = -o ] && echo junk > $a; p=$a; done; true");
    build(&sandbox, "cann", "Ascend310P3").exits(1).says("bad-artifact", &["k-"]);
}
