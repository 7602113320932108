//! Index files whose checksum is right and whose contents are not.
#![no_main]

use std::sync::LazyLock;

use mnemolog_index::fuzz::{index_file, sample_index_file};

static SAMPLE: LazyLock<Vec<u8>> = LazyLock::new(sample_index_file);

libfuzzer_sys::fuzz_target!(init: assert!(index_file(&SAMPLE)), |data: &[u8]| {
    index_file(data);
    index_file(&mnemolog_fuzz::edited(&SAMPLE, data));
});
