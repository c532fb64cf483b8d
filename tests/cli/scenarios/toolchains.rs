//! Architectures, host compilers, and several toolkits on one machine.

use serde_json::json;

use crate::support::*;

#[test]
fn s06_architectures_come_from_the_first_source_that_has_any() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let no_gpu = sandbox.script("no-gpu/nvidia-smi", "exit 9");
    let gpu = sandbox.script("gpu/nvidia-smi", "echo 8.6; echo 8.6");
    let chosen = |smi: &std::path::Path, call: Call| {
        let path = format!("{}:{}", smi.parent().unwrap().display(), extra("PATH").display());
        let run = call.arg("--dry-run").env("PATH", path).succeeds();
        (run.finished()["archs"].clone(), run.stderr)
    };
    let check = |(archs, text): (_, String), wanted, origin| {
        assert!(archs == wanted && text.contains(origin), "{archs} {text}")
    };
    let build = || sandbox.build_at("src", "cuda");
    check(chosen(&no_gpu, build()), json!(["sm_80", "sm_90"]), "default");
    check(chosen(&gpu, build()), json!(["sm_86"]), "GPU");
    sandbox.write("src/kernelwright.toml", "schema = 1\n[target.t.cuda]\nsources = [\"a.cu\"]\narchs = [\"sm_89\"]\n");
    check(chosen(&gpu, build()), json!(["sm_89"]), "manifest");
    check(
        chosen(&gpu, build().env("TORCH_CUDA_ARCH_LIST", "Turing;9.0")),
        json!(["sm_75", "sm_90"]),
        "TORCH_CUDA_ARCH_LIST",
    );
    check(chosen(&gpu, build().env("CUDAARCHS", "75").args(&["--arch", "8.7"])), json!(["sm_87"]), "--arch");
}

#[test]
fn s06_the_artifact_holds_each_architecture() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let library =
        sandbox.build_at("src", "rocm").env("PYTORCH_ROCM_ARCH", "gfx90a:xnack-;gfx1030").succeeds().artifact();
    assert!(
        holds(&library, "amdhsa--gfx90a:xnack-") && holds(&library, "amdhsa--gfx1030") && !holds(&library, "gfx803")
    );
    let library = sandbox
        .build_at("src", "cuda")
        .args(&["--arch", "9.0a,8.0+PTX"])
        .env("CUDAFLAGS", "--no-compress")
        .succeeds()
        .artifact();
    assert!(holds(&library, "-arch sm_90a") && holds(&library, "-arch sm_80") && holds(&library, ".target sm_80"));
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_CUDA12"]
fn s06_cuobjdump_agrees() {
    let (sandbox, cuda) = (Sandbox::with(&[("src/a.cu", KERNEL)]), extra("KERNELWRIGHT_TEST_CUDA12"));
    let build = || sandbox.build_at("src", "cuda").env("CUDA_HOME", &cuda);
    let library = build().args(&["--arch", "9.0a,8.0+PTX"]).succeeds().artifact();
    let listing = sandbox.tool(cuda.join("bin/cuobjdump"), &["--list-elf", "--list-ptx", &library]);
    let mut images: Vec<_> = listing.lines().filter_map(|line| Some(line.rsplit_once(".sm_")?.1)).collect();
    images.sort_unstable();
    assert_eq!(images, ["80.cubin", "80.ptx", "90a.cubin"]);
    build().args(&["--arch", "sm_80,sm_90a,sm_100f", "--kind", "device-code", "--device-format", "cubin"]).succeeds();
}

#[test]
fn s06_an_architecture_that_the_compiler_lacks_is_refused() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    for (backend, archs, lacking) in
        [("rocm", "gfx90a,gfx999", "gfx999"), ("cuda", "sm_80,sm_20", "sm_20"), ("cuda", "sm_80a", "sm_80a")]
    {
        let run = sandbox.build_at("src", backend).args(&["--arch", archs]).exits(1);
        assert_eq!(run.says("unsupported-arch", &[lacking]).compiled(), 0);
    }
    sandbox.build_at("src", "rocm").args(&["--arch", "sm_80"]).exits(2).says("unknown-arch", &["sm_80", "gfx90a"]);
}

#[test]
fn s07_a_host_compiler_that_nvcc_refuses_is_named_with_its_setting() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    let future = sandbox.script("g++-99", "exec g++ -U__GNUC__ -D__GNUC__=99 \"$@\"");
    for variable in ["CXX", "NVCC_CCBIN"] {
        let run = sandbox.build("cuda").env(variable, &future).exits(1);
        assert_eq!(
            run.says("host-compiler", &["g++-99", variable, "unsupported GNU version"]).places("error").len(),
            1
        );
    }
    sandbox.build("cuda").env("CXX", "g++-404").exits(1).says("bad-variable", &["g++-404", "CXX"]);
}

#[test]
fn s07_host_and_device_sources_share_one_abi_and_standard() {
    let sandbox = Sandbox::with(&[
        (
            "src/name.cu",
            "#include <string>\nstatic_assert(__cplusplus >= 201703L);\nstd::string name() { return \"kernel\"; }\n",
        ),
        (
            "src/main.cpp",
            "#include <string>\n#include <cstdio>\nstd::string name();\nint main() { std::puts(name().c_str()); }\n",
        ),
    ]);
    sandbox.script("ccache", &format!("echo \"$*\" >> {}/launched; exec \"$@\"", sandbox.root.display()));
    for backend in GPUS {
        let build = sandbox.build(backend).args(&["--kind", "executable", "-D_GLIBCXX_USE_CXX11_ABI=0"]);
        let program = build.env("CXX", format!("{} g++ -pipe", sandbox.path("ccache").display())).succeeds().artifact();
        assert_eq!(sandbox.tool(&program, &[]), "kernel\n");
        assert!(
            sandbox.tool("nm", &[&program]).contains("T _Z4namev") && sandbox.read("launched").contains("main.cpp")
        );
    }
}

#[test]
fn s14_an_explicit_toolkit_wins_or_fails_loudly() {
    let sandbox = Sandbox::with(&[
        ("src/a.cu", KERNEL),
        ("src/host.cpp", "#include <cuda_runtime.h>\nint sync_all() { return cudaDeviceSynchronize(); }\n"),
    ]);
    let libraries = GPUS.map(|backend| {
        let wrapper = sandbox.wrap(backend, &format!("touch {}/used-{backend}", sandbox.root.display()));
        let other = toolkit_variable(if backend == "rocm" { "cuda" } else { "rocm" });
        sandbox.build(backend).env(wrapper.0, "/stale").exits(1).says("bad-variable", &[wrapper.0, "/stale"]);
        sandbox.build(backend).env(wrapper.0, &sandbox.root).exits(1).says("bad-variable", &[wrapper.0, "has no bin/"]);
        let library = sandbox.build(backend).through(&wrapper).env(other, "/stale").succeeds().artifact();
        assert!(sandbox.path(&format!("used-{backend}")).exists());
        (library, wrapper)
    });
    let [rocm, cuda] = [0, 1].map(|index| sandbox.tool("readelf", &["-dSW", &libraries[index].0]));
    assert!(
        rocm.contains("libamdhip64")
            && !rocm.contains("nv_fatbin")
            && cuda.contains("nv_fatbin")
            && !cuda.contains("hip")
    );
    assert_eq!(sandbox.build("rocm").through(&libraries[0].1).succeeds().compiled(), 0);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6 and Debian's hipcc"]
fn s14_two_rocm_releases_do_not_mix() {
    let rocm6 = extra("KERNELWRIGHT_TEST_ROCM6").canonicalize().unwrap();
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL), ("src/host.cpp", "#include <cuda_runtime.h>\n")]);
    for (root, soname, other_headers) in
        [(rocm6.as_path(), "so.6", "/usr/include/hip/".into()), ("/usr".as_ref(), "so.5", rocm6.to_string_lossy())]
    {
        let run = sandbox.build("rocm").env("ROCM_PATH", root).succeeds();
        assert_eq!(run.compiled(), 2);
        assert!(sandbox.tool("readelf", &["-d", &run.artifact()]).contains(&format!("libamdhip64.{soname}")));
        let depfiles: Vec<_> = sandbox
            .files("out")
            .into_iter()
            .filter(|file| file.ends_with(".d"))
            .map(|file| sandbox.read(&format!("out/{file}")))
            .collect();
        assert!(
            depfiles.len() == 2
                && depfiles.iter().all(|text| text.contains("hip_runtime.h") && !text.contains(&*other_headers))
        );
    }
}

#[test]
fn a_compiler_that_takes_a_subcommand_gets_it_first() {
    let sandbox = Sandbox::with(&[("src/a.cpp", "int a;")]);
    let driver = sandbox.script("driver", "[ \"$1\" = compile-c++ ] || exit 9; shift; exec g++ \"$@\"");
    assert_eq!(sandbox.build("cpu").env("CXX", format!("{} compile-c++", driver.display())).succeeds().compiled(), 1);
}
