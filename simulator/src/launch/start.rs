//! The registers that a wavefront starts with, as LLVM's guide to the AMDGPU backend lists them.

use super::Launch;
use super::arguments::Segment;
use crate::machine::memory::SCRATCH_BUFFER_BASE;
use crate::machine::mode::Mode;
use crate::machine::wave::{EXEC, Wave};
use crate::session;

/// A kernel with preloaded arguments starts with this much code for firmware that cannot preload.
const PRELOAD_PROLOGUE: u64 = 256;

/// A block's place in its grid.
#[derive(Clone, Copy)]
pub struct Position {
    pub index: [u32; 3],
    pub size: [u32; 3],
}

impl Position {
    pub fn of(launch: &Launch<'_>, number: u64) -> Self {
        let index = coordinates(number, launch.grid());
        let size =
            std::array::from_fn(|axis| launch.block[axis].min(launch.extent[axis] - index[axis] * launch.block[axis]));
        Self { index, size }
    }

    pub fn threads(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    pub fn thread(&self, number: usize) -> [u32; 3] {
        coordinates(number as u64, self.size)
    }
}

fn coordinates(number: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}

pub fn entry(launch: &Launch<'_>) -> u64 {
    let descriptor = &launch.kernel.descriptor;
    descriptor.entry + if descriptor.preloaded.1 > 0 { PRELOAD_PROLOGUE } else { 0 }
}

/// The wavefront whose first thread has this number in its block.
pub fn wave(launch: &Launch<'_>, segment: &Segment, position: &Position, first: usize) -> Wave {
    let (descriptor, lanes) = (&launch.kernel.descriptor, launch.kernel.metadata.lanes);
    let mut wave = Wave::new(lanes, Mode::at_start(descriptor.resources[0]), launch.stack_size());
    let active = (position.threads() - first).min(lanes);
    wave.set_pair(EXEC, u64::MAX >> (64 - active));
    set_scalars(&mut wave, launch, segment, position, first);

    let is_packed = session::model().packs_thread_ids();
    let axes = (descriptor.resources[1] >> 11 & 3).min(2) as usize + 1;
    wave.reserve_vectors(axes);
    let mut thread = position.thread(first);
    for lane in 0..active {
        if is_packed {
            wave.vectors[0][lane] = thread[0] | thread[1] << 10 | thread[2] << 20;
        } else {
            (0..axes).for_each(|axis| wave.vectors[axis][lane] = thread[axis]);
        }
        thread[0] += 1;
        if thread[0] == position.size[0] {
            thread = position.thread(first + lane + 1);
        }
    }
    wave
}

fn set_scalars(wave: &mut Wave, launch: &Launch<'_>, segment: &Segment, position: &Position, first: usize) {
    let descriptor = &launch.kernel.descriptor;
    let pair = |value: u64| [value as u32, (value >> 32) as u32];
    let [low, high] = pair(SCRATCH_BUFFER_BASE);
    let user: [&[u32]; 7] = [
        &[low, high, u32::MAX, 0],
        &pair(segment.packet()),
        &pair(segment.queue()),
        &pair(segment.arguments()),
        // The dispatch's number, and the start of flat scratch.
        &[0, 0],
        &[0, 0],
        &[launch.stack_size() as u32],
    ];
    let enabled = user.iter().enumerate().filter(|(bit, _)| descriptor.properties >> bit & 1 == 1);
    let preloaded = segment.argument_words().skip(descriptor.preloaded.0).take(descriptor.preloaded.1);
    for (register, value) in
        wave.scalars.iter_mut().zip(enabled.flat_map(|(_, words)| words.iter().copied()).chain(preloaded))
    {
        *register = value;
    }

    let ([x, y, z], resources) = (position.index, descriptor.resources[1]);
    let (number, count) = (first / wave.lanes, position.threads().div_ceil(wave.lanes));
    let info = u32::from(first == 0) << 31 | (number as u32) << 20 | count as u32;
    // The last is the wavefront's offset in scratch.
    let system = [(7, x), (8, y), (9, z), (10, info), (0, 0)].into_iter().filter(|(bit, _)| resources >> bit & 1 == 1);
    for (register, (_, value)) in wave.scalars[(resources >> 1 & 31) as usize..].iter_mut().zip(system) {
        *register = value;
    }
}
