//! A worker's in-memory cache of the bucket. It is capped, and any entry can be fetched again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::manifest::{Manifest, Part, StoredSegment};
use crate::PartitionId;

/// What an entry takes besides its contents.
const OVERHEAD: usize = 256;

/// A manifest and its ETag, which a conditional write needs to replace it.
pub(super) struct TaggedManifest {
    pub manifest: Manifest,
    pub tag: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Alias(String),
    Head(PartitionId),
    Segment(PartitionId, u32),
}

enum Value {
    Alias(PartitionId),
    /// With a time at which it was still the current one.
    Head(Arc<TaggedManifest>, Instant),
    /// A prefix of a segment. Its header names its version, within which bytes are only appended.
    Segment(Arc<Vec<u8>>),
}

impl Value {
    fn bytes(&self) -> usize {
        OVERHEAD
            + match self {
                Self::Alias(_) => 0,
                Self::Head(tagged, _) => {
                    size_of_val(&tagged.manifest.segments[..])
                        + tagged.manifest.parts().count() * size_of::<Part>()
                }
                Self::Segment(bytes) => bytes.capacity(),
            }
    }
}

/// The least recently used goes first.
#[derive(Default)]
pub(super) struct Cache {
    cap: usize,
    bytes: usize,
    uses: u64,
    entries: BTreeMap<Key, (Value, u64)>,
    by_use: BTreeMap<u64, Key>,
}

impl Cache {
    pub fn new(cap: usize) -> Self {
        Self { cap, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn get(&mut self, key: Key) -> Option<&Value> {
        let (value, last_use) = self.entries.get_mut(&key)?;
        self.uses += 1;
        self.by_use.remove(&std::mem::replace(last_use, self.uses));
        self.by_use.insert(self.uses, key);
        Some(value)
    }

    fn remove(&mut self, key: &Key) -> Option<Value> {
        let (value, last_use) = self.entries.remove(key)?;
        self.by_use.remove(&last_use);
        self.bytes -= value.bytes();
        Some(value)
    }

    fn insert(&mut self, key: Key, value: Value) {
        self.remove(&key);
        if value.bytes() > self.cap {
            return;
        }
        self.uses += 1;
        self.bytes += value.bytes();
        self.by_use.insert(self.uses, key.clone());
        self.entries.insert(key, (value, self.uses));
        while self.bytes > self.cap
            && let Some((_, oldest)) = self.by_use.pop_first()
        {
            self.remove(&oldest);
        }
    }

    pub fn partition_of(&mut self, alias: &str) -> Option<PartitionId> {
        match self.get(Key::Alias(alias.into()))? {
            Value::Alias(id) => Some(*id),
            _ => None,
        }
    }

    pub fn set_partition_of(&mut self, alias: &str, id: Option<PartitionId>) {
        match id {
            Some(id) => self.insert(Key::Alias(alias.into()), Value::Alias(id)),
            None => drop(self.remove(&Key::Alias(alias.into()))),
        }
    }

    pub fn head(&mut self, id: PartitionId) -> Option<(Arc<TaggedManifest>, Instant)> {
        match self.get(Key::Head(id))? {
            Value::Head(tagged, checked) => Some((Arc::clone(tagged), *checked)),
            _ => None,
        }
    }

    /// Caches a manifest, unless a later one is cached, and drops the segments that it replaces.
    pub fn set_head(&mut self, tagged: &Arc<TaggedManifest>, checked: Instant) {
        let (new, id) = (&tagged.manifest, tagged.manifest.head.partition);
        let old = self.head(id).map(|(old, _)| old);
        if old.as_ref().is_some_and(|old| old.manifest.revision > new.revision) {
            return;
        }
        if old.is_none_or(|old| old.manifest.head.generation != new.head.generation) {
            self.drop_segments(id, |number, bytes| {
                new.segment(number).is_none_or(|stored| !bytes.starts_with(&stored.header))
            });
        }
        self.insert(Key::Head(id), Value::Head(Arc::clone(tagged), checked));
    }

    pub fn segment(
        &mut self,
        id: PartitionId,
        number: u32,
        stored: &StoredSegment,
    ) -> Option<Arc<Vec<u8>>> {
        match self.get(Key::Segment(id, number))? {
            Value::Segment(bytes) if bytes.starts_with(&stored.header) => Some(Arc::clone(bytes)),
            _ => None,
        }
    }

    pub fn set_segment(&mut self, id: PartitionId, number: u32, bytes: Arc<Vec<u8>>) {
        // A slow download must not bring back what a purge or a drop has since removed.
        let current = self.head(id).is_some_and(|(tagged, _)| {
            tagged.manifest.segment(number).is_some_and(|stored| bytes.starts_with(&stored.header))
        });
        if current {
            self.insert(Key::Segment(id, number), Value::Segment(bytes));
        }
    }

    /// Adds a frame to a segment, if all before it is here.
    pub fn extend_segment(
        &mut self,
        id: PartitionId,
        number: u32,
        before: &StoredSegment,
        frame: &[u8],
    ) {
        if let Some(Value::Segment(mut bytes)) = self.remove(&Key::Segment(id, number)) {
            if bytes.len() == before.len() as usize && bytes.starts_with(&before.header) {
                Arc::make_mut(&mut bytes).extend_from_slice(frame);
            }
            self.set_segment(id, number, bytes);
        }
    }

    pub fn drop_segments(&mut self, id: PartitionId, should_drop: impl Fn(u32, &[u8]) -> bool) {
        let cached = self.entries.range(Key::Segment(id, 0)..=Key::Segment(id, u32::MAX));
        let cached = cached.filter(|entry| matches!(entry, (Key::Segment(_, number), (Value::Segment(bytes), _)) if should_drop(*number, bytes)));
        for key in cached.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.remove(&key);
        }
    }

    pub fn drop_partition(&mut self, id: PartitionId) {
        self.drop_segments(id, |_, _| true);
        if let Some(Value::Head(tagged, _)) = self.remove(&Key::Head(id)) {
            self.set_partition_of(&tagged.manifest.alias, None);
        }
    }
}
