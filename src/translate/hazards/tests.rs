//! Each source is checked against its own marks: a line that ends in `// !` must get a finding, and no other may.

use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::sources::file::SourceFile;
use crate::sources::graph::{IncludeGraph, SearchPath};
use crate::translate::layout::Layout;
use crate::translate::{TranslationInput, translate};

fn findings(code: &str, source: &str, archs: &[&str]) -> Vec<Diagnostic> {
    let root = Path::new("/nonexistent");
    let mut graph = IncludeGraph::default();
    let unit = graph.insert(SourceFile::parse(root.join("a.cu"), source.into()));
    graph.link(&SearchPath::default(), &[]).unwrap();
    let input = TranslationInput {
        graph: &graph,
        layout: &Layout::without_collisions(root, &graph),
        units: &[unit],
        defines: &[],
        standard: Default::default(),
        archs: &archs.iter().map(|&arch| arch.to_owned()).collect::<Vec<_>>(),
        cuda_arch: None,
        warp: None,
        hip_version: None,
        has_wide_warps: true,
        torch: None,
    };
    let all = translate(&input).unwrap().findings.into_iter().map(|finding| finding.diagnostic);
    all.filter(|diagnostic| diagnostic.code == code).collect()
}

/// The fixture holds several sources, with an empty line after each.
#[track_caller]
fn check(code: &str, fixture: &str) {
    let mut wrong = Vec::new();
    for source in fixture.split("\n\n") {
        let marked: Vec<_> =
            (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// !")).map(|(at, _)| at).collect();
        for text in [source.to_owned(), source.replace('\n', "\r\n")] {
            let lines: Vec<_> = findings(code, &text, &[]).iter().filter_map(|found| found.line).collect();
            if lines != marked {
                wrong.push(format!("lines {lines:?} in\n{source}"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

const FIXTURES: [(&str, &str); 5] = [
    ("spin-lock", include_str!("../../../fixtures/hazards/spin-lock.txt")),
    ("too-much-shared-memory", include_str!("../../../fixtures/hazards/shared-memory.txt")),
    ("device-launch", include_str!("../../../fixtures/hazards/device-launch.txt")),
    ("compute-capability", include_str!("../../../fixtures/hazards/compute-capability.txt")),
    ("dangling-pointer", include_str!("../../../fixtures/hazards/dangling-pointer.txt")),
];

#[test]
fn a_lock_is_reported_only_where_lanes_compete_for_it() {
    check(FIXTURES[0].0, FIXTURES[0].1);
}

#[test]
fn shared_memory_is_reported_only_where_it_surely_does_not_fit() {
    check(FIXTURES[1].0, FIXTURES[1].1);
}

#[test]
fn a_launch_is_reported_only_in_device_code() {
    check(FIXTURES[2].0, FIXTURES[2].1);
}

#[test]
fn a_capability_is_reported_only_where_it_chooses_a_path() {
    check(FIXTURES[3].0, FIXTURES[3].1);
}

#[test]
fn an_address_is_reported_only_where_it_outlives_its_variable() {
    check(FIXTURES[4].0, FIXTURES[4].1);
}

#[test]
fn the_smallest_target_sets_the_limit_on_shared_memory() {
    let messages = |archs| {
        let found = findings("too-much-shared-memory", "void f() { k<<<1, 1, 96 << 10>>>(); }", archs);
        found.into_iter().map(|finding| finding.message).collect::<Vec<_>>()
    };
    assert!(messages(&["gfx950:xnack-"]).is_empty());
    assert_eq!(
        messages(&["gfx950", "gfx942"]),
        ["this asks for 96 KiB of dynamic shared memory, and gfx942 has 64 KiB for a block"]
    );
}

#[test]
fn a_second_place_is_named_where_there_is_one() {
    let message = |code, source| findings(code, source, &[]).remove(0).message;
    let lock = "__device__ void take(int* l) { while (atomicExch(l, 1)); }\n__global__ void k(int* l) { take(l); }";
    assert!(message("spin-lock", lock).contains("(from a.cu:2)"));
    let launch = "#define GO(k) k<<<1, 1>>>()\n__global__ void k() { GO(child); }";
    assert!(message("device-launch", launch).contains("`GO` (a.cu:1)"));
    let capability = "int f(cudaDeviceProp p) { int m = p.major;\nreturn m > 7 ? 1 : 2; }";
    assert!(message("compute-capability", capability).contains("read at a.cu:1"));
}

#[test]
fn a_source_that_lacks_a_word_causes_no_panic() {
    for source in FIXTURES.iter().flat_map(|(_, fixture)| fixture.split("\n\n")) {
        let file = SourceFile::from_text(source);
        for cut in file.tokens.iter().map(|token| token.range()).step_by(3) {
            for text in [&source[..cut.end], &source[cut.start..], &[&source[..cut.start], &source[cut.end..]].concat()]
            {
                let lines = text.lines().count() as u32;
                assert!(findings("spin-lock", text, &[]).iter().all(|found| found.line <= Some(lines)));
            }
        }
    }
}
