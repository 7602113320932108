//! Stores on a simulated disk, and a way to act in the middle of another's call.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mnemolog::Builder;
use mnemolog::wal::{Access, Bytes, File, Fs, Guard, Options, SimFs};

use crate::world::quiet;

/// Segments are short, so that a few records fill one.
pub fn on(fs: Arc<dyn Fs>) -> Builder {
    quiet().simulate(Options { fs, segment_bytes: 1 << 10, ..Options::default() })
}

/// A disk on which something else happens just before one sync of a folder.
pub struct Interrupted {
    pub fs: Arc<dyn Fs>,
    syncs: Arc<AtomicUsize>,
    at: usize,
}

impl Interrupted {
    pub fn new(disk: &Arc<SimFs>, at: usize, act: impl Fn() + Send + Sync + 'static) -> Self {
        let syncs = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&syncs);
        let fs = before_each_sync(disk.process(), move |synced| {
            if matches!(synced, Synced::Folder) && counted.fetch_add(1, Ordering::SeqCst) == at {
                act();
            }
            Ok(())
        });
        Self { fs, syncs, at }
    }

    pub fn has_acted(&self) -> bool {
        self.syncs.load(Ordering::SeqCst) > self.at
    }
}

/// What is about to be synced.
pub enum Synced<'a> {
    File(&'a Path),
    Folder,
}

type Hook = Arc<dyn Fn(Synced<'_>) -> io::Result<()> + Send + Sync>;

/// A disk that calls `hook` before each sync. If that fails, so does the sync.
pub fn before_each_sync(
    disk: Arc<SimFs>,
    hook: impl Fn(Synced<'_>) -> io::Result<()> + Send + Sync + 'static,
) -> Arc<dyn Fs> {
    Arc::new(HookedFs { disk, hook: Arc::new(hook) })
}

struct HookedFile {
    file: Box<dyn File>,
    path: PathBuf,
    hook: Hook,
}

impl File for HookedFile {
    fn sync(&self) -> io::Result<()> {
        (self.hook)(Synced::File(&self.path))?;
        self.file.sync()
    }

    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.file.read_at(buffer, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.file.write_at(bytes, offset)
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.file.truncate(len)
    }
}

struct HookedFs {
    disk: Arc<SimFs>,
    hook: Hook,
}

impl Fs for HookedFs {
    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        (self.hook)(Synced::Folder)?;
        self.disk.sync_dir(path)
    }

    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        let file = self.disk.open(path, access)?;
        Ok(Box::new(HookedFile { file, path: path.into(), hook: Arc::clone(&self.hook) }))
    }

    fn size(&self, path: &Path) -> io::Result<Option<u64>> {
        self.disk.size(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.disk.create_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.disk.list(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.disk.rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.disk.remove_file(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.disk.remove_dir(path)
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        self.disk.map(path)
    }

    fn lock(&self, path: &Path, access: Access, wait: Duration) -> io::Result<Option<Guard>> {
        self.disk.lock(path, access, wait)
    }
}
