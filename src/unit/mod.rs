//! The one model of a CUDA unit: what its compiler predefines, which branches that takes, and its macros, functions and
//! `asm` statements. Translation, the emulator, operators and header reuse are its clients.

pub mod assembly;
pub mod brackets;
pub mod code;
pub mod declared;
pub mod device_code;
pub mod edits;
pub mod hip_branches;
pub mod linkage;
pub mod macro_uses;
pub mod mentions;
pub mod obstacles;
pub mod occurrences;
pub mod pass;
pub mod platform;
pub mod possible;
pub mod preprocess;
pub mod qualifiers;
pub mod scopes;
pub mod signature;
pub mod survey;
pub mod templates;
pub mod walker;
