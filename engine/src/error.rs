//! What can go wrong, sorted by what the caller should do next.

use std::fmt;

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
    /// The storage or a model failed, and nothing was committed. Try again later.
    Unavailable,
    /// There is no room, and nothing was committed. Erasure still works.
    StorageFull,
    /// The write may or may not have landed. Retrying it with a key is safe.
    OutcomeUnknown,
    /// One user's log is damaged. Restore it, salvage it, or erase that user.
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    race: Option<Race>,
}

/// What another writer did meanwhile, where the engine deals with that by itself.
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

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), race: None }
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

impl std::error::Error for Error {}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid.to_string())
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::unavailable(error.to_string())
    }
}

#[doc(hidden)]
impl From<wal::Error> for Error {
    fn from(error: wal::Error) -> Self {
        let (kind, race) = match error {
            wal::Error::Gone => {
                let message = "the user was erased; a new handle starts a new memory".into();
                return Self { kind: ErrorKind::NotFound, message, race: Some(Race::Dropped) };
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
        Self { kind, message: error.to_string(), race }
    }
}

/// Runs a call again while other writers change the log under it. Each such failure means that
/// one of them made progress, so the bound is rarely near.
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
