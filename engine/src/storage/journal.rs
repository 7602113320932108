//! The store's own two logs, the ledger and the settings, which have records but no views.

use mnemolog_wal::{Backend, Head, Links, PartitionId, PendingRecord, Record};

use super::Storage;
use crate::base::{Result, retry_stale};

/// Appends the record that `make` gives for the current head, if it gives one.
pub(crate) fn append(
    storage: &Storage,
    journal: PartitionId,
    kind: u8,
    mut make: impl FnMut(&Head) -> Result<Option<Vec<u8>>>,
) -> Result<()> {
    storage.check_writable()?;
    let _lock = storage.lock(journal)?;
    retry_stale(|| {
        let head = storage.recover(journal)?;
        if let Some(payload) = make(&head)? {
            let draft = PendingRecord { kind, links: Links::default(), payload };
            storage.backend().append(&head, vec![draft])?;
        }
        Ok(())
    })
}

/// Visits records from the newest back, until `visit` gives an answer.
pub(crate) fn search<T>(
    backend: &dyn Backend,
    head: &Head,
    mut visit: impl FnMut(&Record) -> Result<Option<T>>,
) -> Result<Option<T>> {
    if head.seq.0 == 0 {
        return Ok(None);
    }
    for segment in backend.segments(head)?.iter().rev() {
        for record in backend.read(head, segment.number, None)?.iter().rev() {
            // Only a salvage leaves a record here that has no body, or that ends others.
            if record.payload.is_some()
                && record.links.ends.is_empty()
                && let Some(answer) = visit(record)?
            {
                return Ok(Some(answer));
            }
        }
    }
    Ok(None)
}
