//! Caches, remote execution, reproducible output and timings.
