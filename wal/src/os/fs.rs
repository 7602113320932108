//! The real `Fs`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io, process};

use super::{mapping, system};
use crate::backoff::Backoff;
use crate::fs::{Access, File, Fs, if_present};
use crate::{Bytes, Guard, WindowsFs};

/// The operating system's file system.
pub(crate) fn system_fs() -> Arc<dyn Fs> {
    if cfg!(windows) { WindowsFs::new(Arc::new(OsFs), WindowsFs::WAIT) } else { Arc::new(OsFs) }
}

struct OsFs;

impl Fs for OsFs {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        Ok(Box::new(OsFile(system::open(path, access)?)))
    }

    fn size(&self, path: &Path) -> io::Result<Option<u64>> {
        if_present(fs::metadata(path).map(|metadata| metadata.len()))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        system::create_private_dir(path).or_else(|it| if path.is_dir() { Ok(()) } else { Err(it) })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        if_present(fs::remove_file(path)).map(drop)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        if_present(fs::remove_dir_all(path)).map(drop)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        system::sync_dir(path)
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        mapping::map(&system::open(path, Access::Read)?)
    }

    fn lock(&self, path: &Path, access: Access, wait: Duration) -> io::Result<Option<Guard>> {
        // A lock belongs to its descriptor, so a fresh one excludes other threads as well.
        let file = system::open(path, access)?;
        let mut backoff = Backoff::new(wait);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Box::new(Locked { file, owner: process::id() }))),
                Err(fs::TryLockError::Error(error)) => return Err(error),
                Err(fs::TryLockError::WouldBlock) if backoff.pause() => {}
                Err(fs::TryLockError::WouldBlock) => return Ok(None),
            }
        }
    }
}

/// A file lock. A child of `fork` shares the descriptor, so closing it would not release the lock.
/// The process that took the lock unlocks explicitly, and a child never does.
struct Locked {
    file: fs::File,
    owner: u32,
}

impl Drop for Locked {
    fn drop(&mut self) {
        if self.owner == process::id() {
            let _ = self.file.unlock();
        }
    }
}

struct OsFile(fs::File);

impl File for OsFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match system::read_at(&self.0, &mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(len) => filled += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        system::write_all_at(&self.0, bytes, offset)
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }
}
