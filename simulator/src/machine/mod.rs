//! The state that instructions act on: wavefronts, memory, and the services of the host.

pub mod allocations;
pub mod hostcall;
pub mod memory;
pub mod mode;
mod printf;
pub mod wave;

use std::sync::atomic::AtomicU64;

use self::memory::Memory;
use self::wave::Row;
use crate::protocol::ProblemKind;

/// The byte in whatever a kernel has not written. As a float it is huge, and as a pointer it is invalid.
pub const POISON: u8 = 0x7f;
pub const POISON_WORD: u32 = u32::from_ne_bytes([POISON; 4]);

/// Why a wavefront cannot go on.
#[derive(Debug)]
pub struct Fault {
    pub kind: ProblemKind,
    pub message: String,
    /// The lane to blame; by default the first that is active.
    pub lane: Option<usize>,
}

impl Fault {
    #[cold]
    pub fn new(kind: ProblemKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), lane: None })
    }

    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.lane = Some(lane);
        self
    }
}

pub type Outcome<T> = Result<T, Box<Fault>>;

/// What a wavefront sees besides its own registers. Each worker thread has one.
pub struct Context<'a> {
    pub memory: Memory,
    /// Arrivals at the launch's hardware barrier for whole grids.
    pub grid_arrivals: &'a AtomicU64,
    /// Room for an instruction's operands and results, so that none has to clear its own.
    pub operands: Box<[[Row; 2]; 4]>,
    pub results: Box<[Results; 2]>,
}

/// What a vector operation gives in each lane.
#[derive(Clone, Copy)]
pub struct Results {
    pub low: Row,
    pub high: Row,
    /// A carry or a comparison, as 0 or 1.
    pub flag: Row,
}

impl<'a> Context<'a> {
    pub fn new(grid_arrivals: &'a AtomicU64) -> Self {
        let results = Results { low: Row::ZERO, high: Row::ZERO, flag: Row::ZERO };
        Self {
            memory: Memory::default(),
            grid_arrivals,
            operands: Box::new([[Row::ZERO; 2]; 4]),
            results: Box::new([results; 2]),
        }
    }
}
