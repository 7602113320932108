//! The memories whose vectors are nearest to a query's.

use super::allowed::Allowed;
use super::top::{Ranked, Top};
use crate::View;
use crate::dictionary::before;
use crate::segment::{Segment, Vectors};
use crate::sets::Set;
use crate::vectors::{self, BLOCK, Probe, block_bytes};

/// Up to this many memories, comparing them all costs little more than a shortlist would.
const COMPARED_IN_FULL: usize = 16_384;
/// How many shortlisted vectors ahead of the comparison are being fetched.
const PREFETCHED: usize = 8;
/// How many memories' vectors are averaged to learn what all of a user's have in common.
const SAMPLE: u64 = 64;
/// How much of that average is taken from the query. Otherwise a memory that is a little like
/// everything, such as a greeting, is near every query.
const CENTRING: f32 = 0.65;
/// A long text has many chances to match by luck, so its later chunks count for less.
const LATER_CHUNK: f32 = 0.7;

/// A query's vector, beside the stored vectors of its model.
pub struct Semantic<'a> {
    view: &'a View,
    segments: Vec<(Segment<'a>, Option<Vectors<'a>>)>,
    /// The query as it was given.
    plain: Probe,
    /// The query that ranks.
    probe: Probe,
    /// What an average memory scores against `probe`.
    average: f32,
    later_chunk: f32,
}

/// A segment's position, and a slot in it.
type Location = (u32, u32);

impl<'a> Semantic<'a> {
    /// None if there is nothing to compare. With `by_cosine`, likeness is the cosine itself.
    pub fn new(view: &'a View, model: &str, vector: &[f32], by_cosine: bool) -> Option<Self> {
        let width = Some(vector.len());
        let segments: Vec<_> = view.segments().map(|it| (it, it.vectors(model, width))).collect();
        segments.iter().find(|(_, vectors)| vectors.is_some())?;
        let mut query = vectors::unit(vector)?;
        let (plain, probe) = (Probe::new(&query), Probe::new(&query));
        let mut this = Self { view, segments, plain, probe, average: 0.0, later_chunk: 1.0 };
        if !by_cosine {
            let centre = this.centre(query.len());
            query.iter_mut().zip(&centre).for_each(|(value, centre)| *value -= CENTRING * centre);
            this.average = query.iter().zip(&centre).map(|(value, centre)| value * centre).sum();
            (this.probe, this.later_chunk) = (Probe::new(&query), LATER_CHUNK);
        }
        Some(this)
    }

    /// The average of a sample of the live memories, shrunk while there are few.
    fn centre(&self, width: usize) -> Vec<f32> {
        let memories = self.view.live_set(Set::Searchable);
        let (count, size) = (memories.len(), memories.len().min(SAMPLE));
        // Each is from its own stretch of the log, at an offset that keeps step with no pattern.
        let rank = |part: u64| part * count / size + part * 2_654_435_761 % (count / size);
        let sample = (0..size).filter_map(|part| memories.select(rank(part) as u32));
        let sample: Vec<_> = sample.filter_map(|seq| self.chunks(seq).next()).collect();
        sample.iter().for_each(|&(vectors, slot)| self.plain.prefetch(vectors, slot));
        let mut sum = vec![0.0; width];
        sample.iter().for_each(|&(vectors, slot)| vectors::add(&mut sum, vectors, slot));
        sum.iter().map(|sum| sum / (sample.len() + 8) as f32).collect()
    }

    /// Where a memory's vectors are.
    fn chunks(&self, seq: u32) -> impl Iterator<Item = (&Vectors<'a>, usize)> {
        let held_by = move |holder: u32| {
            let (segment, vectors) = &self.segments[self.view.position_of(holder)];
            let vectors = vectors.as_ref()?;
            let slots = segment.record(holder)?.row.slot.index()..vectors.subjects.len();
            let slots = slots.take_while(move |&slot| vectors.subjects[slot].get() == seq);
            Some(slots.map(move |slot| (vectors, slot)))
        };
        let later = self.view.effects().vector_holders(seq);
        std::iter::once(seq).chain(later).filter_map(held_by).flatten()
    }

    /// Starts to fetch a memory's vector.
    pub fn prefetch(&self, seq: u32) {
        if let Some((vectors, slot)) = self.chunks(seq).next() {
            self.probe.prefetch(vectors, slot);
        }
    }

    /// The cosine of a memory's nearest chunk, unless it has no vector.
    pub fn cosine(&self, seq: u32) -> Option<f32> {
        self.chunks(seq).map(|(vectors, slot)| self.plain.dot(vectors, slot)).reduce(f32::max)
    }

    /// How much more like the query a memory is than the average one, unless it has no vector.
    pub fn likeness(&self, seq: u32) -> Option<f32> {
        let chunks = self.chunks(seq).map(|(vectors, slot)| self.chunk_likeness(vectors, slot));
        chunks.enumerate().map(|(chunk, it)| self.discount(it, chunk > 0)).reduce(f32::max)
    }

    #[inline]
    fn chunk_likeness(&self, vectors: &Vectors<'_>, slot: usize) -> f32 {
        self.probe.dot(vectors, slot) - self.average
    }

    #[inline]
    fn discount(&self, likeness: f32, is_later_chunk: bool) -> f32 {
        if is_later_chunk { likeness * self.later_chunk } else { likeness }
    }

    /// The allowed memories that are most like the query, best first.
    pub fn nearest(&self, allowed: &Allowed, keep: usize, exact: bool) -> Vec<Ranked> {
        let mut best = Nearest { top: Top::new(keep), current: None };
        let memories = allowed.len();
        let stored: usize = self.spaces().map(|(_, vectors)| vectors.subjects.len()).sum();
        if memories <= COMPARED_IN_FULL && memories < stored / 32 {
            for seq in &allowed.set {
                self.likeness(seq).into_iter().for_each(|likeness| best.push(likeness, seq));
            }
        } else if exact || memories <= COMPARED_IN_FULL {
            for (_, vectors) in self.spaces() {
                for (slot, subject) in vectors.subjects.iter().enumerate() {
                    if allowed.contains(subject.get()) {
                        self.compare(vectors, slot, &mut best);
                    }
                }
            }
        } else {
            let size = keep.saturating_mul(4).max(2 * memories.isqrt());
            self.rescore(&self.shortlist(allowed, size), &mut best);
        }
        best.finish()
    }

    #[inline]
    fn compare(&self, vectors: &Vectors<'_>, slot: usize, best: &mut Nearest) {
        let subject = vectors.subjects[slot].get();
        let is_later_chunk = before(vectors.subjects, slot).get() == subject;
        best.push(self.discount(self.chunk_likeness(vectors, slot), is_later_chunk), subject);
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
            self.compare(vectors, slot, best);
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
    fn push(&mut self, likeness: f32, seq: u32) {
        let chunk = Ranked::new(likeness, seq);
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
