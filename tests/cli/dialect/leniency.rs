//! Spellings that nvcc takes and clang does not.
