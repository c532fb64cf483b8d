#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kernelwright::invariants::ptx_is_translated_or_refused(bytes));
