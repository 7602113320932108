//! The built-in key store.
//!
//! A master key encrypts the file `KEYRING`, which holds a wrapping key, which encrypts one file
//! for each id. While a rotation is under way, `KEYRING` holds the earlier wrapping keys too. So
//! the master key changes in one step, and every key stays readable wherever the rotation stops.

mod files;

use std::io;
use std::path::Path;
use std::sync::Arc;

use zeroize::Zeroizing;

use self::files::{FolderKeyFiles, KeyFiles};
use crate::bytes::from_hex;
use crate::{Error, Key, KeyStore, Options, Result};

const RING: &str = "KEYRING";
const MAGIC: &[u8] = b"mnemolog keyring 1\n";

/// How often a step is tried again when another process came first.
const ATTEMPTS: usize = 16;

/// Keys in a folder or bucket of their own, wrapped by a master key.
pub struct Keyring {
    files: Box<dyn KeyFiles>,
    location: String,
    masters: Vec<Key>,
    options: Options,
}

/// `KEYRING` as stored, and its wrapping keys, newest first.
struct Ring {
    stored: Vec<u8>,
    keys: Vec<Key>,
}

impl Keyring {
    /// The keyring in a folder, which is made when it gets its first key. Any of `masters` may open
    /// it, and the first encrypts a new one.
    pub fn in_folder(dir: &Path, masters: Vec<Key>, options: &Options) -> Result<Self> {
        let dir = std::path::absolute(dir)
            .map_err(|_| Error::Invalid("the keyring's path is empty".into()))?;
        let location = dir.display().to_string();
        Ok(Self::new(
            Box::new(FolderKeyFiles { fs: Arc::clone(&options.fs), dir }),
            location,
            masters,
            options,
        ))
    }

    /// As [`in_folder`](Self::in_folder), but at `s3://bucket/prefix`.
    #[cfg(feature = "s3")]
    pub fn in_bucket(
        url: &str,
        service: &crate::Service,
        masters: Vec<Key>,
        options: &Options,
    ) -> Result<Self> {
        let client = crate::bucket::client::Client::new(url, service)?;
        let files =
            files::BucketKeyFiles { client, options: Options { keys: None, ..options.clone() } };
        Ok(Self::new(Box::new(files), url.into(), masters, options))
    }

    fn new(
        files: Box<dyn KeyFiles>,
        location: String,
        masters: Vec<Key>,
        options: &Options,
    ) -> Self {
        Self { files, location, masters, options: Options { keys: None, ..options.clone() } }
    }

    /// Puts the keyring under a new master key and wraps every key anew, so that the old master
    /// key opens nothing in it. Returns how many keys there are. No log is touched. If it is
    /// interrupted, the keyring works under one of the two, and the same call finishes it.
    pub fn rotate(&self, new_master: &Key) -> Result<u64> {
        let masters: Vec<_> = self.masters.iter().chain([new_master]).cloned().collect();
        let old = self.open_ring(&masters)?.ok_or_else(|| self.absent())?;
        let keys: Vec<_> = [self.new_key()?].into_iter().chain(old.keys).collect();
        let ring = Ring { stored: self.encrypt_ring(new_master, &keys)?, keys };
        self.replace_ring(&old.stored, &ring.stored)?;
        let mut count = 0;
        for id in self.files.names()?.iter().filter(|name| from_hex::<16>(name).is_some()) {
            count += u64::from(self.rewrap(&ring, id)?);
        }
        self.replace_ring(&ring.stored, &self.encrypt_ring(new_master, &ring.keys[..1])?)?;
        Ok(count)
    }

    fn replace_ring(&self, old: &[u8], new: &[u8]) -> Result<()> {
        if self.files.compare_and_swap(RING, Some(old), new)? { Ok(()) } else { Err(self.busy()) }
    }

    /// Wraps a key by the newest wrapping key, unless it is destroyed meanwhile.
    fn rewrap(&self, ring: &Ring, id: &str) -> Result<bool> {
        for _ in 0..ATTEMPTS {
            let Some(stored) = self.files.get(id)? else { return Ok(false) };
            let key = ring.unwrap(id, &stored).ok_or_else(|| self.damaged(id))?;
            if self.files.compare_and_swap(id, Some(&stored), &self.wrap(ring, id, &key)?)? {
                return Ok(true);
            }
        }
        Err(self.busy())
    }

    fn absent(&self) -> Error {
        Error::Invalid(format!("{} holds no keyring", self.location))
    }

    fn busy(&self) -> Error {
        Error::Busy(format!("another process is rotating the keyring in {}", self.location))
    }

    fn damaged(&self, id: &str) -> Error {
        Error::Corrupt {
            file: format!("{}/{id}", self.location),
            offset: 0,
            cause: "the key does not decrypt".into(),
        }
    }

    fn new_key(&self) -> Result<Key> {
        self.options.random_bytes().map(Key::from)
    }

    fn wrap(&self, ring: &Ring, id: &str, key: &Key) -> Result<Vec<u8>> {
        ring.keys[0].encrypt(self.options.random_bytes()?, id.as_bytes(), key.bytes())
    }

    fn encrypt_ring(&self, master: &Key, keys: &[Key]) -> Result<Vec<u8>> {
        let plain =
            Zeroizing::new(keys.iter().map(|key| &key.bytes()[..]).collect::<Vec<_>>().concat());
        Ok([MAGIC, &master.encrypt(self.options.random_bytes()?, MAGIC, &plain)?].concat())
    }

    fn open_ring(&self, masters: &[Key]) -> Result<Option<Ring>> {
        let Some(stored) = self.files.get(RING)? else { return Ok(None) };
        let encrypted = stored.strip_prefix(MAGIC).ok_or_else(|| self.absent())?;
        let plain =
            masters.iter().find_map(|master| master.decrypt(MAGIC, encrypted)).map(Zeroizing::new);
        let keys = plain
            .map(|plain| plain.as_chunks().0.iter().map(|key| Key::from(*key)).collect::<Vec<_>>());
        let wrong = || {
            Error::Invalid(format!("the master key does not open the keyring in {}", self.location))
        };
        Ok(Some(Ring { keys: keys.filter(|keys| !keys.is_empty()).ok_or_else(wrong)?, stored }))
    }

    fn ring(&self) -> Result<Ring> {
        self.open_ring(&self.masters)?.ok_or_else(|| self.absent())
    }

    fn read_key(&self, id: &str) -> Result<Option<Key>> {
        // Twice, since a rotation may come between the two reads.
        for _ in 0..2 {
            let ring = self.ring()?;
            let Some(stored) = self.files.get(id)? else { return Ok(None) };
            if let Some(key) = ring.unwrap(id, &stored) {
                return Ok(Some(key));
            }
        }
        Err(self.damaged(id))
    }

    fn make_key(&self, id: &str) -> Result<Key> {
        if self.files.get(RING)?.is_none() {
            let master = self
                .masters
                .first()
                .ok_or_else(|| Error::Invalid("a keyring needs a master key".into()))?;
            self.files.compare_and_swap(
                RING,
                None,
                &self.encrypt_ring(master, &[self.new_key()?])?,
            )?;
        }
        let (mut ring, key) = (self.ring()?, self.new_key()?);
        let mut stored = self.wrap(&ring, id, &key)?;
        if !self.files.compare_and_swap(id, None, &stored)? {
            return self.read_key(id)?.ok_or(Error::Gone);
        }
        // A rotation that began meanwhile may have missed the new file.
        for _ in 0..ATTEMPTS {
            let now = match self.ring() {
                Ok(now) if now.stored == ring.stored => return Ok(key),
                Ok(now) => now,
                Err(error) => return self.files.remove(id).and(Err(error)),
            };
            let wrapped = self.wrap(&now, id, &key)?;
            if !self.files.compare_and_swap(id, Some(&stored), &wrapped)? {
                return Ok(key);
            }
            (ring, stored) = (now, wrapped);
        }
        Err(self.busy())
    }
}

impl Ring {
    fn unwrap(&self, id: &str, stored: &[u8]) -> Option<Key> {
        let plain =
            Zeroizing::new(self.keys.iter().find_map(|key| key.decrypt(id.as_bytes(), stored))?);
        plain.first_chunk().map(|key| Key::from(*key))
    }
}

fn checked(id: &str) -> Result<&str> {
    from_hex::<16>(id)
        .map(|_| id)
        .ok_or_else(|| Error::Invalid("a key's id is 32 hexadecimal digits".into()))
}

impl KeyStore for Keyring {
    fn create(&self, id: &str) -> io::Result<Key> {
        checked(id).and_then(|id| self.make_key(id)).map_err(io::Error::other)
    }

    fn get(&self, id: &str) -> io::Result<Option<Key>> {
        checked(id).and_then(|id| self.read_key(id)).map_err(io::Error::other)
    }

    fn destroy(&self, id: &str) -> io::Result<()> {
        checked(id).and_then(|id| self.files.remove(id)).map_err(io::Error::other)
    }
}
