//! Sequences of operations and faults, against the simulator's model.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Err(failure) = mnemolog_simulator::Script::from_bytes(data).run() {
        panic!("{failure}");
    }
});
