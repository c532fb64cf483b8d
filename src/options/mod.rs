//! Compiler options, parsed once into typed values.
