//! A stand-in for the HIP runtime that executes AMDGPU machine code on the CPU.
//!
//! `kernelwright simulate` preloads this library into a command. A module imports only from those above it.

// kernelwright and this library are built apart, and each compiles what they must agree on.
#[path = "../../src/binary/amd_layout.rs"]
mod amd_layout;
#[path = "../../src/simulate/protocol.rs"]
mod protocol;

mod session;

mod machine;

mod isa;

mod code;

mod launch;

mod api;
