//! What can be done under a partition's lock. This is the one place that commits.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use mnemolog_events::{Event, RecordKind, Seq};
use mnemolog_wal::{self as wal, Draft, Durability, Head, Lock, MarkerDir, PartitionId};
use parking_lot::RwLockWriteGuard;

use super::cache::Cache;
use super::last_result::LastResult;
use super::shared_frame::SharedFrame;
use super::txn::Changes;
use super::write::Write;
use super::writers::{Leader, Turn};
use super::{Current, Logs, Partition, Reader, Txn};
use crate::base::{Error, ErrorKind, Result, retry_stale};
use crate::storage::Storage;

pub(crate) struct Locked<'a> {
    pub storage: &'a Storage,
    cache: &'a Cache,
    partition: &'a Partition,
    user: &'a str,
    durability: Durability,
}

impl Logs {
    /// Does several steps with no other writer of the partition in between. Whatever they read or
    /// write is durable, even in a process that has relaxed durability.
    pub fn locked<T>(
        &self,
        id: PartitionId,
        user: &str,
        mut steps: impl FnMut(&Locked<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut result, timeout) = (LastResult::new(), self.storage().config.lock_timeout);
        let mut steps = |locked: &Locked<'_>| result.keep(steps(locked));
        self.locked_dyn(id, user, timeout, Durability::Strict, &mut steps)?;
        result.take()
    }

    /// Commits a write, in one frame with the others that are waiting.
    pub(super) fn write(
        &self,
        id: PartitionId,
        user: &str,
        timeout: Duration,
        write: &mut Write<'_>,
    ) -> Result<()> {
        let (start, storage, partition) = (Instant::now(), self.storage(), self.cache.open(id));
        let turn = partition.writers.wait(timeout);
        let leader = match turn.ok_or_else(|| Error::busy(storage.config.lock_timeout))? {
            Turn::Lead(leader) => Some(leader),
            Turn::Follow(follower) => {
                let joined = follower.with_frame(|frame| frame.join(storage, user, write));
                match joined.and_then(|joined| joined.wait()) {
                    Some(written) => return written,
                    // Another write may have made the frame fail, so this one goes alone.
                    None => None,
                }
            }
        };
        let (left, durability) = (timeout.saturating_sub(start.elapsed()), storage.durability());
        self.locked_dyn(id, user, left, durability, &mut |locked| {
            if durability == Durability::Relaxed {
                self.unsynced.add(id);
            }
            locked.write_dyn(write, leader.as_ref())
        })
    }

    /// `timeout` is for this process's other writers and the file lock together.
    fn locked_dyn(
        &self,
        id: PartitionId,
        user: &str,
        timeout: Duration,
        durability: Durability,
        steps: &mut dyn FnMut(&Locked<'_>) -> Result<()>,
    ) -> Result<()> {
        let partition = self.cache.open(id);
        let done = {
            let (start, storage) = (Instant::now(), self.storage());
            let writer = partition.writer.try_lock_for(timeout);
            let _writer = writer.ok_or_else(|| Error::busy(storage.config.lock_timeout))?;
            let left = timeout.saturating_sub(start.elapsed());
            let _lock = match storage.backend().lock(Lock::Partition(id), left) {
                Err(wal::Error::Busy(_)) => return Err(Error::busy(storage.config.lock_timeout)),
                lock => lock?,
            };
            steps(&Locked { storage, cache: &self.cache, partition: &partition, user, durability })
        };
        let size = partition.state.read().as_ref().map(|state| state.size());
        match size {
            Some(size) if !done.as_ref().is_err_and(Error::is_gone) => {
                self.cache.resize(id, size);
            }
            _ => self.cache.close(id),
        }
        done
    }
}

impl Locked<'_> {
    pub fn id(&self) -> PartitionId {
        self.partition.id
    }

    pub fn read<T>(&self, mut answer: impl FnMut(&Reader<'_>) -> Result<T>) -> Result<T> {
        let mut result = LastResult::new();
        self.read_dyn(&mut |reader| result.keep(answer(reader)))?;
        result.take()
    }

    /// Commits what `decide` pushes as one frame.
    pub fn write<T>(&self, mut decide: impl FnMut(&mut Txn<'_>) -> Result<T>) -> Result<T> {
        let mut result = LastResult::new();
        let decide = &mut |txn: &mut Txn<'_>| result.keep(decide(txn));
        self.write_dyn(&mut Write { decide, answer: None }, None)?;
        result.take()
    }

    /// Drops the partition's view from the cache.
    pub fn close(&self) {
        self.cache.close(self.id());
    }

    fn read_dyn(&self, answer: &mut dyn FnMut(&Reader<'_>) -> Result<()>) -> Result<()> {
        retry_stale(|| {
            let answered = answer(&Reader::new(self.storage, self.user, &*self.current()?));
            self.partition.invalidate_if_stale(answered)
        })
    }

    /// A `leader` shares its first attempt with the writes that are waiting.
    fn write_dyn(&self, write: &mut Write<'_>, mut leader: Option<&Leader<'_>>) -> Result<()> {
        if let Some((expected, changes)) = self.decide_on_cached_head(write.decide) {
            match self.commit(&expected, changes, write, leader.take()) {
                Err(error) if error.is_stale() => {}
                committed => return committed,
            }
        }
        // A bucket's locks keep out only this process, so it refuses a commit that lost a race.
        retry_stale(|| {
            let (expected, changes) = self.read(|reader| {
                let mut txn = Txn::new(reader);
                (write.decide)(&mut txn)?;
                Ok((*reader.head()?, txn.into_changes()))
            })?;
            if changes.records.is_empty() {
                return Ok(());
            }
            self.commit(&expected, changes, write, leader.take())
        })
    }

    /// Saves a bucket one request, by deciding on the head that this process last saw. Only a
    /// successful commit shows that head to be current, so on an error, or with nothing to
    /// commit, this gives `None` and the caller decides again on a fresh head.
    fn decide_on_cached_head(
        &self,
        decide: &mut dyn FnMut(&mut Txn<'_>) -> Result<()>,
    ) -> Option<(Head, Changes)> {
        let head = self.storage.backend().cached_head(self.id())?;
        let state = self.partition.at_least(&head)?;
        let reader = Reader::new(self.storage, self.user, &state);
        let mut txn = Txn::new(&reader);
        decide(&mut txn).ok()?;
        (!txn.is_empty()).then(|| (state.head, txn.into_changes()))
    }

    /// Removes the bodies of every ended record, and of `again`, whose purge may be half done.
    pub fn purge(&self, again: &[Seq]) -> Result<()> {
        let _span = tracing::debug_span!("purge", partition = %self.id()).entered();
        let purged = retry_stale(|| {
            let (head, mut ended) = self.read(|it| Ok((*it.head()?, it.view.unpurged())))?;
            ended.extend(again);
            ended.sort_unstable();
            ended.dedup();
            let ended: Vec<_> = ended.into_iter().map(|seq| wal::Seq(seq.0)).collect();
            if !ended.is_empty() {
                self.storage.with_reserve(|| Ok(self.storage.backend().purge(&head, &ended)?))?;
            }
            Ok(!ended.is_empty())
        })?;
        if purged {
            // `Purged` says that no ended record has a body. In a bucket, another worker may have
            // ended more records meanwhile; that worker logs `Purged` after its own purge.
            let log_purged = |txn: &mut Txn<'_>| {
                txn.view.unpurged().is_empty().then(|| txn.push(Event::Purged)).transpose()
            };
            self.storage.with_reserve(|| self.write(log_purged))?;
            if let Err(error) = self.publish() {
                tracing::debug!(%error, "index files are left to the compaction thread");
            }
        }
        Ok(())
    }

    /// Writes the index files that are missing, that of a full last segment included.
    pub fn index(&self) -> Result<()> {
        // A segment closes only when a record follows it. Without this one, every open would
        // replay a last segment that one large batch had filled.
        self.write(|txn| {
            let is_full = txn.head()?.offset >= self.storage.config.log.segment_bytes;
            let sealed_last = txn.view.kind(txn.view.last_seq()) == Some(RecordKind::Seal);
            if is_full && !sealed_last { txn.push(Event::Seal).map(drop) } else { Ok(()) }
        })?;
        self.publish()
    }

    fn publish(&self) -> Result<()> {
        retry_stale(|| {
            drop(self.current()?);
            self.partition.publish(self.storage)
        })
    }

    /// Drops the view and every index file, and makes them again from the log.
    pub fn rebuild(&self) -> Result<()> {
        self.storage.backend().drop_indexes(self.id())?;
        *self.partition.state.write() = None;
        self.publish()
    }

    fn current(&self) -> Result<Current<'_>> {
        // A view shows that this process has recovered the log since the last power cut.
        let resumes =
            self.durability == Durability::Relaxed && self.partition.state.read().is_some();
        let (storage, id) = (self.storage, self.id());
        let head = if resumes { storage.resume(id)? } else { storage.recover(id)? };
        match self.partition.at_least(&head) {
            Some(state) => Ok(state),
            None => self.partition.advance(self.storage, head, None),
        }
    }

    fn commit(
        &self,
        expected: &Head,
        changes: Changes,
        write: &mut Write<'_>,
        leader: Option<&Leader<'_>>,
    ) -> Result<()> {
        let Changes { records, due } = changes;
        let _span = tracing::debug_span!("commit", partition = %self.id(), records = records.len())
            .entered();
        let backend = self.storage.backend();
        let mut draft = backend.draft(expected)?;
        let records = draft.push(records)?;
        if let Some(leader) = leader.filter(|leader| draft.has_room() && leader.has_followers()) {
            // The view is about to run ahead of the log, so readers wait until the commit.
            let mut slot = self.partition.state.write();
            if let Some(state) = slot.take_if(|state| state.head == *expected) {
                let (frame, announcer) = SharedFrame::new(state, draft, records, due);
                write.answer_from(self.storage, self.user, &frame.state);
                let frame = leader.share(frame);
                let appended = self.append(&frame.draft, &frame.due);
                *slot = Some(frame.state.settle(appended.as_ref().ok().copied()));
                RwLockWriteGuard::unlock_fair(slot);
                announcer.announce(appended.clone().map(drop));
                return appended.map(drop).map_err(|error| match error.kind() {
                    ErrorKind::OutcomeUnknown => error,
                    // Another write may have made the frame fail, so this one runs again, alone.
                    _ => wal::Error::Stale.into(),
                });
            }
        }
        let head = self.append(&draft, &due)?;
        let mut slot = self.partition.state.write();
        // A reader may have folded these records in already. The commit stands whatever happens
        // here: if the view cannot be extended, the next call loads it again.
        if let Some(state) = slot.take_if(|state| state.head == *expected) {
            *slot = state.extend(backend, head, records).ok();
        }
        let slot = RwLockWriteGuard::downgrade(slot);
        if let Some(state) = slot.as_ref().filter(|state| state.head == head) {
            write.answer_from(self.storage, self.user, state);
        }
        Ok(())
    }

    fn append(&self, draft: &Draft, due: &[String]) -> Result<Head> {
        let backend = self.storage.backend();
        if !due.is_empty() {
            let labels: BTreeSet<&str> = due.iter().map(String::as_str).collect();
            backend.mark_all(MarkerDir::Due, &Vec::from_iter(labels))?;
        }
        backend.mark(MarkerDir::Inbox, &self.id().to_string())?;
        let head = backend.append_draft(draft, self.durability)?;
        self.storage.wake();
        Ok(head)
    }
}
