use half::f16;

use super::*;
use crate::isa::vector::real::Real;
use crate::machine::wave::VCC;

const ONE: u32 = 0x3f80_0000;
const NAN: u32 = 0x7fc0_0000;

/// The sequences that LLVM emits for `v[0:1] = v[2:3] / v[4:5]`, and for the same with single registers.
const DIVIDE_DOUBLES: &str = "v_div_scale_f64 v[6:7], s[0:1], v[4:5], v[4:5], v[2:3]; v_rcp_f64 v[8:9], v[6:7];
    v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9];
    v_div_scale_f64 v[12:13], vcc, v[2:3], v[4:5], v[2:3]; v_mul_f64 v[10:11], v[12:13], v[8:9];
    v_fma_f64 v[6:7], -v[6:7], v[10:11], v[12:13]; v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[10:11];
    v_div_fixup_f64 v[0:1], v[6:7], v[4:5], v[2:3]";
const DIVIDE_SINGLES: &str = "v_div_scale_f32 v6, s[0:1], v4, v4, v2; v_rcp_f32 v7, v6; v_fma_f32 v8, -v6, v7, 1.0;
    v_fmac_f32 v7, v8, v7; v_div_scale_f32 v8, vcc, v2, v4, v2; v_mul_f32 v9, v8, v7; v_fma_f32 v10, -v6, v9, v8;
    v_fmac_f32 v9, v10, v7; v_fma_f32 v6, -v6, v9, v8; v_div_fmas_f32 v6, v6, v7, v9; v_div_fixup_f32 v0, v6, v4, v2";

/// Most have an exponent near an end of the range or near zero, and many have few digits.
fn awkward<T: Real>(seed: usize) -> T {
    let (bits, choice) = (scrambled(seed) & (T::SIGN - 1 + T::SIGN), scrambled(!seed >> 1));
    let near = [0, 0, T::BIAS - 12, 2 * T::BIAS + 1 - 23][choice as usize % 4] as u64 + (choice >> 8) % 24;
    let bits = if choice & 48 == 0 { bits } else { (bits & !T::INFINITE) | near << T::FRACTION_BITS };
    T::from_bits(if choice & 64 == 0 { bits } else { bits >> (T::FRACTION_BITS - 2) << (T::FRACTION_BITS - 2) })
}

fn check_division<T: Real>(program: &str) {
    let mut machine = Machine::new("gfx90a");
    for round in 0..1500 {
        let operand = |lane: usize, which: usize| awkward::<T>(128 * round + 2 * lane + which);
        machine.set_pair(2, |lane| operand(lane, 0).bits()).set_pair(4, |lane| operand(lane, 1).bits()).run(program);
        for lane in 0..64 {
            let (a, b, got) = (operand(lane, 0).wide(), operand(lane, 1).wide(), T::from_bits(machine.pair(0, lane)));
            let wanted = T::narrow(a / b);
            let agree = got.bits() == wanted.bits() || (got.is_not_a_number() && wanted.is_not_a_number());
            assert!(agree, "{a:e} / {b:e} gives {:e}, not {:e}", got.wide(), wanted.wide());
        }
    }
}

#[test]
fn the_division_sequences_round_correctly_even_among_denormals() {
    check_division::<f32>(DIVIDE_SINGLES);
    check_division::<f64>(DIVIDE_DOUBLES);
}

#[test]
fn half_arithmetic_rounds_once() {
    let mut machine = Machine::new("gfx90a");
    // The product is halfway between two halves, so the tiny addend decides.
    let (a, b, tiny) = (f16::from_f32(1025.0), f16::from_f32(3.0), f16::from_bits(1));
    let fused = |machine: &mut Machine, c: f16| {
        let inputs = [a, b, c].map(|value| u32::from(value.to_bits()));
        f16::from_bits(machine.result("v_fma_f16 v0, v1, v2, v3", &inputs) as u16).to_f32()
    };
    assert_eq!([tiny, -tiny].map(|c| fused(&mut machine, c)), [3076.0, 3074.0]);
}

#[test]
fn the_mode_register_governs_rounding_and_denormals() {
    let mut machine = Machine::new("gfx1030");
    let in_each_rounding = |machine: &mut Machine, program: &str, inputs: &[u32]| {
        [0, 5, 10, 15].map(|mode| {
            machine.try_encoded("s_round_mode 0x0", mode).unwrap();
            machine.result(program, inputs)
        })
    };
    let tiny = 1e-20_f32.to_bits();
    assert_eq!(in_each_rounding(&mut machine, "v_add_f32 v0, v1, v2", &[ONE, tiny]), [ONE, ONE + 1, ONE, ONE]);
    let negative = in_each_rounding(&mut machine, "v_fma_f32 v0, v1, v1, -1.0", &[tiny]).map(|bits| bits ^ 1 << 31);
    assert_eq!(negative, [ONE, ONE - 1, ONE, ONE - 1]);
    let converted = in_each_rounding(&mut machine, "v_cvt_f32_u32 v0, v1", &[(1 << 24) + 3]).map(f32::from_bits);
    assert_eq!(converted, [16777220.0, 16777220.0, 16777218.0, 16777218.0]);
    let halves = in_each_rounding(&mut machine, "v_cvt_f16_f32 v0, v1", &[1e6_f32.to_bits()]).map(|bits| bits as u16);
    assert_eq!(halves, [0x7c00, 0x7c00, 0x7bff, 0x7bff]);

    let mut machine = Machine::new("gfx1030");
    assert_eq!(machine.result("v_add_f32 v0, v1, v1", &[1]), 2);
    assert_eq!(machine.result("v_sqrt_f32 v0, v1", &[4]), 0);
    machine.try_encoded("s_denorm_mode 12", 12).unwrap();
    assert_eq!(machine.result("v_mul_f32 v0, -0.5, v1", &[f32::MIN_POSITIVE.to_bits()]), 1 << 31);
    assert_eq!(machine.result("v_cmp_class_f32 vcc_lo, v1, 0x80; v_cndmask_b32 v0, 0, 1, vcc_lo", &[1]), 1);
}

#[test]
fn vector_instructions_give_what_the_manuals_define() {
    let float = f32::to_bits;
    let cases: &[(&str, &[u32], u32)] = &[
        ("v_min_f32 v0, v1, v2", &[NAN, ONE], ONE),
        ("v_min_f32 v0, v1, v2", &[0x7f80_0001, ONE], NAN + 1),
        ("v_min_f32 v0, v1, -v1", &[0], 1 << 31),
        ("v_med3_f32 v0, v1, v2, 4.0", &[NAN, ONE], ONE),
        ("v_add_f32 v0, v1, v1 clamp", &[NAN], 0),
        ("v_mul_f32 v0, |v1|, 4.0 clamp", &[float(-3.0)], ONE),
        ("v_fract_f32 v0, v1", &[float(-1e-20)], ONE - 1),
        ("v_sin_f32 v0, v1", &[float(0.75)], float(-1.0)),
        ("v_cvt_i32_f32 v0, v1", &[float(-1e20)], 1 << 31),
        ("v_cvt_u32_f32 v0, v1", &[NAN], 0),
        ("v_cvt_pkrtz_f16_f32 v0, v1, v2", &[float(1e6), float(-1.9999)], 0xbfff_7bff),
        ("v_cvt_f32_ubyte2 v0, v1", &[0x00fe_0000], float(254.0)),
        ("v_frexp_exp_i32_f32 v0, v1", &[1], -148_i32 as u32),
        ("v_add_i32 v0, v1, v1 clamp", &[0x9000_0000], 1 << 31),
        ("v_sub_u32 v0, 1, v1 clamp", &[2], 0),
        ("v_mul_i32_i24 v0, v1, 3", &[0x01ff_ffff], -3_i32 as u32),
        ("v_bfe_i32 v0, v1, 4, 4", &[0xf0], u32::MAX),
        ("v_perm_b32 v0, v1, v2, v3", &[0x8877_6655, 0x4433_2211, 0x0c0b_0701], 0x00ff_8822),
        ("v_alignbyte_b32 v0, v1, v2, 1", &[0xaa, 0x4433_2211], 0xaa44_3322),
        ("v_ffbh_i32 v0, v1", &[-2_i32 as u32], 31),
        ("v_sad_u8 v0, v1, v2, 1", &[0x00ff_0010, 0x0100_0001], 1 + 255 + 15 + 1),
        ("v_dot4_i32_i8 v0, v1, v2, 5", &[0x80ff_0203, 0x0102_03fc], (-128 - 2 + 6 - 12 + 5) as u32),
        ("v_dot4_u32_u8 v0, v1, v1, v2 clamp", &[u32::MAX, u32::MAX - 9], u32::MAX),
        ("v_mov_b32 v0, 1.0; v_dot2c_f32_f16 v0, v1, v1", &[0x4200_4000], float(14.0)),
        (
            "v_mov_b32 v0, -1; v_add_u32_sdwa v0, sext(v1), v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3 src1_sel:WORD_0",
            &[0xff00_0005],
            0xffff_04ff,
        ),
        ("v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", &[0x180], 0xffff_8000),
        ("v_pk_add_f16 v0, v1, 1.0 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[1,0]", &[0x4200_4000], 0xbc00_4400),
        ("v_pk_sub_u16 v0, v1, 2 op_sel_hi:[1,0] clamp", &[0x0005_0001], 0x0003_0000),
        ("v_fma_mix_f32 v0, v1, -v1, v2 op_sel:[1,0,0] op_sel_hi:[1,1,0]", &[0x4200_4000, ONE], float(-5.0)),
        ("v_mov_b32 v0, 7; v_fma_mixhi_f16 v0, v1, v1, 1.0", &[float(2.0)], 0x4500_0007),
        ("v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[1,0]", &[0, 8, 9], 9),
        ("v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_1", &[0xff00], float(-240.0)),
        ("v_mov_b32 v0, 7; v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]", &[float(1.0625), float(248.0)], 0x8040_0007),
    ];
    for (program, inputs, wanted) in cases {
        assert_eq!(Machine::new("gfx942").result(program, inputs), *wanted, "{program}");
    }
}

#[test]
fn each_eight_bit_float_survives_a_round_trip() {
    for format in ["fp8", "bf8"] {
        let program = format!("v_cvt_f32_{format} v2, v1; v_mov_b32 v0, 0; v_cvt_pk_{format}_f32 v0, v2, 0");
        assert!((0..256).all(|byte| Machine::new("gfx942").result(&program, &[byte]) == byte));
    }
}

#[test]
fn a_half_result_clears_the_other_half_only_on_gfx9() {
    let high_half =
        |arch: &str, text: &str| Machine::new(arch).result(&format!("v_mov_b32 v0, -1; {text}"), &[0]) >> 16;
    assert_eq!(high_half("gfx90a", "v_add_f16 v0, v1, v1"), 0);
    assert_eq!(high_half("gfx90a", "v_fma_f16 v0, v1, v1, v1"), 0xffff);
    assert_eq!(high_half("gfx1030", "v_add_f16 v0, v1, v1"), 0xffff);
    assert_eq!(high_half("gfx1100", "v_add_f16_e32 v0.h, v1.l, 1.0"), 0x3c00);
}

#[test]
fn carries_chain_through_masks() {
    let mut machine = Machine::new("gfx90a");
    machine.set_pair(2, scrambled).set_pair(4, |lane| scrambled(lane + 64));
    machine.run("v_sub_co_u32 v0, s[2:3], v2, v4; v_subb_co_u32 v1, vcc, v3, v5, s[2:3]");
    for lane in 0..64 {
        let got = (machine.pair(0, lane), machine.wave.mask(VCC) >> lane & 1 == 1);
        assert_eq!(got, scrambled(lane).overflowing_sub(scrambled(lane + 64)));
    }
}

#[test]
fn scalar_instructions_set_their_result_and_scc() {
    let cases: [(&str, u64, bool); 12] = [
        ("s_add_u32 s0, -1, 2", 1, true),
        ("s_add_i32 s0, -1, 2", 1, false),
        ("s_add_i32 s0, 0x7fffffff, 1", 1 << 31, true),
        ("s_sub_u32 s0, 1, 2; s_subb_u32 s1, 5, 0", 0x4_ffff_ffff, false),
        ("s_ashr_i64 s[0:1], 0x80000000, 4", 0xffff_ffff_f800_0000, true),
        ("s_lshr_b64 s[0:1], 0x80000000, 32", 0, false),
        ("s_bfe_i32 s0, 0xf00, 0x40008", u32::MAX.into(), true),
        ("s_min_i32 s0, -1, 1", u32::MAX.into(), true),
        ("s_flbit_i32_b64 s0, 1", 63, false),
        ("s_mul_hi_i32 s0, -2, 0x7fffffff", u32::MAX.into(), false),
        ("s_cmp_lt_u32 -1, 0; s_cselect_b64 s[0:1], 1, -2", -2_i64 as u64, false),
        ("s_mov_b64 exec, 6; s_andn2_saveexec_b64 s[0:1], 2", 6, false),
    ];
    for (program, value, scc) in cases {
        let mut machine = Machine::new("gfx90a");
        let wave = &machine.run("s_mov_b64 s[0:1], 0").run(program).wave;
        assert_eq!((wave.pair(0), wave.scc()), (value, scc), "{program}");
    }
}
