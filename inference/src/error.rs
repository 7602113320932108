//! How a model call fails.

use std::fmt;
use std::time::Duration;

/// A model could not answer.
///
/// The message ends up in logs and statistics, so it must never quote a memory's text or an API key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelError {
    message: String,
    transient: bool,
    retry_after: Option<Duration>,
}

impl ModelError {
    /// A failure that the same call would meet again, such as a refused key or a broken model file.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), transient: false, retry_after: None }
    }

    /// A failure that may pass, such as a time-out or an overloaded server.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { transient: true, ..Self::new(message) }
    }

    /// Says how long to wait before the next try.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// How long to wait before the next try, if that is known.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ModelError {}
