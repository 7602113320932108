//! Why a command stopped, and the exit status that says so.

use std::fmt::Display;
use std::io;
use std::path::Path;

use mnemolog::ErrorKind;
use mnemolog_formats::Cause;

use crate::output::tell;

const FAILED: u8 = 1;
pub const WRONG_INPUT: u8 = 2;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: Option<String>,
}

impl Failure {
    /// The command was right, and could not be done.
    pub fn failed(message: impl Display) -> Self {
        Self { status: FAILED, message: Some(message.to_string()) }
    }

    /// The command line or an input is wrong.
    pub fn wrong_input(message: impl Display) -> Self {
        Self { status: WRONG_INPUT, message: Some(message.to_string()) }
    }

    /// A file that the caller named could not be read or written.
    pub fn of_file(path: &Path, error: io::Error) -> Self {
        Self {
            status: status_of_file(&error),
            message: Some(format!("{}: {error}", path.display())),
        }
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

fn status_of(error: &mnemolog::Error) -> u8 {
    if error.kind() == ErrorKind::Invalid { WRONG_INPUT } else { FAILED }
}

fn status_of_file(error: &io::Error) -> u8 {
    use io::ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, NotFound};
    let misnamed = matches!(error.kind(), NotFound | AlreadyExists | IsADirectory | NotADirectory);
    if misnamed { WRONG_INPUT } else { FAILED }
}

impl From<mnemolog::Error> for Failure {
    fn from(error: mnemolog::Error) -> Self {
        Self { status: status_of(&error), message: Some(error.to_string()) }
    }
}

impl From<mnemolog_formats::Error> for Failure {
    fn from(error: mnemolog_formats::Error) -> Self {
        let status = match &error.cause {
            Cause::Malformed(_) | Cause::Unrecognized(_) => WRONG_INPUT,
            Cause::Io(error) => status_of_file(error),
            Cause::Refused(refusal) => match refusal.downcast_ref::<mnemolog::Error>() {
                Some(error) if error.kind() != ErrorKind::Conflict => status_of(error),
                _ => WRONG_INPUT,
            },
        };
        Self { status, message: Some(error.to_string()) }
    }
}

/// A failure to write results.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // Whoever reads, such as `head`, has all that they want.
            io::ErrorKind::BrokenPipe => Self { status: 0, message: None },
            _ => Self::failed(format!("the output could not be written: {error}")),
        }
    }
}
