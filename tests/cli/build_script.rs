//! Building from a `build.rs`.
