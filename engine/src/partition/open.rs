//! One open partition: its view, brought up to the log's head before each read.

use std::sync::Arc;

use mnemolog_events::{Embedding, Event, Timestamp};
use mnemolog_wal::{Head, PartitionId};
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::group::Group;
use super::state::State;
use super::writers::Writers;
use super::{Logs, Reader, Stored};
use crate::base::{Error, Result};
use crate::storage::Storage;

/// An episode with its vectors, ready to be committed.
pub(crate) struct PreparedEpisode {
    pub event: Event,
    pub embedding: Option<Embedding>,
    /// Its own, since several handles' episodes share a commit.
    pub author: super::Author,
}

impl PreparedEpisode {
    pub fn key(&self) -> Option<&str> {
        self.event.labels()?.key.as_deref()
    }
}

pub(crate) struct Partition {
    pub(super) id: PartitionId,
    /// `None` until first use, and after a failure to update it. The leader of a shared frame holds
    /// it until the commit.
    pub(super) state: RwLock<Option<State>>,
    /// Queues this process's writers, who would otherwise poll the file lock.
    pub(super) writer: Mutex<()>,
    /// The writes that wait to share the next frame.
    pub(super) writers: Writers,
    /// Episodes that wait to be stored by one write.
    pub episodes: Group<Arc<Vec<PreparedEpisode>>, Vec<Stored>>,
    /// The times of reminders' markers that wait to be replaced together.
    pub stale_markers: Group<Vec<Timestamp>, ()>,
}

pub(super) type Current<'a> = MappedRwLockReadGuard<'a, State>;

impl Partition {
    pub(super) fn new(id: PartitionId) -> Self {
        let (state, writer, writers, episodes, stale_markers) = Default::default();
        Self { id, state, writer, writers, episodes, stale_markers }
    }

    /// Answers from a view that is at least as new as the log was at the call, or from the one
    /// at a `past` time.
    pub(super) fn read<T>(
        &self,
        logs: &Logs,
        user: &str,
        past: Option<Timestamp>,
        answer: impl FnOnce(&Reader<'_>) -> Result<T>,
    ) -> Result<T> {
        let storage = logs.storage();
        let answer = |state: &State| {
            let present = Reader::new(storage, user, state);
            match past {
                Some(until) => state.past.read(&present, until, answer),
                None => answer(&present),
            }
        };
        let head = match storage.backend().head(self.id).map_err(Error::from) {
            // Recovery rebuilds a HEAD that is missing or broken.
            Err(error) if !error.is_gone() => storage.recovered_head(self.id)?,
            head => head?,
        };
        if let Some(state) = self.at_least(&head) {
            let answered = answer(&state);
            let grown = (state.start_tier_build() || past.is_some()).then(|| state.size());
            drop(state);
            if let Some(size) = grown {
                logs.cache.resize(self.id, size);
            }
            return self.invalidate_if_stale(answered);
        }
        let continues = self.state.read().as_ref().is_some_and(|state| state.leads_to(&head));
        let state = if continues {
            self.advance(storage, head, None)?
        } else {
            // Under the lock no purge is half done, so the head and the segments agree.
            let (head, segments) = {
                let _lock = storage.lock(self.id)?;
                let head = storage.recover(self.id)?;
                (head, storage.backend().segments(&head)?)
            };
            self.advance(storage, head, Some(segments))?
        };
        let answered = answer(&state);
        state.start_tier_build();
        let (size, unpublished) = (state.size(), !state.unpublished().is_empty());
        drop(state);
        logs.cache.resize(self.id, size);
        if unpublished && !storage.is_read_only() {
            self.publish_if_free(storage);
        }
        self.invalidate_if_stale(answered)
    }

    pub(super) fn at_least(&self, head: &Head) -> Option<Current<'_>> {
        RwLockReadGuard::try_map(self.state.read(), |state| {
            state.as_ref().filter(|state| state.has_reached(head))
        })
        .ok()
    }

    pub(super) fn advance(
        &self,
        storage: &Storage,
        head: Head,
        segments: Option<Vec<mnemolog_wal::Segment>>,
    ) -> Result<Current<'_>> {
        let mut slot = self.state.write();
        *slot = Some(match slot.take() {
            Some(state) if state.has_reached(&head) => state,
            earlier => State::advance(earlier, storage.backend(), head, segments)?,
        });
        RwLockReadGuard::try_map(RwLockWriteGuard::downgrade(slot), Option::as_ref)
            .map_err(|_| mnemolog_wal::Error::Stale.into())
    }

    /// Writes the missing index files if the lock is free, so that the next process finds them.
    fn publish_if_free(&self, storage: &Storage) {
        let lock = mnemolog_wal::Lock::Partition(self.id);
        if let Ok(_lock) = storage.backend().lock(lock, std::time::Duration::ZERO)
            && let Err(error) = self.publish(storage)
        {
            tracing::debug!(%error, "index files are left to the compaction thread");
        }
    }

    /// Writes the index files that exist only in memory. The caller holds the lock.
    pub(super) fn publish(&self, storage: &Storage) -> Result<()> {
        let published = match &*self.state.read() {
            Some(state) => state.publish(storage.backend())?,
            None => return Ok(()),
        };
        if let Some(state) = &mut *self.state.write() {
            state.mark_published(storage.backend(), &published);
        }
        Ok(())
    }

    /// After a read that found records moved, has the next attempt load the view again. It does so
    /// even if the generation is unchanged, in which case no purge caused the failure.
    pub(super) fn invalidate_if_stale<T>(&self, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(Error::is_stale)
            && let Some(state) = &mut *self.state.write()
        {
            state.invalidate();
        }
        outcome
    }
}
