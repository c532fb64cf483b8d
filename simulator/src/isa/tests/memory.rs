use super::*;
use crate::machine::POISON_WORD;
use crate::machine::allocations::{self, Kind};
use crate::machine::memory::{PRIVATE_APERTURE, SHARED_APERTURE, Shared};

/// With 256 bytes of shared memory, and as many of global memory at `s[0:1]`. `v1` holds each lane's word's offset.
fn with_memory(arch: &str) -> Machine {
    let mut machine = Machine::new(arch);
    machine.context.memory.shared = Shared::new(256);
    machine.wave.set_pair(0, allocations::allocate(256, 256, Kind::Device, 0).unwrap());
    machine.set(1, |lane| 4 * lane as u32);
    machine
}

#[test]
fn small_loads_extend_or_fill_half_a_register() {
    for (load, wanted) in [
        ("global_load_sbyte", 0xffff_ff81),
        ("global_load_ushort", 0x8281),
        ("global_load_short_d16_hi", 0x8281_0007),
        ("global_load_d16_i8", 0xff81),
    ] {
        let program =
            format!("v_mov_b32 v0, 0x8281; global_store_dword v1, v0, s[0:1]; v_mov_b32 v0, 7; {load} v0, v1, s[0:1]");
        assert_eq!(with_memory("gfx90a").result(&program, &[]), wanted, "{load}");
    }
}

#[test]
fn one_flat_access_can_reach_every_space() {
    let mut machine = with_memory("gfx942");
    let bases = [machine.wave.pair(0), u64::from(SHARED_APERTURE) << 32, u64::from(PRIVATE_APERTURE) << 32];
    machine.set_pair(2, |lane| bases[lane % 3] + if lane % 3 == 2 { 8 } else { 4 * lane as u64 });
    machine.run("flat_store_dword v[2:3], v1; global_load_dword v4, v1, s[0:1]; ds_read_b32 v5, v1");
    machine.run("scratch_load_dword v6, off, off offset:8");
    for (space, register) in [4, 5, 6].into_iter().enumerate() {
        let wanted: Vec<_> =
            (0..64).map(|lane| if lane % 3 == space { 4 * lane as u32 } else { POISON_WORD }).collect();
        assert_eq!(machine.get(register), wanted);
    }
}

#[test]
fn the_first_lane_out_of_bounds_is_blamed() {
    for (text, lane, words) in [
        ("global_store_dword v1, v0, s[0:1] offset:8", 62, "a write of 4 bytes"),
        ("global_load_dwordx4 v[4:7], v1, s[0:1]", 61, "offset 244 of an allocation of 256 bytes"),
        ("global_load_ubyte v0, v1, s[0:1] offset:-1", 0, "1 bytes before"),
        ("ds_read2_b32 v[2:3], v1 offset1:1", 63, "256 bytes of shared memory"),
        ("scratch_store_dword v1, v0, off", 16, "64 bytes of stack"),
        ("ds_add_u64 v1, v[2:3]", 1, "not aligned"),
    ] {
        let fault = with_memory("gfx942").try_encoded(text, 0).unwrap_err();
        assert!(fault.lane == Some(lane) && fault.message.contains(words), "{text}: {fault:?}");
    }
}

#[test]
fn atomics_take_their_operands_in_each_generations_order() {
    let prepare =
        "v_mov_b32 v1, 0; v_mov_b32 v2, 5; v_mov_b32 v3, 9; ds_write_b32 v1, v2; global_store_dword v1, v2, s[0:1]";
    for (text, first_found) in [
        ("ds_cmpst_rtn_b32 v0, v1, v2, v3", [5, 9, 9]),
        ("ds_cmpstore_rtn_b32 v0, v1, v3, v2", [5, 9, 9]),
        ("global_atomic_cmpswap v0, v1, v[2:3], s[0:1] glc", [5, 5, 5]),
        ("global_atomic_inc v0, v1, v2, s[0:1] glc", [5, 0, 1]),
        ("ds_dec_rtn_u32 v0, v1, v3", [5, 4, 3]),
        ("v_mov_b32 v2, -1; global_atomic_smin v0, v1, v2, s[0:1] glc", [5, u32::MAX, u32::MAX]),
        ("v_mov_b32 v2, -1; global_atomic_min_u32 v0, v1, v2, s[0:1] glc", [5, 5, 5]),
    ] {
        assert_eq!(with_memory("gfx90a").run(prepare).run(text).get(0)[..3], first_found, "{text}");
    }
}
