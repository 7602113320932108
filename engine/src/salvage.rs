//! Saving what can be read of a damaged log.

use mnemolog_events::{self as events, Ending, Event, RecordKind, Tombstone};
use mnemolog_wal::{Links, PartitionId, PendingRecord};
use serde::Serialize;

use crate::error::unless_gone;
use crate::shared::Shared;
use crate::{Error, Result, Store, User, erasure};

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

impl User {
    /// Rewrites this user's damaged log with all that can be read of it. The rest is given up
    /// for good, so copy the store's folder first. A sound log is left as it is.
    pub fn salvage(&self) -> Result<Salvaged> {
        self.check_writable()?;
        let partition = self.partition()?;
        let partition = partition.ok_or_else(|| Error::not_found("the user has no memories"))?;
        salvage(self.shared()?, partition, Some(self.id()))
    }
}

impl Store {
    /// Does [`User::salvage`] for every damaged log, the store's own included, and mends the
    /// files that lead from users to their logs.
    pub fn salvage(&self) -> Result<Vec<Salvaged>> {
        let shared = self.shared()?;
        shared.check_writable()?;
        let backend = shared.backend();
        let mut salvaged = Vec::new();
        let journals = [PartitionId::LEDGER, PartitionId::SETTINGS];
        for partition in journals.into_iter().chain(backend.list()?) {
            let findings = unless_gone(backend.verify(partition))?.unwrap_or_default();
            if findings.iter().any(|finding| finding.damage) {
                salvaged.push(salvage(shared, partition, None)?);
            }
        }
        backend.sweep()?.into_iter().for_each(|finding| shared.warn(finding.message));
        Ok(salvaged)
    }
}

fn salvage(shared: &Shared, partition: PartitionId, user: Option<&str>) -> Result<Salvaged> {
    let _span = tracing::info_span!("salvage", %partition).entered();
    let backend = shared.backend();
    let salvage = {
        let _lock = shared.lock(partition)?;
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
    shared.cache.close(partition);
    let mut user = None;
    if partition > PartitionId::SETTINGS {
        user = Some(backend.name_of(partition)?);
        // One of the lost records may have been a tombstone.
        erasure::apply_ledger(shared, |erased| erased == partition)?;
    }
    let lost = salvage.lost.iter().map(|seq| seq.0).collect();
    Ok(Salvaged { log: partition.to_string(), user, records: salvage.head.seq.0, lost })
}
