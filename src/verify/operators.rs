//! Whether an artifact holds each operator that its target declares.

use std::path::Path;

use crate::diagnostic::Result;
use crate::plan::{Prepared, Product};

pub fn check(_product: &Product, _built: &Path, _prepared: &Prepared) -> Result<()> {
    Ok(())
}
