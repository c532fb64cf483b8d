//! Keeps the operands of matrix products in AMD's layout from one product to the next, which no header can do.
//!
//! clang optimises a unit with each product as an opaque call, and prints the result. There, behind a guard that a whole
//! wavefront passes, each kernel gets a second version in which a lane computes what the MFMA wants of it, and sums stay
//! where the MFMA leaves them until other code reads them. clang then optimises that, and generates its code.

mod analysis;
mod compile;
mod costs;
mod divergence;
mod fast_version;
mod flow;
mod kernel;
mod library;
mod module;
mod product;
mod syntax;
#[cfg(test)]
mod tests;
mod versions;

use std::sync::LazyLock;

pub use self::compile::{StepwiseHipcc, serves};

/// Changes with the pass, so that what an earlier one made is made again.
pub static REVISION: LazyLock<String> = LazyLock::new(|| {
    let sources = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src/matrix_pass");
    crate::host::files::short_hash(&Vec::from_iter(sources.files().map(|file| file.contents())).concat())
});
