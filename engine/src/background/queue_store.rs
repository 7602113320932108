//! An ordered map of bytes for the job queue: in sled if it can be opened, and else in memory.
#![expect(clippy::disallowed_methods, reason = "sled goes to the real file system by itself")]

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{fs, io, thread};

use crate::base::{Error, ErrorKind, Result};

const CACHE_BYTES: u64 = 1 << 20;

/// The process that first used sled. Its pool of threads is global, and in a child of `fork` it
/// would wait for ever on threads that are not there.
static SLED_PROCESS: AtomicU32 = AtomicU32::new(0);

pub(super) enum QueueStore {
    Sled(sled::Db, PathBuf),
    Memory(BTreeMap<Vec<u8>, Vec<u8>>),
    /// In memory until it is flushed.
    #[cfg(feature = "simulation")]
    Simulated(BTreeMap<Vec<u8>, Vec<u8>>, std::sync::Arc<dyn super::stepped::QueueFiles>),
}

impl QueueStore {
    /// Opens sled, afresh if its files are unusable. The caller holds the compactor lock.
    pub fn on_disk(folder: &Path) -> Option<Self> {
        let id = std::process::id();
        let first = SLED_PROCESS.compare_exchange(0, id, Ordering::Relaxed, Ordering::Relaxed);
        if first.is_err_and(|first| first != id) {
            return None;
        }
        // The last holder's threads may take a moment to let go of sled's own lock.
        for _ in 0..10 {
            match open(folder) {
                Ok(db) => {
                    make_private(folder);
                    return Some(Self::Sled(db, folder.into()));
                }
                Err(sled::Error::Io(error)) if error.kind() == io::ErrorKind::Other => {
                    thread::sleep(Duration::from_millis(20));
                }
                Err(error) => {
                    tracing::info!(%error, "starting the job queue afresh");
                    fs::remove_dir_all(folder).ok()?;
                }
            }
        }
        None
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Sled(db, _) => Ok(db.get(key).map_err(failed)?.map(|value| value.to_vec())),
            Self::Memory(map) => Ok(map.get(key).cloned()),
            #[cfg(feature = "simulation")]
            Self::Simulated(map, _) => Ok(map.get(key).cloned()),
        }
    }

    /// The first key that starts with `prefix`.
    pub fn first(&self, prefix: &[u8]) -> Result<Option<Vec<u8>>> {
        let in_map = |map: &BTreeMap<Vec<u8>, _>| {
            map.range(prefix.to_vec()..).next().map(|(key, _)| key.clone())
        };
        let first = match self {
            Self::Sled(db, _) => {
                let first = db.scan_prefix(prefix).keys().next().transpose();
                first.map_err(failed)?.map(|key| key.to_vec())
            }
            Self::Memory(map) => in_map(map),
            #[cfg(feature = "simulation")]
            Self::Simulated(map, _) => in_map(map),
        };
        Ok(first.filter(|key| key.starts_with(prefix)))
    }

    /// Sets a key's value, or with `None` removes it.
    pub fn put(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        let in_map = |map: &mut BTreeMap<Vec<u8>, Vec<u8>>| match value {
            Some(value) => drop(map.insert(key.into(), value.into())),
            None => drop(map.remove(key)),
        };
        match (self, value) {
            (Self::Sled(db, _), Some(value)) => drop(db.insert(key, value).map_err(failed)?),
            (Self::Sled(db, _), None) => drop(db.remove(key).map_err(failed)?),
            (Self::Memory(map), _) => in_map(map),
            #[cfg(feature = "simulation")]
            (Self::Simulated(map, _), _) => in_map(map),
        }
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        match self {
            Self::Sled(db, folder) => {
                db.flush().map_err(failed)?;
                make_private(folder);
            }
            Self::Memory(_) => {}
            #[cfg(feature = "simulation")]
            Self::Simulated(map, files) => files.save(map),
        }
        Ok(())
    }
}

fn open(folder: &Path) -> sled::Result<sled::Db> {
    // Not recursive: a store that someone has removed must not be made again.
    match mnemolog_wal::create_private_dir(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    let config = sled::Config::new().path(folder).cache_capacity(CACHE_BYTES).flush_every_ms(None);
    let panicked = |_| Err(sled::Error::Unsupported("sled cannot read its files".into()));
    catch_unwind(std::panic::AssertUnwindSafe(|| config.open())).unwrap_or_else(panicked)
}

/// sled makes its files readable by all. Their folder already keeps others out.
#[cfg(unix)]
fn make_private(folder: &Path) {
    use std::os::unix::fs::PermissionsExt;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let mode = fs::Permissions::from_mode(if is_folder { 0o700 } else { 0o600 });
        if fs::set_permissions(entry.path(), mode).is_ok() && is_folder {
            make_private(&entry.path());
        }
    }
}

/// On Windows they inherit the folder's access list.
#[cfg(not(unix))]
fn make_private(_folder: &Path) {}

fn failed(error: sled::Error) -> Error {
    Error::wrap(ErrorKind::Unavailable, "the job queue", error)
}
