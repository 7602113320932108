//! Options for an encrypted store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mnemolog_wal::{Key, KeyStore, Keyring};

use crate::{Builder, Error, Result, location};

/// Where a store's keys come from.
#[derive(Clone, Default)]
pub(crate) struct Keys {
    source: Option<Source>,
    other_masters: Vec<Key>,
}

#[derive(Clone)]
enum Source {
    Keyring(PathBuf, Key),
    Service(Arc<dyn KeyStore>),
}

impl Builder {
    /// Encrypts each user's memory with a key of their own, which erasing them destroys. The keys
    /// are kept at `place`, a folder or an `s3://` URL outside the store, wrapped by `master`.
    ///
    /// A store is encrypted, or not, from when it is made.
    pub fn keyring(mut self, place: impl AsRef<Path>, master: Key) -> Self {
        self.keys.source = Some(Source::Keyring(place.as_ref().into(), master));
        self
    }

    /// Accepts this master key too, so that a process can run through a rotation.
    pub fn other_master_key(mut self, master: Key) -> Self {
        self.keys.other_masters.push(master);
        self
    }

    /// Like [`Self::keyring`], but a key service keeps the keys.
    pub fn key_store(mut self, keys: impl KeyStore + 'static) -> Self {
        self.keys.source = Some(Source::Service(Arc::new(keys)));
        self
    }

    /// Puts the [`keyring`](Self::keyring) under a new master key, and says how many keys it
    /// wrapped anew. No log is rewritten. If it is interrupted, the same call finishes it.
    pub fn rotate_master_key(self, new_master: &Key) -> Result<u64> {
        let Some(Source::Keyring(place, master)) = &self.keys.source else {
            return Err(Error::invalid("there is no keyring to rotate"));
        };
        if self.log.read_only {
            return Err(Error::invalid("a read-only keyring cannot be rotated"));
        }
        Ok(self.open_keyring(&location::resolve(place, &self)?, master)?.rotate(new_master)?)
    }

    /// Fixes the keyring's place, which must be apart from the store's.
    pub(crate) fn resolve_keys(mut self) -> Result<Self> {
        if let Some(Source::Keyring(place, master)) = self.keys.source.clone() {
            let place = location::resolve(&place, &self)?;
            if place.starts_with(&self.path) || self.path.starts_with(&place) {
                return Err(Error::invalid(
                    "the keyring must lie apart from the store and its backups, or a copy would keep erased keys",
                ));
            }
            self.keys.source = Some(Source::Keyring(place, master));
        }
        Ok(self)
    }

    pub(crate) fn open_keys(&self) -> Result<Option<Arc<dyn KeyStore>>> {
        Ok(match &self.keys.source {
            None if !self.keys.other_masters.is_empty() => {
                return Err(Error::invalid("a master key needs a keyring"));
            }
            None => self.log.keys.clone(),
            Some(Source::Service(keys)) => Some(Arc::clone(keys)),
            Some(Source::Keyring(place, master)) => {
                Some(Arc::new(self.open_keyring(place, master)?))
            }
        })
    }

    fn open_keyring(&self, place: &Path, master: &Key) -> Result<Keyring> {
        let masters = [master].into_iter().chain(&self.keys.other_masters).cloned().collect();
        Ok(match location::bucket_url(place)? {
            #[cfg(feature = "s3")]
            Some(url) => {
                Keyring::in_bucket(url, &self.object_storage.service(), masters, &self.log)?
            }
            _ => Keyring::in_folder(place, masters, &self.log)?,
        })
    }
}
