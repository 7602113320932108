//! How long a background job may run, and when it should run again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mnemolog_events::Timestamp;

/// When a job has more to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// Not before the user is written to again.
    Idle,
    /// At once, after other users have had a turn.
    Soon,
    At(Timestamp),
}

impl Next {
    pub fn sooner(self, other: Self) -> Self {
        match (self, other) {
            (Self::At(a), Self::At(b)) => Self::At(a.min(b)),
            (Self::Idle, next) | (next, Self::Idle) => next,
            _ => Self::Soon,
        }
    }
}

/// How long a job may go on. A long job checks between its steps, and returns
/// [`Next::Soon`] once its time is up.
pub(crate) struct TimeSlice(Option<(Instant, Arc<AtomicBool>)>);

impl TimeSlice {
    /// For a caller who waits until all is done.
    pub const WHOLE: Self = Self(None);

    pub fn of(length: Duration, stopping: &Arc<AtomicBool>) -> Self {
        Self(Some((Instant::now() + length, Arc::clone(stopping))))
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_over(&self) -> bool {
        let is_over = |(end, stopping): &(Instant, Arc<AtomicBool>)| {
            stopping.load(Ordering::Relaxed) || Instant::now() >= *end
        };
        self.0.as_ref().is_some_and(is_over)
    }
}
