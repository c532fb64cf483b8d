//! What `kernelwright ops` does.
