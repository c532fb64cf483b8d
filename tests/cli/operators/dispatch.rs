//! The generated entry points, `--op`, and the check that an artifact holds its operators.

use super::*;

const MANIFEST: &str = r#"schema = 1
[target.mine]
sources = ["*.c", "*.cpp"]
host-flags = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror"]
std = "c++11"
header = "mine.h"
operators = [
  { name = "twice", backends = ["cpu", "cuda"] },
  { name = "thrice", backends = ["cpu"] },
  { name = "sixfold", backends = ["cpu"] },
  { name = "elsewhere", backends = ["ascend"] },
]
"#;
const HEADER: &str = "#include \"kernelwright.h\"
kw_status kw_twice(kw_context context, int* value);
kw_status kw_thrice(kw_context context, int value[1]);
kw_status kw_sixfold(kw_context context, int* value);
kw_status kw_elsewhere(kw_context context, const char* const name);
";
const CALLER: &str = r#"#include <stdio.h>
#include "mine.h"
int main() {
  int a = 1, b = 1, c = 1;
  const kw_context cpu = {KW_CPU, 0};
  kw_twice(cpu, &a), kw_thrice(cpu, &b), kw_sixfold(cpu, &c), kw_elsewhere(cpu, "");
  printf("%d %d %d", a, b, c);
}"#;

/// `sixfold` calls the entry point of `twice`, and reads a variable in the source of `thrice`.
fn project() -> Sandbox {
    Sandbox::with(&[
        ("src/kernelwright.toml", MANIFEST),
        ("src/mine.h", HEADER),
        (
            "src/twice.c",
            "#include \"mine.h\"\nkw_status kw_twice_cpu(kw_context c, int* v) { *v *= 2; return (void)c, KW_OK; }\n",
        ),
        (
            "src/thrice.cpp",
            "#include \"mine.h\"\nint three = 3;\nkw_status kw_thrice_cpu(kw_context, int* v) { *v *= three; return KW_OK; }\n",
        ),
        (
            "src/sixfold.cpp",
            "extern \"C\" {\n#include \"mine.h\"\n\
             kw_status kw_sixfold_cpu(kw_context c, int* v) { extern int three; *v *= three; return kw_twice(c, v); }\n}\n",
        ),
        ("caller.cpp", CALLER),
    ])
}

fn call(sandbox: &Sandbox, library: &str) -> String {
    sandbox.tool(program(sandbox, "caller.cpp", library, &[]), &[])
}

#[test]
fn a_projects_own_operators_are_dispatched_in_every_kind_of_library() {
    let sandbox = project();
    for flags in [&[][..], &["--kind", "static"]] {
        assert_eq!(call(&sandbox, &sandbox.build("cpu").args(flags).succeeds().artifact()), "2 3 6");
    }
    let objects = sandbox.build("cpu").arg("--no-link").succeeds().artifacts();
    let objects: Vec<_> = objects.iter().map(String::as_str).collect();
    sandbox.tool("g++", &[&["-Iout/cpu-release", "caller.cpp", "-o", "linked"], objects.as_slice()].concat());
    assert_eq!(sandbox.tool(sandbox.path("linked"), &[]), "2 3 6");

    let hidden = sandbox.build("cpu").env("CXXFLAGS", "-fvisibility=hidden").env("LDFLAGS", "-s").succeeds();
    assert_eq!(call(&sandbox, &hidden.artifact()), "2 3 6");
}

#[test]
fn a_translated_tree_has_its_entry_points() {
    let sandbox = project();
    sandbox.hipify().succeeds();
    let sources = "-xc hip/*.c -xc++ hip/*.cpp hip/kernelwright_compat/mine/*.cpp";
    sandbox.write("caller.cpp", CALLER.replace("#include \"mine.h\"", "extern \"C\" {\n#include \"mine.h\"\n}"));
    sandbox.tool("sh", &["-c", &format!("g++ -std=c++17 -iquote hip {sources} caller.cpp -o program")]);
    assert_eq!(sandbox.tool(sandbox.path("program"), &[]), "2 3 6");
    edit(&sandbox, "src/kernelwright.toml", "\"cuda\"", "\"rocm\"");
    sandbox.hipify().succeeds().says("missing-operator", &["no entry points", "`kw_twice_gpu`"]);
}

#[test]
fn a_subset_keeps_what_its_operators_use() {
    for (operator, sources, values) in [("twice", 1, "2 1 1"), ("thrice", 1, "1 3 1"), ("sixfold", 3, "2 1 6")] {
        let sandbox = project();
        let run = sandbox.build("cpu").args(&["--op", operator]).succeeds();
        assert_eq!((run.compiled(), call(&sandbox, &run.artifact()).as_str()), (sources, values));
    }
    let sandbox = project();
    sandbox.build("cpu").args(&["--op", "twise"]).exits(2).says("unknown-operator", &["`twice`?"]);
    sandbox.build("cpu").args(&["--op", "elsewhere"]).exits(1).says("missing-operator", &["for cpu", "`ascend`"]);
    sandbox.remove("src/kernelwright.toml");
    sandbox.build("cpu").args(&["--op", "twice"]).exits(2).says("unknown-operator", &["--exclude"]);
}

#[test]
fn a_call_that_the_library_lacks_names_the_operator_the_device_and_the_backends() {
    let sandbox = kernels();
    let library = sandbox.build("cpu").args(&["--op", "abs"]).succeeds().artifact();
    assert!(!holds(&library, "kw_nms_cpu"));
    let lacks = |operator: &str, device: &str, why: &str, backends: &str| {
        format!(
            "{operator} is not implemented for the {device} device in this library, which was built for cpu{why}; \
             the backends that have it: cpu, cuda, rocm{backends}"
        )
    };
    let wanted = [
        "0 ".to_owned(),
        format!("2 {}", lacks("abs", "gpu", "", ", ascend")),
        format!("4 {}", lacks("nms", "cpu", " and left it out with --op", "")),
        format!("4 {}", lacks("nms", "npu", " and left it out with --op", "")),
        "1 abs: 9 is not a device".to_owned(),
    ];
    assert_eq!(output_of(&sandbox, "operator-dispatch/missing.c", &library, &[]).lines().collect::<Vec<_>>(), wanted);
}

#[test]
fn a_declared_operator_that_would_be_missing_fails_the_build() {
    let sandbox = project();
    let run = sandbox.build("cuda").arg("--dry-run").exits(1);
    assert_eq!(
        run.says("missing-operator", &["`kw_twice_gpu`"]).places("error"),
        ["missing-operator src/kernelwright.toml:8"]
    );

    // These have a definition to be seen, and only the artifact shows that it does not count.
    let source = sandbox.read("src/thrice.cpp");
    for (old, new) in [("kw_status kw", "#ifdef NEVER\nkw_status kw"), ("int* v", "long* v")] {
        sandbox.write("src/thrice.cpp", source.replace(old, new) + if new.starts_with('#') { "#endif\n" } else { "" });
        let run = sandbox.build("cpu").exits(1);
        assert!(run.says("missing-operator", &["`thrice`", "libmine.so"]).artifacts().is_empty());
        assert!(run.places("error")[0].starts_with("missing-operator src/thrice.cpp:"));
    }
    sandbox.write("src/thrice.cpp", source);
    sandbox.write("hide.map", "{ local: kw_sixfold; };");
    let script = format!("-Wl,--version-script={}", sandbox.path("hide.map").display());
    sandbox.build("cpu").env("LDFLAGS", script).exits(1).says("missing-operator", &["`kw_sixfold`", "version script"]);
}

#[test]
fn a_wrong_declaration_is_reported_where_it_is() {
    const TOML: &str = "src/kernelwright.toml";
    for (file, old, new, place, words) in [
        (TOML, "\"thrice\"", "\"thrise\"", "bad-operator src/kernelwright.toml:9", "`thrice`?"),
        (TOML, "\"thrice\"", "\"twice\"", "bad-manifest src/kernelwright.toml:9", "twice"),
        (TOML, "\"thrice\"", "\"a\\\"b\"", "bad-manifest src/kernelwright.toml:9", "cannot name"),
        (TOML, "\"thrice\"", "\"free\"", "bad-manifest src/kernelwright.toml:9", "reserved"),
        (TOML, "\"cuda\"", "\"cdua\"", "bad-manifest src/kernelwright.toml:8", "`cuda`?"),
        (TOML, "\"cuda\"]", "\"cuda\"], rank = 7", "bad-manifest src/kernelwright.toml:8", "rank 7"),
        (TOML, "\"cuda\"]", "\"cuda\"], rank = 4", "bad-operator src/mine.h:2", "takes no `kw_tensor`"),
        (TOML, "mine.h", "mien.h", "bad-manifest src/kernelwright.toml:6", "`mine.h`?"),
        (TOML, "header = \"mine.h\"", "", "bad-manifest src/kernelwright.toml:8", "needs a `header`"),
        ("src/mine.h", "int* value", "int*", "bad-operator src/mine.h:2", "name every parameter"),
        ("src/mine.h", "int* value", "kw_tensor* value", "bad-operator src/mine.h:2", "no rank"),
        ("src/mine.h", "kw_status kw_twice", "int kw_twice", "bad-operator src/mine.h:2", "must return"),
        ("src/mine.h", "kernelwright.h", "twice.c", "bad-operator src/mine.h:1", "handed over alone"),
    ] {
        let sandbox = project();
        edit(&sandbox, file, old, new);
        let run = sandbox.build("cpu").arg("--dry-run").exits(2);
        assert_eq!(run.says(place.split(' ').next().unwrap(), &[words]).places("error"), [place], "{new}");
    }
}
