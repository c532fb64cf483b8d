#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kernelwright::invariants::binaries_are_read_or_refused(bytes));
