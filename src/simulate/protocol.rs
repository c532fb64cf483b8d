//! What kernelwright and the simulator, which runs inside the user's processes, tell each other.
//!
//! The simulator compiles this file too, so it uses nothing else of this crate.

#![allow(dead_code, reason = "each side uses a part")]

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Holds the [`Settings`], as JSON.
pub const SETTINGS_VARIABLE: &str = "KERNELWRIGHT_SIMULATION";
/// In the settings' folder. Each line is a [`Report`], as JSON.
pub const REPORTS_FILE: &str = "reports";
pub const WALL_CLOCK_KHZ: u32 = 100_000;

/// The GPU that stands for an architecture.
#[derive(Debug)]
pub struct Model {
    pub arch: &'static str,
    pub name: &'static str,
    /// The first LLVM that disassembles all its code.
    pub llvm: u32,
    /// As HIP counts them: compute units before gfx10, and pairs of them from then on.
    pub processors: u32,
    /// For each lane of a SIMD.
    pub vector_registers: u32,
    pub memory_gib: u64,
}

const fn model(arch: &'static str, name: &'static str, llvm: u32, size: (u32, u32, u64)) -> Model {
    Model { arch, name, llvm, processors: size.0, vector_registers: size.1, memory_gib: size.2 }
}

pub static MODELS: [Model; 8] = [
    model("gfx906", "AMD Instinct MI50", 14, (60, 256, 16)),
    model("gfx908", "AMD Instinct MI100", 14, (120, 256, 32)),
    model("gfx90a", "AMD Instinct MI210", 14, (104, 512, 64)),
    model("gfx942", "AMD Instinct MI300X", 17, (304, 512, 192)),
    model("gfx1030", "AMD Radeon RX 6900 XT", 14, (40, 1024, 16)),
    model("gfx1100", "AMD Radeon RX 7900 XTX", 16, (48, 1536, 24)),
    model("gfx1101", "AMD Radeon RX 7800 XT", 16, (30, 1536, 16)),
    model("gfx1102", "AMD Radeon RX 7600", 16, (16, 1024, 8)),
];

impl Model {
    /// 9 for gfx90a, and 11 for gfx1100.
    pub fn generation(&self) -> u32 {
        self.arch[3..self.arch.len() - 2].parse().unwrap_or_default()
    }

    pub fn lanes(&self) -> u32 {
        if self.generation() < 10 { 64 } else { 32 }
    }

    /// Whether a thread's three coordinates start in one register.
    pub fn packs_thread_ids(&self) -> bool {
        matches!(self.arch, "gfx90a" | "gfx942") || self.generation() >= 11
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Settings {
    pub arch: String,
    /// An llvm-objdump that knows the architecture.
    pub disassembler: PathBuf,
    /// For the reports, and copies of code objects.
    pub folder: PathBuf,
    pub counts_instructions: bool,
    /// What one block may execute before it is taken to hang.
    pub instruction_limit: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    Counts(Counts),
    Problem(Problem),
}

/// What one launch executed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Counts {
    pub kernel: String,
    pub wavefronts: u64,
    pub instructions: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProblemKind {
    OutOfBounds,
    Misaligned,
    Trap,
    Hang,
    /// The only kind after which the process goes on.
    RefusedLaunch,
    UnsupportedInstruction,
    UnsupportedCall,
    /// There is no code for the architecture.
    WrongArch,
    BadCode,
    Disassembler,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    /// The executable of the process.
    pub program: String,
    pub kernel: Option<String>,
    pub thread: Option<Box<Thread>>,
}

/// The thread that met a problem, and where it was.
#[derive(Debug, Serialize, Deserialize)]
pub struct Thread {
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub instruction: Option<String>,
    pub code_object: PathBuf,
    /// The program or library that the code object came from.
    pub origin: Option<PathBuf>,
    /// In the code object: the instruction's, then those of the calls that led to it.
    pub addresses: Vec<u64>,
}
