//! Builds each CUDA source as a module for AMD GPUs.

use kernelwright::build_script::Build;
use kernelwright::{Backend, Kind};

fn main() {
    Build::new("kernels").backend(Backend::Rocm).kind(Kind::DeviceCode).compile();
}
