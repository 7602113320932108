//! The logs in which this process may have left relaxed commits that are not yet durable.

use std::collections::BTreeSet;

use mnemolog_wal::PartitionId;
use parking_lot::Mutex;

use super::{Logs, UserLog};
use crate::base::{Result, unless_gone};

/// A log is added and removed only under its lock, so no commit falls between a sync and a removal.
#[derive(Default)]
pub(super) struct Unsynced(Mutex<BTreeSet<PartitionId>>);

impl Unsynced {
    pub fn add(&self, id: PartitionId) {
        self.0.lock().insert(id);
    }
}

impl Logs {
    /// Makes this process's writes so far durable. A log that fails does not hold up the others.
    pub fn flush(&self) -> Result<()> {
        let ids = self.unsynced.0.lock().clone();
        let outcomes: Vec<_> = ids.into_iter().map(|id| self.sync(id)).collect();
        outcomes.into_iter().collect()
    }

    fn sync(&self, id: PartitionId) -> Result<()> {
        self.locked(id, "", |locked| {
            unless_gone(locked.storage.recover(id))?;
            self.unsynced.0.lock().remove(&id);
            Ok(())
        })
    }
}

impl UserLog<'_> {
    /// Makes this process's writes so far to this log durable.
    pub fn flush(&self) -> Result<()> {
        let is_unsynced = |id: &PartitionId| self.logs.unsynced.0.lock().contains(id);
        self.partition()?.filter(is_unsynced).map_or(Ok(()), |id| self.logs.sync(id))
    }
}
