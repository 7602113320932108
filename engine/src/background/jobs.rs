//! The jobs. Each looks at one user's view to see what is left to do, so running one twice, or in
//! two processes, does no harm.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use mnemolog_events::{Ending, Seq};

use crate::base::{Error, Next, Result, TimeSlice};
use crate::embed;
use crate::kinds::reminders;
use crate::ops::consolidate;
use crate::partition::UserLog;
use crate::storage::Storage;

/// The job queue stores these numbers, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Job {
    /// The log has changed: see which of the other jobs it needs.
    PlanJobs = 0,
    Index = 1,
    Expire = 2,
    Embed = 3,
    Consolidate = 4,
    Chat = 5,
    Purge = 6,
}

impl Job {
    /// Ordered so that each job can use the results of the earlier ones.
    pub const WORK: [Self; 6] =
        [Self::Index, Self::Expire, Self::Embed, Self::Consolidate, Self::Chat, Self::Purge];

    /// How long one job of one user runs before the others get a turn.
    pub const SLICE: Duration = Duration::from_secs(2);

    pub fn name(self) -> &'static str {
        match self {
            Self::PlanJobs => "survey",
            Self::Index => "index",
            Self::Expire => "expire",
            Self::Embed => "embed",
            Self::Consolidate => "consolidate",
            Self::Chat => "chat",
            Self::Purge => "purge",
        }
    }

    /// Whether it may call a model, and so runs on a worker's thread.
    pub fn calls_a_model(self) -> bool {
        matches!(self, Self::Embed | Self::Consolidate | Self::Chat)
    }

    /// Whether this process has the model that the job needs.
    pub fn can_run(self, storage: &Storage) -> bool {
        match self {
            Self::Embed => embed::usable_model(storage).is_ok_and(|model| model.is_some()),
            Self::Chat => storage.config.chat.is_some(),
            _ => true,
        }
    }

    /// Whether it is worth a place in the queue. If that cannot be told, the job itself will meet
    /// the error and report it.
    pub fn is_wanted(self, user: &UserLog<'_>) -> bool {
        let wanted = user.read(|reader| match self {
            Self::Embed => Ok(!embed::unembedded(reader)?.is_empty()),
            Self::Consolidate => consolidate::has_built_in_work(reader),
            Self::Purge => Ok(!reader.view.unpurged().is_empty()),
            _ => Ok(true),
        });
        wanted.unwrap_or(true)
    }

    /// Runs it. A caller's model may panic, and that must not end the thread.
    pub fn run(self, user: &UserLog<'_>, slice: &TimeSlice) -> Result<Next> {
        let _span = tracing::debug_span!("job", name = self.name()).entered();
        let run = || match self {
            Self::PlanJobs => Ok(Next::Idle),
            Self::Index => index(user),
            Self::Expire => expire(user),
            Self::Embed => embed::backfill(user, slice),
            Self::Consolidate => consolidate::built_in(user, slice),
            Self::Chat => consolidate::with_chat(user, slice),
            Self::Purge => user.locked(|locked| locked.purge(&[])).map(|_| Next::Idle),
        };
        // The queue is about to drop the job, so a power cut must not undo its work.
        catch_panic(run).and_then(|next| user.flush().map(|()| next))
    }
}

pub(super) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::unavailable("it panicked")))
}

pub(super) fn run_all(user: &UserLog<'_>) -> Result<()> {
    let storage = user.storage();
    let mut failed: Vec<(Job, Error)> = Vec::new();
    // What consolidation writes needs vectors and index files in its turn.
    for job in Job::WORK.into_iter().chain([Job::Embed, Job::Index]) {
        if !job.can_run(storage) || failed.iter().any(|(earlier, _)| *earlier == job) {
            continue;
        }
        match job.run(user, &TimeSlice::WHOLE) {
            Ok(_) => {}
            Err(error) if error.is_gone() => return Err(error),
            Err(error) => {
                storage.report_failure(job.name(), &error);
                failed.push((job, error));
            }
        }
    }
    failed.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
}

fn index(user: &UserLog<'_>) -> Result<Next> {
    user.locked(|locked| {
        locked.index()?;
        Ok(locked.storage.backend().tidy(locked.id())?)
    })?;
    if user.storage().location.is_remote {
        reminders::refresh_due_marker_if_near(user)?;
    }
    Ok(Next::Idle)
}

fn expire(user: &UserLog<'_>) -> Result<Next> {
    if user.read(|reader| Ok(!reader.expired().is_empty()))? {
        user.write(|txn| {
            let expired: Vec<Seq> = txn.expired().iter().map(Seq).collect();
            txn.end(&expired, Ending::Expired)
        })?;
    }
    user.read(|reader| Ok(reader.view.next_expiry().map_or(Next::Idle, Next::At)))
}
