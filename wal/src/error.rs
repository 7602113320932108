//! What can go wrong, sorted by what the caller should do next.

use std::fmt::Display;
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
    #[error(transparent)]
    Unavailable(Failure),
    /// There is no room, and nothing was committed.
    #[error(transparent)]
    StorageFull(Failure),
    /// The commit may or may not have landed.
    #[error(transparent)]
    OutcomeUnknown(Failure),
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

impl Error {
    /// Wraps an error that came when a commit may already have been stored.
    pub(crate) fn outcome_unknown(self) -> Self {
        Self::OutcomeUnknown(Failure::new("the commit may or may not have landed", self))
    }
}

/// The message of a storage failure, and the error that caused it, if there was one.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Failure {
    /// A failure whose message is `context: source`.
    pub(crate) fn new(
        context: impl Display,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        let source = source.into();
        Self { message: format!("{context}: {source}"), source: Some(source) }
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self { message: message.into(), source: None }
    }
}

/// Sorts a file system's error by what the caller should do, and says which file it concerns.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        self.map_err(|error| match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => {
                Error::StorageFull(Failure::new(path.display(), error))
            }
            _ => Error::Unavailable(Failure::new(path.display(), error)),
        })
    }
}
