//! A view as of one head: index files for the sealed segments, and the last one in memory.

use std::sync::Arc;
use std::thread;

use mnemolog_events::Seq;
use mnemolog_index::{Bytes, View};
use mnemolog_wal::{self as wal, Backend, Head, Record, Segment};

use super::cache::Size;
use super::past::Past;
use super::replay::{fold, index_of, open_fresh, published, stamp};
use crate::base::{Error, Result};

/// A commit of this many records is a bulk load, which writes index files as it goes, so that
/// they do not pile up in memory. A smaller one leaves that to the compaction thread.
const BULK_RECORDS: usize = 64;

pub(super) struct State {
    pub head: Head,
    pub view: View,
    /// They go with this state, and so at a purge.
    pub past: Past,
    /// The records past `head` that the view has already, while their frame is being shared.
    pub staged: Vec<Record>,
    tail: Segment,
    /// Index files that this process made and has not written. Another may have, since.
    unpublished: Vec<(Segment, Bytes)>,
    invalid: bool,
}

impl State {
    pub fn has_reached(&self, head: &Head) -> bool {
        !self.invalid && (self.head.generation, self.head.seq) >= (head.generation, head.seq)
    }

    /// Whether reading on from here reaches `head`.
    pub fn leads_to(&self, head: &Head) -> bool {
        !self.invalid && self.head.generation == head.generation
    }

    pub fn is_valid(&self) -> bool {
        !self.invalid
    }

    pub fn invalidate(&mut self) {
        self.invalid = true;
    }

    pub fn size(&self) -> Size {
        Size { bytes: self.view.bytes() + self.past.bytes(), mappings: self.view.mapped_files() }
    }

    pub fn unpublished(&self) -> &[(Segment, Bytes)] {
        &self.unpublished
    }

    /// The state at `head`, with as much of the earlier one as still holds.
    pub fn advance(
        earlier: Option<Self>,
        backend: &dyn Backend,
        head: Head,
        segments: Option<Vec<Segment>>,
    ) -> Result<Self> {
        let mut bodiless = Vec::new();
        let state = match earlier {
            Some(mut state) if state.leads_to(&head) && head.segment <= state.tail.number + 1 => {
                let rest = backend.read(&head, state.tail.number, Some(&state.head))?;
                fold(&mut state.view, head.partition, rest, &mut bodiless)?;
                if head.segment > state.tail.number {
                    state.seal(backend, &head, false)?;
                    let records = backend.read(&head, head.segment, None)?;
                    fold(&mut state.view, head.partition, records, &mut bodiless)?;
                }
                Self { head, ..state }
            }
            earlier => {
                let segments = segments.map_or_else(|| backend.segments(&head), Ok)?;
                Self::load(earlier, backend, head, &segments, &mut bodiless)?
            }
        };
        state.check_accounted_for(backend, &bodiless)?;
        Ok(state)
    }

    /// Takes in a commit of this process, whose lock is still held.
    pub fn extend(mut self, backend: &dyn Backend, head: Head, new: Vec<Record>) -> Result<Self> {
        if head.segment > self.tail.number {
            self.seal(backend, &head, new.len() >= BULK_RECORDS)?;
        }
        fold(&mut self.view, head.partition, new, &mut Vec::new())?;
        Ok(Self { head, ..self })
    }

    /// Takes in records of the last segment that are not yet committed. If that fails or panics,
    /// the state is left invalid.
    pub fn stage(&mut self, new: Vec<Record>) {
        let was_invalid = std::mem::replace(&mut self.invalid, true);
        self.staged.extend(new.iter().cloned());
        let folded = fold(&mut self.view, self.head.partition, new, &mut Vec::new());
        self.invalid = was_invalid || folded.is_err();
    }

    /// The state after the staged records were committed up to a head, or failed to be. An invalid
    /// one still spares the next load its index files.
    pub fn settle(self, committed: Option<Head>) -> Self {
        let (head, invalid) = (committed.unwrap_or(self.head), self.invalid || committed.is_none());
        Self { head, invalid, staged: Vec::new(), ..self }
    }

    /// Writes the index files that exist only in memory, and says which. It needs the lock.
    pub fn publish(&self, backend: &dyn Backend) -> Result<Vec<Segment>> {
        for (segment, bytes) in &self.unpublished {
            backend.publish_index(&self.head, segment, (**bytes).as_ref())?;
        }
        Ok(self.unpublished.iter().map(|(segment, _)| *segment).collect())
    }

    /// Notes that these index files are written, and frees those that can now be mapped instead.
    pub fn mark_published(&mut self, backend: &dyn Backend, segments: &[Segment]) {
        self.unpublished.retain(|(segment, _)| !segments.contains(segment));
        if backend.maps_indexes() {
            for mapped in segments.iter().filter_map(|it| published(backend, &self.head, it)) {
                self.view.replace_sealed(mapped);
            }
        }
    }

    /// Starts to build what searches found missing from the view's approximate tier, and says
    /// whether there was any. The thread only computes, and ends when that is done.
    pub fn start_tier_build(&self) -> bool {
        let Some(build) = self.view.take_tier_build() else { return false };
        let thread = thread::Builder::new().name("mnemolog-tier".into());
        if let Err(error) = thread.spawn(|| build.run()) {
            tracing::warn!(%error, "a large user's searches will scan every vector");
        }
        true
    }

    fn load(
        earlier: Option<Self>,
        backend: &dyn Backend,
        head: Head,
        segments: &[Segment],
        bodiless: &mut Vec<Seq>,
    ) -> Result<Self> {
        let _span = tracing::debug_span!("load", partition = %head.partition).entered();
        let Some((&tail, closed)) = segments.split_last() else {
            return Err(Error::corrupt(format!("log {} has no segment", head.partition)));
        };
        let (earlier, mut unpublished) =
            earlier.map(|state| (state.view, state.unpublished)).unwrap_or_default();
        unpublished.retain(|(segment, _)| closed.contains(segment));
        let mut sealed = Vec::with_capacity(closed.len());
        for (place, segment) in closed.iter().enumerate() {
            let stamp = stamp(head.partition, segment);
            let kept = earlier.sealed().get(place).filter(|index| index.stamp() == stamp).cloned();
            sealed.push(match kept.or_else(|| published(backend, &head, segment)) {
                Some(index) => index,
                None => {
                    let records = backend.read(&head, segment.number, None)?;
                    let bytes: Bytes =
                        Arc::new(index_of(head.partition, segment, records, bodiless)?);
                    unpublished.push((*segment, Arc::clone(&bytes)));
                    open_fresh(bytes, stamp)?
                }
            });
        }
        let mut view = View::new(sealed);
        view.inherit_tier(earlier);
        fold(&mut view, head.partition, backend.read(&head, tail.number, None)?, bodiless)?;
        let (past, staged) = Default::default();
        Ok(Self { head, view, past, staged, tail, unpublished, invalid: false })
    }

    /// Turns the tail, which has all its records, into an index file, and starts `head`'s segment.
    fn seal(&mut self, backend: &dyn Backend, head: &Head, publish: bool) -> Result<()> {
        let _span = tracing::debug_span!("seal", partition = %head.partition).entered();
        let next = backend.segments(head)?.pop().ok_or(wal::Error::Stale)?;
        let closed = std::mem::replace(&mut self.tail, next);
        let index = match published(backend, head, &closed) {
            Some(index) => index,
            None => {
                let stamp = stamp(head.partition, &closed);
                let bytes = self.view.freeze_tail(stamp);
                let written = publish && backend.publish_index(head, &closed, &bytes).is_ok();
                match written.then(|| published(backend, head, &closed)).flatten() {
                    Some(mapped) => mapped,
                    None => {
                        let bytes: Bytes = Arc::new(bytes);
                        self.unpublished.push((closed, Arc::clone(&bytes)));
                        open_fresh(bytes, stamp)?
                    }
                }
            }
        };
        self.view.replace_tail(index);
        Ok(())
    }

    /// A body may be missing only if a later record ended it.
    fn check_accounted_for(&self, backend: &dyn Backend, bodiless: &[Seq]) -> Result<()> {
        let Some(seq) = bodiless.iter().find(|&&seq| !self.view.is_ended(seq)) else {
            return Ok(());
        };
        let partition = self.head.partition;
        if backend.head(partition)?.generation > self.head.generation {
            return Err(wal::Error::Stale.into());
        }
        let seq = seq.0;
        Err(Error::corrupt(format!("record {seq} of log {partition} has no body and no tombstone")))
    }
}
