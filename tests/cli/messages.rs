//! What a person reads: excerpts, `explain`, and the cures for common first failures.

use crate::support::*;

const UNTRANSLATABLE: &str = "cudaCtxResetPersistingL2Cache";

fn hipify_as_text(sandbox: &Sandbox) -> String {
    sandbox.kernelwright(&["hipify", "src", "--out", "hip", "--quiet"]).succeeds().stderr
}

fn build_as_text(sandbox: &Sandbox, backend: &str) -> Call {
    sandbox.kernelwright(&["build", "src", "--backend", backend, "--out", "out", "--quiet"]).for_one_arch(backend)
}

/// The text above each row of carets.
fn marked(stderr: &str) -> Vec<String> {
    let lines: Vec<_> = stderr.lines().collect();
    let rows = lines.windows(2).filter(|pair| pair[1].contains('^'));
    rows.map(|pair| pair[0].chars().zip(pair[1].chars()).filter(|pair| pair.1 == '^').map(|pair| pair.0).collect())
        .collect()
}

#[test]
fn explain_prints_a_page_or_the_list_or_the_nearest_code() {
    let sandbox = Sandbox::with(&[]);
    let page = std::fs::read_to_string(repository().join("docs/codes/inline-ptx.md")).unwrap();
    for spelling in ["inline-ptx", "INLINE_PTX", "warning[inline-ptx]:"] {
        assert_eq!(sandbox.kernelwright(&["explain", spelling]).succeeds().stdout, page);
    }
    let json = |words: &[&str]| sandbox.kernelwright(&["explain", "--message-format", "json"]).args(words);
    assert_eq!(json(&["inline-ptx"]).succeeds().records("explanation")[0]["text"], page);
    let pages = std::fs::read_dir(repository().join("docs/codes")).unwrap().count();
    assert_eq!(json(&[]).succeeds().records("code").len(), pages);
    json(&["inlin-ptx"]).exits(2).says("unknown-code", &["did you mean `inline-ptx`"]);
    json(&["../porting"]).exits(2).says("unknown-code", &[]);
}

#[test]
fn a_finding_shows_the_users_line_and_points_to_its_page_once() {
    let sandbox = Sandbox::with(&[]);
    let line = [b"\tf(\"\xE9\x1b[2J\"); ", UNTRANSLATABLE.as_bytes(), b"();\r\n"].concat();
    sandbox.write("src/a.cu", [b"void g() {\r\n", &line[..], &line, b"}\r\n"].concat());
    let stderr = hipify_as_text(&sandbox);
    assert_eq!(marked(&stderr), [UNTRANSLATABLE; 2], "{stderr}");
    assert!(stderr.contains("src/a.cu:2: warning[no-hip-equivalent]") && !stderr.contains(['\x1b', '\r']), "{stderr}");
    assert_eq!(stderr.matches("kernelwright explain no-hip-equivalent").count(), 1, "{stderr}");

    let run = sandbox.hipify().succeeds();
    let found = &run.records("diagnostic")[0];
    assert_eq!([&found["line"], &found["column"], &found["end_column"]], [2, 14, 14 + UNTRANSLATABLE.len()]);
    assert!(!run.stderr.contains("explain"), "{run:?}");

    sandbox.write("src/a.cu", KERNEL);
    assert_eq!(hipify_as_text(&sandbox), "");
}

#[test]
fn thousands_of_findings_all_have_their_place_and_the_first_have_excerpts() {
    let call = format!("{UNTRANSLATABLE}();");
    let source = format!("void g() {{ {}\n{}}}\n", call.repeat(3000), format!("{call}\n").repeat(3000));
    let stderr = hipify_as_text(&Sandbox::with(&[("src/a.cu", &source)]));
    assert!(stderr.contains("src/a.cu:3001: warning[no-hip-equivalent]"));
    assert!((1..=20).contains(&marked(&stderr).len()) && stderr.lines().all(|line| line.len() < 200));
}

#[test]
fn a_manifests_error_is_marked() {
    let manifest = "schema = 1\r\n[target.a]\r\nsources = [\"a.cpp\", \"b.cpp\"]\r\n";
    let sandbox = Sandbox::with(&[("src/kernelwright.toml", manifest), ("src/a.cpp", "")]);
    assert_eq!(marked(&build_as_text(&sandbox, "cpu").exits(2).stderr), ["\"b.cpp\""]);
    sandbox.write("src/kernelwright.toml", manifest.replace("sources", "soruces"));
    let stderr = build_as_text(&sandbox, "cpu").exits(2).stderr;
    assert!(marked(&stderr) == ["soruces"] && stderr.contains("src/kernelwright.toml:3: "), "{stderr}");
}

#[test]
fn a_compilers_error_quotes_the_source_and_not_its_translation() {
    // `CUDART_VERSION` gives the translation a prologue, which gcc would quote in place of the line.
    let source = "#include <cuda_runtime.h>\nvoid f(float** p) {\n\tcudaFree(*p); cudaMalloc(p, 4, 5, 6);\n}\n";
    let host = format!("{source}#if CUDART_VERSION\n#endif\n").replace("6);", "6);\n  cudaFree(lost);");
    let sandbox = Sandbox::with(&[("src/a.cu", source), ("src/b.cpp", &host)]);
    let stderr = build_as_text(&sandbox, "rocm").arg("--keep-going").exits(1).stderr;
    assert!(["cudaMalloc", "lost"].iter().all(|name| marked(&stderr).contains(&name.to_string())), "{stderr}");
    assert!(stderr.contains("call to 'cudaMalloc'") && !stderr.contains("hipFree"), "{stderr}");
    assert!(!stderr.contains("kernelwright_compat/cuda_version.h\""), "{stderr}");
}

#[test]
fn an_ignored_status_is_no_warning_and_the_users_own_nodiscard_is() {
    let source = "#include <cuda_runtime.h>\n[[nodiscard]] int own(cudaError_t);\ncudaError_t wrapped();\n\
                  void f(void** p) {\n  cudaMalloc(p, 4); wrapped();\n  cudaDeviceSynchronize();\n  own(cudaSuccess);\n}\n";
    let sandbox = Sandbox::with(&[("src/a.cpp", source)]);
    let build = || sandbox.build("rocm").arg("--no-link");
    assert_eq!(build().succeeds().places("warning"), ["compile-warning src/a.cpp:7"]);
    sandbox.write("src/a.cpp", source.replace("  own(cudaSuccess);\n", ""));
    assert_eq!(build().env("CXXFLAGS", "-Werror").succeeds().places("warning"), [""; 0]);
}

#[test]
fn a_missing_header_has_the_cure_for_its_kind() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "#include \"config.h\"\n"), ("src/config.h.in", "")]);
    let run = sandbox.build("cpu").exits(1);
    run.says("missing-header", &["build system generates it from `config.h.in`"]);
    assert!(!run.stdout.contains("did you mean"), "{run:?}");
}

#[test]
fn the_worked_port_goes_as_its_page_says() {
    let (page, sandbox) = (include_str!("../../docs/porting.md"), Sandbox::with(&[]));
    for file in ["include/config.h.in", "include/row_sums.h", "src/row_sums.cu", "test.cpp"] {
        sandbox.write(file, std::fs::read(repository().join("examples/row-sums").join(file)).unwrap());
    }
    let run =
        || sandbox.kernelwright(&["run", "--backend=rocm", "--arch=gfx90a", "--out=out", "--quiet", "--simulate"]);
    let problems = run().exits(1).stderr;
    assert!(problems.contains("missing-header") && problems.lines().all(|line| page.contains(line)), "{problems}");

    sandbox.write("include/config.h", sandbox.read("include/config.h.in").replace("@WARPS_PER_BLOCK@", "4"));
    let call = format!("  {UNTRANSLATABLE}();\n");
    let guarded = format!("#ifndef __HIP_PLATFORM_AMD__\n{call}#endif\n");
    sandbox.write("src/row_sums.cu", sandbox.read("src/row_sums.cu").replace(&call, &guarded));
    let printed = run().succeeds().stdout;
    assert!(printed == "37 of 37 sums are right\n" && page.contains(&printed), "{printed}");
}
