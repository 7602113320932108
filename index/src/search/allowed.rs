//! The memories that a search may return.

use std::ops::Range;

use roaring::RoaringBitmap;

/// A set of records, also spread into plain bits, since the inner loops test it for every one.
pub struct Allowed {
    pub set: RoaringBitmap,
    first: u32,
    bits: Vec<u64>,
}

impl Allowed {
    pub fn new(set: RoaringBitmap) -> Self {
        let first = set.min().unwrap_or(0);
        let mut bits = vec![0_u64; set.max().map_or(0, |last| (last - first) as usize / 64 + 1)];
        let mut runs = set.iter();
        while let Some(run) = runs.next_range() {
            let (start, last) = ((run.start() - first) as usize, (run.end() - first) as usize);
            let (head, tail) = (u64::MAX << (start % 64), u64::MAX >> (63 - last % 64));
            match &mut bits[start / 64..=last / 64] {
                [only] => *only |= head & tail,
                [first, middle @ .., last] => {
                    *first |= head;
                    middle.fill(u64::MAX);
                    *last |= tail;
                }
                [] => {}
            }
        }
        Self { set, first, bits }
    }

    #[inline]
    pub fn contains(&self, seq: u32) -> bool {
        let bit = seq.wrapping_sub(self.first) as usize;
        self.bits.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
    }

    pub fn any_in(&self, seqs: Range<u32>) -> bool {
        !seqs.is_empty() && self.set.range(seqs).next().is_some()
    }
}
