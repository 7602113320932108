//! The store: opening it, closing it, and finding its users.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mnemolog_events::limits;
use mnemolog_wal::PartitionId;

use crate::builder::Choice;
use crate::error::unless_gone;
use crate::shared::Shared;
use crate::upkeep::Worker;
use crate::{Builder, Error, ErrorKind, Result, User};

/// A folder of memories, with one log for each user.
///
/// It is cheap to clone, and any number of threads and processes may have it open. The
/// compaction thread stops when the last clone and the last [`User`] are dropped.
#[derive(Clone)]
pub struct Store {
    opener: Arc<Process>,
}

/// What one process has of the store.
///
/// A child of `fork` inherits its parent's locks in whatever state they were, and none of its
/// threads. So it touches none of that, and hangs its own on the end of the chain.
struct Process {
    id: u32,
    shared: Arc<Shared>,
    worker: Option<Worker>,
    child: OnceLock<Box<Process>>,
}

impl Store {
    /// Opens the store in this folder, making it if need be, and starts the compaction thread.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().open(path)
    }

    /// Options for opening a store.
    pub fn builder() -> Builder {
        Builder::new()
    }

    /// A handle on one user's memory. Nothing is read or written until it is used.
    pub fn user(&self, id: impl AsRef<str>) -> Result<User> {
        limits::check_name("user id", id.as_ref())?;
        Ok(User::new(self.clone(), id.as_ref(), None))
    }

    /// The ids of the users that start with `prefix`, in order. This reads every user's first
    /// record; a log too damaged to give its user's id is left out, with a warning.
    pub fn users(&self, prefix: &str) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.each_user(|user| {
            if user.id().starts_with(prefix) {
                ids.push(user.id().to_owned());
            }
            Ok(())
        })?;
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// Stops this process's compaction thread, and waits for it until the deadline.
    ///
    /// Every acknowledged write is already durable, so a store need not be closed. `Busy` means
    /// that the thread is still in a model's call, after which it stops by itself.
    pub fn close(self, deadline: Duration) -> Result<()> {
        match self.existing_process().and_then(|process| process.worker.as_ref()) {
            Some(worker) if !worker.stop(deadline) => {
                Err(Error::new(ErrorKind::Busy, "the compaction thread has not stopped yet"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn start(options: Builder) -> Result<Self> {
        let _span = tracing::debug_span!("open").entered();
        Ok(Self { opener: Arc::new(Process::start(options)?) })
    }

    /// A handle that does not keep the compaction thread running, for that thread's own use.
    pub(crate) fn unattended(shared: Arc<Shared>) -> Self {
        let id = std::process::id();
        Self { opener: Arc::new(Process { id, shared, worker: None, child: OnceLock::new() }) }
    }

    pub(crate) fn shared(&self) -> Result<&Shared> {
        let id = std::process::id();
        let mut process = &*self.opener;
        while process.id != id {
            process = match process.child.get() {
                Some(child) => child,
                None => {
                    let mut options = process.shared.options.clone();
                    options.choice = Choice::Default;
                    let child = Box::new(Process::start(options)?);
                    process.child.get_or_init(|| child)
                }
            };
        }
        Ok(&process.shared)
    }

    fn existing_process(&self) -> Option<&Process> {
        std::iter::successors(Some(&*self.opener), |process| process.child.get().map(|it| &**it))
            .find(|process| process.id == std::process::id())
    }

    /// The user whose log this is, unless they were erased.
    pub(crate) fn owner_of(&self, partition: PartitionId) -> Result<Option<User>> {
        let name = unless_gone(self.shared()?.backend().name_of(partition))?;
        Ok(name.map(|name| User::new(self.clone(), &name, Some(partition))))
    }

    /// Visits every user. Damage stops one user at most, so it is a warning here.
    pub(crate) fn each_user(&self, mut visit: impl FnMut(&User) -> Result<()>) -> Result<()> {
        let shared = self.shared()?;
        for partition in shared.backend().list()? {
            let visited =
                self.owner_of(partition).and_then(|user| user.as_ref().map_or(Ok(()), &mut visit));
            match visited {
                Err(error) if error.is_gone() => {}
                Err(error) if error.kind() == ErrorKind::Corrupt => {
                    shared.warn(format!("a user was skipped: {error}"));
                }
                other => other?,
            }
        }
        Ok(())
    }
}

impl Process {
    fn start(options: Builder) -> Result<Self> {
        let (wake, woken) = crossbeam_channel::bounded(1);
        let shared = Shared::open(options, wake)?;
        shared.adopt_embedder()?;
        let mut worker = None;
        if !shared.is_read_only() {
            // An erasure that cannot be finished now must not lock every other user out.
            if let Err(error) = crate::erasure::finish_all(&shared) {
                shared.report_failure("erase", &error);
            }
            if shared.options.background {
                worker = Some(Worker::spawn(Arc::clone(&shared), woken)?);
            }
        }
        Ok(Self { id: std::process::id(), shared, worker, child: OnceLock::new() })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.id != std::process::id() {
            // These are the parent's, and another of its threads may have been changing them.
            std::mem::forget((self.worker.take(), Arc::clone(&self.shared)));
        }
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.opener.shared.options.path).finish()
    }
}
