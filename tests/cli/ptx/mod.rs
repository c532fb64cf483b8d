//! Inline PTX. Every line of `toolchains/hip/ptx-forms.txt` is spelt out, given to ptxas, executed, and compared with a
//! reference. Each choice in a line occurs; with `KERNELWRIGHT_TEST_ALL_PTX` set, so does each combination of them.

mod inputs;
mod instances;
pub mod matrix_pass;
mod numbers;
mod program;
mod random_kernels;
mod reference;
#[allow(dead_code)]
#[path = "../../../src/ptx/table.rs"]
mod table;

use self::inputs::Thread;
use self::instances::Instance;
use crate::machine::*;
use crate::support::*;

/// As in `fixtures/ptx/harness.h`.
const THREADS: usize = 160;
const SOURCES: usize = 12;
const RESULTS: usize = 8;
const CELLS: usize = SOURCES + RESULTS + 4;
/// So many instances make one program.
const BATCH: usize = 1600;

fn instances() -> Vec<Instance> {
    let all = instances::all(kernelwright::Environment::capture().unwrap().get("KERNELWRIGHT_TEST_ALL_PTX").is_some());
    assert!(all.len() > 1000);
    all
}

fn sandbox_for(instances: &[Instance]) -> Sandbox {
    let harness = include_str!("../../../fixtures/ptx/harness.h");
    Sandbox::with(&[("src/harness.h", harness), ("src/forms.cu", &program::source(instances))])
}

/// The first thread whose cells are not as the reference wants them.
fn difference(instance: &Instance, mut block: Vec<Thread>, computed: &[u64]) -> Option<String> {
    let widths: Vec<_> =
        instance.registers(true).iter().map(|result| program::carried_width(result, instance)).collect();
    computed.chunks(CELLS).enumerate().find_map(|(rank, cells)| {
        if instance.name == "cvta" {
            block[rank].sources = cells[..2].to_vec();
        }
        let (results, memory) = reference::outcome(instance, &block, rank);
        assert_eq!(results.len(), widths.len(), "{}", instance.text());
        let (got, left) = (&cells[SOURCES..][..widths.len()], &cells[SOURCES + RESULTS..]);
        let is_right =
            results.iter().zip(got).zip(&widths).all(|((wanted, &bits), &width)| wanted.accepts(bits, width))
                && memory.iter().zip(left).all(|(wanted, &bits)| wanted.accepts(bits, 64));
        let (text, given) = (instance.text(), &block[rank]);
        (!is_right).then(|| {
            format!("{text}: thread {rank}, {given:x?}, gave {got:x?} {left:x?}, not {results:x?} {memory:x?}")
        })
    })
}

fn agree_on(machine: Machine, accepts: impl Fn(&Instance) -> bool) {
    let (all, mut differences) = (Vec::from_iter(instances().into_iter().filter(accepts)), Vec::new());
    for instances in all.chunks(BATCH) {
        let (sandbox, mut random) = (sandbox_for(instances), fastrand::Rng::with_seed(1));
        let blocks: Vec<_> = instances.iter().map(|instance| inputs::threads(instance, THREADS, &mut random)).collect();
        let mut given = vec![[0; 8]; blocks.len() * THREADS * CELLS];
        for (thread, cells) in blocks.iter().flatten().zip(given.chunks_mut(CELLS)) {
            let memory = (SOURCES + RESULTS..).zip(&thread.memory);
            thread.sources.iter().enumerate().chain(memory).for_each(|(at, bits)| cells[at] = bits.to_le_bytes());
        }
        sandbox.write("given", given.as_flattened());
        machine.execute(&sandbox, "src");
        let bytes = std::fs::read(sandbox.path("computed")).unwrap();
        let computed: Vec<_> = bytes.as_chunks().0.iter().map(|&cell| u64::from_le_bytes(cell)).collect();
        assert_eq!(computed.len(), given.len());
        let each = instances.iter().zip(blocks).zip(computed.chunks(THREADS * CELLS));
        differences.extend(each.filter_map(|((instance, block), computed)| difference(instance, block, computed)));
    }
    assert!(differences.is_empty(), "{} of {} differ:\n{}", differences.len(), all.len(), differences.join("\n"));
}

#[test]
fn ptxas_accepts_every_form() {
    for instances in instances().chunks(BATCH) {
        let arguments = ["-arch=sm_100a", "-cubin", "-w", "-Xptxas", "-O0", "src/forms.cu"];
        sandbox_for(instances).tool(real_compiler("cuda"), &arguments);
    }
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM6"]
fn every_form_is_right_on_rocm_6() {
    agree_on(Machine::Amd("gfx942", Some(ROCM_6)), |_| true);
}

#[test]
fn every_form_is_right_in_the_emulator() {
    agree_on(Machine::Emulator, |_| true);
}

/// Their code depends on the GPU.
fn is_on_lanes(instance: &Instance) -> bool {
    ["ptx_matrix", "ptx_threads"].contains(&instance.part)
}

#[test]
fn every_form_is_right_on_the_oldest_hip() {
    agree_on(OLDEST_HIP, |_| true);
}

#[test]
#[ignore = "needs KERNELWRIGHT_TEST_ROCM7"]
fn forms_on_warps_are_right_with_32_lanes_on_rocm_7() {
    agree_on(Machine::Amd("gfx1100", Some(ROCM_7)), is_on_lanes);
}

/// ptxas has these from sm_100 on.
fn is_newer_than_hopper(instance: &Instance) -> bool {
    let has_type = |name: &str| instance.types.iter().any(|kind| kind == name);
    let is_256_bits = instance.has("v8") || (instance.has("v4") && instance.types[0].ends_with("64"));
    let limits_tf32 = instance.name == "cvt" && has_type("tf32") && instance.has("satfinite") && !instance.has("rna");
    has_type("f32x2") || has_type("e2m1x2") || is_256_bits || limits_tf32
}

#[test]
#[ignore = "needs an H100 or H200"]
fn gpu_gives_what_the_references_say() {
    agree_on(Machine::Hopper, |instance| !is_newer_than_hopper(instance));
}
