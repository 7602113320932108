//! The store: opening it, closing it, and finding its users.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::process::Process;
use super::{Builder, User};
#[cfg(feature = "simulation")]
use crate::background::stepped;
use crate::base::{Config, Error, ErrorKind, Result};
use crate::partition::{Logs, UserRef};

/// A folder of memories, with one log for each user.
///
/// It is cheap to clone, and any number of threads and processes may have it open. The
/// compaction thread stops when the last clone and the last [`User`] are dropped.
#[derive(Clone)]
pub struct Store {
    opener: Arc<Process>,
}

impl Store {
    /// Opens the store in this folder, making it if need be, and starts the compaction thread.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().open(path)
    }

    /// Options for opening a store.
    pub fn builder() -> Builder {
        Builder { config: Config::default() }
    }

    /// A handle on one user's memory. Nothing is read or written until it is used.
    pub fn user(&self, id: impl AsRef<str>) -> Result<User> {
        Ok(User { store: self.clone(), user: UserRef::named(id.as_ref())? })
    }

    /// The ids of the users that start with `prefix`, in order. This reads every user's first
    /// record; a log too damaged to give its user's id is left out, with a warning.
    pub fn users(&self, prefix: &str) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.logs()?.each_user(|user| {
            if user.id().starts_with(prefix) {
                ids.push(user.id().to_owned());
            }
            Ok(())
        })?;
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// Makes this process's writes so far durable. Without
    /// [relaxed durability](Builder::relaxed_durability) they already are, and this does nothing.
    pub fn flush(&self) -> Result<()> {
        self.opener.current_if_started().map_or(Ok(()), |process| process.logs.flush())
    }

    /// Stops this process's compaction thread, waits for it until the deadline, and
    /// [flushes](Self::flush).
    ///
    /// Dropping the last handle does the same, so a store need not be closed. `Busy` means that
    /// the thread is still in a model's call, after which it stops by itself.
    pub fn close(self, deadline: Duration) -> Result<()> {
        let thread = self.opener.current_if_started().and_then(|process| process.thread.as_ref());
        let has_stopped = thread.is_none_or(|thread| thread.stop(deadline));
        self.flush()?;
        if !has_stopped {
            return Err(Error::new(ErrorKind::Busy, "the compaction thread has not stopped yet"));
        }
        Ok(())
    }

    /// This process's background work, for a simulator to step.
    #[cfg(feature = "simulation")]
    #[doc(hidden)]
    pub fn stepped_thread(&self, files: Arc<dyn stepped::QueueFiles>) -> stepped::SteppedThread {
        stepped::SteppedThread::new(Arc::clone(&self.opener.logs), files)
    }

    pub(super) fn start(config: Config) -> Result<Self> {
        let _span = tracing::debug_span!("open").entered();
        Ok(Self { opener: Arc::new(Process::start(config)?) })
    }

    pub(super) fn logs(&self) -> Result<&Arc<Logs>> {
        let logs = &self.opener.current()?.logs;
        logs.storage().callers.note_call();
        Ok(logs)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.opener.logs.storage().config.path).finish()
    }
}
