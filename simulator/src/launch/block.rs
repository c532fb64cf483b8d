//! A block's wavefronts, which take turns.

use std::collections::VecDeque;

use super::Launch;
use super::arguments::Segment;
use super::start::{self, Position};
use crate::code::listing::Listing;
use crate::isa::Flow;
use crate::machine::memory::Shared;
use crate::machine::wave::{Wave, lanes_of};
use crate::machine::{Context, Fault, Outcome};
use crate::protocol::{Problem, ProblemKind, Thread};
use crate::session;

/// A turn ends at the first backward jump after this many instructions.
const TURN: u64 = 4096;
/// A loop that waits is recognised if it has no more backward jumps than this.
const REMEMBERED_STATES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Working,
    /// It has asked to wait.
    Sleeping,
    /// It has been in this very state before, so only another's write can end its loop.
    Spinning,
    AtBarrier,
    Ended,
}

/// How a block's turn went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Working,
    Sleeping,
    Stuck,
    Ended,
}

struct Runner {
    wave: Wave,
    address: u64,
    /// The calls that it is in, outermost first: each one's address, and the address after it.
    calls: Vec<(u64, u64)>,
    state: State,
    /// Its fingerprints at the ends of its last turns.
    past: VecDeque<u64>,
}

impl Runner {
    fn take_turn(&mut self, listing: &Listing, context: &mut Context<'_>, executed: &mut u64) -> Outcome<State> {
        let (mut page, mut index) = listing.find(self.address)?;
        let end = *executed + TURN;
        loop {
            let Some(line) = page.lines.get(index) else {
                (page, index) = listing.find(page.lines[index - 1].next)?;
                continue;
            };
            self.address = line.address;
            *executed += 1;
            let target = match page.instruction(line)?.execute(&mut self.wave, context)? {
                Flow::Next => {
                    index += 1;
                    continue;
                }
                Flow::Jump(target) => {
                    self.calls.pop_if(|(_, after)| *after == target);
                    target
                }
                Flow::Call(target) => {
                    self.calls.push((line.address, line.next));
                    target
                }
                Flow::End => return Ok(State::Ended),
                Flow::Barrier => {
                    self.address = line.next;
                    return Ok(State::AtBarrier);
                }
                Flow::Sleep => return Ok(self.pause(line.next, State::Sleeping)),
                Flow::Retry => {
                    *executed -= 1;
                    return Ok(self.pause(line.address, State::Sleeping));
                }
            };
            if *executed >= end && target <= line.address {
                return Ok(self.pause(target, State::Working));
            }
            (page, index) = match page.line_at(target) {
                Some(index) => (page, index),
                None => listing.find(target)?,
            };
        }
    }

    fn pause(&mut self, address: u64, state: State) -> State {
        self.address = address;
        let fingerprint = self.wave.fingerprint() ^ address;
        if self.past.contains(&fingerprint) {
            return State::Spinning;
        }
        self.past.truncate(REMEMBERED_STATES);
        self.past.push_front(fingerprint);
        state
    }
}

pub struct Block<'a> {
    launch: &'a Launch<'a>,
    position: Position,
    runners: Vec<Runner>,
    shared: Shared,
    pub executed: u64,
    /// How many of those instructions went on waiting for other blocks, which have limits of their own.
    waited: u64,
}

impl<'a> Block<'a> {
    pub fn new(launch: &'a Launch<'a>, segment: &Segment, number: u64) -> Self {
        let position = Position::of(launch, number);
        let runner = |first: usize| Runner {
            wave: start::wave(launch, segment, &position, first),
            address: start::entry(launch),
            calls: Vec::new(),
            state: State::Working,
            past: VecDeque::new(),
        };
        let runners = (0..position.threads()).step_by(launch.kernel.metadata.lanes).map(runner).collect();
        Self { launch, position, runners, shared: Shared::new(launch.shared_size()), executed: 0, waited: 0 }
    }

    pub fn wavefronts(&self) -> u64 {
        self.runners.len() as u64
    }

    /// Gives each wavefront a turn. A fault ends the process.
    pub fn take_turn(&mut self, context: &mut Context<'_>) -> Progress {
        let before = self.executed;
        std::mem::swap(&mut context.memory.shared, &mut self.shared);
        for index in 0..self.runners.len() {
            let runner = &mut self.runners[index];
            if !matches!(runner.state, State::AtBarrier | State::Ended) {
                match runner.take_turn(&self.launch.kernel.listing, context, &mut self.executed) {
                    Ok(state) => runner.state = state,
                    Err(fault) => self.stop(index, &fault),
                }
            }
        }
        std::mem::swap(&mut context.memory.shared, &mut self.shared);
        let progress = |runner: &Runner| match runner.state {
            State::Working => Some(Progress::Working),
            State::Sleeping => Some(Progress::Sleeping),
            State::Spinning => Some(Progress::Stuck),
            State::AtBarrier | State::Ended => None,
        };
        let progress = self.runners.iter().filter_map(progress).min().unwrap_or_else(|| self.release_barrier());
        let limit = session::settings().instruction_limit;
        if progress == Progress::Stuck {
            self.waited += self.executed - before;
        } else if self.executed - self.waited > limit {
            self.hang(&format!("the block has executed more than {limit} instructions"));
        }
        progress
    }

    /// As on the hardware, wavefronts that have ended count as having arrived.
    fn release_barrier(&mut self) -> Progress {
        let mut progress = Progress::Ended;
        for runner in self.runners.iter_mut().filter(|runner| runner.state == State::AtBarrier) {
            (runner.state, progress) = (State::Working, Progress::Working);
        }
        progress
    }

    pub fn hang(&self, message: &str) -> ! {
        let is_looping = |runner: &Runner| !matches!(runner.state, State::AtBarrier | State::Ended);
        self.stop(self.runners.iter().position(is_looping).unwrap_or(0), &Fault::new(ProblemKind::Hang, message))
    }

    fn stop(&self, index: usize, fault: &Fault) -> ! {
        let (runner, kernel) = (&self.runners[index], self.launch.kernel);
        let lane = fault.lane.or_else(|| lanes_of(runner.wave.exec()).next()).unwrap_or(0);
        let addresses = [runner.address].into_iter().chain(runner.calls.iter().rev().map(|(call, _)| *call));
        let listing = &kernel.listing;
        let instruction =
            listing.find(runner.address).ok().map(|(page, index)| page.text_of(&page.lines[index]).to_owned());
        let thread = Thread {
            block: self.position.index,
            thread: self.position.thread(index * runner.wave.lanes + lane),
            instruction,
            code_object: listing.file.clone(),
            origin: listing.origin.clone(),
            addresses: addresses.map(|address| address.wrapping_sub(listing.base)).collect(),
        };
        let problem = session::problem(fault.kind, &fault.message);
        session::stop(Problem { kernel: Some(kernel.name.clone()), thread: Some(Box::new(thread)), ..problem })
    }
}
