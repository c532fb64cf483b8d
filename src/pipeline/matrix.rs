//! What `kernelwright matrix` does.
