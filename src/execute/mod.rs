//! Running a plan: the build folder, ninja, and what the tools' messages mean.

pub mod build_folder;
pub mod explain;
pub mod jobs;
mod matrix_pass;
pub mod messages;
mod ninja_file;
pub mod ninja_log;
pub mod ninja_run;
pub mod options;
pub mod products;
pub mod receipts;
pub mod run;
mod runner;
pub mod sharing;
mod symbols;
pub mod timings;

pub use self::ninja_file::GATE_VARIABLE;
