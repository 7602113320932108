//! Every importer, on any bytes.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| mnemolog_formats::fuzz(data));
