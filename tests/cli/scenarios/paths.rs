//! Folders and names of every kind.

use crate::support::*;

#[test]
fn s04_include_folders_are_searched_in_order_from_anywhere() {
    let unit = "#include \"twice.h\"\n#include <named_cuda.h>\n#include \"outside_cuda.h\"\n\
                static_assert(kTwice == 1 && kNamed == 2 && sizeof(Outside) == sizeof(void*), \"order\");\n";
    for backend in GPUS {
        let sandbox = Sandbox::with(&[
            ("src/a.cu", unit),
            ("src/z_first/twice.h", "constexpr int kTwice = 1;"),
            ("src/a_second/twice.h", "constexpr int kTwice = 9;"),
            ("src/cuda/named_cuda.h", "constexpr int kNamed = 2;"),
            ("elsewhere/cuda/outside_cuda.h", "using Outside = cudaStream_t;"),
        ]);
        let build = || {
            let mut call = sandbox.build_at("../src", backend).for_one_arch(backend).args(&[
                "--out",
                "../src/build",
                "-I",
                "../src/z_first",
                "-I",
            ]);
            call.0.current_dir(sandbox.path("elsewhere"));
            call.arg(sandbox.path("src/a_second")).args(&["-I../src/cuda", "-Icuda"])
        };
        assert_eq!(build().succeeds().compiled(), 1);
        let files = sandbox.files("src");
        assert_eq!(build().succeeds().compiled(), 0);
        assert_eq!(sandbox.files("src"), files);
    }
}

#[test]
fn s05_sources_with_the_same_name_all_arrive() {
    let names = ["src/a/op.cu", "src/b/op.cu", "src/a/op.cpp", "src/a_op.cu", "op.cu"];
    let sandbox = Sandbox::with(&[(
        "src/kernelwright.toml",
        "schema = 1\n[target.ops]\nsources = [\"**/*op.c*\", \"../op.cu\"]\n",
    )]);
    for (index, name) in names.iter().enumerate() {
        sandbox.write(name, format!("extern \"C\" void op_{index}() {{}}\n"));
    }
    let outside = || sandbox.snapshot("").into_iter().filter(|(path, _)| !path.starts_with("out")).collect::<Vec<_>>();
    let before = outside();
    for (backend, kind) in GPUS.iter().flat_map(|backend| [(backend, "shared"), (backend, "static")]) {
        let symbols = sandbox.tool("nm", &[&sandbox.build(backend).args(&["--kind", kind]).succeeds().artifact()]);
        assert!((0..names.len()).all(|index| symbols.contains(&format!("T op_{index}"))), "{symbols}");
    }
    assert_eq!(outside(), before);
}

#[test]
fn s10_awkward_paths_build_and_then_stay_built() {
    const ODD: &str = "a b$c:d#e,é'f&g";
    for backend in BACKENDS {
        let (source, header) =
            (format!("{ODD}/$(touch RAN) `touch RAN`/{ODD}.{}", suffix(backend)), format!("{ODD}/inc,{ODD}/{ODD}.h"));
        let plain = format!("{ODD}/plain.{}", suffix(backend));
        let code = if backend == "cpu" { "" } else { KERNEL };
        let sandbox = Sandbox::with(&[
            (&source, &format!("#include \"{ODD}.h\"\n{code}")),
            (&header, "\n"),
            (&plain, "#include \"é h.h\"\n"),
        ]);
        sandbox.write(&format!("{ODD}/é h.h"), "\n");

        // A real toolkit, really at such a path: its files are linked one by one.
        let compiler = real_compiler(backend);
        let toolkit = match backend {
            "cuda" => {
                sandbox.tool(
                    "cp",
                    &["-rs", compiler.ancestors().nth(2).unwrap().to_str().unwrap(), &format!("kit {ODD}")],
                );
                sandbox
                    .tool("cp", &["--remove-destination", compiler.to_str().unwrap(), &format!("kit {ODD}/bin/nvcc")]);
                ("CUDA_HOME", sandbox.path(&format!("kit {ODD}")))
            }
            _ => {
                let script =
                    sandbox.script(&format!("kit {ODD}/bin/hipcc"), &format!("exec '{}' \"$@\"", compiler.display()));
                if backend == "cpu" { ("CXX", script) } else { ("ROCM_PATH", sandbox.path(&format!("kit {ODD}"))) }
            }
        };
        let build = || {
            sandbox
                .build_at(ODD, backend)
                .for_one_arch(backend)
                .args(&["--out", &format!("out {ODD}")])
                .through(&toolkit)
        };
        assert_eq!(build().succeeds().compiled(), 2);
        assert_eq!(build().succeeds().compiled(), 0);
        sandbox.append(&header, "#error edited\n");
        assert_eq!(build().exits(1).places("error"), [format!("compile-error {header}:2")]);
        assert_eq!(sandbox.tool("find", &[".", "-name", "RAN"]), "", "a shell ran part of a path");
    }
}

#[test]
fn s10_a_build_folder_that_nvcc_would_execute_is_refused() {
    let sandbox = Sandbox::with(&[("src/a.cu", KERNEL)]);
    sandbox.build("cuda").args(&["--out", "o$(touch RAN)"]).exits(2).says("unusable-path", &["--out"]);
    assert_eq!(sandbox.files(""), ["src/a.cu"]);
}

#[test]
fn s13_long_commands_and_names() {
    const SOURCES: usize = 1500;
    for backend in BACKENDS {
        let suffix = suffix(backend);
        let sandbox = Sandbox::with(&[("empty.c", "static int unused;")]);
        let target = "t".repeat(60);
        sandbox.write("src/kernelwright.toml", format!("schema = 1\n[target.{target}]\nsources = [\"*.{suffix}\"]\n"));
        sandbox.write(
            &format!("src/{}.{suffix}", "n".repeat(249 - suffix.len())),
            "extern \"C\" void from_long_name() {}\n",
        );
        (0..SOURCES).for_each(|index| sandbox.write(&format!("src/copy_{index}_{}.{suffix}", "x".repeat(60)), ""));
        sandbox.tool("gcc", &["-c", "empty.c"]);
        let copying = format!(
            "case $out in *copy_*) echo \"$out:\" > \"$out.d\"; exec cp {} \"$out\";; esac",
            sandbox.path("empty.o").display()
        );
        let wrapper = sandbox.wrap(backend, &copying);
        for kind in ["shared", "static"] {
            let artifact = sandbox.build(backend).args(&["--kind", kind]).through(&wrapper).succeeds().artifact();
            assert!(sandbox.tool("nm", &[&artifact]).contains("T from_long_name"));
        }
        let archive = format!("out/{backend}-release/lib{target}.a");
        let members = sandbox.tool("ar", &["t", &archive]);
        assert_eq!(members.lines().filter(|name| *name != "kernelwright-stamp.o").count(), SOURCES + 1);
        assert!(sandbox.read(&format!("out/{backend}-release/linked/{target}/lib{target}.so.rsp")).len() > 128 * 1024);
    }
}
