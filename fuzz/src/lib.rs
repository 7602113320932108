//! What the fuzz targets share.

use mnemolog::wal::{Options, SimClock, SimFs, SimRandom};
use mnemolog::{Builder, Store};

/// A new, empty store in memory, that does the same on every run.
pub fn store(configure: impl FnOnce(Builder) -> Builder) -> Store {
    let (fs, clock, random) = (SimFs::new(0), SimClock::new(), SimRandom::new(0));
    let log = Options { fs, clock, random, segment_bytes: 600, ..Options::default() };
    let builder = Store::builder().simulate(log).background(false).no_embedder();
    configure(builder).open("/store").expect("an empty disk takes a store")
}

/// A valid sample with some bytes replaced: each three of `edits` are an offset and a new value. It
/// gets a fuzzer past a format's first checks at once.
pub fn edited(sample: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for &[low, high, value] in edits.as_chunks().0 {
        bytes[usize::from(u16::from_le_bytes([low, high])) % sample.len()] = value;
    }
    bytes
}
