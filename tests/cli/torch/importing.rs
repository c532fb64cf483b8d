//! An extension that would not import fails its build. These sources use little of torch, so they compile quickly.

use super::*;

/// A module whose `answer` is the value of a C++ expression.
pub fn module(name: &str, start: &str, answer: &str) -> String {
    format!(
        "#include <Python.h>\n{start}\n#define TEXT(x) #x\n#define ENTRY(x) PyInit_##x\n#define MODULE(x) \
         static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, TEXT(x)}}; PyMODINIT_FUNC ENTRY(x)()\n\
         MODULE({name}) {{ auto m = PyModule_Create(&definition); PyModule_AddIntConstant(m, \"answer\", {answer}); return m; }}\n"
    )
}

fn build(sandbox: &Sandbox) -> Call {
    sandbox.build("cpu").args(&["--kind", "torch-extension", "--python"]).arg(python())
}

#[test]
#[ignore = "needs torch"]
fn what_would_fail_at_import_fails_the_build_and_leaves_no_module() {
    let threads = "namespace at { int get_num_threads(); }";
    let sandbox = Sandbox::with(&[("src/a.cpp", &module("TORCH_EXTENSION_NAME", threads, "at::get_num_threads()"))]);
    let built = build(&sandbox).succeeds().artifact();
    assert!(built.contains("/src.cpython-"), "{built}");
    let fails = |text: String| {
        sandbox.write("src/a.cpp", text);
        let run = build(&sandbox).exits(1);
        assert!(run.artifacts().is_empty() && !std::path::Path::new(&built).exists());
        run
    };
    fails("int helper() { return 1; }".into()).says("missing-pyinit", &["PyInit_src", "binding file"]);
    fails(module("other", "", "1")).says("missing-pyinit", &["PyInit_src", "PyInit_other"]);
    let run = fails(module("src", "int dropped(float);", "dropped(1)"));
    assert_eq!(
        run.says("undefined-symbol", &["dropped(float)", "add the source"]).places("error"),
        ["undefined-symbol src/a.cpp:2"]
    );
    fails(module("src", "namespace at { int removed(); }", "at::removed()"))
        .says("undefined-symbol", &["at::removed()", "does not export"]);

    let old_abi = module("src", "#include <c10/core/Device.h>", "c10::Device(std::string(\"cpu\")).index()");
    fails(format!("#undef _GLIBCXX_USE_CXX11_ABI\n#define _GLIBCXX_USE_CXX11_ABI 0\n{old_abi}"))
        .says("abi-mismatch", &["c10::Device::Device"]);
    let early = build(&sandbox).env("CXXFLAGS", "-D_GLIBCXX_USE_CXX11_ABI=0").exits(1);
    assert_eq!(early.says("abi-mismatch", &["CXXFLAGS"]).compiled(), 0);
}
