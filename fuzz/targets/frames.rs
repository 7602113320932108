//! A log's frames, HEAD, FORMAT and ledger file; and recovery and salvage of a damaged log.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| mnemolog::wal::fuzz(data));
