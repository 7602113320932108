//! Sizes, pending work and the last failure. None of it is a memory's text.

use std::collections::BTreeMap;

use mnemolog_events::Kind;
use serde::Serialize;

use crate::base::{ErrorKind, Result, Space};
use crate::embed;
use crate::ops::consolidate;
use crate::partition::{Logs, UserLog};
use crate::storage::Failure;

/// The state of a store, or of one user.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// How many users are counted here.
    pub users: u64,
    /// How many more have a log too damaged to read.
    pub damaged_users: u64,
    /// How many memories there are, by kind.
    pub memories: BTreeMap<Kind, u64>,
    /// How many records the logs hold, the erased included.
    pub records: u64,
    /// The logs' size.
    pub log_bytes: u64,
    /// The index files' size.
    pub index_bytes: u64,
    /// What open views take in this process, for all users.
    pub cache_bytes: u64,
    /// What the compaction thread has yet to do.
    pub pending: Pending,
    /// The store's model, once it holds a vector.
    pub embedder: Option<Space>,
    /// The last job that failed in any process, for any user.
    pub last_failure: Option<Failure>,
}

/// Work that waits for the compaction thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pending {
    /// Episodes to consolidate.
    pub consolidate: u64,
    /// Memories that lack vectors.
    pub embed: u64,
    /// Records that have ended or expired, and still have their bodies.
    pub purge: u64,
    /// Segments that lack index files.
    pub index: u64,
}

impl Pending {
    /// Whether the compaction thread has caught up.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Stats {
    fn add(&mut self, user: &UserLog<'_>) -> Result<()> {
        user.read(|reader| {
            let Ok(head) = reader.head() else { return Ok(()) };
            // What can fail comes first, since a read may run again.
            let usage = reader.storage.backend().usage(head.partition)?;
            let (embed, consolidate) =
                (embed::unembedded(reader)?, consolidate::pending_count(reader)?);
            self.users += 1;
            self.records += u64::from(reader.view.last_seq().0);
            self.log_bytes += usage.log;
            self.index_bytes += usage.index;
            for (kind, live) in reader.live_memories() {
                *self.memories.entry(kind).or_default() += live.difference_len(reader.expired());
            }
            self.pending.consolidate += consolidate;
            self.pending.embed += embed.len() as u64;
            self.pending.purge += reader.view.unpurged().len() as u64 + reader.expired().len();
            self.pending.index += reader.unindexed() as u64;
            Ok(())
        })
    }

    fn with_store(self, logs: &Logs) -> Result<Self> {
        let storage = logs.storage();
        Ok(Self {
            cache_bytes: logs.cache.bytes() as u64,
            embedder: storage.settings()?.embedder.clone(),
            last_failure: storage.last_failure()?,
            ..self
        })
    }
}

pub(crate) fn stats(user: &UserLog<'_>) -> Result<Stats> {
    let mut stats = Stats::default();
    stats.add(user)?;
    stats.with_store(user.logs)
}

pub(crate) fn stats_all(logs: &Logs) -> Result<Stats> {
    let storage = logs.storage();
    let damaged_users = storage.backend().missing()?.len() as u64;
    let mut stats = Stats { damaged_users, ..Stats::default() };
    for partition in storage.backend().list()? {
        match logs.owner_of(partition).and_then(|it| it.map_or(Ok(()), |it| stats.add(&it))) {
            Err(error) if error.kind() == ErrorKind::Corrupt => stats.damaged_users += 1,
            other => other?,
        }
    }
    stats.with_store(logs)
}
