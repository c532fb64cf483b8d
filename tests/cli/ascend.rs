//! The Ascend backend, against a recording fake compiler.
