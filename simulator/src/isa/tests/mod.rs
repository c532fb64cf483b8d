//! Instructions against the host's arithmetic. Whole compiled programs are tested in `tests/cli/simulator/`.

mod arithmetic;
mod lanes;
mod memory;

use std::sync::atomic::AtomicU64;

use super::{Flow, Instruction, Listed};
use crate::machine::mode::Mode;
use crate::machine::wave::{EXEC, Row, Wave, join};
use crate::machine::{Context, Outcome};
use crate::protocol::{MODELS, Model};

/// What hipcc gives a kernel: denormals kept, IEEE mode, and NaN clamped to zero.
const USUAL_MODE: Mode = Mode(0x3f0);
static ARRIVALS: AtomicU64 = AtomicU64::new(0);

struct Machine {
    model: &'static Model,
    wave: Wave,
    context: Context<'static>,
}

impl Machine {
    fn new(arch: &str) -> Self {
        let model = MODELS.iter().find(|model| model.arch == arch).unwrap();
        let mut wave = Wave::new(model.lanes() as usize, USUAL_MODE, 64);
        wave.set_pair(EXEC, u64::MAX);
        wave.reserve_vectors(32);
        Self { model, wave, context: Context::new(&ARRIVALS) }
    }

    fn decode(&self, text: &str, word: u32) -> Option<Instruction> {
        Instruction::decode(Listed { text, word, next: 0 }, self.model)
    }

    /// For an instruction that has a field in its first word.
    fn try_encoded(&mut self, text: &str, word: u32) -> Outcome<Flow> {
        let instruction = self.decode(text, word).unwrap_or_else(|| panic!("cannot decode {text}"));
        instruction.execute(&mut self.wave, &mut self.context)
    }

    /// Runs instructions that have semicolons between them.
    fn run(&mut self, program: &str) -> &mut Self {
        for text in program.split(';') {
            self.try_encoded(text, 1 << 31).unwrap();
        }
        self
    }

    fn set(&mut self, register: usize, value: impl Fn(usize) -> u32) -> &mut Self {
        self.wave.vectors[register] = Row::from_fn(value);
        self
    }

    fn set_pair(&mut self, register: usize, value: impl Fn(usize) -> u64) -> &mut Self {
        self.set(register, |lane| value(lane) as u32).set(register + 1, |lane| (value(lane) >> 32) as u32)
    }

    fn get(&self, register: usize) -> &[u32] {
        &self.wave.vectors[register][..self.wave.lanes]
    }

    fn pair(&self, register: usize, lane: usize) -> u64 {
        join(self.get(register)[lane], self.get(register + 1)[lane])
    }

    /// What `v0` holds after a program that is given these values from `v1` on.
    fn result(&mut self, program: &str, inputs: &[u32]) -> u32 {
        for (register, &value) in (1..).zip(inputs) {
            self.set(register, |_| value);
        }
        self.run(program).get(0)[0]
    }
}

/// Bits that look random, and are the same in every run.
fn scrambled(seed: usize) -> u64 {
    let mix = |x: u64, shift: u32| (x ^ x >> shift).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mix(mix(mix(seed as u64 + 1, 30), 27), 31).rotate_left(21)
}

#[test]
fn what_is_not_understood_in_full_is_not_decoded() {
    let machine = Machine::new("gfx90a");
    assert!(machine.decode("v_add_f32_e64 v0, v1, v2 clamp", 0).is_some());
    for text in [
        "v_add_f32_e64 v0, v1, v2 brand_new",
        "v_add_f32_e32 v0, v1, src_lds_direct",
        "v_add_f32_e32 v0, v1",
        "v_add_f64 v0, v1, v2",
        "v_cubeid_f32 v0, v1, v2, v3",
        "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], 0 blgp:1",
        "v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[2:3], 0",
        "buffer_load_dword v0, v1, s[0:3], 0 idxen",
        "ds_add_u32 v0, v1 gds",
        "image_load v0, v1, s[0:7] dmask:0x1",
        ".long 0xffffffff",
        "",
    ] {
        assert!(machine.decode(text, 0).is_none(), "{text}");
    }
}
