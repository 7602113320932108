//! What can be done under a partition's lock. This is the one place that commits.

use mnemolog_events::{Event, RecordKind, Seq};
use mnemolog_wal::{self as wal, Head, MarkerDir, PartitionId};

use super::{Current, Partition, Reader, Txn};
use crate::Result;
use crate::error::retry_stale;
use crate::shared::Shared;

pub(crate) struct Locked<'a> {
    pub shared: &'a Shared,
    partition: &'a Partition,
    user: &'a str,
}

impl Shared {
    /// Does several steps with no other writer of the partition in between.
    pub(crate) fn locked<T>(
        &self,
        id: PartitionId,
        user: &str,
        steps: impl FnOnce(&Locked<'_>) -> Result<T>,
    ) -> Result<T> {
        let partition = self.cache.open(id);
        let done = {
            let _turn = partition.turn.lock();
            let _lock = self.lock(id)?;
            steps(&Locked { shared: self, partition: &partition, user })
        };
        let bytes = partition.state.read().as_ref().map(|state| state.bytes());
        match bytes {
            Some(bytes) if !done.as_ref().is_err_and(crate::Error::is_gone) => {
                self.cache.resize(id, bytes);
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
        retry_stale(|| {
            let answered = answer(&Reader::new(self.shared, self.user, &*self.current()?));
            self.partition.doubt_if_stale(answered)
        })
    }

    /// Commits what `decide` pushes as one frame.
    pub fn write<T>(&self, mut decide: impl FnMut(&mut Txn<'_>) -> Result<T>) -> Result<T> {
        if let Some((decided, expected, drafts)) = self.presume(&mut decide) {
            match self.commit(&expected, drafts) {
                Err(error) if error.is_stale() => {}
                committed => return committed.map(|()| decided),
            }
        }
        // A back end whose locks exclude only this process refuses a commit that lost a race.
        retry_stale(|| {
            let (decided, expected, drafts) = self.read(|reader| {
                let mut txn = Txn::new(reader);
                let decided = decide(&mut txn)?;
                Ok((decided, *reader.head()?, txn.into_drafts()))
            })?;
            if !drafts.is_empty() {
                self.commit(&expected, drafts)?;
            }
            Ok(decided)
        })
    }

    /// Decides on the head as last seen, where asking for it costs a request. Only a commit proves
    /// that head right, so any other outcome must be decided again.
    fn presume<T>(
        &self,
        decide: impl FnOnce(&mut Txn<'_>) -> Result<T>,
    ) -> Option<(T, Head, Vec<wal::PendingRecord>)> {
        let head = self.shared.backend().presumed_head(self.id())?;
        let state = self.partition.at_least(&head)?;
        let reader = Reader::new(self.shared, self.user, &state);
        let mut txn = Txn::new(&reader);
        let decided = decide(&mut txn).ok()?;
        (!txn.is_empty()).then(|| (decided, state.head, txn.into_drafts()))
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
                self.shared.even_if_full(|| Ok(self.shared.backend().redact(&head, &ended)?))?;
            }
            Ok(!ended.is_empty())
        })?;
        if purged {
            // In a bucket, another worker may have ended more meanwhile, and then says this itself.
            let say_so = |txn: &mut Txn<'_>| {
                txn.view.unpurged().is_empty().then(|| txn.push(Event::Purged)).transpose()
            };
            self.shared.even_if_full(|| self.write(say_so))?;
            if let Err(error) = self.publish() {
                tracing::debug!(%error, "index files are left to the compaction thread");
            }
        }
        Ok(())
    }

    /// Writes the index files that are missing, that of a full last segment included.
    pub fn index(&self) -> Result<()> {
        // One batch can be of any size, and until another follows, every open would replay it.
        self.write(|txn| {
            let is_full = txn.head()?.offset >= self.shared.options.log.segment_bytes;
            let sealed_last = txn.view.kind(txn.view.last_seq()) == Some(RecordKind::Seal);
            if is_full && !sealed_last { txn.push(Event::Seal).map(drop) } else { Ok(()) }
        })?;
        self.publish()
    }

    fn publish(&self) -> Result<()> {
        retry_stale(|| {
            drop(self.current()?);
            self.partition.publish(self.shared)
        })
    }

    /// Drops the view and every index file, and makes them again from the log.
    pub fn rebuild(&self) -> Result<()> {
        self.shared.backend().drop_indexes(self.id())?;
        *self.partition.state.write() = None;
        self.publish()
    }

    fn current(&self) -> Result<Current<'_>> {
        let head = self.shared.recover(self.id())?;
        match self.partition.at_least(&head) {
            Some(state) => Ok(state),
            None => self.partition.advance(self.shared, head, None),
        }
    }

    fn commit(&self, expected: &Head, drafts: Vec<wal::PendingRecord>) -> Result<()> {
        let _span = tracing::debug_span!("commit", partition = %self.id(), records = drafts.len())
            .entered();
        let backend = self.shared.backend();
        backend.mark(MarkerDir::Inbox, &self.id().to_string())?;
        let (head, records) = backend.append(expected, drafts)?;
        self.shared.wake();
        let mut slot = self.partition.state.write();
        // A reader may have caught up first. And the commit stands whatever happens here: a view
        // that cannot be extended is loaded again by the next call.
        if let Some(state) = slot.take_if(|state| state.head == *expected) {
            *slot = state.extend(backend, head, records).ok();
        }
        Ok(())
    }
}
