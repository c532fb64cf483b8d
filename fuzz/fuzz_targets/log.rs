#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kernelwright::invariants::logs_are_diagnosed(bytes));
