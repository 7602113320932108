//! Reading: a partition's manifest, and its segments as that manifest has them.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cache::TaggedManifest;
use super::manifest::{Manifest, Parsed, Part, StoredSegment};
use super::{ATTEMPTS, Bucket};
use crate::segment::Header;
use crate::source::{SegmentSource, clip};
use crate::{Error, Head, PartitionId, Result};

thread_local! {
    static THREAD_STALENESS: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// A log as one manifest has it.
pub(super) struct Snapshot<'a> {
    pub bucket: &'a Bucket,
    pub manifest: &'a Manifest,
    /// For salvage: an object that is missing or short reads as zeros.
    pub lenient: bool,
}

impl Bucket {
    /// Lets this thread's reads use a cached head up to this old. It is for background work.
    pub fn set_thread_staleness(by: Duration) {
        THREAD_STALENESS.set(by);
    }

    pub(super) fn folder(&self, id: PartitionId) -> String {
        match id {
            PartitionId::LEDGER => "ledger".into(),
            PartitionId::SETTINGS => "settings".into(),
            _ => format!("partitions/{:02x}/{id}", id.0 >> 120),
        }
    }

    pub(super) fn head_name(&self, id: PartitionId) -> String {
        format!("{}/HEAD", self.folder(id))
    }

    pub(super) fn part_name(&self, id: PartitionId, part: &Part) -> String {
        format!("{}/{}", self.folder(id), part.name())
    }

    pub(super) fn damaged(&self, name: &str, cause: &str) -> Error {
        Error::Corrupt { file: self.client.describe(name), offset: 0, cause: cause.into() }
    }

    /// The manifest as it is now. One request.
    pub(super) fn fetch_manifest(&self, id: PartitionId) -> Result<Arc<TaggedManifest>> {
        let (name, asked) = (self.head_name(id), Instant::now());
        let known = self.cache.lock().head(id).map(|(known, _)| known);
        let tagged = match (
            self.client.get_if_changed(&name, known.as_ref().map(|known| known.tag.as_str()))?,
            known,
        ) {
            (None, Some(known)) => Some(known),
            (Some(Some(object)), _) => match Manifest::parse(id, &object.bytes) {
                Some(Parsed::Live(manifest)) => {
                    Some(Arc::new(TaggedManifest { manifest, tag: object.tag }))
                }
                Some(Parsed::Dropped(_)) => None,
                None => return Err(self.damaged(&name, "it fails its checksum")),
            },
            _ => None,
        };
        let Some(tagged) = tagged else {
            self.cache.lock().drop_partition(id);
            self.vault.forget_key(id);
            return Err(if id.is_named() {
                Error::Gone
            } else {
                self.damaged(&name, "the object is missing")
            });
        };
        self.cache.lock().set_head(&tagged, asked);
        Ok(tagged)
    }

    /// A manifest that was current no longer ago than this.
    pub(super) fn manifest_within(
        &self,
        id: PartitionId,
        age: Duration,
    ) -> Result<Arc<TaggedManifest>> {
        let known = self.cache.lock().head(id);
        match known {
            Some((known, checked)) if checked.elapsed() < age.max(THREAD_STALENESS.get()) => {
                Ok(known)
            }
            _ => self.fetch_manifest(id),
        }
    }

    /// A manifest of `head`'s generation that includes `head`, from the cache if possible.
    pub(super) fn manifest_for(&self, head: &Head) -> Result<Arc<TaggedManifest>> {
        let mut tagged = self.manifest_within(head.partition, Duration::MAX)?;
        if (tagged.manifest.head.generation, tagged.manifest.head.seq) < (head.generation, head.seq)
        {
            tagged = self.fetch_manifest(head.partition)?;
        }
        let now = &tagged.manifest.head;
        if now.generation == head.generation && now.seq >= head.seq {
            Ok(tagged)
        } else {
            Err(Error::Stale)
        }
    }

    /// Reads a log. A merge deletes objects, so an error counts as damage only if the epoch has not
    /// changed. Otherwise the read runs again.
    pub(super) fn read_checked<T>(
        &self,
        head: &Head,
        read: impl Fn(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..ATTEMPTS {
            let tagged = self.manifest_for(head)?;
            match read(&self.snapshot(&tagged.manifest)) {
                Err(error @ Error::Corrupt { .. }) => {
                    if self.fetch_manifest(head.partition)?.manifest.epoch == tagged.manifest.epoch
                    {
                        self.cache.lock().drop_segments(head.partition, |_, _| true);
                        return Err(error);
                    }
                }
                other => return other,
            }
        }
        Err(Error::Stale)
    }

    pub(super) fn snapshot<'a>(&'a self, manifest: &'a Manifest) -> Snapshot<'a> {
        Snapshot { bucket: self, manifest, lenient: false }
    }
}

impl Snapshot<'_> {
    /// Parts of a segment, fetched together.
    fn download(&self, stored: &StoredSegment, ranges: &[Range<usize>]) -> Result<Vec<Vec<u8>>> {
        let (mut requests, mut places) = (Vec::new(), Vec::new());
        for (index, range) in ranges.iter().enumerate() {
            let mut start = 0;
            for part in &stored.parts {
                let len = part.len as usize;
                let within =
                    range.start.saturating_sub(start)..range.end.saturating_sub(start).min(len);
                if !within.is_empty() {
                    let partial =
                        (within.len() < len).then_some(within.start as u64..within.end as u64);
                    requests.push((self.bucket.part_name(self.partition(), part), partial));
                    places.push((index, within.len()));
                }
                start += len;
            }
        }
        let mut results = vec![Vec::new(); ranges.len()];
        for ((object, (name, _)), (index, len)) in
            self.bucket.client.get_all(&requests)?.into_iter().zip(&requests).zip(places)
        {
            let mut bytes = object.map(|object| object.bytes).unwrap_or_default();
            if bytes.len() != len && !self.lenient {
                return Err(self
                    .bucket
                    .damaged(name, "the object is missing or has the wrong length"));
            }
            bytes.resize(len, 0);
            results[index].append(&mut bytes);
        }
        Ok(results)
    }

    /// Whether the whole log can stay in the cache without pushing everyone else out.
    fn is_small(&self) -> bool {
        let len: u64 = self.manifest.segments.iter().map(|stored| u64::from(stored.len())).sum();
        len <= self.bucket.tuning.cache_bytes as u64 / 2
    }
}

impl SegmentSource for Snapshot<'_> {
    fn partition(&self) -> PartitionId {
        self.manifest.head.partition
    }

    fn file(&self, segment: u32) -> String {
        format!(
            "segment {segment} of {}",
            self.bucket.client.describe(&self.bucket.folder(self.partition()))
        )
    }

    fn header(&self, segment: u32) -> Result<Header> {
        self.header_in(segment, self.manifest.segment(segment).map_or(&[], |stored| &stored.header))
    }

    fn ranges(&self, segment: u32, ranges: &[Range<u32>]) -> Result<Vec<Vec<u8>>> {
        let stored = self
            .manifest
            .segment(segment)
            .ok_or_else(|| self.corrupt(segment, 0, "the segment is missing"))?;
        let len = stored.len() as usize;
        let ranges: Vec<_> = ranges.iter().map(|range| clip(range, len as u64)).collect();
        let cached = self.bucket.cache.lock().segment(self.partition(), segment, stored);
        let bytes = match cached {
            _ if self.lenient => return self.download(stored, &ranges),
            Some(bytes) if ranges.iter().all(|range| range.end <= bytes.len()) => bytes,
            None if !self.is_small() && ranges.iter().map(Range::len).sum::<usize>() < len / 2 => {
                return self.download(stored, &ranges);
            }
            start => {
                let start = start.unwrap_or_default();
                let rest =
                    self.download(stored, std::slice::from_ref(&(start.len()..len)))?.concat();
                let bytes = Arc::new([&start[..], &rest].concat());
                self.bucket.cache.lock().set_segment(self.partition(), segment, Arc::clone(&bytes));
                bytes
            }
        };
        Ok(ranges.into_iter().map(|range| bytes[range].to_vec()).collect())
    }
}
