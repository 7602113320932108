//! Changing a log: upload immutable objects, then move HEAD by a conditional write.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cache::TaggedManifest;
use super::manifest::{Manifest, Part, StoredSegment};
use super::snapshot::Snapshot;
use super::{ATTEMPTS, Bucket};
use crate::cipher::Position;
use crate::salvage::Salvager;
use crate::source::{SegmentSource, entries};
use crate::{Draft, Error, Head, PartitionId, Result, Salvage, Segment, Seq, segment};

/// The last segment's parts are merged once it has this many.
const MERGE_AT: usize = 16;

/// With this many, a commit merges them without waiting for the compaction thread.
const FORCE_MERGE_AT: usize = 256;

pub(super) enum Swap {
    Done(Arc<TaggedManifest>),
    /// The manifest is no longer the expected one. Our write may still have landed, before others.
    Conflict(Arc<TaggedManifest>),
}

/// A new part that replaces consecutive parts of one segment.
struct Edit {
    number: u32,
    replaces: Range<usize>,
    part: Part,
    /// The segment's new header, for a rewrite. A merge has none.
    header: Option<[u8; segment::HEADER as usize]>,
}

impl Bucket {
    pub(super) fn upload(&self, id: PartitionId, epoch: u64, bytes: Vec<u8>) -> Result<Part> {
        let len = bytes
            .len()
            .try_into()
            .map_err(|_| Error::Invalid("an object can hold at most 4 GiB".into()))?;
        let part = Part { epoch, nonce: u64::from_le_bytes(self.options.random_bytes()?), len };
        self.client.put(&self.part_name(id, &part), bytes).map(|()| part)
    }

    /// Deletes uploads that no manifest will name. If that fails, a later collection does it.
    pub(super) fn delete_uploads<'a>(
        &self,
        id: PartitionId,
        parts: impl IntoIterator<Item = &'a Part>,
    ) {
        if let Err(error) =
            self.client.delete(parts.into_iter().map(|part| self.part_name(id, part)))
        {
            tracing::debug!(%error, "an unused upload is left for later");
        }
    }

    /// Replaces a manifest, if it is still `base`.
    pub(super) fn swap(&self, base: &TaggedManifest, next: Manifest) -> Result<Swap> {
        let (id, manifest) =
            (next.head.partition, Manifest { revision: base.manifest.revision + 1, ..next });
        let mut failure = None;
        for _ in 0..3 {
            let sent = Instant::now();
            match self.client.put_if(&self.head_name(id), Some(&base.tag), manifest.encode()) {
                Ok(Some(tag)) => {
                    let tagged = Arc::new(TaggedManifest { manifest, tag });
                    self.cache.lock().set_head(&tagged, sent);
                    return Ok(Swap::Done(tagged));
                }
                other => failure = other.err(),
            }
            match self.fetch_manifest(id) {
                Ok(now) if now.manifest == manifest => return Ok(Swap::Done(now)),
                // The write may yet arrive, and sending it again is how to find out.
                Ok(now) if now.tag == base.tag => {}
                Ok(now) => return Ok(Swap::Conflict(now)),
                Err(Error::Gone) => return Err(Error::Gone),
                Err(error) => return Err(error.outcome_unknown()),
            }
        }
        let failure = failure.unwrap_or_else(|| {
            Error::Unavailable("the service keeps refusing a write whose condition holds".into())
        });
        Err(failure.outcome_unknown())
    }

    /// Waits a random time that grows with the attempt, so that competing workers stop colliding.
    pub(super) fn back_off(&self, attempt: usize) -> Result<()> {
        let [share] = self.options.random_bytes()?;
        std::thread::sleep(Duration::from_micros(u64::from(share) * (40 << attempt.min(5))));
        Ok(())
    }

    pub(super) fn commit(&self, draft: &Draft) -> Result<()> {
        let (expected, head, bytes) = (&draft.expected, draft.end, &draft.bytes);
        let id = expected.partition;
        let mut base = self.manifest_for(expected)?;
        if base.manifest.head != *expected {
            return Err(Error::Stale);
        }
        if bytes.is_empty() {
            return Ok(());
        }
        for attempt in 0..ATTEMPTS {
            let mut next = Manifest {
                head,
                due: self.ensure_marker(&base.manifest)?,
                ..base.manifest.clone()
            };
            let part = self.upload(id, next.epoch, bytes.clone())?;
            match next.segments.last_mut() {
                Some(last) if !draft.seals() => last.parts.push(part),
                _ => next.segments.push(StoredSegment::new(bytes, part)),
            }
            let swapped = self.swap(&base, next).inspect_err(|error| {
                if matches!(error, Error::Gone) {
                    self.delete_uploads(id, [&part]);
                }
            });
            match swapped? {
                Swap::Conflict(now)
                    if !now.manifest.holds(&part) && !self.was_merged(&now, &part, &head)? =>
                {
                    self.delete_uploads(id, [&part]);
                    self.back_off(attempt)?;
                    if now.manifest.head != *expected {
                        return Err(Error::Stale);
                    }
                    base = now;
                }
                _ => {
                    let mut cache = self.cache.lock();
                    match base.manifest.segment(head.segment) {
                        Some(before) => cache.extend_segment(id, head.segment, before, bytes),
                        None => cache.set_segment(id, head.segment, Arc::new(bytes.clone())),
                    }
                    return Ok(());
                }
            }
        }
        Err(Error::Stale)
    }

    /// Whether a commit landed, and its object was then merged or rewritten. If so, the log's chain
    /// at that record equals the commit's.
    fn was_merged(&self, now: &TaggedManifest, part: &Part, head: &Head) -> Result<bool> {
        if now.manifest.epoch == part.epoch {
            return Ok(false);
        }
        let chain =
            self.read_latest(head.partition, |log| log.chain_at(&log.manifest.head, head.seq));
        match chain {
            Ok(chain) => Ok(chain == Some(head.chain)),
            Err(Error::Gone) => Err(Error::Gone),
            Err(error) => Err(error.outcome_unknown()),
        }
    }

    /// Reads the log as this worker last saw it, or as it is after any rewrite since.
    pub(super) fn read_latest<T>(
        &self,
        id: PartitionId,
        read: impl Fn(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..ATTEMPTS {
            match self.read_checked(&self.manifest_within(id, Duration::MAX)?.manifest.head, &read)
            {
                Err(Error::Stale) => {}
                other => return other,
            }
        }
        Err(self.contended(id))
    }

    pub(super) fn contended(&self, id: PartitionId) -> Error {
        Error::Busy(format!(
            "other workers keep changing {}",
            self.client.describe(&self.folder(id))
        ))
    }

    /// Applies a change to the latest manifest. It may be applied twice, so it must be idempotent.
    pub(super) fn update(
        &self,
        mut base: Arc<TaggedManifest>,
        mut change: impl FnMut(&mut Manifest) -> Result<()>,
    ) -> Result<Arc<TaggedManifest>> {
        for attempt in 0..ATTEMPTS {
            let mut next = base.manifest.clone();
            change(&mut next)?;
            match self.swap(&base, next)? {
                Swap::Done(tagged) => return Ok(tagged),
                Swap::Conflict(now) if attempt == 0 => base = now,
                Swap::Conflict(now) => {
                    base = self
                        .back_off(attempt)
                        .and_then(|()| self.fetch_manifest(now.manifest.head.partition))?
                }
            }
        }
        Err(self.contended(base.manifest.head.partition))
    }

    /// Deletes the objects of earlier epochs that a manifest does not name.
    pub(super) fn collect_garbage(&self, manifest: &Manifest) -> Result<()> {
        let folder = self.folder(manifest.head.partition);
        let named: HashSet<_> = manifest.parts().map(Part::name).collect();
        let mut names = self.client.list(&folder)?;
        names.retain(|name| {
            !named.contains(name)
                && Part::epoch_in(name).is_some_and(|epoch| epoch < manifest.epoch)
        });
        self.client.delete(names.iter().map(|name| format!("{folder}/{name}")))
    }

    /// Puts new parts in place, raises the epoch, and deletes what is no longer named. Commits
    /// that land meanwhile only add parts, and a frame reads the same at any offset, so they stay.
    fn apply(
        &self,
        base: Arc<TaggedManifest>,
        edits: &[Edit],
        also: impl Fn(&mut Manifest) -> Result<()>,
    ) -> Result<Head> {
        let (id, epoch) = (base.manifest.head.partition, base.manifest.epoch);
        let outcome = self.update(base, |next| {
            if next.epoch != epoch {
                return Err(Error::Stale);
            }
            also(next)?;
            for edit in edits {
                let stored = &mut next.segments[edit.number as usize - 1];
                stored.parts.splice(edit.replaces.clone(), [edit.part]);
                if let Some(header) = edit.header {
                    (stored.header, stored.index) = (header, None);
                }
            }
            next.epoch += 1;
            next.head.generation +=
                if edits.iter().any(|edit| edit.header.is_some()) { 2 } else { 0 };
            next.head.offset = next.segments.last().map_or(0, StoredSegment::len);
            Ok(())
        });
        match outcome {
            Ok(done) => self.collect_garbage(&done.manifest).map(|()| done.manifest.head),
            Err(Error::Stale) => {
                self.collect_garbage(&self.fetch_manifest(id)?.manifest).and(Err(Error::Stale))
            }
            Err(Error::Gone) => {
                self.delete_uploads(id, edits.iter().map(|edit| &edit.part));
                Err(Error::Gone)
            }
            Err(error) => Err(error),
        }
    }

    fn rewritten(&self, base: &Manifest, number: u32, bytes: Vec<u8>) -> Result<Edit> {
        let (header, parts) = (
            bytes.first_chunk().copied(),
            base.segment(number).map_or(0, |stored| stored.parts.len()),
        );
        Ok(Edit {
            number,
            replaces: 0..parts,
            header,
            part: self.upload(base.head.partition, base.epoch, bytes)?,
        })
    }

    pub(super) fn purge_bodies(&self, expected: &Head, records: &[Seq]) -> Result<Head> {
        let base = self.fetch_manifest(expected.partition)?;
        if base.manifest.head != *expected {
            return Err(Error::Stale);
        }
        let records = segment::purgeable(expected, records)?;
        let log = self.snapshot(&base.manifest);
        let mut numbers =
            records.iter().map(|seq| log.segment_of(expected, *seq)).collect::<Result<Vec<_>>>()?;
        numbers.dedup();
        let mut edits = Vec::new();
        for number in numbers {
            let bytes = self.read_checked(expected, |log| {
                log.with_segment(expected, number, |header, frames, _| {
                    let has_bodies = entries(frames).any(|entry| {
                        !entry.body_area.is_empty() && records.binary_search(&entry.seq).is_ok()
                    });
                    has_bodies
                        .then(|| {
                            segment::without_bodies(&header.start, frames, &records, &self.options)
                        })
                        .transpose()
                })
            })?;
            edits.extend(
                bytes
                    .map(|(_, bytes)| self.rewritten(&base.manifest, number, bytes))
                    .transpose()?,
            );
        }
        // Even with nothing to rewrite, an earlier attempt may have left objects to delete.
        self.apply(base, &edits, |_| Ok(()))
    }

    /// Merges during a commit, since no job runs for the ledger or the settings, and a worker may
    /// have no compaction thread.
    pub(super) fn merge_if_fragmented(&self, id: PartitionId) {
        let limit = if id.is_named() { FORCE_MERGE_AT } else { MERGE_AT };
        let known = self.cache.lock().head(id);
        if known.is_some_and(|(known, _)| {
            known.manifest.segments.iter().any(|stored| stored.parts.len() >= limit)
        }) && let Err(error) = self.merge(id)
        {
            tracing::debug!(%error, "a merge is left for later");
        }
    }

    /// Makes each sealed segment one object, and keeps the last one to a few.
    pub(super) fn merge(&self, id: PartitionId) -> Result<()> {
        let base = self.manifest_within(id, Duration::MAX)?;
        let (manifest, mut edits) = (&base.manifest, Vec::new());
        for (number, stored) in (1..).zip(&manifest.segments) {
            let count = stored.parts.len();
            let first = match number == manifest.head.segment {
                true if count < MERGE_AT => continue,
                true => first_to_merge(&stored.parts),
                false if count == 1 => continue,
                false => 0,
            };
            let offset = stored.parts[..first].iter().map(|part| part.len as usize).sum();
            // Read with its checks, so that a merge never spreads damage.
            let bytes = self.read_checked(&manifest.head, |log| {
                log.with_segment(&manifest.head, number, |_, _, bytes| {
                    Ok(bytes.get(offset..).unwrap_or_default().to_vec())
                })
            })?;
            edits.push(Edit {
                number,
                replaces: first..count,
                header: None,
                part: self.upload(id, manifest.epoch, bytes)?,
            });
        }
        if edits.is_empty() { Ok(()) } else { self.apply(base, &edits, |_| Ok(())).map(drop) }
    }

    pub(super) fn salvage_log(&self, id: PartitionId, name: Option<&str>) -> Result<Salvage> {
        let base = self.fetch_manifest(id)?;
        let (head, mut edits) = (base.manifest.head, Vec::new());
        let log = Snapshot { lenient: true, ..self.snapshot(&base.manifest) };
        let salvager = Salvager {
            log: &log,
            acknowledged: head.seq,
            last_segment: head.segment,
            name,
            cipher: &self.cipher(id)?,
            options: &self.options,
        };
        let salvage = salvager.run(|number, bytes| {
            self.rewritten(&base.manifest, number, bytes).map(|edit| edits.push(edit))
        })?;
        // An object that a merge removed meanwhile looks lost, but then the epoch has moved too.
        let head = self.apply(Arc::clone(&base), &edits, |next| {
            if next.head != head {
                return Err(Error::Stale);
            }
            (next.head.seq, next.head.chain) = (salvage.head.seq, salvage.head.chain);
            Ok(())
        })?;
        Ok(Salvage { head, ..salvage })
    }

    pub(super) fn store_index(&self, head: &Head, segment: &Segment, bytes: &[u8]) -> Result<()> {
        let (id, base) = (head.partition, self.manifest_for(head)?);
        let encrypted =
            self.cipher(id)?.encrypt(Position::Index(*segment), bytes, &self.options)?;
        let mut uploads: Vec<Part> = Vec::new();
        let outcome = self.update(base, |next| {
            if next.head.generation != head.generation
                || next.header(segment.number).is_none_or(|header| header.segment() != *segment)
            {
                return Err(Error::Stale);
            }
            if uploads.last().is_none_or(|part| part.epoch != next.epoch) {
                uploads.push(self.upload(id, next.epoch, encrypted.to_vec())?);
            }
            next.segments[segment.number as usize - 1].index = uploads.last().copied();
            Ok(())
        });
        // If a purge came first, our upload holds words that it erased, and must be deleted.
        match &outcome {
            Err(Error::Stale) if !uploads.is_empty() => {
                self.collect_garbage(&self.fetch_manifest(id)?.manifest)?
            }
            Err(Error::Gone) => self.delete_uploads(id, &uploads),
            _ => {}
        }
        outcome.map(drop)
    }
}

/// The first part that is no larger than all later ones together. Merging from there copies each
/// byte only a few times.
fn first_to_merge(parts: &[Part]) -> usize {
    let mut later: u64 = parts.iter().map(|part| u64::from(part.len)).sum();
    let is_small = |part: &Part| {
        later -= u64::from(part.len);
        u64::from(part.len) <= later
    };
    parts.iter().position(is_small).unwrap_or(0)
}
