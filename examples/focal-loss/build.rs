//! Builds one operator of the library for the backend of this crate's feature, and binds its header.

use kernelwright::build_script::Build;

fn main() {
    Build::new("../../kernels")
        .operator("sigmoid_focal_loss_forward")
        .bindings("../../kernels/include/kernels.h")
        .compile();
}
