//! End-to-end tests, through the real binary and real compilers. `cargo xtask test` installs what they need.
//! Those marked `ignore` need more; docs/development.md says how to run them.

mod ascend;
mod build_script;
mod compat;
mod dialect;
mod doctor;
mod emulator;
mod execution;
mod failures;
mod hipify;
mod inference;
mod inspect;
mod install;
mod machine;
mod manifest;
mod matrix;
mod messages;
mod operators;
mod options;
mod output;
mod programs;
mod ptx;
mod scenarios;
mod simulator;
mod support;
mod toolkit;
mod torch;
mod translation;
mod unchanged;
mod warps;
