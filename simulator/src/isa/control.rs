//! Branches, calls, barriers, messages and the hardware registers.

use std::sync::LazyLock;
use std::time::Instant;

use super::syntax::{Kind, Statement, Uniform};
use super::{Action, Flow, action, low_bits, on_registers};
use crate::machine::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::machine::wave::{M0, VCC, Wave};
use crate::machine::{Fault, hostcall};
use crate::protocol::{ProblemKind, WALL_CLOCK_KHZ};

const MODE_REGISTER: u16 = 1;
const APERTURES_REGISTER: u16 = 15;
const FLAT_SCRATCH_REGISTERS: [u16; 2] = [20, 21];
/// Those that tell where a wavefront runs. Here all run in the first place.
const PLACEMENT_REGISTERS: [u16; 4] = [4, 20, 23, 24];
const CYCLES_REGISTER: u16 = 29;
const INTERRUPT_MESSAGE: u16 = 1;
const DEBUGGER_TRAP: u16 = 3;

/// Hints to the hardware. Every instruction here is complete before the next starts.
const HINTS: [&str; 12] = [
    "s_nop",
    "s_clause",
    "s_delay_alu",
    "s_setprio",
    "s_wakeup",
    "s_inst_prefetch",
    "s_set_inst_prefetch_distance",
    "s_icache_inv",
    "s_dcache_inv",
    "s_dcache_inv_vol",
    "s_dcache_wb",
    "s_gl1_inv",
];

pub fn decode(statement: &Statement<'_>) -> Option<Action> {
    let (immediate, next) = (statement.immediate(), statement.listed.next);
    let target = next.wrapping_add_signed(4 * i64::from(immediate as i16));
    let always = |flow: Flow| action(move |_, _| Ok(flow));
    let branch = |is_taken: fn(&Wave) -> bool| {
        action(move |wave, _| Ok(if is_taken(wave) { Flow::Jump(target) } else { Flow::Next }))
    };
    let operand = |index: usize| statement.uniform(index, Kind::Long);
    let text = statement.listed.text;
    match statement.name {
        name if HINTS.contains(&name) || name.starts_with("s_waitcnt") => always(Flow::Next),
        "s_endpgm" => always(Flow::End),
        "s_barrier" => always(Flow::Barrier),
        "s_sleep" => always(Flow::Sleep),
        "s_branch" => always(Flow::Jump(target)),
        "s_cbranch_scc0" => branch(|wave| !wave.scc()),
        "s_cbranch_scc1" => branch(Wave::scc),
        "s_cbranch_vccz" => branch(|wave| wave.mask(VCC) == 0),
        "s_cbranch_vccnz" => branch(|wave| wave.mask(VCC) != 0),
        "s_cbranch_execz" => branch(|wave| wave.exec() == 0),
        "s_cbranch_execnz" => branch(|wave| wave.exec() != 0),
        "s_getpc_b64" => set(operand(0)?, move || next),
        "s_setpc_b64" => {
            let address = operand(0)?;
            action(move |wave, _| Ok(Flow::Jump(address.read(wave))))
        }
        "s_swappc_b64" => call(operand(0)?, operand(1)?, next),
        "s_call_b64" => call(operand(0)?, Uniform::Constant(target), next),
        "s_trap" if immediate == DEBUGGER_TRAP => always(Flow::Next),
        "s_trap" | "s_sethalt" => {
            action(|_, _| Err(Fault::new(ProblemKind::Trap, "a trap, as from a failed assert or abort")))
        }
        "s_sendmsg" if immediate == INTERRUPT_MESSAGE => {
            action(|_, context| hostcall::serve(&mut context.memory).map(|()| Flow::Next))
        }
        "s_sendmsg" if text.contains("MSG_DEALLOC_VGPRS") => always(Flow::Next),
        "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" if text.contains("REALTIME") => set(operand(0)?, wall_clock),
        "s_memrealtime" => set(operand(0)?, wall_clock),
        "s_memtime" => set(operand(0)?, cycles),
        "s_getreg_b32" => get_register(operand(0)?, immediate),
        "s_setreg_b32" | "s_setreg_imm32_b32" => set_register(operand(1)?, immediate),
        "s_round_mode" => set_mode(Uniform::Constant(immediate.into()), 0, 4),
        "s_denorm_mode" => set_mode(Uniform::Constant(immediate.into()), 4, 4),
        "s_set_gpr_idx_on" => {
            let (index, operands) = (operand(0)?, u32::from(immediate >> 8 & 15));
            on_registers(move |wave| {
                let kept = wave.scalar(M0) & !0xf0ff;
                wave.set_scalar(M0, kept | operands << 12 | (index.read(wave) as u32 & 0xff));
                wave.indexed_operands = operands;
            })
        }
        "s_set_gpr_idx_off" => on_registers(|wave| wave.indexed_operands = 0),
        _ => None,
    }
}

fn set(destination: Uniform, value: impl Fn() -> u64 + Send + Sync + 'static) -> Option<Action> {
    on_registers(move |wave| destination.write(wave, value()))
}

fn call(link: Uniform, address: Uniform, next: u64) -> Option<Action> {
    action(move |wave, _| {
        let target = address.read(wave);
        link.write(wave, next);
        Ok(Flow::Call(target))
    })
}

/// One cycle is a nanosecond of the host's.
fn cycles() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

fn wall_clock() -> u64 {
    cycles() / (1_000_000 / u64::from(WALL_CLOCK_KHZ))
}

/// A hardware register's number, and the offset and size of a field in it.
fn field(immediate: u16) -> (u16, u32, u32) {
    (immediate & 63, u32::from(immediate >> 6 & 31), u32::from(immediate >> 11) + 1)
}

fn get_register(destination: Uniform, immediate: u16) -> Option<Action> {
    let (register, offset, size) = field(immediate);
    let whole: fn(&Wave) -> u32 = match register {
        MODE_REGISTER => |wave| wave.mode.0,
        APERTURES_REGISTER => |_| SHARED_APERTURE | PRIVATE_APERTURE >> 16,
        CYCLES_REGISTER => |_| cycles() as u32,
        _ if PLACEMENT_REGISTERS.contains(&register) => |_| 0,
        _ => return None,
    };
    on_registers(move |wave| destination.write(wave, low_bits((whole(wave) >> offset).into(), size)))
}

fn set_register(value: Uniform, immediate: u16) -> Option<Action> {
    match field(immediate) {
        (MODE_REGISTER, offset, size) => set_mode(value, offset, size),
        // Each wavefront has a scratch of its own, so its address does not matter.
        (register, ..) if FLAT_SCRATCH_REGISTERS.contains(&register) => on_registers(|_| {}),
        _ => None,
    }
}

fn set_mode(value: Uniform, offset: u32, size: u32) -> Option<Action> {
    let mask = (low_bits(u64::MAX, size) << offset) as u32;
    on_registers(move |wave| wave.mode.0 = (wave.mode.0 & !mask) | ((value.read(wave) as u32) << offset & mask))
}
