//! Why a call was not carried out.

use std::io;

use mnemolog::ErrorKind;
use mnemolog_formats::Cause;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call. Its message never quotes a memory's text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Engine(#[from] mnemolog::Error),
    /// A file to import could not be read, or one of its records was refused.
    #[error("{0}")]
    Import(#[from] mnemolog_formats::Error),
    /// An argument has a wrong value.
    #[error("{0}")]
    Invalid(#[from] mnemolog::Invalid),
    /// The arguments do not go together, or one is missing.
    #[error("{0}")]
    Usage(String),
    /// The session does not allow the call.
    #[error("{0}")]
    Forbidden(String),
    /// The memory is in a scope that the session cannot see. It reads as if there were none.
    #[error("the user has no memory {0}")]
    Hidden(mnemolog::Id),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        mnemolog::Invalid::new(message).into()
    }

    /// What the caller should do next.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Engine(error) => error.kind(),
            Self::Import(error) => match &error.cause {
                Cause::Io(error) if error.kind() == io::ErrorKind::NotFound => ErrorKind::NotFound,
                Cause::Io(_) => ErrorKind::Unavailable,
                Cause::Refused(refusal) => {
                    refusal.downcast_ref().map_or(ErrorKind::Invalid, mnemolog::Error::kind)
                }
                Cause::Malformed(_) | Cause::Unrecognized(_) => ErrorKind::Invalid,
            },
            Self::Invalid(_) | Self::Usage(_) | Self::Forbidden(_) => ErrorKind::Invalid,
            Self::Hidden(_) => ErrorKind::NotFound,
        }
    }

    /// A name that never changes: `forbidden`, or else the code of its kind.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Forbidden(_) => "forbidden",
            _ => self.kind().code(),
        }
    }
}
