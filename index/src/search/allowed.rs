//! The memories that a search may return.

use std::ops::Range;

use roaring::RoaringBitmap;

/// A set of records. It is also kept as a flat bitmap, which is faster to test in inner loops.
#[derive(Default)]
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

    /// Splits a range into parts of up to 64 records, and gives those that have members, each
    /// with a bit for every record.
    pub fn words_in(&self, seqs: Range<u32>) -> impl Iterator<Item = (Range<u32>, u64)> {
        let bit = |seq: u32| (seq.saturating_sub(self.first) as usize).min(self.bits.len() * 64);
        let (start, end) = (bit(seqs.start), bit(seqs.end));
        (start / 64..end.div_ceil(64)).filter_map(move |word| {
            let (from, to) = (start.max(word * 64), end.min(word * 64 + 64));
            let members =
                self.bits[word] >> (from % 64) & u64::MAX.checked_shr(64 - (to - from) as u32)?;
            (members != 0).then(|| (self.first + from as u32..self.first + to as u32, members))
        })
    }

    pub fn len(&self) -> usize {
        self.set.len() as usize
    }

    pub fn any_in(&self, seqs: Range<u32>) -> bool {
        self.words_in(seqs).next().is_some()
    }
}
