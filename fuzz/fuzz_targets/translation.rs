#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kernelwright::invariants::translation_is_final(bytes));
