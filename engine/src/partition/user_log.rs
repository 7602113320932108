//! One user's log, and the two ways into it: `read` and `write`.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use mnemolog_events::{Timestamp, limits};
use mnemolog_secrets::Privacy;
use mnemolog_wal::PartitionId;
use once_cell::race::OnceBox;

use super::last_result::LastResult;
use super::mask::Mask;
use super::write::Write;
use super::{Author, Locked, Logs, Reader, Txn};
use crate::base::{Error, ErrorKind, Result, retry_stale};
use crate::storage::Storage;

/// Which user a handle is for. It holds nothing of the open store, so it stays valid in a child
/// of `fork`.
#[derive(Clone)]
pub(crate) struct UserRef {
    id: Arc<str>,
    /// Set at first use and never changed, so that a handle cannot bring back an erased user.
    partition: Arc<OnceBox<PartitionId>>,
    /// The time that a handle on the past reads as of.
    past: Option<Timestamp>,
    /// Whether the caller asked for a handle that masks.
    pub is_masked: bool,
    pub author: Author,
}

impl UserRef {
    pub fn named(id: &str) -> Result<Self> {
        limits::check_name("user id", id)?;
        Ok(Self::new(id, None).writing_as("rust"))
    }

    pub(super) fn new(id: &str, partition: Option<PartitionId>) -> Self {
        let partition =
            Arc::new(partition.map(|it| OnceBox::with_value(Box::new(it))).unwrap_or_default());
        Self {
            id: id.into(),
            partition,
            past: None,
            is_masked: false,
            author: Author::named("upkeep"),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The same user, read-only, as their log stood at a time.
    pub fn as_of(&self, recorded: Timestamp) -> Self {
        Self { past: Some(recorded), ..self.clone() }
    }

    pub fn writing_as(mut self, writer: &str) -> Self {
        self.author.writer = Some(writer.into());
        self
    }

    pub fn masked(&self) -> Self {
        Self { is_masked: true, ..self.clone() }
    }
}

/// One user's log in an open store. Every call on a user goes through this.
#[derive(Clone)]
pub(crate) struct UserLog<'a> {
    pub logs: &'a Logs,
    user: UserRef,
    pub mask: Option<Mask>,
    /// What is left of the lock timeout, if the call has used some.
    time_left: Option<Duration>,
}

impl<'a> UserLog<'a> {
    pub fn new(logs: &'a Logs, user: UserRef) -> Self {
        Self { logs, user, mask: None, time_left: None }
    }

    /// The same log, whose writes wait only this long for the lock.
    pub fn within(&self, time_left: Duration) -> Self {
        Self { time_left: Some(time_left), ..self.clone() }
    }

    /// The same log, whose memories come with their secrets masked, as a model may see them.
    pub fn masked(&self) -> Result<Self> {
        self.with_mask(false)
    }

    /// Like [`Self::masked`], and without the topics that are never learned.
    pub fn for_learning(&self) -> Result<Self> {
        self.with_mask(true)
    }

    /// The same log, for work that is the store's own and not its caller's.
    pub fn writing_as(mut self, writer: &str) -> Self {
        self.user.author = Author::named(writer);
        self
    }

    pub fn author(&self) -> &Author {
        &self.user.author
    }

    /// The same log, whose memories come as they were stored.
    pub fn unmasked(&self) -> Self {
        Self { mask: None, ..self.clone() }
    }

    fn with_mask(&self, for_learning: bool) -> Result<Self> {
        let mask = Mask { privacy: self.privacy()?, for_learning };
        Ok(Self { mask: Some(mask), ..self.clone() })
    }

    /// What the store keeps from models. The settings are read once for a masked log.
    pub fn privacy(&self) -> Result<Arc<Privacy>> {
        self.mask
            .as_ref()
            .map_or_else(|| self.storage().privacy(), |it| Ok(Arc::clone(&it.privacy)))
    }

    /// A shared space's log, masked as this one is, and as of the same time.
    pub fn shared(&self, space: &str) -> Result<Self> {
        let user = UserRef { past: self.user.past, ..UserRef::named(space)? };
        Ok(Self { user, ..self.clone() })
    }

    fn put_mask_on(&self, reader: &Reader<'_>) {
        if let Some(mask) = &self.mask {
            reader.mask.get_or_init(|| mask.clone());
        }
    }

    pub fn id(&self) -> &str {
        self.user.id()
    }

    pub fn storage(&self) -> &'a Storage {
        self.logs.storage()
    }

    /// The id of the user's log, if they have one.
    pub fn partition(&self) -> Result<Option<PartitionId>> {
        if let Some(&partition) = self.user.partition.get() {
            return Ok(Some(partition));
        }
        let found = self.storage().backend().find(self.id())?;
        Ok(found.map(|partition| *self.user.partition.get_or_init(|| Box::new(partition))))
    }

    /// Like [`Self::partition`], but a name's file that is damaged is restored first.
    pub fn partition_despite_damage(&self) -> Result<Option<PartitionId>> {
        match self.partition() {
            Err(error) if error.kind() == ErrorKind::Corrupt => self.storage().sweep()?,
            found => return found,
        }
        self.partition()
    }

    /// Answers from a view that holds every acknowledged write. A user with no log has an empty
    /// one.
    ///
    /// `answer` runs again if a purge moves records under it. It holds the view's lock, so it
    /// must call neither a model nor a `UserLog`.
    pub fn read<T>(&self, mut answer: impl FnMut(&Reader<'_>) -> Result<T>) -> Result<T> {
        let mut result = LastResult::new();
        self.read_dyn(&mut |reader| {
            self.put_mask_on(reader);
            result.keep(answer(reader))
        })?;
        result.take()
    }

    /// Commits what `decide` pushes, whole or not at all, with no other write in between.
    ///
    /// `decide` may run more than once, and must call neither a model nor a `UserLog`. A user
    /// gets a log only when there is something to put in it.
    pub fn write<T>(&self, mut decide: impl FnMut(&mut Txn<'_>) -> Result<T>) -> Result<T> {
        let mut result = LastResult::new();
        self.write_dyn(&mut |txn| result.keep(decide(txn)), None)?;
        result.take()
    }

    /// Like [`Self::write`], and then `answer` reads the view as that write left it. A `read` would
    /// also see the later writes of its frame.
    pub fn write_and_read<D: Copy, T>(
        &self,
        mut decide: impl FnMut(&mut Txn<'_>) -> Result<D>,
        answer: impl Fn(&Reader<'_>, D) -> Result<T>,
    ) -> Result<T> {
        let (decided, answered) = (Cell::new(None), Cell::new(None));
        self.write_dyn(
            &mut |txn| {
                answered.set(None);
                decide(txn).map(|it| decided.set(Some(it)))
            },
            Some(&mut |reader| {
                self.put_mask_on(reader);
                answered.set(decided.get().and_then(|it| answer(reader, it).ok()));
            }),
        )?;
        match (answered.take(), decided.get()) {
            (Some(answered), _) => Ok(answered),
            (None, Some(it)) => self.read(|reader| answer(reader, it)).map_err(Error::after_commit),
            (None, None) => Err(Error::interrupted()),
        }
    }

    /// Does several steps under the user's lock. `None` means that they have no log.
    pub fn locked<T>(&self, steps: impl FnMut(&Locked<'_>) -> Result<T>) -> Result<Option<T>> {
        self.check_writable()?;
        let Some(partition) = self.partition()? else { return Ok(None) };
        self.unless_missing(partition, self.logs.locked(partition, self.id(), steps)).map(Some)
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.user.past.is_some() {
            return Err(Error::invalid("a handle on the past cannot write"));
        }
        self.storage().check_writable()
    }

    fn read_dyn(&self, answer: &mut dyn FnMut(&Reader<'_>) -> Result<()>) -> Result<()> {
        if let Some(partition) = self.partition()? {
            let open = self.logs.cache.open(partition);
            let answered =
                retry_stale(|| open.read(self.logs, self.id(), self.user.past, &mut *answer));
            match self.unless_missing(partition, answered) {
                Err(error) if error.is_gone() => self.logs.cache.close(partition),
                answered => return answered,
            }
        }
        Reader::empty(self.storage(), self.id(), answer)
    }

    fn write_dyn(
        &self,
        decide: &mut dyn FnMut(&mut Txn<'_>) -> Result<()>,
        answer: Option<&mut dyn FnMut(&Reader<'_>)>,
    ) -> Result<()> {
        self.check_writable()?;
        let decide = &mut |txn: &mut Txn<'_>| {
            self.put_mask_on(txn);
            txn.author = self.user.author.clone();
            decide(txn)
        };
        let partition = match self.partition()? {
            Some(partition) => partition,
            None => {
                let writes_nothing = Reader::empty(self.storage(), self.id(), |reader| {
                    let mut txn = Txn::new(reader);
                    decide(&mut txn).map(|()| txn.is_empty())
                })?;
                if writes_nothing {
                    return Ok(());
                }
                let partition = self.storage().backend().create(self.id())?;
                *self.user.partition.get_or_init(|| Box::new(partition))
            }
        };
        let timeout = self.time_left.unwrap_or(self.storage().config.lock_timeout);
        let write = &mut Write { decide, answer: answer.map(|it| it as _) };
        self.unless_missing(partition, self.logs.write(partition, self.id(), timeout, write))
    }

    /// A log that is gone while the user's id still leads to it was not erased, but lost.
    fn unless_missing<T>(&self, partition: PartitionId, outcome: Result<T>) -> Result<T> {
        let is_gone = outcome.as_ref().is_err_and(Error::is_gone);
        if is_gone && self.storage().backend().find(self.id())? == Some(partition) {
            return Err(Error::missing_log(partition));
        }
        outcome
    }
}
