//! Instructions against host arithmetic.
