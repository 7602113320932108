//! What can go wrong, sorted by what the caller should do next.

use std::io;
use std::path::Path;

/// The result of a call on a log.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. No message holds a payload or a partition's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The log is no longer as the caller last saw it: read the head again, and retry.
    #[error("the log changed during the call")]
    Stale,
    /// The partition was dropped.
    #[error("the partition no longer exists")]
    Gone,
    /// The call cannot work as given, and changed nothing.
    #[error("{0}")]
    Invalid(String),
    /// A lock was not free by the deadline.
    #[error("{0}")]
    Busy(String),
    /// The storage failed, and nothing was committed.
    #[error("{0}")]
    Unavailable(String),
    /// There is no room, and nothing was committed.
    #[error("{0}")]
    StorageFull(String),
    /// The commit may or may not have landed.
    #[error("{0}")]
    OutcomeUnknown(String),
    /// Stored bytes are damaged.
    #[error("{file} is damaged at byte {offset}: {cause}")]
    Corrupt {
        /// The file or object.
        file: String,
        /// Where in it.
        offset: u64,
        /// What was found.
        cause: String,
    },
    /// A later release wrote the store.
    #[error(
        "the store has format {found}, and this release reads up to {supported}; upgrade mnemolog"
    )]
    NewerFormat {
        /// The store's version.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
}

/// Sorts a file system's error by what the caller should do, and says which file it concerns.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        self.map_err(|error| {
            let message = format!("{}: {error}", path.display());
            match error.kind() {
                StorageFull | QuotaExceeded | FileTooLarge => Error::StorageFull(message),
                _ => Error::Unavailable(message),
            }
        })
    }
}
