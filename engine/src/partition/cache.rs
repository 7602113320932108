//! The partitions that are open, capped in bytes. The least recently used go first.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use mnemolog_wal::PartitionId;
use parking_lot::Mutex;

use super::Partition;

/// What an open partition takes besides its view, with the allocator's own overhead.
const FIXED_BYTES: usize = 2 * size_of::<Partition>() + 1024;

pub(crate) struct Cache {
    cap: usize,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    slots: HashMap<PartitionId, Slot>,
    by_use: BTreeMap<u64, PartitionId>,
    uses: u64,
    bytes: usize,
}

struct Slot {
    partition: Arc<Partition>,
    last_use: u64,
    bytes: usize,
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
            bytes: 0,
        });
        contents.by_use.remove(&std::mem::replace(&mut slot.last_use, contents.uses));
        contents.by_use.insert(contents.uses, id);
        Arc::clone(&slot.partition)
    }

    /// Notes the size of a partition's view, and closes others until all fit.
    pub fn resize(&self, id: PartitionId, view_bytes: usize) {
        // Declared first, so that they are freed after the lock is.
        let mut closed = Vec::new();
        let contents = &mut *self.contents.lock();
        let Some(slot) = contents.slots.get_mut(&id) else { return };
        contents.bytes -= std::mem::replace(&mut slot.bytes, view_bytes + FIXED_BYTES);
        contents.bytes += slot.bytes;
        while contents.bytes > self.cap
            && let Some(&oldest) = contents.by_use.values().find(|&&other| other != id)
        {
            closed.push(contents.remove(oldest));
        }
    }

    pub fn close(&self, id: PartitionId) {
        let _freed_after_the_lock = self.contents.lock().remove(id);
    }

    pub fn bytes(&self) -> usize {
        self.contents.lock().bytes
    }
}

impl Contents {
    fn remove(&mut self, id: PartitionId) -> Option<Slot> {
        let slot = self.slots.remove(&id)?;
        self.by_use.remove(&slot.last_use);
        self.bytes -= slot.bytes;
        Some(slot)
    }
}
