//! What can go wrong, sorted by what the caller should do next.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use mnemolog_events::Invalid;
use mnemolog_inference::ModelError;
use mnemolog_wal as wal;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong, and nothing changed. Correct it.
    Invalid,
    /// What was named does not exist, or was erased.
    NotFound,
    /// A key or a version says that something else was written first. Read, and decide again.
    Conflict,
    /// A lock was not free by the deadline, and nothing changed. Try again.
    Busy,
    /// The storage or a model failed, and nothing was committed. Try again later. A call that
    /// commits in steps, as an import does, keeps the steps before.
    Unavailable,
    /// There is no room, and nothing was committed. Erasure still works.
    StorageFull,
    /// The write may or may not have landed. Retrying it with a key is safe.
    OutcomeUnknown,
    /// A user's log, or a file of the store, is damaged. Restore it, salvage it, or erase that user.
    Corrupt,
    /// A later release wrote the store. Upgrade.
    NewerFormat,
}

impl ErrorKind {
    /// A name that never changes, such as `not_found`, for programs and logs to go by.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::Busy => "busy",
            Self::Unavailable => "unavailable",
            Self::StorageFull => "storage_full",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::Corrupt => "corrupt",
            Self::NewerFormat => "newer_format",
        }
    }
}

/// A failure. Its message names the cause, and never quotes a memory's text.
///
/// [`source`](std::error::Error::source) gives the error beneath it, if there is one, such as a
/// [`ModelError`]. Two errors are equal if their kinds and messages are.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    race: Option<Race>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What another writer did to the log during the call. The engine handles both cases itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Race {
    Rewritten,
    Dropped,
}

impl Error {
    /// What to do next.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The [code](ErrorKind::code) of its kind.
    pub fn code(&self) -> &'static str {
        self.kind.code()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), race: None, source: None }
    }

    pub(crate) fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(cause)), ..self }
    }

    /// An error whose message is `what`, a colon, and the cause's own.
    pub(crate) fn wrap(
        kind: ErrorKind,
        what: impl fmt::Display,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, format!("{what}: {cause}")).caused_by(cause)
    }

    pub(crate) fn key_conflict() -> Self {
        Self::conflict("the key was already used, with other content")
    }

    pub(crate) fn no_memories() -> Self {
        Self::not_found("the user has no memories")
    }

    pub(crate) fn missing_log(partition: wal::PartitionId) -> Self {
        let remedy = "restore it, give it up with a salvage, or erase its user";
        Self::corrupt(format!("log {partition} is missing, and was not erased; {remedy}"))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub(crate) fn busy(timeout: Duration) -> Self {
        let message = format!("the user's log stayed locked for {timeout:?}");
        Self::new(ErrorKind::Busy, message)
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::OutcomeUnknown, "the commit was interrupted")
    }

    /// This error of a step that follows a commit, and so must not say that nothing changed.
    pub(crate) fn after_commit(self) -> Self {
        match self.kind {
            ErrorKind::Busy | ErrorKind::Unavailable | ErrorKind::StorageFull => {
                Self::wrap(ErrorKind::OutcomeUnknown, "the call failed after its commit", self)
            }
            _ => self,
        }
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub(crate) fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    /// Whether the log changed under the call, which can simply run again.
    pub(crate) fn is_stale(&self) -> bool {
        self.race == Some(Race::Rewritten)
    }

    /// Whether the user was erased.
    pub(crate) fn is_gone(&self) -> bool {
        self.race == Some(Race::Dropped)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message, self.race) == (other.kind, &other.message, other.race)
    }
}

impl Eq for Error {}

// The cause is only ever read, so a panic cannot leave it half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid.to_string()).caused_by(invalid)
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::unavailable(error.to_string()).caused_by(error)
    }
}

#[doc(hidden)]
impl From<wal::Error> for Error {
    fn from(error: wal::Error) -> Self {
        let (kind, race) = match error {
            wal::Error::Gone => {
                let message = "the user was erased; a new handle starts a new memory";
                return Self { race: Some(Race::Dropped), ..Self::not_found(message) };
            }
            wal::Error::Stale => (ErrorKind::Busy, Some(Race::Rewritten)),
            wal::Error::Invalid(_) => (ErrorKind::Invalid, None),
            wal::Error::Busy(_) => (ErrorKind::Busy, None),
            wal::Error::Unavailable(_) => (ErrorKind::Unavailable, None),
            wal::Error::StorageFull(_) => (ErrorKind::StorageFull, None),
            wal::Error::OutcomeUnknown(_) => (ErrorKind::OutcomeUnknown, None),
            wal::Error::Corrupt { .. } => (ErrorKind::Corrupt, None),
            wal::Error::NewerFormat { .. } => (ErrorKind::NewerFormat, None),
        };
        let mut message = error.to_string();
        if is_refused_write(&error) {
            message += "; a store that cannot be written can be read with `--read-only`, or `read_only` in code";
        }
        Self { race, ..Self::new(kind, message).caused_by(error) }
    }
}

fn is_refused_write(error: &(dyn std::error::Error + 'static)) -> bool {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|cause| {
        matches!(cause.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied)
    })
}

/// Runs a call again while other writers change the log under it. Each such failure means that
/// one of them made progress, so few attempts are needed.
pub(crate) fn retry_stale<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    const ATTEMPTS: usize = 200;
    for _ in 1..ATTEMPTS {
        match call() {
            Err(error) if error.is_stale() => {}
            outcome => return outcome,
        }
    }
    call()
}

/// Turns "the user was erased" into `None`, for work that spans users.
pub(crate) fn unless_gone<T>(outcome: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match outcome.map_err(Into::into) {
        Err(error) if error.is_gone() => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_mount_is_told_from_other_failures() {
        let failure = |kind: io::ErrorKind| {
            Error::wrap(ErrorKind::Unavailable, "locks", io::Error::from(kind))
        };
        assert!(is_refused_write(&failure(io::ErrorKind::ReadOnlyFilesystem)));
        assert!(!is_refused_write(&failure(io::ErrorKind::NotADirectory)));
    }
}
