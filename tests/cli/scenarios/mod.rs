//! Fifteen situations that a build must survive. Each test's name starts with its number.

mod linking;
mod paths;
mod processes;
mod rebuilds;
mod toolchains;
