//! What `kernelwright inspect` does.
