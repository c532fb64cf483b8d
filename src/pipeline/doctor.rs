//! What `kernelwright doctor` does.
