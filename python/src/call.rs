//! Calling the engine without the GIL, and raising what goes wrong.
//!
//! The engine's threads take the GIL to call Python models, so no thread may wait for the engine
//! while it holds the GIL. That goes for dropping a handle too, which can stop a thread.

use std::cell::RefCell;

use pyo3::prelude::*;

thread_local! {
    /// What a Python callback raised that must reach the caller, such as `KeyboardInterrupt`.
    static INTERRUPTION: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs `call` while other Python threads go on.
pub fn blocking<T: Send>(
    py: Python<'_>,
    call: impl FnOnce() -> mnemolog::Result<T> + Send,
) -> PyResult<T> {
    let outcome = py.detach(call);
    match INTERRUPTION.take() {
        Some(interruption) => Err(interruption),
        None => outcome.map_err(engine_error),
    }
}

/// Makes the call under way on this thread raise `error` when the engine returns.
pub fn interrupt(error: PyErr) {
    INTERRUPTION.set(Some(error));
}

pub fn engine_error(error: mnemolog::Error) -> PyErr {
    exception(&class_of(&error), error.to_string())
}

pub fn class_of(error: &mnemolog::Error) -> String {
    format!("{:?}Error", error.kind())
}

pub fn invalid(message: impl ToString) -> PyErr {
    exception("InvalidError", message.to_string())
}

/// An exception of the class with this name in `mnemolog._errors`.
pub fn exception(class: &str, message: String) -> PyErr {
    Python::attach(|py| {
        let made = py.import("mnemolog._errors").and_then(|it| it.call_method1(class, (message,)));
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
