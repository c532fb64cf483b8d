//! `[layout.BACKEND]`.

use super::*;

const MANIFEST: &str = "src/kernelwright.toml";
const CPU_TABLE: &str = "[layout.cpu]\ndefault = \"NCHW\"\nconv2d = \"ND\"";

fn with_layouts(tables: &str) -> Sandbox {
    let sandbox = kernels();
    let manifest = sandbox.read(MANIFEST);
    sandbox.write(MANIFEST, format!("{}{tables}", manifest.split_once("[layout.").unwrap().0));
    sandbox
}

#[test]
fn nd_allocates_in_the_default_layout_and_every_layout_gives_the_same_values() {
    let sandbox = kernels();
    let mut table = CPU_TABLE;
    for (next, allocated) in [
        (CPU_TABLE, "NCHW "),
        ("[layout.cpu]\ndefault = \"NHWC\"\nconv2d = \"ND\"", "NHWC "),
        ("[layout.cpu]\ndefault = \"ND\"\nconv2d = \"ND\"", "NCHW "),
        ("[layout.cpu]\ndefault = \"NCHW\"\nconv2d = \"NHWC\"", "NHWC "),
    ] {
        edit(&sandbox, MANIFEST, std::mem::replace(&mut table, next), next);
        let library = sandbox.build("cpu").args(&["--op", "conv2d"]).succeeds().artifact();
        // The sanitizer finds a converted copy that is leaked or freed twice.
        let printed = output_of(&sandbox, "operator-dispatch/conv2d.c", &library, &["-fsanitize=address"]);
        assert_eq!(printed, allocated.repeat(4), "{table}");
    }
}

#[test]
fn the_emulator_takes_cudas_layout_for_the_gpu_alone() {
    let sandbox = with_layouts("[layout.cuda]\ndefault = \"NHWC\"\n[layout.emulator]\nconv2d = \"ND\"\n");
    sandbox.write(
        "src/cuda/main.cu",
        r#"#include <stdio.h>
        #include "kernels.h"
        int main() {
          float* ones;
          cudaMallocManaged(&ones, 4 * sizeof(float));
          for (int i = 0; i < 4; ++i) ones[i] = i + 1;
          const kw_tensor input = {ones, KW_NCHW, {1, 2, 1, 2}}, weight = {ones, KW_NCHW, {2, 2, 1, 1}};
          for (int device = KW_CPU; device <= KW_GPU; ++device) {
            kw_tensor output = {};
            if (kw_conv2d({kw_device(device), 0}, {1, 1, 0, 0, 1, 1, 1}, &input, &weight, 0, &output)) return 1;
            float v[4];
            cudaMemcpy(v, output.data, sizeof v, device == KW_GPU ? cudaMemcpyDeviceToHost : cudaMemcpyHostToHost);
            printf("%s %g %g %g %g\n", output.layout == KW_NHWC ? "NHWC" : "NCHW", v[0], v[1], v[2], v[3]);
          }
        }"#,
    );
    let flags = ["--arch", "wave32", "--kind", "executable", "--op", "conv2d"];
    let program = sandbox.build_at("src", "emulator").args(&flags).succeeds().artifact();
    assert_eq!(sandbox.tool(program, &[]), "NCHW 7 10 15 22\nNHWC 7 15 10 22\n");
}

#[test]
fn mistakes_are_manifest_errors_from_every_verb() {
    for (tables, words) in [
        ("[layout.ascend]\nconv2dd = \"ND\"", &["unknown operator `conv2dd`", "`conv2d`?"][..]),
        ("[layout.cuda]\ndefualt = \"NCHW\"", &["`default`?"]),
        ("[layout.rocm]\nconv2d = \"NHCW\"", &["unknown layout `NHCW`", "`NCHW`?"]),
        ("[layout.cpu]\ndefault = \"nhwc\"", &["`NHWC`?"]),
        ("[layout.cpu]\nconv2d = \"preserve\"", &["`ND`"]),
        ("[layout.ascend]\nconv2d = \"NLC\"", &["rank 3", "rank 4", "`NHWC`?"]),
        ("[layout.ascend]\nconv2d = \"ND\"\ndefault = \"NDHWC\"", &["default layout", "rank 5", "`conv2d`"]),
        ("[layout.emulator]\ndefault = \"NCL\"", &["rank 3", "`NCHW`?"]),
        ("[layout.cuda]\nnms = \"NHWC\"", &["`nms` takes no tensor"]),
    ] {
        let sandbox = with_layouts(tables);
        let place = format!("bad-manifest {MANIFEST}:{}", sandbox.read(MANIFEST).lines().count());
        let matrix = sandbox.kernelwright(&["matrix", "src", "--message-format", "json"]);
        for call in [sandbox.build("cpu"), ops(&sandbox, "src"), sandbox.hipify(), matrix] {
            assert_eq!(call.exits(2).says("bad-manifest", words).places("error"), [place.as_str()], "{tables}");
        }
    }
}

#[test]
fn a_manifest_that_declares_no_operators_may_name_any() {
    let manifest =
        "schema = 1\n[target.ext]\nsources = [\"a.cpp\"]\n[layout.cpu]\ndefault = \"NCHW\"\nconv2d = \"ND\"\n";
    let sandbox = Sandbox::with(&[(MANIFEST, manifest), ("src/a.cpp", "")]);
    sandbox.build("cpu").arg("--dry-run").succeeds().says("layout-unused", &["`operators`"]);
    edit(&sandbox, MANIFEST, "\"ND\"", "\"NDWHC\"");
    sandbox.build("cpu").exits(2).says("bad-manifest", &["`NDHWC`?"]);
}
