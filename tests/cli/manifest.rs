//! `kernelwright.toml`.

use crate::support::*;

const MANIFEST: &str = r#"schema = 1

[target.ext]
sources = ["host/*.cpp"]
exclude = ["**/parrots*"]
include = ["common"]

[target.ext.cuda]
sources = ["cuda/*.cu"]
include = ["common/cuda"]
defines = ["WITH_GPU", "STREAM=cudaStream_t"]
archs = ["sm_80", "sm_90"]

[target.ext.rocm]
defines = ["HIP_DIFF"]
archs = ["gfx803", "gfx90a"]

[layout.ascend]
default = "NCHW"
"#;

fn project(manifest: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("src/host/a.cpp", ""),
        ("src/host/parrots.cpp", ""),
        ("src/cuda/k.cu", ""),
        ("src/common/cuda/h.cuh", ""),
    ]);
    sandbox.write("src/kernelwright.toml", manifest);
    sandbox
}

fn commands(sandbox: &Sandbox, backend: &str) -> String {
    sandbox.build_at("src", backend).args(&["--dry-run", "--message-format", "human"]).succeeds().stdout
}

#[test]
fn tables_resolve_for_each_backend() {
    let sandbox = project(MANIFEST);
    let words = [
        "a.cpp",
        "parrots",
        "k.cu",
        "k.hip",
        "-DWITH_GPU",
        "-DHIP_DIFF",
        "STREAM=hipStream_t",
        "common/cuda",
        "common/hip",
        "sm_90",
        "gfx803",
    ];
    let present =
        |backend| words.into_iter().filter(|word| commands(&sandbox, backend).contains(word)).collect::<Vec<_>>();
    assert_eq!(present("cpu"), ["a.cpp"]);
    assert_eq!(present("cuda"), ["a.cpp", "k.cu", "-DWITH_GPU", "common/cuda", "sm_90"]);
    assert_eq!(
        present("rocm"),
        ["a.cpp", "k.hip", "-DWITH_GPU", "-DHIP_DIFF", "STREAM=hipStream_t", "common/hip", "gfx803"]
    );
}

#[test]
fn mistakes_are_reported_with_their_line_and_the_nearest_spelling() {
    for (right, wrong, line, words) in [
        ("sources = [\"host", "soruces = [\"host", 4, &["`soruces`", "`sources`"][..]),
        ("ext.rocm]", "ext.rcom]", 14, &["`rcom`", "`rocm`"]),
        ("host/*.cpp", "hots/*.cpp", 4, &["`host/*.cpp`"]),
        ("host/*.cpp", "host/*.cc", 4, &["`host/*.cpp`"]),
        ("host/*.cpp", "host\\\\a.cpp", 4, &["`host/a.cpp`"]),
        ("host/*.cpp", "host/[a.cpp", 4, &["not a glob"]),
        ("**/parrots*", "**/penguins*", 5, &["matches no file"]),
        ("\"common/cuda\"", "\"common/cdua\"", 10, &["`common/cuda`"]),
        ("[\"common\"]", "\"common\"", 6, &["a list"]),
        ("include = [\"common\"]", "kind = \"statik\"", 6, &["`static`"]),
        ("\"HIP_DIFF\"", "\"-DHIP_DIFF\"", 15, &["NAME=VALUE"]),
        ("\"gfx803\"", "\"sm_80\"", 16, &["`sm_80`"]),
        ("schema = 1", "schema = 2\nnew = 1", 1, &["schema 1, not 2"]),
        ("schema = 1", "", 1, &["schema = 1"]),
        ("[target.ext]", "[target.ext", 3, &[]),
        ("layout.ascend", "layout.ascnd", 18, &["`ascend`"]),
    ] {
        let sandbox = project(MANIFEST.replace(right, wrong));
        let run = sandbox.build_at("src", "rocm").exits(2);
        let error = &run.records("diagnostic")[0];
        assert_eq!((&error["file"], &error["line"]), (&"src/kernelwright.toml".into(), &line.into()), "{wrong}");
        assert_eq!(run.says(error["code"].as_str().unwrap(), words).finished()["success"], false);
    }
}

#[test]
fn is_read_however_an_editor_saved_it() {
    let utf16 = format!("\u{FEFF}{MANIFEST}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"# caf\xE9\n", MANIFEST.as_bytes()].concat();
    for bytes in
        [format!("\u{FEFF}{MANIFEST}").into_bytes(), MANIFEST.replace('\n', "\r\n").into_bytes(), utf16, latin1]
    {
        assert!(commands(&project(bytes), "cuda").contains("-DWITH_GPU"));
    }
}

#[test]
fn several_targets_build_together_or_alone() {
    let manifest = "schema = 1\n[target.tool]\nkind = \"executable\"\nsources = [\"main.c\"]\nlibraries = [\"m\", \"../libhelp.a\"]\n\
                    [target.parts]\nkind = \"static\"\nsources = [\"part.cpp\"]\n[target.gpu_only.cuda]\nsources = [\"k.cu\"]\n";
    let sandbox = Sandbox::with(&[
        ("src/kernelwright.toml", manifest),
        ("src/main.c", "int help(void);\nint main(void) { int new = help(); return new - 7; }"),
        ("src/part.cpp", ""),
        ("help.c", "int help(void) { return 7; }"),
    ]);
    sandbox.tool("sh", &["-c", "gcc -fPIC -c help.c && ar rc libhelp.a help.o"]);
    let run = sandbox.build("cpu").succeeds();
    let folder = sandbox.path("out/cpu-release");
    assert_eq!(
        run.says("no-sources", &["gpu_only"]).artifacts(),
        ["libparts.a", "bin/tool"].map(|name| folder.join(name).display().to_string())
    );
    sandbox.tool(folder.join("bin/tool"), &[]);

    assert!(sandbox.build("cpu").args(&["--target", "parts"]).succeeds().artifact().ends_with("libparts.a"));
    assert_eq!(sandbox.build("cpu").succeeds().compiled(), 0, "building one target must keep the others");
    sandbox.build("cpu").args(&["--target", "prats"]).exits(2).says("unknown-target", &["`parts`"]);
}

#[test]
fn ascend_c_is_inferred_and_written_down() {
    let sandbox = Sandbox::with(&[("src/host.cpp", ""), ("src/gpu/k.cu", KERNEL)]);
    sandbox.build_at("src", "ascend").exits(2).says("no-sources", &["not translated", ".asc"]);
    sandbox.build_at("src/gpu", "cpu").exits(2).says("no-sources", &["--backend emulator"]);
    sandbox.write("src/npu/k.asc", "#include \"tile.h\"\n");
    sandbox.write("src/headers/tile.h", "");
    sandbox.build_at("src/npu", "emulator").exits(2).says("no-sources", &[".cu", "--backend ascend"]);

    sandbox.kernelwright(&["init", "src"]).succeeds();
    assert_eq!(
        sandbox.read("src/kernelwright.toml"),
        "schema = 1\n\n[target.src]\nkind = \"shared\"\nsources = [\"*.cpp\"]\ninclude = [\"headers\"]\n\n\
         [target.src.cuda]\nsources = [\"gpu/*.cu\"]\n\n[target.src.ascend]\nsources = [\"npu/*.asc\"]\n"
    );
}
