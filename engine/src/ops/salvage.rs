//! Saving what can be read of a damaged log.

use mnemolog_events::{self as events, Ending, Event, RecordKind, Tombstone};
use mnemolog_wal::{Links, PartitionId, PendingRecord};
use serde::Serialize;

use super::erasure;
use crate::base::{Error, Result, unless_gone};
use crate::partition::{Logs, UserLog};

/// What salvaging one log did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Salvaged {
    /// The log's random id.
    pub log: String,
    /// Its user, unless it is the store's ledger or settings.
    pub user: Option<String>,
    /// How many records it now has, the lost included.
    pub records: u32,
    /// The numbers of the records whose contents were lost.
    pub lost: Vec<u32>,
}

pub(crate) fn salvage(user: &UserLog<'_>) -> Result<Salvaged> {
    user.check_writable()?;
    let partition = user.partition()?;
    let partition = partition.ok_or_else(Error::no_memories)?;
    salvage_log(user.logs, partition, Some(user.id()))
}

pub(crate) fn salvage_all(logs: &Logs) -> Result<Vec<Salvaged>> {
    let storage = logs.storage();
    storage.check_writable()?;
    let backend = storage.backend();
    let mut salvaged = Vec::new();
    let journals = [PartitionId::LEDGER, PartitionId::SETTINGS];
    for partition in journals.into_iter().chain(backend.list()?) {
        let findings = unless_gone(backend.verify(partition))?.unwrap_or_default();
        if findings.iter().any(|finding| finding.damage) {
            salvaged.push(salvage_log(logs, partition, None)?);
        }
    }
    backend.sweep()?.into_iter().for_each(|finding| storage.warn(finding.message));
    Ok(salvaged)
}

fn salvage_log(logs: &Logs, partition: PartitionId, user: Option<&str>) -> Result<Salvaged> {
    let storage = logs.storage();
    let _span = tracing::info_span!("salvage", %partition).entered();
    let backend = storage.backend();
    let salvage = {
        let _lock = storage.lock(partition)?;
        let salvage = backend.salvage(partition, user)?;
        // No view can be made until a tombstone accounts for the missing bodies.
        if !salvage.lost.is_empty() {
            let tombstone = PendingRecord {
                kind: RecordKind::Tombstone as u8,
                links: Links { ends: salvage.lost.clone(), ..Links::default() },
                payload: events::encode(&Event::Tombstone(Tombstone::new(Ending::Lost)), None)?,
            };
            backend.append(&salvage.head, vec![tombstone])?;
        }
        salvage
    };
    logs.cache.close(partition);
    let mut user = None;
    if partition > PartitionId::SETTINGS {
        user = Some(backend.name_of(partition)?);
        // One of the lost records may have been a tombstone.
        erasure::apply_ledger(logs, |erased| erased == partition)?;
    }
    let lost = salvage.lost.iter().map(|seq| seq.0).collect();
    Ok(Salvaged { log: partition.to_string(), user, records: salvage.head.seq.0, lost })
}
