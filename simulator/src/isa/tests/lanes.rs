use super::*;
use crate::machine::POISON_WORD;

/// `v1` holds each lane's number plus 100, and `v0` holds 7.
fn numbered(arch: &str) -> Machine {
    let mut machine = Machine::new(arch);
    machine.set(0, |_| 7).set(1, |lane| lane as u32 + 100);
    machine
}

#[test]
fn the_usual_dpp_sequence_scans_a_wavefront() {
    let mut machine = numbered("gfx90a");
    let steps =
        ["row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8", "row_bcast:15 row_mask:0xa", "row_bcast:31 row_mask:0xc"];
    for step in steps {
        machine.run(&format!("v_add_u32_dpp v1, v1, v1 {step}"));
    }
    assert!((0..64).all(|lane| machine.get(1)[lane] == (100..=100 + lane as u32).sum::<u32>()));
}

#[test]
fn a_lane_with_no_source_keeps_its_value_or_reads_zero() {
    for (modifiers, wanted) in [("", [7, 100, 7, 7]), ("bound_ctrl:1", [0, 100, 7, 0]), ("fi:1", [7, 100, 7, 102])] {
        let mut machine = numbered("gfx1030");
        machine.run(&format!("s_mov_b32 exec_lo, 11; v_mov_b32_dpp v0, v1 row_shr:1 {modifiers}"));
        assert_eq!(machine.get(0)[..4], wanted, "{modifiers}");
    }
}

#[test]
fn permutations_take_from_the_lanes_that_they_name() {
    type Source = fn(usize) -> usize;
    let cases: [(&str, &str, u32, Source); 8] = [
        ("gfx90a", "v_mov_b32_dpp v0, v1 quad_perm:[3,2,1,0]", 0, |lane| lane ^ 3),
        ("gfx90a", "v_mov_b32_dpp v0, v1 row_ror:3", 0, |lane| (lane & 48) | ((lane + 13) % 16)),
        ("gfx90a", "ds_bpermute_b32 v0, v2, v1 offset:8", 0, |lane| (5 * lane + 2) % 64),
        ("gfx1030", "ds_bpermute_b32 v0, v2, v1", 0, |lane| 5 * lane % 32),
        ("gfx90a", "ds_permute_b32 v0, v2, v1", 0, |lane| 13 * lane % 64),
        ("gfx90a", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)", 0x401f, |lane| lane ^ 16),
        ("gfx1030", "v_permlanex16_b32 v0, v1, 0x76543210, 0xfedcba98", 0, |lane| lane ^ 16),
        ("gfx1100", "v_mov_b32_dpp v0, v1 dpp8:[7,7,7,7,7,7,7,7]", 0, |lane| lane | 7),
    ];
    for (arch, text, word, source) in cases {
        let mut machine = numbered(arch);
        machine.set(2, |lane| 20 * lane as u32).try_encoded(text, word).unwrap();
        let wanted: Vec<_> = (0..machine.wave.lanes).map(|lane| source(lane) as u32 + 100).collect();
        assert_eq!(machine.get(0), wanted, "{text}");
    }
}

#[test]
fn a_dual_instruction_reads_before_it_writes() {
    let mut machine = numbered("gfx1100");
    machine.run("v_dual_mov_b32 v0, v1 :: v_dual_add_nc_u32 v1, 1, v0");
    assert_eq!((machine.get(0)[3], machine.get(1)[3]), (103, 8));
}

#[test]
fn registers_can_be_indexed_and_start_as_poison() {
    let mut machine = numbered("gfx90a");
    machine.run("s_mov_b32 s0, 1").try_encoded("s_set_gpr_idx_on s0, gpr_idx(SRC0)", 0x100).unwrap();
    assert_eq!(machine.run("v_mov_b32 v2, v0; s_set_gpr_idx_off").get(2)[5], 105);
    assert_eq!(numbered("gfx1030").run("s_mov_b32 m0, 2; v_movreld_b32 v3, v1").get(5)[5], 105);
    assert_eq!(machine.result("v_accvgpr_read_b32 v0, a200", &[]), POISON_WORD);
}
