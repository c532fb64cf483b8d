//! End-to-end tests, through the real binary and real compilers. `cargo xtask test` installs what they need.
//! Those marked `ignore` need more; docs/development.md says how to run them.

mod compat;
mod hipify;
mod inference;
mod install;
mod manifest;
mod operators;
mod output;
mod scenarios;
mod support;
mod translation;
