//! `--timings`.

use serde_json::Value;

use crate::support::*;

#[test]
fn the_trace_has_each_stage_and_each_file_that_was_built() {
    let sandbox = Sandbox::with(&[("src/a.cpp", ""), ("src/b \"c\".h", ""), ("src/b.cpp", ""), ("src/c.cpp", "")]);
    let spans = || {
        let run = sandbox.build("cpu").args(&["--timings", "-j", "2"]).succeeds();
        assert!(run.stderr.contains("Timed") && run.finished()["success"] == true, "{run:?}");
        let trace = sandbox.read(run.records("timings")[0]["trace"].as_str().unwrap());
        let events = serde_json::from_str::<Value>(&trace).unwrap()["traceEvents"].as_array().unwrap().clone();
        events.into_iter().filter(|event| event["ph"] == "X").collect::<Vec<_>>()
    };
    let names = |spans: &[Value], category: &str| {
        let mut names: Vec<_> =
            spans.iter().filter(|span| span["cat"] == category).map(|span| span["name"].to_string()).collect();
        names.sort();
        names.join(" ").replace('"', "")
    };
    let first = spans();
    assert_eq!(names(&first, "local"), "Compile a.cpp Compile b.cpp Compile c.cpp Link libsrc.so");
    assert!(["manifest", "toolchain", "execute", "verify"].iter().all(|stage| names(&first, "stage").contains(stage)));
    let range =
        |span: &Value| span["ts"].as_u64().unwrap()..span["ts"].as_u64().unwrap() + span["dur"].as_u64().unwrap();
    for (index, a) in first.iter().enumerate() {
        let overlaps =
            |b: &Value| a["tid"] == b["tid"] && range(a).start < range(b).end && range(b).start < range(a).end;
        assert!(!first[..index].iter().any(overlaps), "{first:?}");
    }

    sandbox.append("src/b.cpp", "int b;\n");
    assert_eq!(names(&spans(), "local"), "Compile b.cpp Link libsrc.so");
    sandbox.kernelwright(&["clean", "src", "--out", "out"]).succeeds();
    assert!(!sandbox.path("out/cpu-release").exists());
}

#[test]
fn a_file_of_the_users_is_not_taken_for_the_trace() {
    let sandbox = Sandbox::with(&[("src/a.cpp", ""), ("out/cpu-release/timings.json", "mine")]);
    sandbox.build("cpu").arg("--timings").exits(1).says("foreign-file", &[]);
    assert_eq!(sandbox.read("out/cpu-release/timings.json"), "mine");
}
