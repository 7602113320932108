//! Where a keyring's files are stored: a folder or a bucket.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::error::At;
use crate::fs::{Access, Fs, if_present};
use crate::{Error, Guard, Result};

/// Small named files with compare-and-swap.
pub(super) trait KeyFiles: Send + Sync {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// Stores `new` durably if the file still holds `old`, and says whether it did.
    fn compare_and_swap(&self, name: &str, old: Option<&[u8]>, new: &[u8]) -> Result<bool>;

    fn remove(&self, name: &str) -> Result<()>;

    fn names(&self) -> Result<Vec<String>>;
}

pub(super) struct FolderKeyFiles {
    pub fs: Arc<dyn Fs>,
    pub dir: PathBuf,
}

impl FolderKeyFiles {
    fn lock(&self) -> Result<Guard> {
        let path = self.dir.join("LOCK");
        let guard = self.fs.lock(&path, Access::Create, Duration::from_secs(60)).at(&path)?;
        guard.ok_or_else(|| Error::Busy(format!("{} stayed locked for a minute", path.display())))
    }

    fn temporary(&self) -> PathBuf {
        self.dir.join("TEMPORARY")
    }
}

impl KeyFiles for FolderKeyFiles {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.dir.join(name);
        self.fs.read_start(&path, 16 << 10).at(&path)
    }

    fn compare_and_swap(&self, name: &str, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        self.fs.create_dirs(&self.dir).at(&self.dir)?;
        let (_guard, path) = (self.lock()?, self.dir.join(name));
        let unchanged = self.get(name)?.as_deref() == old;
        if unchanged {
            self.fs.replace(&path, &self.temporary(), &[new]).at(&path)?;
        }
        self.fs.sync_dir(&self.dir).at(&self.dir).map(|()| unchanged)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let _guard = self.lock()?;
        [self.dir.join(name), self.temporary()]
            .iter()
            .try_for_each(|path| self.fs.remove_file(path).at(path))?;
        self.fs.sync_dir(&self.dir).at(&self.dir)
    }

    fn names(&self) -> Result<Vec<String>> {
        // Under the lock, since a listing can miss an entry that is renamed over meanwhile.
        let _guard = self.lock()?;
        Ok(if_present(self.fs.list(&self.dir)).at(&self.dir)?.unwrap_or_default())
    }
}

#[cfg(feature = "s3")]
pub(super) struct BucketKeyFiles {
    pub client: crate::bucket::client::Client,
    pub options: crate::Options,
}

#[cfg(feature = "s3")]
impl KeyFiles for BucketKeyFiles {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.client.get(name)?.map(|object| object.bytes))
    }

    fn compare_and_swap(&self, name: &str, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        if name == super::RING {
            crate::bucket::open::probe(&self.client, &self.options)?;
        }
        let current = if old.is_some() { self.client.get(name)? } else { None };
        if current.as_ref().map(|current| &current.bytes[..]) != old {
            return Ok(false);
        }
        let stored = self.client.put_if(
            name,
            current.as_ref().map(|current| current.tag.as_str()),
            new.into(),
        )?;
        // If the reply was lost, the client's retry of this same write is what was refused.
        Ok(stored.is_some() || self.get(name)?.as_deref() == Some(new))
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.client.delete([name.into()])
    }

    fn names(&self) -> Result<Vec<String>> {
        self.client.list("")
    }
}
