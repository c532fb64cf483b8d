//! The machine: its environment, files, processes and resources.

pub mod bounded;
pub mod descendants;
pub mod environment;
pub mod fifo;
pub mod files;
pub mod ledger;
pub mod observed;
mod output_folder;
pub mod owned_tree;
pub mod packed;
pub mod process;
pub mod resources;
