//! Maps from terms to the rows that have them: one that grows, and one that is stored.

use std::ops::Range;

use foldhash::HashMap;

use crate::layout::{ArchivedDictionary, Bucket, Dictionary, Posting, Term, U32};
use crate::vectors;

const TERMS_PER_BUCKET: usize = 4;

/// A hash that is the same on every machine: FNV-1a, with its bits then mixed.
pub fn stable_hash(key: &[u8]) -> u64 {
    let fold = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = key.iter().fold(0xcbf2_9ce4_8422_2325, fold);
    let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ hash >> 32
}

/// A term to look up, hashed once for all segments.
pub struct Key {
    bytes: Box<[u8]>,
    hash: u64,
}

impl Key {
    pub fn new(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), hash: stable_hash(bytes) }
    }
}

fn bucket_of(hash: u64, buckets: usize) -> usize {
    (((hash >> 32) * buckets as u64) >> 32) as usize
}

fn bloom_of(hash: u64) -> u32 {
    1 << (hash & 31) | 1 << (hash >> 5 & 31)
}

/// The tail's dictionary, which grows in memory.
#[derive(Default)]
pub struct DictionaryBuilder {
    ids: HashMap<Box<[u8]>, usize>,
    postings: Vec<Vec<Posting>>,
    bytes: usize,
}

impl DictionaryBuilder {
    /// The number by which to [`add`](Self::add) a term.
    pub fn id(&mut self, key: &[u8]) -> usize {
        if let Some(&id) = self.ids.get(key) {
            return id;
        }
        // Its slots in the map and the list, both half full, and two small allocations.
        self.bytes += key.len() + 144;
        self.ids.insert(key.into(), self.postings.len());
        self.postings.push(Vec::new());
        self.postings.len() - 1
    }

    /// Counts one occurrence in a row, which is the last so far.
    pub fn add(&mut self, id: usize, row: usize) {
        let postings = &mut self.postings[id];
        match postings.last_mut() {
            Some(last) if last.row() == row => last.repeat(),
            _ => {
                postings.push(Posting::new(row));
                self.bytes += size_of::<Posting>() * 3 / 2;
            }
        }
    }

    pub fn insert(&mut self, key: &[u8], row: usize) {
        let id = self.id(key);
        self.add(id, row);
    }

    pub fn get(&self, key: &Key) -> &[Posting] {
        self.ids.get(&key.bytes).map_or(&[], |&id| &self.postings[id])
    }

    /// Roughly what it takes of the heap.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn freeze(&self) -> Dictionary {
        let count = self.ids.len().div_ceil(TERMS_PER_BUCKET);
        let place = |(key, &id)| (bucket_of(stable_hash(key), count), key, id);
        let mut terms: Vec<(usize, &[u8], usize)> =
            self.ids.iter().map(|(key, id)| place((&**key, id))).collect();
        terms.sort_unstable();

        let mut frozen = Dictionary::default();
        let mut terms = terms.into_iter().peekable();
        for bucket in 0..count {
            let mut bloom = 0;
            while let Some((_, key, id)) = terms.next_if(|term| term.0 == bucket) {
                bloom |= bloom_of(stable_hash(key));
                frozen.keys.extend_from_slice(key);
                frozen.postings.extend_from_slice(&self.postings[id]);
                frozen.terms.push(Term {
                    key_end: U32::position(frozen.keys.len()),
                    postings_end: U32::position(frozen.postings.len()),
                });
            }
            let terms_end = U32::position(frozen.terms.len());
            frozen.buckets.push(Bucket { terms_end, bloom: bloom.into() });
        }
        frozen
    }
}

/// The item before `index`, or the default for index 0.
pub fn before<T: Copy + Default>(items: &[T], index: usize) -> T {
    index.checked_sub(1).map_or_else(T::default, |previous| items[previous])
}

/// Whether these end offsets never decrease, and the last is `len`.
pub fn are_ends(ends: impl Iterator<Item = U32>, len: usize) -> bool {
    let mut last = 0;
    let mut ends = ends.map(U32::index);
    ends.all(|end| std::mem::replace(&mut last, end) <= end) && last == len
}

/// Brings into the cache what looking a key up in each of these will read. A bucket leads to its
/// terms, and those to their keys; taking each step for all at once lets the misses overlap.
pub fn prefetch<'a>(dictionaries: impl Iterator<Item = &'a ArchivedDictionary>, key: &Key) {
    let candidates = dictionaries.map(|it| (it, it.candidates(key))).filter(|it| !it.1.is_empty());
    let candidates = candidates.inspect(|(it, terms)| vectors::prefetch(&it.terms[terms.clone()]));
    for (dictionary, terms) in candidates.collect::<Vec<_>>() {
        let start = before(&dictionary.terms, terms.start).key_end.index();
        vectors::prefetch(&dictionary.keys[start..dictionary.terms[terms.end - 1].key_end.index()]);
    }
}

impl ArchivedDictionary {
    /// The terms that may be this key.
    #[inline]
    fn candidates(&self, key: &Key) -> Range<usize> {
        let (index, bloom) = (bucket_of(key.hash, self.buckets.len()), bloom_of(key.hash));
        let bucket = self.buckets.get(index).filter(|it| it.bloom.get() & bloom == bloom);
        bucket
            .map_or(0..0, |it| before(&self.buckets, index).terms_end.index()..it.terms_end.index())
    }

    pub fn get(&self, key: &Key) -> &[Posting] {
        for index in self.candidates(key) {
            let (start, end) = (before(&self.terms, index), self.terms[index]);
            if self.keys[start.key_end.index()..end.key_end.index()] == *key.bytes {
                return &self.postings[start.postings_end.index()..end.postings_end.index()];
            }
        }
        &[]
    }

    /// Whether every position in it is in bounds.
    pub fn is_sound(&self, rows: usize) -> bool {
        are_ends(self.buckets.iter().map(|bucket| bucket.terms_end), self.terms.len())
            && are_ends(self.terms.iter().map(|term| term.key_end), self.keys.len())
            && are_ends(self.terms.iter().map(|term| term.postings_end), self.postings.len())
            && self
                .postings
                .iter()
                .map(|it| it.row() as u32)
                .max()
                .is_none_or(|it| it < rows as u32)
    }
}
