//! Reads the device code and the stamp in any binary, with no vendor tool.

pub mod stamp;
