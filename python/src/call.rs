//! Calling the engine without the GIL, and raising what goes wrong.
//!
//! The engine's threads take the GIL to call Python models, so no thread may wait for the engine
//! while it holds the GIL. That goes for dropping a handle too, which can stop a thread.

use std::cell::RefCell;

use mnemolog::ErrorKind;
use mnemolog_calls::Error;
use mnemolog_formats::Cause;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

thread_local! {
    /// What a Python callback raised that must reach the caller, such as `KeyboardInterrupt`.
    static INTERRUPTION: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs `call` while other Python threads go on.
pub fn blocking<T: Send, E: Into<Error> + Send>(
    py: Python<'_>,
    call: impl FnOnce() -> Result<T, E> + Send,
) -> PyResult<T> {
    let outcome = py.detach(call);
    match INTERRUPTION.take() {
        Some(interruption) => Err(interruption),
        None => outcome.map_err(|error| raise(error.into())),
    }
}

/// Makes the call under way on this thread raise `error` when the engine returns.
pub fn interrupt(error: PyErr) {
    INTERRUPTION.set(Some(error));
}

/// The Python exception for a failed call.
pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Usage(_) => PyTypeError::new_err(message),
        Error::Import(mnemolog_formats::Error { cause: Cause::Io(cause), .. }) => {
            std::io::Error::new(cause.kind(), message).into()
        }
        _ => exception(error.kind(), message),
    }
}

pub fn invalid(message: impl ToString) -> PyErr {
    exception(ErrorKind::Invalid, message.to_string())
}

/// An exception of the class in `mnemolog._errors` that has this kind's code.
pub fn exception(kind: ErrorKind, message: String) -> PyErr {
    Python::attach(|py| {
        let errors = py.import("mnemolog._errors");
        let made = errors.and_then(|it| it.call_method1("from_code", (kind.code(), message)));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

/// An engine's handle that is dropped without the GIL.
pub struct Detached<T: Send>(Option<T>);

impl<T: Send> Detached<T> {
    pub fn new(handle: T) -> Self {
        Self(Some(handle))
    }

    pub fn get(&self) -> &T {
        self.0.as_ref().expect("only a drop takes the handle")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let handle = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(handle)));
    }
}
