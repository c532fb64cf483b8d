//! Loads, stores and atomics, in every address space.

mod address;
mod atomic;
mod transfer;

use std::sync::atomic::{Ordering, fence};

use self::address::Address;
use self::atomic::Atomic;
use self::transfer::Transfer;
use super::syntax::{Kind, Statement};
use super::{Action, Flow, action, on_registers};
use crate::machine::wave::lanes_of;

/// These choose how caches are used, and there are none.
const CACHE_MODIFIERS: &[&str] = &["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt"];
const FENCES: [&str; 7] = [
    "buffer_wbl2",
    "buffer_inv",
    "buffer_invl2",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
];

pub fn decode(statement: &Statement<'_>) -> Option<Action> {
    if FENCES.contains(&statement.name) {
        return on_registers(|_| fence(Ordering::SeqCst));
    }
    match statement.name.split_once('_')? {
        ("s", rest) => scalar_load(rest.strip_prefix("load_")?, statement),
        ("ds", rest) => shared(rest, statement),
        ("buffer", rest) => buffer(rest, statement),
        (family @ ("global" | "flat" | "scratch"), rest) => flat(family, rest, statement),
        _ => None,
    }
}

fn scalar_load(size: &str, statement: &Statement<'_>) -> Option<Action> {
    statement.takes(&[CACHE_MODIFIERS, &["offset"]])?;
    let target = statement.operands.first().filter(|_| size.starts_with("dword") || size.starts_with('b'))?;
    let (first, count) = (usize::from(target.scalar()?), target.count);
    let (base, offset) = (statement.uniform(1, Kind::Long)?, statement.uniform(2, Kind::Long)?);
    let immediate = statement.number("offset").unwrap_or(0);
    action(move |wave, context| {
        let address = base.read(wave).wrapping_add(offset.read(wave)).wrapping_add_signed(immediate) & !3;
        context.memory.read_uniform(address, &mut wave.scalars[first..][..count])?;
        Ok(Flow::Next)
    })
}

fn flat(family: &str, rest: &str, statement: &Statement<'_>) -> Option<Action> {
    statement.takes(&[CACHE_MODIFIERS, &["offset"]])?;
    let address = |index: usize| Address::flat(family, statement, index);
    match rest.split_once('_')? {
        ("load", size) => Transfer::named(size, statement.operands.first()?)?.load(address(1)?),
        ("store", size) => Transfer::named(size, statement.operands.get(1)?)?.store(address(0)?),
        ("atomic", name) => {
            let returns = statement.operands.len() == if family == "flat" { 3 } else { 4 };
            let (atomic, first) = (Atomic::named(name)?, usize::from(returns));
            let data = statement.vector(first + 1)?;
            atomic.at(address(first)?, [data, data + atomic.words()], statement.vector(0).filter(|_| returns))
        }
        _ => None,
    }
}

fn buffer(rest: &str, statement: &Statement<'_>) -> Option<Action> {
    statement.takes(&[CACHE_MODIFIERS, &["offset", "offen"]])?;
    let (data, address) = (statement.operands.first()?, Address::buffer(statement)?);
    match rest.split_once('_')? {
        ("load", size) => Transfer::named(size, data)?.load(address),
        ("store", size) => Transfer::named(size, data)?.store(address),
        ("atomic", name) => {
            let (atomic, data) = (Atomic::named(name)?, data.vector()?);
            let returns = statement.has("glc") || statement.has("sc0");
            atomic.at(address, [data, data + atomic.words()], returns.then_some(data))
        }
        _ => None,
    }
}

fn shared(rest: &str, statement: &Statement<'_>) -> Option<Action> {
    match rest {
        "gws_barrier" => return grid_barrier(statement.vector(0)?),
        "gws_init" | "nop" => return on_registers(|_| {}),
        _ => statement.takes(&[&["offset", "offset0", "offset1"]])?,
    }
    let offset = |name: &str| statement.number(name).unwrap_or(0);
    let address = |index: usize| Some(Address::shared(statement.vector(index)?, offset("offset")));
    // gfx11 writes `load_2addr_stride64_b32` for `read2st64_b32`.
    let rest = rest.replace("_2addr", "2").replace("_stride64", "st64");
    let (verb, size) = rest.split_once('_')?;
    let (verb, stride) = verb.strip_suffix("st64").map_or((verb, 1), |verb| (verb, 64));
    let two_addresses = |index: usize, transfer: &Transfer| {
        let (register, unit) = (statement.vector(index)?, stride * transfer.bytes as i64);
        Some(["offset0", "offset1"].map(|name| Address::shared(register, offset(name) * unit)))
    };
    let transfer = |index: usize| Transfer::named(size, statement.operands.get(index)?);
    match verb {
        "read" | "load" => transfer(0)?.load(address(1)?),
        "write" | "store" => transfer(1)?.store(address(0)?),
        "read2" | "load2" => transfer(0)?.load_two(two_addresses(1, &transfer(0)?)?),
        "write2" | "store2" => {
            let [first, second] = two_addresses(0, &transfer(1)?)?;
            let (first, second) = (transfer(1)?.store(first)?, transfer(2)?.store(second)?);
            action(move |wave, context| first(wave, context).and_then(|_| second(wave, context)))
        }
        _ => {
            let returns = rest.contains("_rtn");
            let (atomic, first) = (Atomic::named(&rest.replace("_rtn", ""))?, usize::from(returns));
            let mut data = [statement.vector(first + 1)?, statement.vector(statement.operands.len() - 1)?];
            // Before gfx11, the value to compare with comes first.
            if verb == "cmpst" {
                data.reverse();
            }
            atomic.at(address(first)?, data, statement.vector(0).filter(|_| returns))
        }
    }
}

/// One wavefront of each block arrives, and its register holds their number less one.
fn grid_barrier(register: usize) -> Option<Action> {
    action(move |wave, context| {
        let members = u64::from(wave.vectors[register][lanes_of(wave.exec()).next().unwrap_or(0)]) + 1;
        let arrive = || (context.grid_arrivals.fetch_add(1, Ordering::SeqCst) + 1).next_multiple_of(members);
        if context.grid_arrivals.load(Ordering::SeqCst) < *wave.grid_release.get_or_insert_with(arrive) {
            return Ok(Flow::Retry);
        }
        (wave.grid_release, wave.stores) = (None, wave.stores + 1);
        Ok(Flow::Next)
    })
}
