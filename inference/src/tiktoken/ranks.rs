//! A hash table from a token's bytes to its rank, which is read in place. `build.rs` writes it.
//!
//! ```text
//! (BUCKETS + 1) × u32    where each bucket starts, and where the last one ends
//! for each token         its length: u8, its rank: u24, its bytes
//! ```
//!
//! Numbers are little-endian. The keys are fixed, so no input can make a bucket long.

pub const BUCKETS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Ranks<'a>(pub &'a [u8]);

impl Ranks<'_> {
    pub fn get(self, token: &[u8]) -> Option<u32> {
        let (starts, _) = self.0.as_chunks::<4>();
        let start = |bucket: usize| u32::from_le_bytes(starts[bucket]) as usize;
        let bucket = bucket_of(token);
        let mut entries = &self.0[start(bucket)..start(bucket + 1)];
        while let [length, low, middle, high, ref rest @ ..] = *entries {
            let (bytes, later) = rest.split_at(length.into());
            if bytes == token {
                return Some(u32::from_le_bytes([low, middle, high, 0]));
            }
            entries = later;
        }
        None
    }
}

/// FNV-1a, folded in half. It must be the same on the machine that builds and the one that runs.
pub fn bucket_of(token: &[u8]) -> usize {
    let step = |hash: u32, &byte: &u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = token.iter().fold(0x811c_9dc5, step);
    (hash ^ (hash >> 16)) as usize % BUCKETS
}
