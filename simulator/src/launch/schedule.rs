//! Spreads a grid's blocks over the cores.
//!
//! Blocks start in order. A worker runs one at a time, and takes on more only while those that it has seem to be
//! waiting, up to what the real GPU holds at once. So blocks may wait for each other wherever they could there.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use super::Launch;
use super::arguments::Segment;
use super::block::{Block, Progress};
use crate::machine::Context;

/// Other threads are worth starting once this many instructions have run.
const ALONE: u64 = 20_000;
/// A block that has run this long may be waiting in a way that does not show, as with a counter in its loop.
const SUSPECT: u64 = 1 << 20;
/// How long every block must be stuck to call it a hang. The host may yet write to pinned memory.
const PATIENCE: Duration = Duration::from_secs(2);

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

struct Grid<'a> {
    launch: &'a Launch<'a>,
    segment: &'a Segment,
    blocks: u64,
    capacity: u64,
    next: AtomicU64,
    resident: AtomicU64,
    /// The workers whose last round got somewhere.
    busy: AtomicUsize,
    /// How often a worker has got somewhere after being stuck.
    revivals: AtomicU64,
    arrivals: AtomicU64,
    wavefronts: AtomicU64,
    instructions: AtomicU64,
}

/// Returns the numbers of wavefronts and of instructions.
pub fn run(launch: &Launch<'_>, segment: &Segment) -> (u64, u64) {
    let zero = || AtomicU64::new(0);
    let grid = Grid {
        launch,
        segment,
        blocks: launch.blocks(),
        capacity: launch.capacity(),
        next: zero(),
        resident: zero(),
        busy: AtomicUsize::new(0),
        revivals: zero(),
        arrivals: zero(),
        wavefronts: zero(),
        instructions: zero(),
    };
    std::thread::scope(|scope| {
        let started = OnceLock::new();
        let start_others = || {
            for _ in 0..grid.blocks.saturating_sub(grid.next.load(Relaxed)).min(*CORES as u64 - 1) {
                // With fewer threads it is only slower.
                let _ = std::thread::Builder::new().spawn_scoped(scope, || grid.work(&|| {}));
            }
        };
        grid.work(&|| *started.get_or_init(start_others));
    });
    (grid.wavefronts.into_inner(), grid.instructions.into_inner())
}

impl<'a> Grid<'a> {
    fn admit(&self) -> Option<Block<'a>> {
        self.resident.fetch_update(Relaxed, Relaxed, |count| (count < self.capacity).then_some(count + 1)).ok()?;
        let number = self.next.fetch_add(1, Relaxed);
        if number >= self.blocks {
            self.resident.fetch_sub(1, Relaxed);
            return None;
        }
        Some(Block::new(self.launch, self.segment, number))
    }

    fn work(&self, call_for_help: &dyn Fn()) {
        let (mut context, mut blocks) = (Context::new(&self.arrivals), Vec::new());
        let mut stuck_since: Option<(Instant, u64)> = None;
        let (mut executed, mut patience) = (0, SUSPECT);
        self.busy.fetch_add(1, Relaxed);
        blocks.extend(self.admit());
        while !blocks.is_empty() {
            let (progress, count) = self.round(&mut blocks, &mut context);
            executed += count;
            if executed > ALONE {
                call_for_help();
            }
            let is_suspect = blocks.first().is_some_and(|oldest| oldest.executed > patience);
            let before = blocks.len();
            if blocks.is_empty() || progress != Progress::Working || is_suspect {
                patience = if blocks.is_empty() { SUSPECT } else { blocks[0].executed + SUSPECT };
                blocks.extend((0..before.max(1)).map_while(|_| self.admit()));
            }
            if progress == Progress::Stuck && blocks.len() == before {
                self.wait(&blocks[0], &mut stuck_since);
            } else if stuck_since.take().is_some() {
                self.revivals.fetch_add(1, Relaxed);
                self.busy.fetch_add(1, Relaxed);
            }
        }
        self.busy.fetch_sub(1, Relaxed);
    }

    /// Gives each block a turn. Returns the best that any did, and the instructions executed.
    fn round(&self, blocks: &mut Vec<Block<'a>>, context: &mut Context<'_>) -> (Progress, u64) {
        let (mut best, mut executed) = (Progress::Stuck, 0);
        // The oldest gets half of the time, so that an endless loop reaches its limit as soon in a large grid.
        let mut turns = blocks.len();
        blocks.retain_mut(|block| {
            let before = block.executed;
            let mut progress = block.take_turn(context);
            for _ in 1..std::mem::replace(&mut turns, 1) {
                if progress != Progress::Working {
                    break;
                }
                progress = block.take_turn(context);
            }
            executed += block.executed - before;
            best = best.min(if progress == Progress::Ended { Progress::Working } else { progress });
            if progress == Progress::Ended {
                self.wavefronts.fetch_add(block.wavefronts(), Relaxed);
                self.instructions.fetch_add(block.executed, Relaxed);
                self.resident.fetch_sub(1, Relaxed);
            }
            progress != Progress::Ended
        });
        (best, executed)
    }

    fn wait(&self, oldest: &Block<'_>, stuck_since: &mut Option<(Instant, u64)>) {
        if stuck_since.is_none() {
            self.busy.fetch_sub(1, Relaxed);
        }
        let revivals = self.revivals.load(Relaxed);
        match *stuck_since {
            Some((since, seen)) if seen == revivals && self.busy.load(Relaxed) == 0 => {
                if since.elapsed() > PATIENCE {
                    oldest.hang("every thread that is running waits for something that no other will do");
                }
            }
            _ => *stuck_since = Some((Instant::now(), revivals)),
        }
        std::thread::sleep(Duration::from_micros(50));
    }
}
