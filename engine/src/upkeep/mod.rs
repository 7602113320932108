//! Upkeep: the work that no caller waits for, and the compaction thread that does it.

mod agenda;
mod jobs;
#[cfg(feature = "s3")]
mod rota;
mod shelf;
mod shift;
mod worker;

pub(crate) use jobs::{Next, Slice};
pub(crate) use worker::Worker;

use crate::{Result, Store, User, erasure};

impl User {
    /// Does now, on this thread, all that the compaction thread would do for this user: ends what
    /// has expired, purges, fills in vectors, consolidates, and writes index files.
    ///
    /// A job that fails does not hold up the others; the first failure is returned.
    pub fn upkeep(&self) -> Result<()> {
        self.check_writable()?;
        jobs::run_all(self)
    }
}

impl Store {
    /// Does [`User::upkeep`] for every user, and finishes any erasure whose purge was put off.
    pub fn upkeep(&self) -> Result<()> {
        let shared = self.shared()?;
        shared.check_writable()?;
        let mut outcome = erasure::finish_all(shared);
        self.each_user(|user| {
            let done = crate::error::unless_gone(user.upkeep());
            outcome = outcome.clone().and(done.map(drop));
            Ok(())
        })?;
        #[cfg(feature = "s3")]
        rota::take_turn(self, &Slice::WHOLE)?;
        outcome
    }
}
