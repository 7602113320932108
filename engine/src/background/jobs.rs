//! The jobs. Each looks at one user's view to see what is left to do, so running one twice, or in
//! two processes, does no harm.

use std::panic::{AssertUnwindSafe, catch_unwind};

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
    /// In an order in which each finds the work of those before it done.
    pub const WORK: [Self; 6] =
        [Self::Index, Self::Expire, Self::Embed, Self::Consolidate, Self::Chat, Self::Purge];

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

    /// Whether this process has the model that the job needs.
    pub fn can_run(self, storage: &Storage) -> bool {
        match self {
            Self::Embed => embed::embedder(storage).is_ok_and(|embedder| embedder.is_some()),
            Self::Chat => storage.config.chat.is_some(),
            _ => true,
        }
    }

    /// Whether a job that is put off, or left to another process, has anything to do.
    pub fn is_wanted(self, user: &UserLog<'_>) -> Result<bool> {
        user.read(|reader| match self {
            Self::Embed => Ok(!embed::unembedded(reader)?.is_empty()),
            Self::Purge => Ok(!reader.view.unpurged().is_empty()),
            _ => Ok(true),
        })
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
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err(Error::unavailable("it panicked")))
    }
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
