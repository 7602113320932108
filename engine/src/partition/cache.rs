//! The partitions that are open, capped in bytes and in mappings. The least recently used go first.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use mnemolog_wal::PartitionId;
use parking_lot::Mutex;

use super::Partition;

/// What an open partition takes besides its view, with the allocator's own overhead.
const FIXED_BYTES: usize = 2 * size_of::<Partition>() + 1024;

/// The most index files that stay mapped: those of about 16 GiB of logs. Linux allows a process
/// 65,530 mappings by default, and a process may have several stores open.
const MAX_MAPPINGS: usize = 4096;

/// What an open partition takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// Without the pages of mapped files, which the operating system takes back when it needs to.
    pub bytes: usize,
    pub mappings: usize,
}

pub(crate) struct Cache {
    cap: usize,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    slots: HashMap<PartitionId, Slot>,
    by_use: BTreeMap<u64, PartitionId>,
    uses: u64,
    total: Size,
}

struct Slot {
    partition: Arc<Partition>,
    last_use: u64,
    size: Size,
}

impl Cache {
    pub fn new(cap: usize) -> Self {
        // An eighth is left for what no view accounts for: the gaps that closed views leave in the
        // heap, and the compaction thread's own needs.
        Self { cap: cap - cap / 8, contents: Mutex::default() }
    }

    /// The partition, whose view is loaded on first use. One that is closed while a call still
    /// has it stays correct, as another process's would.
    pub fn open(&self, id: PartitionId) -> Arc<Partition> {
        let contents = &mut *self.contents.lock();
        contents.uses += 1;
        let slot = contents.slots.entry(id).or_insert_with(|| Slot {
            partition: Arc::new(Partition::new(id)),
            last_use: 0,
            size: Size::default(),
        });
        contents.by_use.remove(&std::mem::replace(&mut slot.last_use, contents.uses));
        contents.by_use.insert(contents.uses, id);
        Arc::clone(&slot.partition)
    }

    /// Notes the size of a partition's view, and closes others until all fit.
    pub(super) fn resize(&self, id: PartitionId, view: Size) {
        // Declared first, so that they are freed after the lock is.
        let mut closed = Vec::new();
        let contents = &mut *self.contents.lock();
        let Some(slot) = contents.slots.get_mut(&id) else { return };
        let size = Size { bytes: view.bytes + FIXED_BYTES, ..view };
        contents.total.replace(std::mem::replace(&mut slot.size, size), size);
        while (contents.total.bytes > self.cap || contents.total.mappings > MAX_MAPPINGS)
            && let Some(&oldest) = contents.by_use.values().find(|&&other| other != id)
        {
            closed.push(contents.remove(oldest));
        }
    }

    pub fn close(&self, id: PartitionId) {
        let _freed_after_the_lock = self.contents.lock().remove(id);
    }

    pub fn bytes(&self) -> usize {
        self.contents.lock().total.bytes
    }
}

impl Contents {
    fn remove(&mut self, id: PartitionId) -> Option<Slot> {
        let slot = self.slots.remove(&id)?;
        self.by_use.remove(&slot.last_use);
        self.total.replace(slot.size, Size::default());
        Some(slot)
    }
}

impl Size {
    /// Updates a total, one of whose parts has changed.
    fn replace(&mut self, old: Self, new: Self) {
        self.bytes = self.bytes - old.bytes + new.bytes;
        self.mappings = self.mappings - old.mappings + new.mappings;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_mappings_close_the_least_recently_used() {
        let cache = Cache::new(usize::MAX);
        let opened = [10, 11, 12].map(PartitionId).map(|id| {
            let partition = cache.open(id);
            cache.resize(id, Size { bytes: 0, mappings: MAX_MAPPINGS / 2 });
            partition
        });
        assert_eq!(opened.each_ref().map(|it| Arc::strong_count(it) > 1), [false, true, true]);
    }
}
