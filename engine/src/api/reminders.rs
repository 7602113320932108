//! Setting and delivering reminders.

use std::time::Duration;

use mnemolog_events::{Id, Memory, Reminder};

use super::{Store, User};
use crate::background::subscription::{self, Subscription};
use crate::base::{Name, Result};
use crate::kinds::reminders::{self, Delivery, delivery};

impl User {
    /// Takes up to `limit` of this user's due reminders, of any scope, the longest due first.
    pub fn take_reminders(&self, lease: Duration, limit: usize) -> Result<Vec<Delivery>> {
        delivery::take_reminders(&self.user_log()?, lease, limit)
    }

    /// Says that a due reminder has been dealt with. It is then done, or waits for its next time.
    ///
    /// Give the id of a [`Delivery`], or of a reminder that a context showed. Acknowledging a
    /// delivery twice is harmless. It is a `Conflict` if another worker has taken it since.
    pub fn acknowledge(&self, id: Id) -> Result<()> {
        delivery::acknowledge(&self.user_log()?, id)
    }

    /// Sets a reminder. One for a time that is past is due at once.
    pub fn remind(&self, reminder: Reminder) -> Result<Memory> {
        reminders::remind(&self.user_log()?, reminder)
    }

    /// The reminders that a reader in this scope sees and that are not done: the soonest first,
    /// and last those that wait for an event.
    pub fn reminders(&self, scope: Option<&str>) -> Result<Vec<Memory>> {
        reminders::reminders(&self.user_log()?, scope)
    }

    /// Those of [`reminders`](Self::reminders) that are due and that no worker has. This takes
    /// nothing: each stays due until it is acknowledged.
    pub fn due_reminders(&self, scope: Option<&str>) -> Result<Vec<Memory>> {
        reminders::due_reminders(&self.user_log()?, scope)
    }

    /// Deletes a reminder, due or not.
    pub fn cancel_reminder(&self, id: Id) -> Result<()> {
        reminders::cancel_reminder(&self.user_log()?, id)
    }

    /// Makes the reminders that wait for this signal due, and says how many there were.
    ///
    /// A signal is not kept: a reminder that is set later waits for the next one.
    pub fn signal(&self, signal: impl Into<Name>) -> Result<usize> {
        reminders::signal(&self.user_log()?, signal.into())
    }
}

impl Store {
    /// Calls `handle` on a new thread with each reminder of any user, as it becomes due.
    ///
    /// Returning `true` acknowledges it. After `false`, or a panic, it is delivered again when
    /// the lease runs out. Any number of processes may subscribe.
    pub fn on_reminder(
        &self,
        lease: Duration,
        mut handle: impl FnMut(&Delivery) -> bool + Send + 'static,
    ) -> Result<Subscription> {
        let store = self.clone();
        subscription::on_reminder(self.logs()?, lease, move |delivery| {
            // A subscription keeps the store open, and its compaction thread running.
            let _open = &store;
            handle(delivery)
        })
    }

    /// Takes up to `limit` due reminders, of any users. Only the logs that have one are opened.
    ///
    /// A user whose log is damaged or busy is passed over, with a warning.
    pub fn take_reminders(&self, lease: Duration, limit: usize) -> Result<Vec<Delivery>> {
        delivery::take_reminders_all(self.logs()?, lease, limit)
    }
}
