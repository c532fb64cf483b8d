//! Running a plan: the build folder, ninja, and what the tools' messages mean.

pub mod build_folder;
pub mod explain;
pub mod jobs;
mod messages;
pub mod ninja_file;
pub mod ninja_run;
mod symbols;
