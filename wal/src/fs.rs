//! All file access, behind one trait, so that tests can inject faults.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// Immutable bytes, mapped or in memory, with no promised alignment. They hold no descriptor.
pub type Bytes = Arc<dyn Contents>;

/// What [`Bytes`] points to.
pub trait Contents: AsRef<[u8]> + Send + Sync {
    /// Takes a mapping's pages out of the process's resident memory. A read brings them back.
    fn release_pages(&self) {}
}

impl Contents for Vec<u8> {}

/// Holds a lock until it is dropped.
pub type Guard = Box<dyn Send + Sync>;

/// How a file is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// An existing file, to read.
    Read,
    /// An existing file, to read and write.
    Write,
    /// As `Write`, but a missing file is made, private to its owner. Contents are kept.
    Create,
}

/// A file system. Nothing written is durable until its file is synced, and no new, renamed or
/// removed entry is until its folder is.
pub trait Fs: Send + Sync {
    /// Opens a file.
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>>;

    /// A file's length, or `None` if nothing has that path. A folder's length is arbitrary.
    fn size(&self, path: &Path) -> io::Result<Option<u64>>;

    /// Makes one folder, private to its owner, unless it exists.
    fn create_dir(&self, path: &Path) -> io::Result<()>;

    /// The names in a folder, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;

    /// Renames a file or folder within its folder, replacing any file of that name.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes a file, if it exists.
    fn remove_file(&self, path: &Path) -> io::Result<()>;

    /// Removes a folder with all in it, if it exists.
    fn remove_dir(&self, path: &Path) -> io::Result<()>;

    /// Makes a folder's entries durable.
    fn sync_dir(&self, path: &Path) -> io::Result<()>;

    /// The contents of a file that is never changed in place.
    fn map(&self, path: &Path) -> io::Result<Bytes>;

    /// Whether [`map`](Self::map) maps a file, rather than reading it into memory.
    fn maps_files(&self) -> bool {
        true
    }

    /// Locks a file against every other thread and process, or gives `None` after `wait`.
    fn lock(&self, path: &Path, access: Access, wait: Duration) -> io::Result<Option<Guard>>;
}

/// An open file.
pub trait File {
    /// Its length.
    fn size(&self) -> io::Result<u64>;

    /// Fills the buffer, or as much of it as the file has, and returns how much that was.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes all of the bytes. After an error, any part of them may have been written.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;

    /// Cuts the file to this length.
    fn truncate(&self, len: u64) -> io::Result<()>;

    /// Makes the contents durable.
    fn sync(&self) -> io::Result<()>;
}

/// Turns "not found" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl dyn Fs + '_ {
    /// The first `limit` bytes of a file, if it exists.
    pub(crate) fn read_start(&self, path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = if_present(self.open(path, Access::Read))? else { return Ok(None) };
        let mut bytes = vec![0; limit];
        let len = file.read_at(&mut bytes, 0)?;
        bytes.truncate(len);
        Ok(Some(bytes))
    }

    /// Gives a file these contents, and syncs it but not its folder.
    pub(crate) fn write_synced(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let file = self.open(path, Access::Create)?;
        if file.size()? > 0 {
            file.truncate(0)?;
        }
        let mut offset = 0;
        for part in parts {
            file.write_at(part, offset)?;
            offset += part.len() as u64;
        }
        file.sync()
    }

    /// Replaces a file whole, by way of `temporary`. The caller syncs the folder.
    pub(crate) fn replace(&self, path: &Path, temporary: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let result =
            self.write_synced(temporary, parts).and_then(|()| self.rename(temporary, path));
        if result.is_err() {
            // Frees space on a full disk. If this fails too, the next purge removes the file.
            let _ = self.remove_file(temporary);
        }
        result
    }

    /// Makes a folder and its missing ancestors, durably.
    pub(crate) fn create_dirs(&self, path: &Path) -> io::Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
        if self.size(parent)?.is_none() {
            self.create_dirs(parent)?;
        }
        self.create_dir(path)?;
        match self.sync_dir(parent) {
            // We may own the folder but have no right to read its parent.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            other => other,
        }
    }
}
