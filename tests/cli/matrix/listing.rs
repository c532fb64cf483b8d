use serde_json::json;

use super::*;

const FULL: &str = r#"
[matrix]
backends = ["rocm", "cuda", "cpu"]
[matrix.rocm]
versions = ["5.2", "6.4"]
archs = ["gfx803", ["gfx90a:xnack-", "gfx942"]]
[[matrix.exclude]]
version = "5"
archs = "gfx942"
[[matrix.exclude]]
backend = "rocm"
version = "6.4"
archs = ["gfx803"]
[[matrix.include]]
backend = "cuda"
version = "12"
archs = "sm_70,sm_80"
[[matrix.include]]
backend = "cpu"
"#;
const FULL_NAMES: [&str; 6] = [
    "rocm-5.2-gfx803",
    "rocm-5.2-gfx90a.xnack-",
    "rocm-6.4-gfx90a.xnack--gfx942",
    "cuda",
    "cpu",
    "cuda-12-sm_70-sm_80",
];

fn names(call: Call) -> Vec<String> {
    field(&call.succeeds().records("job"), "name")
}

#[test]
fn the_operator_library_lists_its_backends_for_github() {
    let kernels = repository().join("kernels");
    let run = Sandbox::with(&[]).kernelwright(&["matrix", "--format", "github"]).arg(kernels).succeeds();
    assert!(run.stdout.starts_with("{\"include\":[{\"backend\":\"cuda\",") && run.stdout.lines().count() == 1);
    let jobs: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(field(jobs["include"].as_array().unwrap(), "backend")[..3], ["cuda", "rocm", "ascend"]);
}

#[test]
fn with_no_table_each_backend_that_the_project_has_is_a_job() {
    let sandbox = project("archs = [\"sm_90\"]\n");
    let listed: Value = serde_json::from_str(&sandbox.kernelwright(&["matrix", "src"]).succeeds().stdout).unwrap();
    let job = |name, archs| json!({ "name": name, "backend": name, "version": null, "archs": archs });
    assert_eq!(listed, json!([job("cuda", json!(["sm_90"])), job("rocm", json!([]))]));
    for (manifest, wanted) in [
        ("sources = [\"*.cu\"]", &["cuda", "rocm"][..]),
        ("sources = [\"*.c\"]", &["cpu"]),
        ("sources = [\"*.c\"]\n[target.a.cpu]\n[target.a.emulator]", &["cpu", "emulator"]),
    ] {
        sandbox.write("src/kernelwright.toml", format!("schema = 1\n[target.a]\n{manifest}\n"));
        assert_eq!(names(matrix(&sandbox, "src")), wanted);
    }
    sandbox.remove("src/kernelwright.toml");
    assert_eq!(names(matrix(&sandbox, "src")), ["cuda", "rocm"]);
    assert_eq!(names(matrix(&sandbox, "src/a.c")), ["cpu"]);
}

#[test]
fn rules_shape_the_jobs_and_flags_choose_among_them() {
    let sandbox = project(FULL);
    assert_eq!(names(matrix(&sandbox, "src")), FULL_NAMES);
    assert_eq!(names(matrix(&sandbox, "src").args(&["--backend", "cuda"])), ["cuda", "cuda-12-sm_70-sm_80"]);
    matrix(&sandbox, "src").args(&["--job", "rocm-5.2-gfx830"]).exits(2).says("unknown-job", &["`rocm-5.2-gfx803`?"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn shards_hold_each_job_once_whatever_the_manifests_order() {
    let (sandbox, reordered) = (project(FULL), project(&FULL.replace("\"5.2\", \"6.4\"", "\"6.4\", \"5.2\"")));
    let sorted = |mut names: Vec<String>| {
        names.sort();
        names
    };
    for count in [1, 4, 7] {
        let shard = |sandbox, number| sorted(names(matrix(sandbox, "src").arg(format!("--shard={number}/{count}"))));
        let shards: Vec<_> = (1..=count).map(|number| shard(&sandbox, number)).collect();
        assert_eq!(sorted(shards.concat()), sorted(FULL_NAMES.map(str::to_owned).into()));
        assert!(shards.iter().all(|shard| shard.len() <= FULL_NAMES.len().div_ceil(count)));
        assert_eq!(shard(&reordered, 1), shards[0]);
    }
    for wrong in ["0/2", "3/2", "1/0", "1", "a/b"] {
        matrix(&sandbox, "src").args(&["--shard", wrong]).exits(2).says("usage", &["I/N"]);
    }
}

#[test]
fn a_wrong_table_is_reported_at_its_line() {
    for (table, line, words) in [
        ("[matrix]\nbackend = []", 7, "did you mean `backends`"),
        ("[matrix]\nbackends = [\"rcom\"]", 7, "did you mean `rocm`"),
        ("[matrix]\nbackends = []", 0, "no job"),
        ("[matrix]\nbackends = [\"cuda\"]\n[matrix.rocm]", 8, "has no effect"),
        ("[matrix.rocm]\nversions = [\"6.x\"]", 7, "`6.x` is not a version"),
        ("[matrix.rocm]\narchs = [\"$(id)\"]", 7, "is not an architecture"),
        ("[matrix.rocm]\narchs = [[]]", 7, "is not an architecture"),
        ("[matrix.rocm]\narchs = [\"gfx942\"]\n[[matrix.exclude]]\narchs = \"gfx924\"", 9, "did you mean `gfx942`"),
        ("[[matrix.exclude]]\nbackend = \"ascend\"", 6, "matches no job"),
        ("[[matrix.simulate]]\narchs = \"gfx90a\"\nname = \"a b\"", 8, "part of a job's name"),
        ("[[matrix.simulate]]\narchs = \"gfx90a\"\n[[matrix.simulate]]\narchs = \"gfx90a\"", 8, "already a job"),
        ("[[matrix.exclude]]", 6, "every job"),
        ("[[matrix.include]]\nversion = \"6.4\"", 6, "no backend"),
        ("[[matrix.include]]\nbackend = \"cpu\"\nversion = \"12\"", 8, "no toolkit"),
    ] {
        let run = matrix(&project(table), "src").exits(2);
        assert_eq!(
            run.says("bad-manifest", &[words]).places("error"),
            [format!("bad-manifest src/kernelwright.toml:{line}")]
        );
    }
}

#[test]
fn each_architecture_of_a_test_is_a_job() {
    let sandbox = project(
        "[[matrix.simulate]]\narchs = [\"gfx942\", \"gfx1100\"]\n\
         [[matrix.simulate]]\nname = \"unit\"\nversion = \"6\"\narchs = \"gfx942\"\ncommand = [\"ctest\"]\n",
    );
    let run = matrix(&sandbox, "src").args(&["--format", "github"]).succeeds();
    let jobs = run.records("job");
    let wanted = ["cuda", "rocm", "rocm-gfx942-simulate", "rocm-gfx1100-simulate", "rocm-6-gfx942-unit"];
    assert_eq!(field(&jobs, "name"), wanted);
    assert_eq!(
        [&jobs[1]["simulate"], &jobs[2]["simulate"], &jobs[4]["simulate"]],
        [&Value::Null, &json!([]), &json!(["ctest"])]
    );
    assert_eq!(run.records("github-matrix")[0]["include"][3]["simulate"], true);
    matrix(&project("[[matrix.simulate]]\narchs = \"gfx803\""), "src").exits(2).says("not-simulated", &["gfx803"]);
}

#[test]
fn a_matrix_that_github_would_refuse_is_an_error() {
    let versions: Vec<_> = (0..257).map(|minor| format!("6.{minor}")).collect();
    let sandbox = project(&format!("[matrix]\nbackends = [\"rocm\"]\n[matrix.rocm]\nversions = {versions:?}"));
    let github = |shard: &str| matrix(&sandbox, "src").args(&["--format", "github", "--shard", shard]);
    github("1/1").exits(2).says("matrix-size", &["257 jobs", "--shard I/2"]);
    assert_eq!(names(github("1/2")).len(), 129);
    github("300/300").exits(2).says("matrix-size", &["empty"]);
    assert_eq!(names(matrix(&sandbox, "src")).len(), 257);
}

#[test]
#[ignore = "needs actionlint"]
fn the_repositorys_workflow_is_sound() {
    let workflow = repository().join(".github/workflows/kernels.yml");
    Sandbox::with(&[]).tool(extra("KERNELWRIGHT_TEST_TOOLS").join("bin/actionlint"), &[workflow.to_str().unwrap()]);
}

#[test]
#[ignore = "needs the PyYAML beside torch"]
fn a_gitlab_job_builds_itself_whatever_its_path_holds() {
    const FOLDER: &str = "-it's \"$(touch x)\": #é\u{2028}\\\n*";
    let sandbox = Sandbox::with(&[(&format!("{FOLDER}/a.c"), "")]);
    let python = extra("KERNELWRIGHT_TEST_TORCH").join("bin/python");
    let pipeline = |more: &[&str]| {
        let call = sandbox.kernelwright(&["matrix", "--format=gitlab", "--out=out", &format!("./{FOLDER}")]);
        sandbox.write("pipeline.yml", call.args(more).succeeds().stdout);
        let to_json = "import json, yaml; print(json.dumps(yaml.safe_load(open('pipeline.yml'))))";
        serde_json::from_str::<Value>(&sandbox.tool(&python, &["-c", to_json])).unwrap()
    };
    let job = pipeline(&[])["cpu"].clone();
    sandbox.link("bin/kernelwright", env!("CARGO_BIN_EXE_kernelwright"));
    sandbox.tool("sh", &["-c", &format!("PATH=$PWD/bin:$PATH; {}", job["script"][0].as_str().unwrap())]);
    let report = sandbox.read(job["artifacts"]["reports"]["junit"].as_str().unwrap());
    assert!(report.contains("tests=\"1\"") && report.contains("failures=\"0\""), "{report}");
    assert!(!sandbox.path("x").exists());
    assert!(pipeline(&["--shard=2/2"])["nothing-to-build"]["script"].is_array());
}
