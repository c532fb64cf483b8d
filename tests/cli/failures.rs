//! Explained failures.
