//! `inspect`, on what the real compilers make.

mod damage;
mod stamp;
mod vendors;

use serde_json::{Value, json};

use crate::support::*;

const SOURCE: &str = "#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n#endif\n\
    __device__ __noinline__ int helper(int x) { return 3 * x; }\n\
    __global__ void NAME(int* p) { *p = helper(*p); }\n";
/// An image as Ascend's compiler lays it out, but for its machine number.
const ASCEND_IMAGE: &str =
    r#"asm(".section .ascend.meta.add_mix_aiv\n.byte 1\n.section .ascend.meta.add_mix_aic\n.byte 1");"#;

impl Sandbox {
    /// Runs a compiler on a source whose one kernel is `kernel`.
    fn compile(&self, compiler: impl AsRef<std::path::Path>, kernel: &str, flags: &str, output: &str) {
        self.write("unit.cu", SOURCE.replace("NAME", kernel).replace("helper", &format!("{kernel}_helper")));
        self.tool(compiler, &flags.split(' ').chain(["unit.cu", "-o", output]).collect::<Vec<_>>());
    }

    fn inspect(&self, file: &str) -> Call {
        self.kernelwright(&["inspect", file, "--message-format", "json"])
    }

    #[track_caller]
    fn artifact(&self, file: &str) -> Value {
        let [artifact] = self.inspect(file).succeeds().records("artifact").try_into().unwrap();
        artifact
    }

    /// Its backends, architectures and kernels.
    #[track_caller]
    fn code_in(&self, file: &str) -> Value {
        let artifact = self.artifact(file);
        json!([artifact["backends"], artifact["archs"], artifact["kernels"]])
    }

    #[track_caller]
    fn judge(&self, file: &str, device: &str, status: i32) -> Run {
        self.inspect(file).args(&["--for", device]).exits(status)
    }

    fn bytes(&self, path: &str) -> Vec<u8> {
        std::fs::read(self.path(path)).unwrap()
    }

    fn zip(&self, wheel: &str, members: &[&str]) {
        self.tool("python3", &[&["-m", "zipfile", "-c", wheel], members].concat());
    }

    /// A host object that holds a file in a section.
    fn embed(&self, file: &str, section: &str, output: &str) {
        self.write("embed.cpp", format!(r#"asm(".section {section},\"a\"\n.incbin \"{file}\"\n.text");"#));
        self.tool("g++", &["-c", "embed.cpp", "-o", output]);
    }

    fn ascend_image(&self, output: &str) {
        self.write("image.cpp", ASCEND_IMAGE);
        self.tool("g++", &["-c", "image.cpp", "-o", output]);
        let mut image = self.bytes(output);
        image[18..20].copy_from_slice(&0x1029_u16.to_le_bytes());
        self.write(output, image);
    }
}

/// Wraps a bundle as `--offload-compress` does, with zlib.
fn compressed_bundle(version: u16, bundle: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    std::io::Read::read_to_end(&mut flate2::read::ZlibEncoder::new(bundle, Default::default()), &mut packed).unwrap();
    let sizes = match version {
        1 => (bundle.len() as u32).to_le_bytes().to_vec(),
        2 => [24 + packed.len(), bundle.len()].map(|size| (size as u32).to_le_bytes()).concat(),
        _ => [32 + packed.len(), bundle.len()].map(|size| (size as u64).to_le_bytes()).concat(),
    };
    [b"CCOB".as_slice(), &version.to_le_bytes(), &[0; 2], &sizes, &[0; 8], &packed].concat()
}

#[test]
fn reads_each_of_nvccs_outputs() {
    let (sandbox, nvcc) = (Sandbox::with(&[]), real_compiler("cuda"));
    sandbox.compile(&nvcc, "fill", "-ptx -arch=sm_80", "a.ptx");
    assert_eq!(sandbox.code_in("a.ptx"), json!([["cuda"], ["compute_80"], ["_Z4fillPi"]]));
    for (flags, format, arch) in [
        ("-cubin -arch=sm_90a", "cubin", "sm_90a"),
        ("-fatbin -arch=sm_80 -Xfatbin=-compress-all --compress-mode=speed", "fat-binary", "sm_80"),
        ("-dc -arch=sm_80 --compress-mode=size", "object", "sm_80"),
    ] {
        sandbox.compile(&nvcc, "fill", flags, "out");
        assert_eq!(sandbox.code_in("out"), json!([["cuda"], [arch], ["_Z4fillPi"]]), "{flags}");
        assert_eq!(sandbox.artifact("out")["format"], format);
    }
    let text = sandbox.kernelwright(&["inspect", "out"]).succeeds().stdout;
    assert!(
        ["sm_80", "compute_80", "PTX", "compressed", "fill(int*)"].iter().all(|word| text.contains(word)),
        "{text}"
    );

    sandbox.judge("out", "9.0", 0);
    sandbox.judge("out", "sm_75", 1).says("wrong-arch", &["sm_80", "8.0 or later", "--arch sm_75"]);
    sandbox.judge("out", "gfx90a", 1).says("wrong-arch", &["none for rocm"]);
    sandbox.judge("out", "sm_8", 2).says("unknown-arch", &["sm_8"]);
    sandbox.embed("a.ptx", ".rodata", "loader.o");
    assert_eq!(sandbox.code_in("loader.o"), sandbox.code_in("a.ptx"));
}

#[test]
fn a_long_name_is_cut_unless_all_are_asked_for() {
    let (sandbox, name) = (Sandbox::with(&[]), "k".repeat(300));
    sandbox.compile(real_compiler("cuda"), &name, "-ptx -arch=sm_80", "a.ptx");
    let inspect = || sandbox.kernelwright(&["inspect", "a.ptx"]);
    assert!(inspect().succeeds().stdout.contains(&format!(" {}…\n", &name[..200])));
    assert!(inspect().arg("--all-kernels").succeeds().stdout.contains(&format!("{name}(int*)")));
}

#[test]
fn reads_each_of_hipccs_outputs() {
    let (sandbox, hipcc) = (Sandbox::with(&[]), real_compiler("rocm"));
    let wanted = json!([["rocm"], ["gfx90a:xnack-"], ["_Z4fillPi"]]);
    for flags in ["-fgpu-rdc", "--cuda-device-only --no-gpu-bundle-output", "--cuda-device-only"] {
        sandbox.compile(&hipcc, "fill", &format!("--offload-arch=gfx90a:xnack- -c {flags}"), "out");
        assert_eq!(sandbox.code_in("out"), wanted, "{flags}");
    }
    sandbox.judge("out", "gfx90a:xnack-", 0);
    sandbox.judge("out", "gfx90a:xnack+", 1).says("wrong-arch", &["xnack to be off"]);
    assert_eq!(sandbox.judge("out", "gfx90a", 0).records("verdict")[0]["conditional"], true);

    let bundles = [1, 2, 3, 1].map(|version| compressed_bundle(version, &sandbox.bytes("out")));
    sandbox.write("bundles", bundles.join([0; 5].as_slice()));
    sandbox.embed("bundles", ".hip_fatbin", "packed.o");
    assert_eq!(sandbox.code_in("packed.o"), wanted);
    assert_eq!(sandbox.artifact("packed.o")["images"][0]["count"], 4);
}

#[test]
fn every_kernel_of_an_archive_or_a_wheel_counts() {
    let (sandbox, nvcc) =
        (Sandbox::with(&[("host.cpp", "int f() { return 1; }"), ("a.py", "")]), real_compiler("cuda"));
    sandbox.compile(
        &nvcc,
        "both",
        "-c -Xcompiler=-fPIC -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90",
        "a.o",
    );
    sandbox.compile(&nvcc, "late", "-c -Xcompiler=-fPIC -gencode=arch=compute_90,code=sm_90", "b.o");
    sandbox.tool("g++", &["-c", "-fPIC", "host.cpp"]);
    // This adds a module with no kernel.
    sandbox.tool(&nvcc, &["-dlink", "-arch=sm_75", "-Xcompiler=-fPIC", "host.o", "-o", "link.o"]);
    sandbox.write("lib/.keep", "");
    for (tool, words) in [("ar", ["rcs", "all.a"]), ("ar", ["rcsT", "lib/thin.a"]), ("g++", ["-shared", "-oall.so"])] {
        sandbox.tool(tool, &[&words[..], &["a.o", "b.o", "host.o", "link.o"]].concat());
    }
    sandbox.zip("all.whl", &["a.py", "all.a", "all.so", "host.o"]);
    for file in ["all.a", "lib/thin.a", "all.so", "all.whl"] {
        assert_eq!(sandbox.code_in(file), json!([["cuda"], ["sm_75", "sm_80", "sm_90"], ["_Z4bothPi", "_Z4latePi"]]));
        sandbox.judge(file, "sm_90", 0);
        sandbox.judge(file, "sm_86", 1).says("wrong-arch", &["in part", "only 1 of its 2 kernels", "late(int*)"]);
        sandbox.judge(file, "sm_75", 1);
    }
    let members = &sandbox.artifact("all.whl")["members"];
    assert_eq!((&members[1]["file"], &members[1]["archs"]), (&json!("all.a(b.o)"), &json!(["sm_90"])));

    assert_eq!(sandbox.code_in("host.o"), json!([[], [], []]));
    sandbox.judge("host.o", "sm_80", 1).says("wrong-arch", &["no device code"]);
    sandbox.remove("b.o");
    sandbox.inspect("lib/thin.a").exits(1).says("unknown-format", &["b.o", "thin archive"]);
}

#[test]
fn finds_ascend_images_in_any_section() {
    let sandbox = Sandbox::with(&[]);
    sandbox.ascend_image("image");
    for section in [".aicore_binary", "__aicore_rel_binary", ".data"] {
        sandbox.embed("image", section, "host.o");
        assert_eq!(sandbox.code_in("host.o"), json!([["ascend"], [], ["add"]]), "{section}");
    }
    sandbox.judge("host.o", "sm_80", 1).says("wrong-arch", &["ascend"]);
    assert_eq!(sandbox.judge("host.o", "Ascend310P3", 0).records("verdict")[0]["conditional"], true);

    sandbox.embed("image", ".ascend.kernel.ascend910b2.kernels", "host.o");
    assert_eq!(sandbox.artifact("host.o")["archs"], json!(["Ascend910B2"]));
    for (soc, status) in [("ASCEND910B4", 0), ("Ascend910B", 1), ("Ascend310P3", 1), ("Ascend910B9", 2)] {
        sandbox.judge("host.o", soc, status);
    }
}

#[test]
fn what_is_no_binary_is_an_error() {
    let sandbox = Sandbox::with(&[("notes.txt", "sm_80"), ("empty.so", "")]);
    sandbox.inspect("notes.txt").exits(1).says("unknown-format", &[]);
    sandbox.inspect("empty.so").exits(1).says("damaged-binary", &["empty"]);
    sandbox.inspect("nothing.so").exits(2).says("no-such-path", &["nothing.so"]);
    sandbox.inspect(".").exits(2).says("no-such-path", &["folder"]);
    sandbox.tool("mkfifo", &["pipe"]);
    sandbox.inspect("pipe").exits(1).says("io", &["regular file"]);
}
