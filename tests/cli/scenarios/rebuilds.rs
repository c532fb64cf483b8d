//! Exactly what changed is rebuilt.

use crate::support::*;

#[test]
fn s01_header_edits_recompile_exactly_their_dependants() {
    for backend in GPUS {
        let sandbox = Sandbox::with(&[
            ("src/deep.cu", "#include \"outer_cuda.cuh\"\n"),
            ("src/outer_cuda.cuh", "#include \"inner.cuh\"\n"),
            ("src/inner.cuh", "#pragma once\n"),
            ("src/device.cu", "#ifdef __CUDA_ARCH__\n#include \"device_only.cuh\"\n#endif\n"),
            ("src/device_only.cuh", "#pragma once\n"),
        ]);
        assert_eq!(sandbox.build(backend).succeeds().compiled(), 2);
        for header in ["src/inner.cuh", "src/device_only.cuh"] {
            sandbox.append(header, "#error edited\n");
            let run = sandbox.build(backend).arg("--keep-going").exits(1);
            assert_eq!((run.compiled(), run.places("error")), (1, vec![format!("compile-error {header}:2")]));
            sandbox.write(header, "#pragma once // mended\n");
            assert_eq!(sandbox.build(backend).succeeds().compiled(), 1);
        }
    }
}

#[test]
fn s02_rebuilds_exactly_when_needed() {
    for (backend, archs, reordered) in
        [("rocm", "gfx803,gfx90a", "gfx90a,gfx803"), ("cuda", "sm_80,sm_90", "sm_90,sm_80")]
    {
        let sandbox = Sandbox::with(&[
            ("old.h", "// old\n"),
            ("src/value.h", "// new\n"),
            ("src/a.cu", &format!("#include \"value.h\"\n{KERNEL}")),
        ]);
        sandbox.tool("touch", &["-d", "2001-01-01", "old.h"]);
        let logging = format!("echo \"$*\" >> {}", sandbox.path("calls").display());
        let wrapper = sandbox.wrap(backend, &logging);
        let build = |archs| sandbox.build_at("src", backend).args(&["--arch", archs]).through(&wrapper);

        assert_eq!(build(archs).succeeds().compiled(), 1);
        let outputs = || {
            sandbox
                .snapshot("out")
                .into_iter()
                .filter(|(path, _)| {
                    !path.to_string_lossy().contains("/.ninja") && !path.ends_with(".kernelwright-unchanged")
                })
                .collect::<Vec<_>>()
        };
        let before = (sandbox.read("calls"), outputs());
        assert_eq!(build(archs).succeeds().compiled() + build(reordered).succeeds().compiled(), 0);
        assert!(before == (sandbox.read("calls"), outputs()), "a repeated build ran a compiler or touched a file");

        let changed = || build(arch(backend)).arg("-DNEW");
        assert_eq!(build(arch(backend)).succeeds().compiled(), 1, "an architecture");
        assert_eq!(changed().succeeds().compiled(), 1, "a define");
        sandbox.wrap(backend, &format!("{logging} # another release"));
        assert_eq!(changed().succeeds().compiled(), 1, "the compiler");
        sandbox.tool("cp", &["-p", "old.h", "src/value.h"]);
        assert_eq!(changed().succeeds().compiled(), 1, "an older file");
    }
}

#[test]
fn s03_deleted_and_shadowed_files_take_effect() {
    for backend in BACKENDS {
        let (kept, gone) = (format!("src/kept.{}", suffix(backend)), format!("src/gone.{}", suffix(backend)));
        let sandbox = Sandbox::with(&[
            (&kept, "#include <name.h>\nextern \"C\" void NAME() {}\n"),
            (&gone, "extern \"C\" void from_deleted_source() {}\n"),
            ("src/late/name.h", "#define NAME from_late_header\n"),
            ("src/early/other.h", ""),
        ]);
        let build = || sandbox.build(backend).args(&["--kind", "static", "-I", "src/early", "-I", "src/late"]);
        let symbols = || sandbox.tool("nm", &[&build().succeeds().artifact()]);
        assert!(["from_late_header", "from_deleted_source"].iter().all(|name| symbols().contains(name)));

        sandbox.remove(&gone);
        assert!(!symbols().contains("from_deleted_source"));
        sandbox.write("src/early/name.h", "#define NAME from_early_header\n");
        assert!(symbols().contains("from_early_header"));
        sandbox.remove("src/early/name.h");
        sandbox.remove("src/late/name.h");
        assert_eq!(
            build().exits(1).says("missing-header", &["name.h"]).places("error"),
            [format!("missing-header {kept}:1")]
        );
    }
}
