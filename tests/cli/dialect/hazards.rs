//! Code that builds and cannot work.
