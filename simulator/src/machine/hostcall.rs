//! The host's side of the device library's calls: `printf`, `assert` and memory for `malloc`.
//!
//! A wavefront takes a packet from a buffer's free stack, fills it, pushes it on the ready stack and rings a doorbell,
//! whose interrupt brings it here. The layouts are those of ROCm's device library.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::allocations::{self, Kind};
use super::memory::{Cell, Memory, Purpose, Scratch, Space};
use super::wave::lanes_of;
use super::{Fault, Outcome, printf};
use crate::protocol::ProblemKind;

/// More than the wavefronts that any GPU holds at once, since the device library never finds the stack empty.
const PACKETS: u64 = 16384;
const READY_STACK: u64 = 32;
const DOORBELL: u64 = 64;
const MAILBOX: u64 = 128;
const HEADERS: u64 = 256;
const HEADER_SIZE: u64 = 24;
const PAYLOADS: u64 = HEADERS + PACKETS * HEADER_SIZE;
const LANE_PAYLOAD_SIZE: u64 = 64;
const PAYLOAD_SIZE: u64 = 64 * LANE_PAYLOAD_SIZE;
const USER_SIGNAL: u64 = 1;
const PRINT_SERVICE: u32 = 2;
const MEMORY_SERVICE: u32 = 3;
/// The device's allocator finds a slab from any address in it.
const SLAB_ALIGNMENT: usize = 2 << 20;

static BUFFER: OnceLock<Option<u64>> = OnceLock::new();
static MESSAGES: Mutex<Messages> = Mutex::new(Messages { unfinished: BTreeMap::new(), count: 0 });

/// The address that kernels are given.
pub fn buffer() -> Option<u64> {
    *BUFFER.get_or_init(|| {
        let base = allocations::allocate((PAYLOADS + PACKETS * PAYLOAD_SIZE) as usize, 256, Kind::Runtime, 0)?;
        let put = |offset: u64, words: &[u64]| {
            allocations::write(base + offset, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
        };
        put(0, &[base + HEADERS, base + PAYLOADS, base + DOORBELL, 1, 0, PACKETS - 1])?;
        put(DOORBELL, &[USER_SIGNAL, 0, base + MAILBOX, 1])?;
        // Zero ends a stack, so the first packet is left out.
        put(HEADERS, &(1..=PACKETS).flat_map(|next| [next % PACKETS, 0, 0]).collect::<Vec<_>>())?;
        Some(base)
    })
}

/// Answers every packet that is ready.
pub fn serve(memory: &mut Memory) -> Outcome<()> {
    let Some(&Some(base)) = BUFFER.get() else { return Ok(()) };
    let mut messages = MESSAGES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut scratch = Scratch::new(0, 0);
    let mut update = |address: u64, new: Option<u64>| -> Outcome<u64> {
        let mut found = 0;
        let access = |_, cell: Cell<'_, 8>| found = cell.update(|old| new.unwrap_or(old));
        memory.for_each_cell(&mut scratch, (Space::Global, &[address; 64]), 1, Purpose::Atomic, access).map(|()| found)
    };
    let mut packet = update(base + READY_STACK, Some(0))?;
    while packet != 0 {
        let index = packet % PACKETS;
        let header = base + HEADERS + index * HEADER_SIZE;
        packet = update(header, None)?;
        let service = update(header + 16, None)? as u32;
        for lane in lanes_of(update(header + 8, None)?) {
            let payload = base + PAYLOADS + index * PAYLOAD_SIZE + lane as u64 * LANE_PAYLOAD_SIZE;
            let mut words = [0; 8];
            for (word, address) in words.iter_mut().zip((payload..).step_by(8)) {
                *word = update(address, None)?;
            }
            let answer = match service {
                PRINT_SERVICE => messages.receive(words),
                MEMORY_SERVICE => manage_memory(words[0], words[1]),
                _ => {
                    let message = format!("the kernel asks for host service {service}, which is not simulated");
                    return Err(Fault::new(ProblemKind::UnsupportedCall, message));
                }
            };
            update(payload, Some(answer))?;
        }
        // Clearing the half beside the service's number lets the wavefront go on.
        update(header + 16, Some(service.into()))?;
    }
    Ok(())
}

fn manage_memory(address: u64, size: u64) -> u64 {
    if address != 0 {
        allocations::free(address, &[Kind::Heap]);
        return 0;
    }
    allocations::allocate(size as usize, SLAB_ALIGNMENT, Kind::Heap, 0).unwrap_or(0)
}

/// A message comes seven words at a time, each time after a descriptor.
struct Messages {
    unfinished: BTreeMap<u64, Vec<u64>>,
    count: u64,
}

impl Messages {
    const BEGINS: u64 = 1;
    const ENDS: u64 = 2;

    fn receive(&mut self, [descriptor, words @ ..]: [u64; 8]) -> u64 {
        let mut id = descriptor >> 8;
        if descriptor & Self::BEGINS != 0 {
            self.count += 1;
            id = self.count;
        }
        self.unfinished.entry(id).or_default().extend(&words[..(descriptor >> 5 & 7) as usize]);
        if descriptor & Self::ENDS == 0 {
            return id << 8 | (descriptor & 0xff & !Self::BEGINS);
        }
        printf::print(&self.unfinished.remove(&id).unwrap_or_default()) as u64
    }
}
