//! One user's log, open in this process: its view, kept level with the log.

mod cache;
mod group;
mod locked;
mod reader;
mod replay;
mod state;
mod txn;

pub(crate) use cache::Cache;
pub(crate) use group::Group;
pub(crate) use locked::Locked;
use mnemolog_wal::{Head, PartitionId};
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use reader::Reader;
pub(crate) use replay::{entry, index_of, stamp};
use state::State;
pub(crate) use txn::{NewRecord, Stored, Txn};

use crate::episodes::Prepared;
use crate::shared::Shared;
use crate::{Error, Result};

pub(crate) struct Partition {
    id: PartitionId,
    /// `None` until first use, and after anything that leaves it in doubt.
    state: RwLock<Option<State>>,
    /// Queues this process's writers, who would otherwise poll the file lock.
    turn: Mutex<()>,
    /// Episodes that wait to share the next frame.
    pub episodes: Group<Vec<Prepared>, Vec<Stored>>,
}

type Current<'a> = MappedRwLockReadGuard<'a, State>;

impl Partition {
    fn new(id: PartitionId) -> Self {
        Self { id, state: RwLock::default(), turn: Mutex::default(), episodes: Group::default() }
    }

    /// Answers from a view that is at least as new as the log was at the call.
    pub fn read<T>(
        &self,
        shared: &Shared,
        user: &str,
        answer: impl FnOnce(&Reader<'_>) -> Result<T>,
    ) -> Result<T> {
        let head = match shared.backend().head(self.id).map_err(Error::from) {
            // Recovery rebuilds a HEAD that is missing or broken.
            Err(error) if !error.is_gone() => shared.settled_head(self.id)?,
            head => head?,
        };
        if let Some(state) = self.at_least(&head) {
            let answered = answer(&Reader::new(shared, user, &state));
            drop(state);
            return self.doubt_if_stale(answered);
        }
        let continues = self.state.read().as_ref().is_some_and(|state| state.leads_to(&head));
        let state = if continues {
            self.advance(shared, head, None)?
        } else {
            // Under the lock no purge is half done, so the head and the segments agree.
            let (head, segments) = {
                let _lock = shared.lock(self.id)?;
                let head = shared.recover(self.id)?;
                (head, shared.backend().segments(&head)?)
            };
            self.advance(shared, head, Some(segments))?
        };
        let answered = answer(&Reader::new(shared, user, &state));
        let (bytes, unpublished) = (state.bytes(), state.unpublished() > 0);
        drop(state);
        shared.cache.resize(self.id, bytes);
        if unpublished && !shared.is_read_only() {
            self.publish_if_free(shared);
        }
        self.doubt_if_stale(answered)
    }

    fn at_least(&self, head: &Head) -> Option<Current<'_>> {
        RwLockReadGuard::try_map(self.state.read(), |state| {
            state.as_ref().filter(|state| state.has_reached(head))
        })
        .ok()
    }

    fn advance(
        &self,
        shared: &Shared,
        head: Head,
        segments: Option<Vec<mnemolog_wal::Segment>>,
    ) -> Result<Current<'_>> {
        let mut slot = self.state.write();
        *slot = Some(match slot.take() {
            Some(state) if state.has_reached(&head) => state,
            earlier => State::advance(earlier, shared.backend(), head, segments)?,
        });
        RwLockReadGuard::try_map(RwLockWriteGuard::downgrade(slot), Option::as_ref)
            .map_err(|_| mnemolog_wal::Error::Stale.into())
    }

    /// Saves the next process the rebuilding of index files, unless that means waiting.
    fn publish_if_free(&self, shared: &Shared) {
        let lock = mnemolog_wal::Lock::Partition(self.id);
        if let Ok(_lock) = shared.backend().lock(lock, std::time::Duration::ZERO)
            && let Err(error) = self.publish(shared)
        {
            tracing::debug!(%error, "index files are left to the compaction thread");
        }
    }

    /// Writes the index files that exist only in memory. The caller holds the lock.
    fn publish(&self, shared: &Shared) -> Result<()> {
        let published = match &*self.state.read() {
            Some(state) => state.publish(shared.backend())?,
            None => return Ok(()),
        };
        if let Some(state) = &mut *self.state.write() {
            state.mark_published(&published);
        }
        Ok(())
    }

    /// A rewrite shows in the generation. If a read failed without one, the state is to blame.
    fn doubt_if_stale<T>(&self, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(Error::is_stale)
            && let Some(state) = &mut *self.state.write()
        {
            state.doubt();
        }
        outcome
    }
}
