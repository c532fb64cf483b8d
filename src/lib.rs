//! Builds one tree of CUDA kernels for NVIDIA GPUs, for AMD GPUs after translating it to HIP, and for the CPU.
//!
//! ```no_run
//! use kernelwright::{Backend, BuildOptions, Environment, Event, OutFolder};
//!
//! let mut options = BuildOptions::new("kernels", Backend::Rocm);
//! options.archs = vec!["gfx90a".into()];
//! options.out = OutFolder::At("build".into());
//! let report = kernelwright::build(&options, &Environment::capture()?, &mut |event: Event| eprintln!("{event:?}"))?;
//! println!("{:?}", report.artifacts);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

// A module imports only from those above it.

mod diagnostic;

mod event;
mod vocabulary;

mod host;
mod vendor;

mod options;

mod abilities;

mod binary;

mod ptx;
mod sources;

mod unit;

mod manifest;
mod toolchain;
mod translate;

mod emulate;
mod extension;
mod operators;

mod header_reuse;

mod matrix_pass;

mod backend;

mod plan;

mod execute;

mod verify;

mod out_folder;

// The verbs.
mod build;
mod clean;
pub mod doctor;
mod hipify;
mod init;
pub mod inspect;
pub mod install;
pub mod matrix;
pub mod ops;
#[cfg(feature = "simulator")]
mod run;
#[cfg(feature = "simulator")]
mod simulate;
mod toolkit;

mod nvcc;

pub mod build_script;

#[cfg(any(test, fuzzing))]
pub mod invariants;

#[cfg(feature = "cli")]
pub mod cli;

pub use build::{BuildFailure, BuildOptions, BuildReport, build};
pub use clean::clean;
pub use diagnostic::{Diagnostic, Error, ErrorKind, Level, Result};
pub use event::{Event, Reporter};
pub use execute::options::Execution;
pub use hipify::{ChangedFile, HipifyOptions, HipifyReport, hipify};
pub use host::environment::Environment;
pub use host::process::Interrupt;
pub use init::init;
pub use manifest::SourceOptions;
pub use nvcc::nvcc;
pub use out_folder::OutFolder;
#[cfg(feature = "simulator")]
pub use run::{RunOptions, RunReport, run};
#[cfg(feature = "simulator")]
pub use simulate::{KernelStats, SimulateOptions, SimulateReport, Simulation, simulate};
pub use toolkit::{ToolkitOptions, ToolkitReport, toolkit};
pub use vocabulary::{Backend, Define, DeviceFormat, Kind, WarpModel};
