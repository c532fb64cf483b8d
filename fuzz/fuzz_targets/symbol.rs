#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kernelwright::invariants::symbols_have_names(bytes));
