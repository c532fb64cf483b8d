//! Compiler options, from the command line and the manifest.
