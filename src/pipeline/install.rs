//! What `kernelwright install` does.
