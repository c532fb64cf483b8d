//! What nvcc accepts and clang does not, and what builds and cannot work.

mod hazards;
mod leniency;
mod model;
mod types;
