//! Lets a generic method hand its closure to one that is not generic.
//!
//! The code that locks, retries and commits is large. Taking `&mut dyn FnMut` compiles it once,
//! and not once for every caller's closure.

use crate::base::{Error, Result};

/// The value of a closure's last successful run.
pub(super) struct LastResult<T>(Option<T>);

impl<T> LastResult<T> {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn keep(&mut self, result: Result<T>) -> Result<()> {
        result.map(|value| self.0 = Some(value))
    }

    pub fn take(self) -> Result<T> {
        self.0.ok_or_else(|| Error::unavailable("the call gave no result"))
    }
}
