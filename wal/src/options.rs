//! How a store is opened.

use std::sync::Arc;

use crate::{Clock, Error, Failure, Fs, Identity, Random, Result, SystemClock, SystemRandom};

/// How to open a store.
#[derive(Clone)]
pub struct Options {
    /// The file system.
    pub fs: Arc<dyn Fs>,
    /// Gives each record its time.
    pub clock: Arc<dyn Clock>,
    /// Gives salts, ids and keys.
    pub random: Arc<dyn Random>,
    /// Changes nothing, and so works on a read-only folder.
    pub read_only: bool,
    /// Makes the store if it is missing.
    pub create: bool,
    /// A segment that has reached this length is sealed by the next commit.
    pub segment_bytes: u32,
    /// Makes a new store to hold a copy of this one. Nobody else can open it until
    /// [`finish_copy`](crate::Backend::finish_copy). In a folder, an unfinished copy starts over.
    pub copy_of: Option<Identity>,
    /// Keeps the keys of an encrypted store; a new store is encrypted if this is set. Without it,
    /// an encrypted store opens only read-only or as a copy, to be verified or backed up.
    #[cfg(feature = "encryption")]
    pub keys: Option<Arc<dyn crate::KeyStore>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fs: crate::os::system_fs(),
            clock: Arc::new(SystemClock),
            random: Arc::new(SystemRandom),
            read_only: false,
            create: true,
            segment_bytes: 4 << 20,
            copy_of: None,
            #[cfg(feature = "encryption")]
            keys: None,
        }
    }
}

impl Options {
    pub(crate) fn fill_random(&self, buffer: &mut [u8]) -> Result<()> {
        self.random.fill(buffer).map_err(|error| {
            Error::Unavailable(Failure::new("no random bytes could be had", error))
        })
    }

    pub(crate) fn random_bytes<const N: usize>(&self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill_random(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.read_only {
            Err(Error::Invalid("the store is open read-only".into()))
        } else {
            Ok(())
        }
    }

    pub(crate) fn check_copying(&self) -> Result<()> {
        self.copy_of
            .as_ref()
            .map(drop)
            .ok_or_else(|| Error::Invalid("the store was not opened to receive a copy".into()))
    }
}
