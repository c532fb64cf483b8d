//! `kernelwright ops`.

use serde_json::json;

use super::*;

fn rows(files: &[(&str, &str)]) -> Vec<String> {
    let run = ops(&Sandbox::with(files), ".").succeeds();
    coverage(&run).into_iter().map(|(name, backends)| format!("{name}: {backends}")).collect()
}

#[test]
fn a_manifests_operators_are_listed_where_they_are_defined() {
    let sandbox = kernels();
    // With no PATH, no compiler can be run.
    let run = ops(&sandbox, "src").args(&["--require", "cpu,cuda,rocm,emulator"]).env("PATH", "").succeeds();
    let on_ascend: Vec<_> =
        coverage(&run).into_iter().filter(|(_, on)| on.contains("ascend")).map(|row| row.0).collect();
    assert_eq!(on_ascend, ["abs", "add", "fused_relu_grad"]);
    for record in run.records("op") {
        for place in record["implementations"].as_array().unwrap() {
            let (text, line) = (sandbox.read(place["file"].as_str().unwrap()), place["line"].as_u64().unwrap());
            let function = format!("kw_{}_{}(", record["name"].as_str().unwrap(), place["device"].as_str().unwrap());
            assert!(text.lines().nth(line as usize - 1).unwrap().contains(&function), "{place}");
        }
    }
    ops(&sandbox, "src").args(&["--require", "ascend"]).exits(1).says("missing-operator", &["`nms`", "`rocm`"]);
    let text = sandbox.kernelwright(&["ops", "src"]).succeeds().stdout;
    assert!(text.contains("\n    cuda, rocm  src/cuda/nms_cuda.cu:"), "{text}");

    sandbox.remove("src/cuda/nms_cuda.cu");
    let run = ops(&sandbox, "src").args(&["--require", "rocm"]).exits(1);
    assert_eq!(coverage(run.says("missing-operator", &["`kw_nms_gpu`"]))["nms"], "cpu");
}

#[test]
fn mmcvs_macros_count_only_where_they_are_called() {
    let registry = "#define REGISTER_DEVICE_IMPL(key, device, value) \\\n  Registry<key>::add(at::k##device, value)\n\
                    #define REGISTER_NPU_IMPL(key, value) REGISTER_DEVICE_IMPL(key, XLA, value)\n\
                    #define BOTH(name) REGISTER_DEVICE_IMPL(name##_impl, CPU, name); REGISTER_NPU_IMPL(name##_impl, name)\n\
                    #define CUDA 1\n";
    let source = r#"// REGISTER_DEVICE_IMPL(comment_impl, CPU, f);
        const char* text = "REGISTER_DEVICE_IMPL(string_impl, CPU, f)";
        #if 0
        REGISTER_DEVICE_IMPL(dead_impl, CPU, f);
        #else
        REGISTER_DEVICE_IMPL(a_impl, /* on */
                             CUDA, f<int, 2>);
        #endif
        #ifdef WITH_NPU
        REGISTER_NPU_IMPL (b_impl, f);
        #endif
        REGISTER_DEVICE_IMPL(c_impl, MLU, f);
        BOTH(d);
        void e_impl() { DISPATCH_DEVICE_IMPL(e_impl, 1); }
        #ifndef MMCV_WITH_HIP
        REGISTER_DEVICE_IMPL(f_impl, CUDA, f);
        #endif
        REGISTER_DEVICE_IMPL(unclosed_impl, CPU"#;
    let files = [("registry.hpp", registry), ("ops.cpp", source)];
    assert_eq!(
        rows(&files),
        ["a_impl: cuda rocm", "b_impl: ascend", "c_impl: ", "d_impl: cpu ascend", "e_impl: ", "f_impl: cuda"]
    );
    let run = ops(&Sandbox::with(&files), "ops.cpp").succeeds();
    let place = json!([{ "backends": ["cuda", "rocm"], "device": "CUDA", "file": "ops.cpp", "line": 6 }]);
    assert_eq!(run.records("op")[0]["implementations"], place);
}

#[test]
fn torchs_libraries_are_read_in_their_usual_spellings() {
    let macros = "#define LIBRARY_EXPAND(name, module) TORCH_LIBRARY_FRAGMENT(name, module)\n\
                  #define ON_CPU(name) m.impl(#name, name)\n";
    let source = r#"TORCH_LIBRARY(lib, m) {
          m.def(TORCH_SELECTIVE_SCHEMA("lib::a(Tensor x) "
                                       "-> Tensor"));
          m.def("bare(Tensor x) -> Tensor", {at::Tag::pt2_compliant_tag});
          m.def("version", &version);
        }
        TORCH_LIBRARY_IMPL(lib, CPU, m) {
          m.impl(
              TORCH_SELECTIVE_NAME("lib::a"), TORCH_FN(a));
          m.impl("b.out", [](int x) { return other.impl("no", x); }).impl("c", c<1, 2>);
          ON_CPU(d);
        }
        TORCH_LIBRARY_IMPL(lib, CUDA, library) { library.impl("a", &a); }
        TORCH_LIBRARY_IMPL(lib, HIP, m) { m.impl("c", &c); }
        TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) { m.impl("add.Tensor", &add); }
        TORCH_LIBRARY_IMPL(lib, XLA, m) { m.impl("d", &d); }
        TORCH_LIBRARY_IMPL(lib, Autograd, m) { m.impl("bare", &bare); }
        TORCH_LIBRARY_IMPL(lib, CompositeImplicitAutograd, m) { m.impl("e", &e); }
        TORCH_LIBRARY_IMPL(_, NPU, m) { m.fallback(f); }
        LIBRARY_EXPAND(lib, ops) {
          ops.impl("f", torch::kCUDA, &f);
        #ifndef USE_ROCM
          ops.impl("g", torch::dispatch(c10::DispatchKey::CUDA, &g));
        #endif
        }
        PYBIND11_MODULE(ext, m) { m.def("python_only", &f); }"#;
    let wanted = [
        "aten::add.Tensor: ascend",
        "lib::a: cpu cuda rocm",
        "lib::b.out: cpu",
        "lib::bare: ",
        "lib::c: cpu rocm",
        "lib::d: cpu ascend",
        "lib::e: cpu cuda rocm ascend",
        "lib::f: cuda rocm",
        "lib::g: cuda",
        "lib::version: cpu cuda rocm ascend",
    ];
    assert_eq!(rows(&[("macros.h", macros), ("ops.cu", source)]), wanted);
}

#[test]
fn a_tree_with_no_operators_meets_no_requirement() {
    let sandbox = Sandbox::with(&[("src/old/a.cpp", "REGISTER_NPU_IMPL(a, f);"), ("src/k.cu", KERNEL)]);
    ops(&sandbox, "src").args(&["--require", "ascend"]).succeeds();
    ops(&sandbox, "src").args(&["--exclude", "old"]).succeeds().says("no-operators", &["TORCH_LIBRARY_IMPL"]);
    sandbox.write("src/kernelwright.toml", "schema = 1\n[target.k]\nsources = [\"k.cu\"]\nexclude = [\"old\"]\n");
    ops(&sandbox, "src").args(&["--require", "ascend"]).exits(1).says("no-operators", &["ascend"]);
    ops(&sandbox, "nowhere").exits(2);
}

#[test]
#[ignore = "needs PyPI, for mmcv's sources"]
fn mmcv_2_0_1_lacks_rotated_roi_align_on_ascend() {
    let sandbox = Sandbox::with(&[]);
    // pip runs a source archive's setup.py, and mmcv's needs an older setuptools.
    sandbox.tool("python3", &["-m", "venv", "env"]);
    let pip = sandbox.path("env/bin/pip");
    sandbox.tool(&pip, &["install", "setuptools<80", "wheel", "packaging"]);
    sandbox.tool(&pip, &["download", "--no-deps", "--no-binary", ":all:", "--no-build-isolation", "mmcv==2.0.1"]);
    sandbox.tool("tar", &["xf", "mmcv-2.0.1.tar.gz"]);

    let run = ops(&sandbox, "mmcv-2.0.1/mmcv/ops/csrc").args(&["--require", "ascend"]).exits(1);
    let backends = coverage(run.says("missing-operator", &["`roi_align_rotated_forward_impl`"]));
    assert_eq!(backends["nms_impl"], "cpu cuda rocm ascend");
    assert_eq!(backends["roi_align_forward_impl"], "cpu cuda rocm ascend");
    assert_eq!(backends["roi_align_rotated_forward_impl"], "cpu cuda rocm");
    assert_eq!(run.places("error").len(), backends.values().filter(|on| !on.contains("ascend")).count());
}
