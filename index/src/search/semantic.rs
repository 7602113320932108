//! The memories whose vectors are nearest to a query's.

use super::allowed::Allowed;
use super::top::{Ranked, Top};
use crate::View;
use crate::segment::{Segment, Vectors};
use crate::vectors::{BLOCK, Probe, block_bytes};

/// Up to this many memories, comparing them all costs little more than a shortlist would.
const COMPARED_IN_FULL: u64 = 16_384;
/// How many shortlisted vectors ahead of the comparison are being fetched.
const PREFETCHED: usize = 8;

/// A query's vector, beside the stored vectors of its model.
pub struct Semantic<'a> {
    view: &'a View,
    probe: Probe,
    segments: Vec<(Segment<'a>, Option<Vectors<'a>>)>,
}

/// A segment's position, and a slot in it.
type Location = (u32, u32);

impl<'a> Semantic<'a> {
    /// None if there is nothing to compare.
    pub fn new(view: &'a View, model: &str, vector: &[f32]) -> Option<Self> {
        let width = Some(vector.len());
        let segments: Vec<_> = view.segments().map(|it| (it, it.vectors(model, width))).collect();
        segments.iter().find(|(_, vectors)| vectors.is_some())?;
        Some(Self { view, probe: Probe::new(vector)?, segments })
    }

    /// A memory's cosine, which is that of its best chunk, unless it has no vector.
    pub fn cosine(&self, seq: u32) -> Option<f32> {
        let held_by = |holder: u32| {
            let (segment, vectors) = &self.segments[self.view.position_of(holder)];
            let vectors = vectors.as_ref()?;
            let slots = segment.record(holder)?.row.slot.index()..vectors.subjects.len();
            let chunks = slots.take_while(|&slot| vectors.subjects[slot].get() == seq);
            chunks.map(|slot| self.probe.cosine(vectors, slot)).reduce(f32::max)
        };
        let later = self.view.effects().vector_holders(seq);
        std::iter::once(seq).chain(later).filter_map(held_by).reduce(f32::max)
    }

    /// The nearest allowed memories, nearest first.
    pub fn nearest(&self, allowed: &Allowed, keep: usize, exact: bool) -> Vec<Ranked> {
        let mut best = Nearest { top: Top::new(keep), current: None };
        let memories = allowed.set.len();
        if exact || memories <= COMPARED_IN_FULL {
            for (_, vectors) in self.spaces() {
                for (slot, subject) in vectors.subjects.iter().enumerate() {
                    if allowed.contains(subject.get()) {
                        best.push(self.probe.cosine(vectors, slot), subject.get());
                    }
                }
            }
        } else {
            let size = keep.saturating_mul(4).max(2 * memories.isqrt() as usize);
            self.rescore(&self.shortlist(allowed, size), &mut best);
        }
        best.finish()
    }

    fn spaces(&self) -> impl Iterator<Item = (u32, &Vectors<'a>)> {
        (0..).zip(&self.segments).filter_map(|(position, it)| Some((position, it.1.as_ref()?)))
    }

    /// The allowed vectors whose signs best fit the query, in the log's order.
    fn shortlist(&self, allowed: &Allowed, size: usize) -> Vec<Location> {
        let sketch = self.probe.sketch();
        let mut top = Top::<(u16, Location)>::new(size);
        for (position, vectors) in self.spaces() {
            let blocks = vectors.signs.chunks_exact(block_bytes(vectors.width));
            for (block, (signs, subjects)) in blocks.zip(vectors.subjects.chunks(BLOCK)).enumerate()
            {
                let floor = top.floor().map_or(0, |(estimate, _)| estimate);
                let Some(estimates) = sketch.estimate(signs, floor) else { continue };
                let slots = (block * BLOCK) as u32..;
                for ((slot, subject), estimate) in slots.zip(subjects).zip(estimates) {
                    if estimate >= floor && allowed.contains(subject.get()) {
                        top.push((estimate, (position, slot)));
                    }
                }
            }
        }
        let mut shortlist: Vec<_> = top.into_unsorted().into_iter().map(|it| it.1).collect();
        shortlist.sort_unstable();
        shortlist
    }

    fn rescore(&self, shortlist: &[Location], best: &mut Nearest) {
        let find = |&(position, slot): &Location| {
            Some((self.segments[position as usize].1.as_ref()?, slot as usize))
        };
        for (rank, (vectors, slot)) in shortlist.iter().filter_map(find).enumerate() {
            if let Some((vectors, slot)) = shortlist.get(rank + PREFETCHED).and_then(find) {
                self.probe.prefetch(vectors, slot);
            }
            best.push(self.probe.cosine(vectors, slot), vectors.subjects[slot].get());
        }
    }
}

/// Gathers the nearest memories from their chunks, which arrive together.
struct Nearest {
    top: Top<Ranked>,
    current: Option<Ranked>,
}

impl Nearest {
    #[inline]
    fn push(&mut self, cosine: f32, seq: u32) {
        let chunk = Ranked::new(cosine, seq);
        match &mut self.current {
            Some(current) if current.seq() == seq => *current = chunk.max(*current),
            Some(current) => self.top.push(std::mem::replace(current, chunk)),
            None => self.current = Some(chunk),
        }
    }

    fn finish(mut self) -> Vec<Ranked> {
        if let Some(last) = self.current {
            self.top.push(last);
        }
        self.top.into_sorted()
    }
}
