//! Why an input was refused, and where.

use std::fmt;
use std::sync::Arc;

use mnemolog_events::Invalid;

/// A line of a file, or a whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, as the caller named it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{} line {line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

/// An input that could not be read to its end. It never quotes a memory's text.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    /// Where reading stopped.
    pub place: Place,
    /// Why.
    #[source]
    pub cause: Cause,
}

/// What went wrong.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The input breaks its format's rules, or a limit. A second line may say what to do.
    #[error(transparent)]
    Malformed(#[from] Invalid),
    /// The input is in none of the formats that can be imported.
    #[error("{0}")]
    Unrecognized(String),
    /// The input could not be read.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The visitor refused a record.
    #[error("{0}")]
    Refused(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Cause {
    pub(crate) fn in_file(self, file: &str) -> Error {
        Error { place: Place { file: file.into(), line: None }, cause: self }
    }
}

pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;

pub(crate) fn malformed<T>(message: impl Into<String>) -> Result<T> {
    Err(Invalid::new(message).into())
}
