//! Why a command stopped, and the exit status that says so.

use std::error::Error;
use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use mnemolog::ErrorKind;
use mnemolog_formats::Cause;

use crate::terminal::tell;

const FAILED: u8 = 1;
pub const WRONG_INPUT: u8 = 2;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    /// None if the command should stop without a word.
    message: Option<String>,
    cause: Option<Box<dyn Error + Send + Sync>>,
}

impl Failure {
    /// The command was right, and could not be done.
    pub fn failed(message: impl Display) -> Self {
        Self { status: FAILED, message: Some(message.to_string()), cause: None }
    }

    /// The command line or an input is wrong.
    pub fn wrong_input(message: impl Display) -> Self {
        Self { status: WRONG_INPUT, message: Some(message.to_string()), cause: None }
    }

    /// A file that the caller named could not be read or written.
    pub fn of_file(path: &Path, error: io::Error) -> Self {
        let message = Some(format!("{}: {error}", path.display()));
        Self { status: status_of_file(&error), message, cause: Some(error.into()) }
    }

    fn caused_by(status: u8, cause: impl Error + Send + Sync + 'static) -> Self {
        Self { status, message: Some(cause.to_string()), cause: Some(cause.into()) }
    }

    /// Adds a line that says what state things are in, or what to do.
    pub fn advise(self, advice: impl Display) -> Self {
        Self { message: self.message.map(|message| format!("{message}\n  {advice}")), ..self }
    }

    /// Prints the message, and gives the exit status.
    pub fn report(self) -> u8 {
        if let Some(message) = self.message {
            tell(format!("error: {message}"));
        }
        self.status
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message.as_deref().unwrap_or_default())
    }
}

impl Error for Failure {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}

fn status_of(kind: ErrorKind) -> u8 {
    if kind == ErrorKind::Invalid { WRONG_INPUT } else { FAILED }
}

fn status_of_file(error: &io::Error) -> u8 {
    use io::ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, NotFound};
    let misnamed = matches!(error.kind(), NotFound | AlreadyExists | IsADirectory | NotADirectory);
    if misnamed { WRONG_INPUT } else { FAILED }
}

impl From<mnemolog::Error> for Failure {
    fn from(error: mnemolog::Error) -> Self {
        Self::caused_by(status_of(error.kind()), error)
    }
}

impl From<mnemolog_calls::Error> for Failure {
    fn from(error: mnemolog_calls::Error) -> Self {
        match error {
            mnemolog_calls::Error::Import(error) => error.into(),
            error => Self::caused_by(status_of(error.kind()), error),
        }
    }
}

impl From<mnemolog_formats::Error> for Failure {
    fn from(error: mnemolog_formats::Error) -> Self {
        let status = match &error.cause {
            Cause::Malformed(_) | Cause::Unrecognized(_) => WRONG_INPUT,
            Cause::Io(error) => status_of_file(error),
            Cause::Refused(refusal) => match refusal.downcast_ref::<mnemolog::Error>() {
                Some(error) if error.kind() != ErrorKind::Conflict => status_of(error.kind()),
                _ => WRONG_INPUT,
            },
        };
        Self::caused_by(status, error)
    }
}

/// A failure to write results.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let (status, message) = match error.kind() {
            // The reader, such as `head`, has all that it wants.
            io::ErrorKind::BrokenPipe => (0, None),
            _ => (FAILED, Some(format!("the output could not be written: {error}"))),
        };
        Self { status, message, cause: Some(error.into()) }
    }
}
