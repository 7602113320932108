//! Makes a file system with Windows' rules keep the promises of `Fs`.
//!
//! | Windows' rule | What is done about it |
//! |---|---|
//! | A mapped file cannot be removed or replaced | Nothing is mapped: an idle process would hold up an erasure for good |
//! | An open file cannot be replaced, nor its folder renamed | Try again: readers and virus scanners soon close it |
//! | A removed file stays until its last handle is closed | Wait until it is gone, so that a sync of its folder covers it |

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::backoff::Backoff;
use crate::fs::if_present;
use crate::{Access, Bytes, File, Fs, Guard};

const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_DELETE_PENDING: i32 = 303;

/// A file system with Windows' rules, real or simulated, as a store can use it.
pub struct WindowsFs {
    inner: Arc<dyn Fs>,
    wait: Duration,
}

impl WindowsFs {
    /// How long a call waits for a file that is in use. Windows reports a lack of rights in the
    /// same way, so that takes as long to be refused.
    pub const WAIT: Duration = Duration::from_secs(5);

    /// Wraps `inner`. A call gives up on a file that stays in use for `wait`.
    pub fn new(inner: Arc<dyn Fs>, wait: Duration) -> Arc<Self> {
        Arc::new(Self { inner, wait })
    }

    fn retry<T>(&self, mut call: impl FnMut(&dyn Fs) -> io::Result<T>) -> io::Result<T> {
        let mut backoff = Backoff::new(self.wait);
        loop {
            match call(&*self.inner) {
                Err(error) if is_in_use(&error) && backoff.pause() => {}
                Err(error) if is_in_use(&error) => {
                    let cause = "another program has it open, or this user has no right to it";
                    return Err(io::Error::new(error.kind(), format!("{cause} ({error})")));
                }
                other => return other,
            }
        }
    }
}

fn is_in_use(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::DirectoryNotEmpty)
        || matches!(error.raw_os_error(), Some(ERROR_SHARING_VIOLATION | ERROR_DELETE_PENDING))
}

impl Fs for WindowsFs {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        self.retry(|fs| fs.open(path, access))
    }

    fn size(&self, path: &Path) -> io::Result<Option<u64>> {
        self.retry(|fs| fs.size(path))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.retry(|fs| fs.create_dir(path))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.retry(|fs| fs.list(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.retry(|fs| fs.rename(from, to))
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.retry(|fs| fs.remove_file(path))?;
        // Until it is gone, opening it is refused. One that opens was made anew in the meantime.
        if_present(self.open(path, Access::Read)).map(drop)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.retry(|fs| fs.remove_dir(path))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        // Not tried again: a store's parent folder is often one that its user may not write to.
        self.inner.sync_dir(path)
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        let file = self.open(path, Access::Read)?;
        let mut bytes = Vec::new();
        let size = usize::try_from(file.size()?).map_err(|_| ErrorKind::FileTooLarge)?;
        bytes.try_reserve_exact(size)?;
        bytes.resize(size, 0);
        let len = file.read_at(&mut bytes, 0)?;
        bytes.truncate(len);
        Ok(Arc::new(bytes))
    }

    fn maps_files(&self) -> bool {
        false
    }

    fn lock(&self, path: &Path, access: Access, wait: Duration) -> io::Result<Option<Guard>> {
        self.retry(|fs| fs.lock(path, access, wait))
    }
}
