//! Truncated, corrupt and hostile binaries.

use kernelwright::Environment;
use kernelwright::inspect::{Device, inspect};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use super::compressed_bundle;
use crate::support::*;

#[test]
fn a_cut_binary_is_an_error_and_a_changed_one_never_panics() {
    let (sandbox, environment) = (Sandbox::with(&[]), Environment::capture().unwrap());
    sandbox.compile(real_compiler("cuda"), "fill", "-c -arch=sm_80 -Xcompiler=-fPIC", "cuda.o");
    sandbox.compile(
        real_compiler("cuda"),
        "fill",
        "-fatbin -arch=sm_80 -Xfatbin=-compress-all --compress-mode=speed",
        "lz4",
    );
    sandbox.compile(real_compiler("rocm"), "fill", "--offload-arch=gfx90a -c --cuda-device-only", "bundle");
    sandbox.write("packed", compressed_bundle(1, &sandbox.bytes("bundle")));
    sandbox.embed("bundle", ".hip_fatbin", "rocm.o");
    sandbox.ascend_image("image");
    sandbox.embed("image", ".aicore_binary", "ascend.o");
    sandbox.tool("g++", &["-shared", "cuda.o", "rocm.o", "ascend.o", "-o", "all.so"]);
    sandbox.tool("ar", &["rcs", "all.a", "rocm.o", "cuda.o"]);
    sandbox.zip("all.whl", &["all.so"]);
    assert_eq!(sandbox.artifact("all.whl")["backends"], serde_json::json!(["ascend", "cuda", "rocm"]));

    let read = |bytes: &[u8]| {
        sandbox.write("changed", bytes);
        inspect(&sandbox.path("changed"), &environment)
    };
    for file in ["cuda.o", "lz4", "bundle", "packed", "ascend.o", "all.so", "all.a", "all.whl"] {
        let whole = sandbox.bytes(file);
        // The first eight bytes of an archive are an empty one.
        for length in (9..whole.len()).step_by(whole.len() / 97).chain(9..80).chain([whole.len() - 2]) {
            assert!(read(&whole[..length]).is_err(), "{length} bytes of {file}");
        }
        let config =
            ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
        let edits = prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()]), 1..24);
        let survives = |edits: Vec<(Index, u8)>| {
            let mut bytes = whole.clone();
            edits.iter().for_each(|(index, byte)| bytes[index.index(whole.len())] = *byte);
            match read(&bytes) {
                Ok(report) => prop_assert!(!report.runs_on(&Device::named("sm_86").unwrap()).reasons.is_empty()),
                Err(error) => prop_assert_eq!(error.kind, kernelwright::ErrorKind::Failed),
            }
            Ok(())
        };
        TestRunner::new(config).run(&edits, survives).unwrap();
    }

    let mut library = sandbox.bytes("all.so");
    let fat_binary = memchr::memmem::find(&library, b"\x50\xED\x55\xBA").unwrap();
    library[fat_binary] = 0;
    sandbox.write("all.so", library);
    sandbox.zip("all.whl", &["all.so"]);
    sandbox.inspect("all.whl").exits(1).says("damaged-binary", &["all.so", ".nv_fatbin"]);
}

#[test]
fn cut_ptx_is_an_error() {
    let ptx = "// {\n.version 8.0\n.target sm_80\n.visible .entry fill(\n.param .u64 p\n)\n{\nret;\n}";
    let sandbox = Sandbox::with(&[("a.ptx", ptx)]);
    assert_eq!(sandbox.artifact("a.ptx")["kernels"][0], "fill");
    for end in [".target", "(", ")", "{\nret", "}"] {
        sandbox.write("a.ptx", &ptx[..ptx.find(end).unwrap()]);
        sandbox.inspect("a.ptx").exits(1).says("damaged-binary", &["PTX"]);
    }
}

#[test]
fn claimed_sizes_and_counts_are_not_believed() {
    let sandbox = Sandbox::with(&[]);
    let table = [b"__CLANG_OFFLOAD_BUNDLE__".as_slice(), &[0xFF; 8], &[0; 1 << 16]].concat();
    sandbox.write("endless", &table);
    sandbox.inspect("endless").exits(1).says("damaged-binary", &["offload bundle"]);
    for (size, code) in [(1_u64 << 40, "oversized-binary"), (100, "damaged-binary"), (100 << 20, "damaged-binary")] {
        let mut bomb = compressed_bundle(3, &table);
        bomb[16..24].copy_from_slice(&size.to_le_bytes());
        sandbox.write("bomb", bomb);
        sandbox.inspect("bomb").exits(1).says(code, &[]);
    }

    sandbox.write("lib.so", [b"\x7fELF".as_slice(), &[0; 1 << 16]].concat());
    sandbox.zip("bomb.whl", &["lib.so"]);
    let mut wheel = sandbox.bytes("bomb.whl");
    let size = memchr::memmem::rfind(&wheel, b"PK\x01\x02").unwrap() + 24;
    wheel[size..size + 4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    sandbox.write("bomb.whl", wheel);
    sandbox.inspect("bomb.whl").exits(1).says("oversized-binary", &["lib.so", "bomb"]);

    let (mut inner, mut outer) = ("a.whl", "b.whl");
    sandbox.write("notes", "");
    sandbox.zip(inner, &["notes"]);
    for _ in 0..5 {
        sandbox.zip(outer, &[inner]);
        (inner, outer) = (outer, inner);
    }
    sandbox.inspect(inner).exits(1).says("oversized-binary", &["nested"]);
}
