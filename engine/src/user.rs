//! A handle on one user, and the two ways into their log: `read` and `write`.

use std::fmt;
use std::sync::{Arc, OnceLock};

use mnemolog_events::{Id, Memory};
use mnemolog_wal::PartitionId;

use crate::audit::Past;
use crate::error::retry_stale;
use crate::partition::{Locked, Reader, Txn};
use crate::shared::Shared;
use crate::{Error, Result, Store};

/// One user's memory. It is cheap to clone, and can be shared between threads.
///
/// A handle stays with the log that it first used. Once that user is erased it reads nothing and
/// its writes are refused, so that work under way cannot bring them back. A new handle from
/// [`Store::user`] starts a new memory.
#[derive(Clone)]
pub struct User {
    pub(crate) store: Store,
    id: Arc<str>,
    partition: Arc<OnceLock<PartitionId>>,
    pub(crate) past: Option<Arc<Past>>,
}

impl User {
    pub(crate) fn new(store: Store, id: &str, partition: Option<PartitionId>) -> Self {
        let partition = Arc::new(partition.map(OnceLock::from).unwrap_or_default());
        Self { store, id: id.into(), partition, past: None }
    }

    /// The id that the handle was made with.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The memory with this id. One that is erased, expired or another user's is `NotFound`.
    pub fn get(&self, id: Id) -> Result<Memory> {
        self.read(|reader| reader.memory(reader.live(id)?))
    }

    /// The memory that was written with this key, if there is one.
    pub fn get_by_key(&self, key: &str) -> Result<Option<Memory>> {
        self.read(|reader| {
            let seq = reader.view.by_key(key).filter(|&seq| !reader.is_expired(seq));
            seq.map(|seq| reader.memory(seq)).transpose()
        })
    }

    pub(crate) fn shared(&self) -> Result<&Shared> {
        self.store.shared()
    }

    /// The user's log, if they have one.
    pub(crate) fn partition(&self) -> Result<Option<PartitionId>> {
        if let Some(&partition) = self.partition.get() {
            return Ok(Some(partition));
        }
        let found = self.shared()?.backend().find(&self.id)?;
        Ok(found.map(|partition| *self.partition.get_or_init(|| partition)))
    }

    /// Answers from a view that holds every acknowledged write. A user with no log has an empty
    /// one.
    ///
    /// `answer` runs again if a purge moves records under it. It holds the view's lock, so it
    /// must call neither a model nor a `User`.
    pub(crate) fn read<T>(&self, mut answer: impl FnMut(&Reader<'_>) -> Result<T>) -> Result<T> {
        let shared = self.shared()?;
        if let Some(partition) = self.partition()? {
            let open = shared.cache.open(partition);
            let answered = retry_stale(|| {
                open.read(shared, &self.id, |reader| match &self.past {
                    Some(past) => past.read(reader, &mut answer),
                    None => answer(reader),
                })
            });
            match answered {
                Err(error) if error.is_gone() => shared.cache.close(partition),
                answered => return answered,
            }
        }
        Reader::empty(shared, &self.id, answer)
    }

    /// Commits what `decide` pushes, whole or not at all, with no other write in between.
    ///
    /// `decide` may run more than once, and must call neither a model nor a `User`. A user gets
    /// a log only when there is something to put in it.
    pub(crate) fn write<T>(&self, mut decide: impl FnMut(&mut Txn<'_>) -> Result<T>) -> Result<T> {
        self.check_writable()?;
        let partition = match self.partition()? {
            Some(partition) => partition,
            None => {
                let unchanged = Reader::empty(self.shared()?, &self.id, |reader| {
                    let mut txn = Txn::new(reader);
                    let decided = decide(&mut txn)?;
                    Ok(txn.is_empty().then_some(decided))
                })?;
                match unchanged {
                    Some(decided) => return Ok(decided),
                    None => self.create()?,
                }
            }
        };
        self.shared()?.locked(partition, &self.id, |locked| locked.write(&mut decide))
    }

    /// Does several steps under the user's lock. `None` means that they have no log.
    pub(crate) fn locked<T>(
        &self,
        steps: impl FnOnce(&Locked<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.check_writable()?;
        let shared = self.shared()?;
        self.partition()?.map(|partition| shared.locked(partition, &self.id, steps)).transpose()
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.past.is_some() {
            return Err(Error::invalid("a handle on the past cannot write"));
        }
        self.shared()?.check_writable()
    }

    fn create(&self) -> Result<PartitionId> {
        let partition = self.shared()?.backend().create(&self.id)?;
        Ok(*self.partition.get_or_init(|| partition))
    }
}

impl fmt::Debug for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("User").field(&self.id).finish()
    }
}
