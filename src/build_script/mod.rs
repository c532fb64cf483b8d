//! Builds kernels from a `build.rs`, in the manner of the `cc` crate.
//!
//! ```no_run
//! use kernelwright::Backend;
//! use kernelwright::build_script::Build;
//!
//! Build::new("kernels").arch(Backend::Rocm, "gfx90a").define("TILE", "16").compile();
//! ```
//!
//! The backend is that of `KERNELWRIGHT_BACKEND`, or else of the crate's feature of that name, or else `cpu`.
//! This is the one part of the library that prints, since that is how a build script talks to cargo.

#[cfg(feature = "bindgen")]
mod bindings;
mod builder;
mod cargo_variables;
mod compile;
mod device_code;
mod gate;
mod link_lines;
mod listed_files;
mod rerun_lines;

#[cfg(feature = "bindgen")]
pub use bindgen;

pub use self::builder::{Build, Output};
