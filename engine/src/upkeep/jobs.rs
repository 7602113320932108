//! The jobs. Each looks at one user's view to see what is left to do, so running one twice, or in
//! two processes, does no harm.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mnemolog_events::{Ending, Seq, Timestamp};

use crate::shared::Shared;
use crate::{Error, Result, User, consolidate, vectors};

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

/// How long a job may go on. A long one asks between its steps, and returns [`Next::Soon`].
pub(crate) struct Slice(Option<(Instant, Arc<AtomicBool>)>);

impl Slice {
    /// For a caller who waits until all is done.
    pub const WHOLE: Self = Self(None);

    pub(super) fn of(length: Duration, stopping: &Arc<AtomicBool>) -> Self {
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

/// The numbers are kept in the agenda.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Job {
    /// The log has changed: see which of the others it needs.
    Survey = 0,
    Index = 1,
    Expire = 2,
    Embed = 3,
    Consolidate = 4,
    Chat = 5,
    Purge = 6,
}

impl Job {
    /// In an order in which each finds the work of those before it done.
    pub const WORK: [Self; 6] =
        [Self::Index, Self::Expire, Self::Embed, Self::Consolidate, Self::Chat, Self::Purge];

    pub fn name(self) -> &'static str {
        match self {
            Self::Survey => "survey",
            Self::Index => "index",
            Self::Expire => "expire",
            Self::Embed => "embed",
            Self::Consolidate => "consolidate",
            Self::Chat => "chat",
            Self::Purge => "purge",
        }
    }

    /// Whether this process has the model that the job needs.
    pub fn can_run(self, shared: &Shared) -> bool {
        match self {
            Self::Embed => shared.embedder().is_ok_and(|embedder| embedder.is_some()),
            Self::Chat => shared.options.chat.is_some(),
            _ => true,
        }
    }

    /// Whether a job that is put off, or left to another process, has anything to do.
    pub fn is_wanted(self, user: &User) -> Result<bool> {
        user.read(|reader| match self {
            Self::Embed => Ok(!vectors::unembedded(reader)?.is_empty()),
            Self::Purge => Ok(!reader.view.unpurged().is_empty()),
            _ => Ok(true),
        })
    }

    /// Runs it. A caller's model may panic, and that must not end the thread.
    pub fn run(self, user: &User, slice: &Slice) -> Result<Next> {
        let _span = tracing::debug_span!("job", name = self.name()).entered();
        let run = || match self {
            Self::Survey => Ok(Next::Idle),
            Self::Index => index(user),
            Self::Expire => expire(user),
            Self::Embed => vectors::fill(user, slice),
            Self::Consolidate => consolidate::built_in(user, slice),
            Self::Chat => consolidate::with_chat(user, slice),
            Self::Purge => user.locked(|locked| locked.purge(&[])).map(|_| Next::Idle),
        };
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err(Error::unavailable("it panicked")))
    }
}

pub(super) fn run_all(user: &User) -> Result<()> {
    let shared = user.shared()?;
    let mut failed: Vec<(Job, Error)> = Vec::new();
    // What consolidation writes needs vectors and index files in its turn.
    for job in Job::WORK.into_iter().chain([Job::Embed, Job::Index]) {
        if !job.can_run(shared) || failed.iter().any(|(earlier, _)| *earlier == job) {
            continue;
        }
        match job.run(user, &Slice::WHOLE) {
            Ok(_) => {}
            Err(error) if error.is_gone() => return Err(error),
            Err(error) => {
                shared.report_failure(job.name(), &error);
                failed.push((job, error));
            }
        }
    }
    failed.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
}

fn index(user: &User) -> Result<Next> {
    user.locked(|locked| {
        locked.index()?;
        Ok(locked.shared.backend().tidy(locked.id())?)
    })?;
    if user.shared()?.location.is_remote {
        crate::reminders::remark_if_near(user)?;
    }
    Ok(Next::Idle)
}

fn expire(user: &User) -> Result<Next> {
    if user.read(|reader| Ok(!reader.expired().is_empty()))? {
        user.write(|txn| {
            let expired: Vec<Seq> = txn.expired().iter().map(Seq).collect();
            txn.end(&expired, Ending::Expired)
        })?;
    }
    user.read(|reader| Ok(reader.view.next_expiry().map_or(Next::Idle, Next::At)))
}
