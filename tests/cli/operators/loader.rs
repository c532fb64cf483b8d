//! `kw_load`, which refuses a library by its stamp.

use super::*;

/// The header must suit strict C and C++ alike.
pub fn loader(sandbox: &Sandbox, library: &str) -> PathBuf {
    let (folder, source) = (Path::new(library).parent().unwrap(), in_repository("fixtures/operator-dispatch/load.c"));
    for language in [["-xc++", "-std=c++11"], ["-xc", "-std=c99"]] {
        let flags = ["-O1", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", folder.to_str().unwrap(), &source];
        sandbox.tool("gcc", &[&language[..], &flags, &["-ldl", "-o", "load"]].concat());
    }
    sandbox.path("load")
}

fn build(sandbox: &Sandbox, backend: &str, archs: &[&str]) -> String {
    sandbox.build_at("src", backend).args(&["--op", "abs"]).args(archs).succeeds().artifact()
}

#[test]
fn a_library_loads_only_where_the_vendors_rules_let_it_run() {
    let sandbox = kernels();
    for (backend, archs, runs, refused) in [
        ("cuda", "sm_80,sm_90a", "sm_80 sm_86 8.9 sm_90", "sm_75 sm_87 sm_100 sm_120"),
        ("cuda", "compute_86,sm_75", "sm_75 sm_86 sm_87 sm_120", "sm_70 sm_80"),
        (
            "rocm",
            "gfx803,gfx90a:xnack-,gfx908:xnack+",
            "gfx803 gfx90a gfx90a:sramecc+:xnack- gfx908:xnack+",
            "gfx90a:xnack+ gfx908 gfx900 gfx1030",
        ),
    ] {
        let library = build(&sandbox, backend, &["--arch", archs]);
        let load = loader(&sandbox, &library);
        for (devices, status) in [(runs, 0), (refused, 1)] {
            for device in devices.split(' ') {
                let cure = format!(
                    "rebuild it with: kernelwright build --target kernels --backend {backend} --arch {device}\n"
                );
                let printed = sandbox.tool(&load, &[&library, backend, device]);
                assert!(if status == 0 { printed == "7\n" } else { printed.ends_with(&cure) }, "{device}: {printed}");
                sandbox.kernelwright(&["inspect", &library, "--for", device]).exits(status);
            }
        }
        let printed = sandbox.tool(&load, &[&library, "ascend", "Ascend910B2"]);
        assert!(
            printed.contains(&format!("built for {backend} "))
                && printed.contains("--backend ascend --arch Ascend910B2")
        );
    }
}

#[test]
fn a_refused_library_runs_none_of_its_code_and_other_files_get_a_reason() {
    let sandbox = kernels();
    sandbox.write("src/cpu/noisy.cpp", "#include <stdio.h>\nstatic int noise = puts(\"loaded\");\n");
    let library = build(&sandbox, "cpu", &[]);
    let load = loader(&sandbox, &library);
    let bytes = std::fs::read(&library).unwrap();
    sandbox.write("whole.so", &bytes);
    assert_eq!(sandbox.tool(&load, &["whole.so", "cpu"]), "loaded\n7\n");
    assert_eq!(
        sandbox.tool(&load, &["whole.so", "cuda", "sm_80"]),
        "whole.so was built for cpu, not for cuda sm_80; \
         rebuild it with: kernelwright build --target kernels --backend cuda --arch sm_80\n"
    );
    assert!(sandbox.tool(&load, &["absent.so", "cpu"]).starts_with("cannot open absent.so"));
    assert!(sandbox.tool(&load, &["load", "cpu"]).contains("has no stamp"));
    for length in [0, 40, 100, 1000, bytes.len() / 2] {
        sandbox.write("cut.so", &bytes[..length]);
        assert_eq!(sandbox.tool(&load, &["cut.so", "cpu"]), "cut.so is not a whole 64-bit shared library\n");
    }
}
