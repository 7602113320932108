//! All the users' logs of an open store.

use mnemolog_wal::PartitionId;

use super::cache::Cache;
use super::unsynced::Unsynced;
use super::{UserLog, UserRef};
use crate::base::{ErrorKind, Result, unless_gone};
use crate::storage::Storage;

/// What every handle on a store shares within one process.
pub(crate) struct Logs {
    storage: Storage,
    pub cache: Cache,
    pub(super) unsynced: Unsynced,
}

impl Logs {
    pub fn new(storage: Storage) -> Self {
        let cache = Cache::new(storage.config.cache_bytes);
        Self { storage, cache, unsynced: Unsynced::default() }
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// The log of the user with this id, which need not exist yet.
    pub fn user(&self, id: &str) -> Result<UserLog<'_>> {
        Ok(UserLog::new(self, UserRef::named(id)?))
    }

    /// The user whose log this is, unless they were erased.
    pub fn owner_of(&self, partition: PartitionId) -> Result<Option<UserLog<'_>>> {
        let name = unless_gone(self.storage().backend().name_of(partition))?;
        Ok(name.map(|name| UserLog::new(self, UserRef::new(&name, Some(partition)))))
    }

    /// Visits every user. Damage stops one user at most, so it is a warning here.
    pub fn each_user(&self, mut visit: impl FnMut(&UserLog<'_>) -> Result<()>) -> Result<()> {
        let storage = self.storage();
        for partition in storage.backend().list()? {
            let visited =
                self.owner_of(partition).and_then(|user| user.as_ref().map_or(Ok(()), &mut visit));
            match visited {
                Err(error) if error.is_gone() => {}
                Err(error) if error.kind() == ErrorKind::Corrupt => {
                    storage.warn(format!("a user was skipped: {error}"));
                }
                other => other?,
            }
        }
        Ok(())
    }
}
