//! What later records have done to memories: uses, ratings and vectors filled in.

use foldhash::HashMap;
use mnemolog_events::RecordKind;

use crate::layout::Effect;

/// The effects of the live records, by the memory that they act on.
#[derive(Default)]
pub struct Effects {
    /// The second of the last use.
    pub used: HashMap<u32, i64>,
    /// The last rating.
    pub rated: HashMap<u32, u8>,
    /// The last record that holds vectors for the memory.
    vectors: HashMap<u32, u32>,
    /// For such a record, the one before it, as after a change of model.
    earlier_vectors: HashMap<u32, u32>,
}

impl Effects {
    /// The kinds of record that have effects.
    pub const KINDS: [RecordKind; 3] = [RecordKind::Used, RecordKind::Rated, RecordKind::Vectors];

    pub fn apply(&mut self, kind: RecordKind, effect: &Effect) {
        let (source, target, value) =
            (effect.source.get(), effect.target.get(), effect.value.get());
        match kind {
            RecordKind::Used => {
                let last = self.used.entry(target).or_insert(value);
                *last = value.max(*last);
            }
            RecordKind::Rated => {
                self.rated.insert(target, value.clamp(1, 10) as u8);
            }
            _ => {
                if let Some(earlier) = self.vectors.insert(target, source).filter(|&it| it < source)
                {
                    self.earlier_vectors.insert(source, earlier);
                }
            }
        }
    }

    /// The later records that hold vectors for a memory.
    pub fn vector_holders(&self, memory: u32) -> impl Iterator<Item = u32> {
        let last = self.vectors.get(&memory).copied();
        std::iter::successors(last, |holder| self.earlier_vectors.get(holder).copied())
    }

    pub fn bytes(&self) -> usize {
        let pairs = self.rated.capacity() + self.vectors.capacity();
        self.used.capacity() * 17 + (pairs + self.earlier_vectors.capacity()) * 9
    }
}
