//! The work that no caller waits for, and the threads that do it.

mod flusher;
mod jobs;
#[cfg(feature = "s3")]
mod leases;
mod queue;
mod queue_store;
mod run;
#[cfg(feature = "simulation")]
pub(crate) mod stepped;
pub(crate) mod subscription;
mod thread;
mod workers;

use crate::base::{Result, unless_gone};
use crate::ops::erasure;
use crate::partition::{Logs, UserLog};
pub(crate) use flusher::Flusher;
pub(crate) use thread::CompactionThread;

pub(crate) fn upkeep(user: &UserLog<'_>) -> Result<()> {
    user.check_writable()?;
    jobs::run_all(user)
}

pub(crate) fn upkeep_all(logs: &Logs) -> Result<()> {
    let storage = logs.storage();
    storage.check_writable()?;
    let mut outcome = erasure::finish_all(logs);
    logs.each_user(|user| {
        let done = unless_gone(upkeep(user));
        outcome = outcome.clone().and(done.map(drop));
        Ok(())
    })?;
    #[cfg(feature = "s3")]
    leases::take_turn(logs, &crate::base::TimeSlice::WHOLE)?;
    outcome
}
