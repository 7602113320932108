//! State that a child of `fork` must not share with its parent.

use std::sync::{Arc, Mutex, PoisonError};

/// A value that each process makes for itself.
///
/// A child inherits thread pools without their threads, sockets that its parent still uses, and
/// locks that nobody will release. The lock in here is held only to swap a pointer.
pub(crate) struct PerProcess<T>(Mutex<Option<(u32, Arc<T>)>>);

impl<T> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let process = std::process::id();
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let ours = |slot: &Option<(u32, Arc<T>)>| {
            slot.as_ref().filter(|(owner, _)| *owner == process).map(|(_, value)| Arc::clone(value))
        };
        if let Some(value) = ours(&lock()) {
            return value;
        }
        let made = Arc::new(make());
        let mut slot = lock();
        ours(&slot).unwrap_or_else(|| {
            // Dropping the parent's value could wait on a lock that one of its threads held.
            std::mem::forget(slot.replace((process, Arc::clone(&made))));
            made
        })
    }
}
