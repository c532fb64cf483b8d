//! Every device function in CUDA's headers is tested, or else its use is reported at the user's line.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::*;

const HEADERS: [&str; 6] = ["cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuda_fp6.h", "cuda_fp4.h", "cuComplex.h"];
/// The runtime's calls, which only the host can make under HIP. The compiler says so of a kernel that tries.
const RUNTIME_HEADERS: [&str; 2] = ["cuda_device_runtime_api.h", "cuda_runtime.h"];
/// The starts of names that the toolkit and the C library declare for their own use.
const INTERNAL: [&str; 8] =
    ["__cuda", "__internal", "__u128", "__isnan", "__isinf", "__finite", "__signbit", "__assert"];

/// A source as nvcc's front end sees it: each run of lines, with the file that it came from.
fn preprocess(sandbox: &Sandbox, source: &str, options: &[&str]) -> Vec<(String, String)> {
    let nvcc = extra("KERNELWRIGHT_TEST_CUDA12").join("bin/nvcc");
    let text = sandbox.tool(nvcc, &[&["-std=c++17", "-arch=compute_100", "-E", source], options].concat());
    let mut runs: Vec<(String, String)> = Vec::new();
    for line in text.lines() {
        match (line.strip_prefix("# ").and_then(|marker| marker.split('"').nth(1)), runs.last_mut()) {
            (Some(file), _) => runs.push((file.to_owned(), String::new())),
            (None, Some((_, code))) if !line.starts_with('#') => code.extend([line, "\n"]),
            _ => {}
        }
    }
    runs
}

/// The functions that the public headers declare for the device, outside classes and namespaces.
fn device_functions(runs: &[(String, String)]) -> BTreeSet<String> {
    let attribute = Regex::new(r"__attribute__ ?\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)").unwrap();
    let (name, linkage) = (Regex::new(r"(\w+)\s*\(").unwrap(), Regex::new(r#"extern "C(\+\+)?"\s*\{$"#).unwrap());
    let (mut found, mut statement, mut is_linkage_block) = (BTreeSet::new(), String::new(), Vec::new());
    for (file, code) in runs {
        let is_public = file.ends_with(".h") && !RUNTIME_HEADERS.iter().any(|header| file.ends_with(header));
        for piece in code.split_inclusive([';', '{', '}']) {
            statement.push_str(piece);
            let Some(end @ (';' | '{' | '}')) = piece.chars().last() else { continue };
            let is_global = is_linkage_block.iter().all(|&is_linkage| is_linkage);
            if is_public
                && is_global
                && statement.contains("__attribute__((device))")
                && !statement.contains("operator")
            {
                found.extend(name.captures(&attribute.replace_all(&statement, "")).map(|found| found[1].to_owned()));
            }
            match end {
                '{' => is_linkage_block.push(linkage.is_match(&statement)),
                '}' => _ = is_linkage_block.pop(),
                _ => {}
            }
            statement.clear();
        }
    }
    found.retain(|name| name != "sizeof" && !INTERNAL.iter().any(|start| name.starts_with(start)));
    found
}

/// What the sources in a folder of fixtures call, once their macros are expanded.
fn called_in(sandbox: &Sandbox, folder: &str) -> BTreeSet<String> {
    let call = Regex::new(r"(\w+)\s*(<\w+>)?\(").unwrap();
    let sources = files_in(folder).into_iter().filter(|path| path.extension().is_some_and(|suffix| suffix == "cu"));
    let runs = sources.flat_map(|source| preprocess(sandbox, source.to_str().unwrap(), &["-DBEFORE_CUDA_13"]));
    let own = runs.filter(|(file, _)| Path::new(file).starts_with(repository().join(folder)));
    own.flat_map(|(_, code)| call.captures_iter(&code).map(|found| found[1].to_owned()).collect::<Vec<_>>()).collect()
}

/// Those of the names whose lines draw a finding or an error, when each is used on a line of its own.
fn reported(names: &BTreeSet<String>) -> BTreeSet<String> {
    let line = |name: &String| match name.as_str() {
        // HIP has this name, with parameters that no call written for CUDA can match.
        "surfCubemapLayeredwrite" => {
            format!("__device__ void call() {{ {name}(1.0f, cudaSurfaceObject_t(), 0, 0, 0); }}\n")
        }
        _ => format!("namespace uses {{ using ::{name}; }}\n"),
    };
    let source: String = names.iter().map(line).collect();
    let sandbox = Sandbox::with(&[("src/a.cu", &source)]);
    let mut places = sandbox.hipify().succeeds().places("warning").join("\n");
    let hipcc = extra(ROCM_6).join("bin/hipcc");
    let options =
        ["--offload-arch=gfx942", "-std=c++17", "-fsyntax-only", "-ferror-limit=0", "-iquote", "hip", "hip/a.hip"];
    let mut call = Call(std::process::Command::new(hipcc)).args(&options);
    call.0.current_dir(&sandbox.root);
    places.extend(call.exits(1).stderr.lines().filter(|line| line.contains(" error: ")).flat_map(|line| ["\n", line]));
    let place = Regex::new(r"\ba\.(?:cu|hip):(\d+)").unwrap();
    let lines: BTreeSet<usize> = place.captures_iter(&places).map(|found| found[1].parse().unwrap()).collect();
    (1..).zip(names).filter(|(line, _)| lines.contains(line)).map(|(_, name)| name.clone()).collect()
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_CUDA12 and KERNELWRIGHT_TEST_ROCM6"]
fn every_device_function_is_tested_or_reported() {
    let sandbox = Sandbox::with(&[("all.cu", &HEADERS.map(|header| format!("#include <{header}>\n")).concat())]);
    let mut left = device_functions(&preprocess(&sandbox, "all.cu", &[]));
    assert!(left.len() > 900 && left.contains("__popc") && left.contains("h2rcp"), "{left:?}");
    println!("{} device functions", left.len());
    for folder in ["compat/numbers", "compat/layouts", "programs", "compat/without_values"] {
        let called = called_in(&sandbox, &format!("fixtures/{folder}"));
        println!("{} more are called in fixtures/{folder}", left.intersection(&called).count());
        left.retain(|name| !called.contains(name));
    }
    let reported = reported(&left);
    println!("{} are reported: {reported:?}", reported.len());
    let silent: Vec<_> = left.difference(&reported).collect();
    assert!(silent.is_empty(), "add these to a table in fixtures/compat/numbers/tables: {silent:?}");
}
