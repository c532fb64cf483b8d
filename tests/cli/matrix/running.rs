use super::*;

/// Each case of a report, as Python's parser reads it: its name, and its first child's tag and text.
fn junit_cases(sandbox: &Sandbox, file: &str) -> Vec<(String, String, String)> {
    let read = "import json, sys, xml.etree.ElementTree as tree\n\
        cases = tree.parse(sys.argv[1]).iter('testcase')\n\
        print(json.dumps([[c.get('name')] + ([c[0].tag, c[0].text or ''] if len(c) else ['', '']) for c in cases]))";
    serde_json::from_str(&sandbox.tool("python3", &["-c", read, file])).unwrap()
}

fn statuses(run: &Run) -> Vec<String> {
    field(&run.records("job-finished"), "status")
}

#[test]
fn a_failure_is_reported_everywhere_and_the_run_goes_on() {
    let sandbox =
        project("[target.a.cpu]\n[matrix]\nbackends = [\"rocm\", \"cpu\"]\n[matrix.rocm]\narchs = [\"gfx90a\"]");
    sandbox.write("src/k.cu", "#include \"100%, odd.h\"\n");
    sandbox.write("src/100%, odd.h", "\n#error <a & \"b\">]]> \u{1} 5%\n");
    let call = sandbox.kernelwright(&["matrix", ".", "--run", "--out", "../out", "--junit", "../reports/r.xml"]);
    let mut call = call.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", &sandbox.root);
    call.0.current_dir(sandbox.path("src"));
    let lines = call.exits(1).stdout;
    let lines: Vec<_> = lines.lines().collect();
    assert!(
        lines[0].starts_with("::error file=src/100%25%2C odd.h,line=2,title=compile-error in rocm-gfx90a::"),
        "{lines:?}"
    );
    assert!(lines[0].contains("5%25") && lines[0].contains("%0A"));
    assert!(lines[2].starts_with("rocm-gfx90a  hipcc ") && lines[2].contains(" s  failed: "), "{lines:?}");
    assert!(lines[3].starts_with("cpu ") && lines[3].ends_with(" s  passed"));
    assert_eq!(lines[5], "1 passed, 1 failed, 0 skipped");

    let [failed, passed] = junit_cases(&sandbox, "reports/r.xml").try_into().unwrap();
    assert_eq!((&*failed.0, &*failed.1, &*passed.0, &*passed.1), ("rocm-gfx90a", "failure", "cpu", ""));
    assert!(failed.2.starts_with("100%, odd.h:2: error") && failed.2.contains("<a & \"b\">]]>"), "{failed:?}");
}

#[test]
fn a_missing_toolchain_fails_unless_it_is_allowed() {
    let sandbox = project("[matrix]\nbackends = [\"rocm\", \"ascend\", \"cpu\"]\n[matrix.rocm]\nversions = [\"4.1\"]");
    let run = matrix(&sandbox, "src").arg("--run").exits(1);
    run.says("missing-tool", &["hipcc 4.1", "found 5.2 in /usr", "--allow-missing"]).says("missing-tool", &["bisheng"]);
    assert_eq!(statuses(&run), ["failed", "failed", "passed"]);

    let run = matrix(&sandbox, "src").args(&["--run", "--allow-missing"]).succeeds();
    assert_eq!(statuses(&run), ["skipped", "skipped", "passed"]);
    assert!(run.stdout.lines().last().unwrap().starts_with("{\"reason\":\"matrix-finished\",\"success\":true"));
    assert_eq!(junit_cases(&sandbox, run.records("matrix-finished")[0]["junit"].as_str().unwrap())[0].1, "skipped");

    // Only a toolkit may be missing.
    let broken = matrix(&sandbox, "src").args(&["--run", "--allow-missing"]).env("ROCM_PATH", "/nonexistent");
    assert_eq!(statuses(&broken.exits(1)), ["failed", "skipped", "passed"]);
    sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
    assert!(!sandbox.path("out").exists());
}

#[test]
fn each_job_has_its_own_version_and_folder_under_one_limit() {
    let sandbox =
        project("[matrix]\nbackends = [\"rocm\"]\n[matrix.rocm]\nversions = [\"5.1\", \"5.2\"]\narchs = [\"gfx90a\"]");
    let log = sandbox.path("log").display().to_string();
    let old = format!(
        "case $* in *--version*) echo 'HIP version: 5.1.0'; exit; esac\n\
         mkdir {log}.busy || echo overlap >> {log}; echo \"$*\" >> {log}\n\
         env -u ROCM_PATH /usr/bin/hipcc \"$@\"; s=$?; rmdir {log}.busy; exit $s"
    );
    sandbox.script("toolkits/old/bin/hipcc", &old);
    sandbox.write("src/l.cu", "");
    sandbox.write("src/kernelwright.toml", sandbox.read("src/kernelwright.toml").replace("k.cu", "*.cu"));
    let call = || matrix(&sandbox, "src").args(&["--run", "-j1"]).env("ROCM_PATH", sandbox.path("toolkits/old"));
    let jobs = call().succeeds().records("job-finished");
    assert_eq!(field(&jobs, "toolchain"), ["hipcc 5.1", "hipcc 5.2"]);
    assert_ne!(jobs[0]["artifacts"], jobs[1]["artifacts"]);
    assert_eq!((sandbox.read("log").matches(" -c ").count(), sandbox.read("log").contains("overlap")), (2, false));

    let again = call().env("ROCM_PATH", "").env("KERNELWRIGHT_TOOLCHAINS", "toolkits").succeeds();
    assert!(again.records("job-finished").iter().all(|job| job["compiled"] == 0 && job["status"] == "passed"));
}

#[test]
fn a_test_job_runs_what_it_built_on_the_simulator() {
    let manifest = "schema = 1\n[target.a]\nkind = \"executable\"\nsources = [\"a.cu\"]\n[matrix]\nbackends = []\n\
        [[matrix.simulate]]\narchs = \"gfx90a\"\n\
        [[matrix.simulate]]\nname = \"script\"\narchs = \"gfx1030\"\ncommand = [\"sh\", \"test.sh\"]\n";
    let program = "#include <cstdio>\n__global__ void k(int* p, int i) { p[i] = 1; }\n\
        int main(int n, char**) { int* p; cudaMalloc(&p, 8); k<<<1, 1>>>(p, n); std::puts(\"ran\"); }\n";
    let script = "\"$KERNELWRIGHT_BUILD_FOLDER/bin/a\" one-too-far";
    let sandbox = Sandbox::with(&[("src/kernelwright.toml", manifest), ("src/a.cu", program), ("src/test.sh", script)]);
    let run = matrix(&sandbox, "src").arg("--run").exits(1);
    assert_eq!(statuses(&run), ["passed", "failed"]);
    assert!(run.says("out-of-bounds", &["k(int*, int)"]).says("test-failed", &["sh test.sh"]).stderr.contains("ran\n"));
}

#[test]
fn a_report_replaces_only_a_report() {
    let sandbox = Sandbox::with(&[("src/a.c", ""), ("notes.xml", "mine")]);
    let run = |file| matrix(&sandbox, "src").args(&["--run", "--junit", file]);
    run("notes.xml").exits(1).says("foreign-file", &["--junit"]);
    assert_eq!(sandbox.read("notes.xml"), "mine");
    run("report.xml").succeeds();
    run("report.xml").succeeds();
}

#[test]
#[ignore = "needs ROCm 6.4"]
fn slow_the_operator_library_builds_on_three_compilers() {
    let sandbox = Sandbox::with(&[]);
    sandbox.tool("cp", &["-r", repository().join("kernels").to_str().unwrap(), "."]);
    let table = "\n[matrix]\nbackends = [\"rocm\", \"cuda\"]\n[matrix.cuda]\narchs = [\"sm_80\"]\n\
        [matrix.rocm]\nversions = [\"5.2\", \"6.4\"]\narchs = [\"gfx90a\"]\n";
    sandbox.append("kernels/kernelwright.toml", table);
    let call = matrix(&sandbox, "kernels").args(&["--run", "--toolchain"]).arg(extra("KERNELWRIGHT_TEST_ROCM6"));
    let jobs = call.succeeds().records("job-finished");
    let toolchains = field(&jobs, "toolchain");
    assert!(toolchains[..2] == ["hipcc 5.2", "hipcc 6.4"] && toolchains[2].starts_with("nvcc "), "{toolchains:?}");
    for (job, toolchain) in jobs.iter().zip(toolchains) {
        // The stamp is the build's own record of its compiler.
        assert!(job["compiled"].as_u64() > Some(0) && holds(job["artifacts"][0].as_str().unwrap(), &toolchain));
    }
}
