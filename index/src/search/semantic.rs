//! The memories whose vectors are nearest to a query's.

use std::cell::OnceCell;
use std::ops::Range;

use super::allowed::Allowed;
use super::top::{Ranked, Top};
use crate::View;
use crate::dictionary::before;
use crate::effects::Effects;
use crate::layout::Vectors;
use crate::segment::Segment;
use crate::sets::Set;
use crate::vectors::{self, BLOCK, Probe, block_bytes};

/// Up to this many memories, comparing them all costs little more than a shortlist would.
const COMPARED_IN_FULL: usize = 4096;
/// How many shortlisted vectors ahead of the comparison are being fetched.
const PREFETCHED: usize = 8;
const BLOCKS_AHEAD: usize = 2;
/// How many memories' vectors are averaged to learn what all of a user's have in common.
const SAMPLE: u64 = 64;
/// How much of that average is taken from the query. Otherwise a memory that is a little like
/// everything, such as a greeting, is near every query.
const CENTRING: f32 = 0.6;
/// A long text has many chances to match by luck, so its later chunks count for less.
const LATER_CHUNK: f32 = 0.7;

/// A query's vector, beside the stored vectors of its model.
pub struct Semantic<'a> {
    view: &'a View,
    effects: &'a Effects,
    segments: Vec<(Segment<'a>, Option<Vectors<'a>>)>,
    width: usize,
    centre: OnceCell<Vec<f32>>,
    /// The query as it was given.
    plain: Probe,
    /// The query that ranks.
    probe: Probe,
    /// What an average memory scores against `probe`.
    average: f32,
    later_chunk: f32,
}

/// The vectors of one memory.
pub struct Chunks<'a> {
    vectors: &'a Vectors<'a>,
    slots: Range<usize>,
}

impl<'a> Semantic<'a> {
    /// None if there is nothing to compare. With `by_cosine`, likeness is the cosine itself.
    pub fn new(view: &'a View, model: &str, vector: &[f32], by_cosine: bool) -> Option<Self> {
        let width = vector.len();
        let segments: Vec<_> =
            view.segments().map(|it| (it, it.vectors(model, Some(width)))).collect();
        segments.iter().find(|(_, vectors)| vectors.is_some())?;
        let mut query = vectors::unit(vector)?;
        let mut this = Self {
            view,
            effects: view.effects(),
            segments,
            width,
            centre: OnceCell::new(),
            plain: Probe::new(&query),
            probe: Probe::new(&query),
            average: 0.0,
            later_chunk: 1.0,
        };
        if !by_cosine {
            let centre = this.centre();
            query.iter_mut().zip(centre).for_each(|(value, centre)| *value -= CENTRING * centre);
            this.average = query.iter().zip(centre).map(|(value, centre)| value * centre).sum();
            (this.probe, this.later_chunk) = (Probe::new(&query), LATER_CHUNK);
        }
        Some(this)
    }

    /// The average of a sample of the live memories. While there are few, it is shrunk, since it
    /// would be much like each of them.
    fn centre(&self) -> &[f32] {
        self.centre.get_or_init(|| {
            let memories = self.view.live_set(Set::Searchable);
            let (count, size) = (memories.len(), memories.len().min(SAMPLE));
            // One from each stretch of the log, at an offset that keeps step with no pattern.
            let rank = |part: u64| part * count / size + part * 2_654_435_761 % (count / size);
            let sample = (0..size).filter_map(|part| memories.select(rank(part) as u32));
            let sample: Vec<_> = sample.filter_map(|seq| self.chunks(seq)).collect();
            let mut sum = vec![0.0; self.width];
            sample.iter().for_each(|it| vectors::add(&mut sum, it.vectors, it.slots.start));
            let count = sample.len() as f32;
            let share = (count + 16.0 / (count + 1.0).sqrt()).recip();
            sum.iter().map(|sum| sum * share).collect()
        })
    }

    /// Finds a memory's vectors, and starts to fetch the first.
    pub fn chunks(&self, seq: u32) -> Option<Chunks<'_>> {
        let held_by = |holder: u32| {
            let (segment, vectors) = &self.segments[self.view.position_of(holder)];
            let vectors = vectors.as_ref()?;
            let slots = segment.record(holder)?.slots(vectors, seq);
            (!slots.is_empty()).then_some(Chunks { vectors, slots })
        };
        let chunks = held_by(seq).or_else(|| self.effects.vector_holders(seq).find_map(held_by))?;
        self.probe.prefetch(chunks.vectors, chunks.slots.start);
        Some(chunks)
    }

    /// The cosine of a memory's nearest chunk.
    pub fn cosine(&self, chunks: &Chunks<'_>) -> f32 {
        chunks.slots.clone().map(|slot| self.plain.dot(chunks.vectors, slot)).fold(-1.0, f32::max)
    }

    /// How much more like the query a memory is than the average one.
    pub fn likeness(&self, chunks: &Chunks<'_>) -> f32 {
        let each = chunks.slots.clone().map(|slot| self.chunk_likeness(chunks.vectors, slot));
        each.fold(f32::MIN, f32::max)
    }

    #[inline(always)]
    fn chunk_likeness(&self, vectors: &Vectors<'_>, slot: usize) -> f32 {
        let likeness = self.probe.dot(vectors, slot) - self.average;
        let is_later = before(vectors.subjects, slot).get() == vectors.subjects[slot].get();
        if is_later { likeness * self.later_chunk } else { likeness }
    }

    /// The allowed memories that are most like the query, best first.
    pub fn nearest(&self, allowed: &Allowed, keep: usize, exact: bool) -> Vec<Ranked> {
        let mut best = Nearest { top: Top::new(keep), floor: f32::MIN, current: None };
        let memories = allowed.len();
        let stored: usize = self.spaces().map(|(_, vectors)| vectors.subjects.len()).sum();
        let is_few = exact || memories <= COMPARED_IN_FULL;
        if memories < stored / 16 && (is_few || memories < stored / 64) {
            self.look_up(allowed, &mut best);
        } else if let Some(size) = (!is_few).then(|| self.shortlist_size(memories, keep)).flatten()
        {
            self.rescore(&self.shortlist(allowed, size), &mut best);
        } else {
            for (_, vectors) in self.spaces() {
                for (slot, subject) in vectors.subjects.iter().enumerate() {
                    if allowed.contains(subject.get()) {
                        best.push(self.chunk_likeness(vectors, slot), subject.get());
                    }
                }
            }
        }
        best.finish()
    }

    /// Compares a few memories among many, without a pass over the rest.
    fn look_up(&self, allowed: &Allowed, best: &mut Nearest) {
        let mut found = allowed.set.iter().filter_map(|seq| Some((seq, self.chunks(seq)?)));
        let mut fetching = Vec::with_capacity(4 * PREFETCHED);
        loop {
            fetching.extend(found.by_ref().take(4 * PREFETCHED));
            if fetching.is_empty() {
                return;
            }
            fetching.drain(..).for_each(|(seq, chunks)| best.push(self.likeness(&chunks), seq));
        }
    }

    /// None if a shortlist would have to be so long that it saves nothing.
    fn shortlist_size(&self, memories: usize, keep: usize) -> Option<usize> {
        // Some models put all vectors in a narrow cone, where signs tell them apart less well.
        let common: f32 = self.centre().iter().map(|value| value * value).sum();
        let narrowness = (1.0 - common).max(0.05).powi(-2);
        // Fewer values also mean fewer signs.
        let poverty = (384.0 / self.width as f32).max(1.0);
        let size = keep.saturating_mul(4).max(2 * memories.isqrt()) as f32 * narrowness * poverty;
        Some(size as usize).filter(|&size| size < memories / 4)
    }

    fn spaces(&self) -> impl Iterator<Item = (u32, &Vectors<'a>)> {
        (0..).zip(&self.segments).filter_map(|(position, it)| Some((position, it.1.as_ref()?)))
    }

    /// The allowed vectors whose signs best fit the query, in the log's order.
    fn shortlist(&self, allowed: &Allowed, size: usize) -> Vec<Listed> {
        let sketch = self.probe.sketch();
        let mut top = Top::<Listed>::new(size);
        for (position, vectors) in self.spaces() {
            let blocks = vectors.signs.chunks_exact(block_bytes(vectors.width));
            for (block, (signs, subjects)) in blocks.zip(vectors.subjects.chunks(BLOCK)).enumerate()
            {
                // The processor's own prefetching stops at the end of each page.
                let ahead = vectors.signs.get((block + BLOCKS_AHEAD) * signs.len()..);
                vectors::prefetch(ahead.and_then(|it| it.get(..signs.len())).unwrap_or_default());
                let floor = top.floor().map_or(0, Listed::estimate);
                let Some((mut reached, estimates)) = sketch.estimate(signs, floor) else {
                    continue;
                };
                while let Some(subject) = subjects.get(reached.trailing_zeros() as usize) {
                    let lane = reached.trailing_zeros() as usize;
                    if allowed.contains(subject.get()) {
                        top.push(Listed::new(estimates[lane], position, block * BLOCK + lane));
                    }
                    reached &= reached - 1;
                }
            }
        }
        let mut shortlist = top.into_unsorted();
        shortlist.sort_unstable_by_key(|listed| listed.location());
        shortlist
    }

    fn rescore(&self, shortlist: &[Listed], best: &mut Nearest) {
        let find = |listed: &Listed| {
            let (position, slot) = (listed.location() >> 24, listed.location() & 0xff_ffff);
            Some((self.segments[position as usize].1.as_ref()?, slot as usize))
        };
        for (rank, (vectors, slot)) in shortlist.iter().filter_map(find).enumerate() {
            if let Some((vectors, slot)) = shortlist.get(rank + PREFETCHED).and_then(find) {
                self.probe.prefetch(vectors, slot);
            }
            best.push(self.chunk_likeness(vectors, slot), vectors.subjects[slot].get());
        }
    }
}

/// An estimate, a segment's position and a slot in it, in one integer that sorts in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Listed(u64);

impl Listed {
    fn new(estimate: u16, position: u32, slot: usize) -> Self {
        Self(u64::from(estimate) << 48 | u64::from(position) << 24 | slot as u64)
    }

    fn estimate(self) -> u16 {
        (self.0 >> 48) as u16
    }

    fn location(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }
}

/// Gathers the nearest memories from their chunks, which arrive together.
struct Nearest {
    top: Top<Ranked>,
    floor: f32,
    current: Option<Ranked>,
}

impl Nearest {
    #[inline(always)]
    fn push(&mut self, likeness: f32, seq: u32) {
        if likeness >= self.floor {
            self.keep(Ranked::new(likeness, seq));
        }
    }

    fn keep(&mut self, chunk: Ranked) {
        match &mut self.current {
            Some(current) if current.seq() == chunk.seq() => *current = chunk.max(*current),
            Some(current) => self.top.push(std::mem::replace(current, chunk)),
            None => self.current = Some(chunk),
        }
        self.floor = self.top.floor().map_or(f32::MIN, Ranked::score);
    }

    fn finish(mut self) -> Vec<Ranked> {
        if let Some(last) = self.current {
            self.top.push(last);
        }
        self.top.into_sorted()
    }
}
