//! The width of a warp: which one a source gets, what is said about it, and what it then computes.

mod choice;
mod execution;
mod linking;
