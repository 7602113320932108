//! The delivery of reminders: each due one is delivered until it is acknowledged, and never while
//! a worker has it.

use std::time::Duration;

use mnemolog::{Delivery, Store, User};

use super::{Simulation, USERS, user_id};
use crate::machine::PROCESSES;
use crate::model::Model;
use crate::{Checked, Word, Write, ensure};

/// More than can be due at once.
const LIMIT: usize = 100;

impl Simulation {
    pub(super) fn take_reminders(
        &mut self,
        handle: &User,
        user: usize,
        lease: Duration,
    ) -> Checked<bool> {
        let taken = self.allow_fault(handle.take_reminders(lease, LIMIT))?;
        match &taken {
            Some(taken) if !self.may_lose_lease() => self.delivered(user, taken, lease)?,
            _ => self.may_have_delivered(user, lease),
        }
        Ok(taken.is_some())
    }

    pub(super) fn take_all_reminders(&mut self, store: &Store, lease: Duration) -> Checked<bool> {
        let taken = self.allow_fault(store.take_reminders(lease, LIMIT))?;
        for user in 0..USERS {
            let own = taken.iter().flatten().filter(|it| it.user == user_id(user));
            let own: Vec<Delivery> = own.cloned().collect();
            // A user whose log fails is passed over, with only a warning.
            match self.fault {
                Some(_) if own.is_empty() || self.may_lose_lease() => {
                    self.may_have_delivered(user, lease)
                }
                _ => self.delivered(user, &own, lease)?,
            }
        }
        Ok(taken.is_some())
    }

    /// A relaxed process syncs a lease only as it tidies the markers, whose failure is a warning.
    fn may_lose_lease(&self) -> bool {
        (0..PROCESSES).any(|it| self.may_lose_write(it) && self.machine.is_dead(it))
    }

    fn delivered(&mut self, user: usize, taken: &[Delivery], lease: Duration) -> Checked {
        let now = self.now();
        let given: Vec<_> = taken
            .iter()
            .filter_map(|it| Some((Word::owners_in(&it.reminder.text).next()?, it.attempt, it.id)))
            .collect();
        let agrees = |model: &Model| {
            let given = given.iter().map(|&(word, attempt, _)| (word, attempt));
            model.to_deliver(now).into_iter().eq(given)
        };
        let change = |model: &mut Model| {
            model.lease(now, now + lease);
            model.deliveries.extend(&given);
        };
        let due = self.users[user].any().to_deliver(now);
        ensure!(self.users[user].narrow(agrees, change, now), "{due:?} are due, not {given:?}");
        self.tally.add("deliveries", taken.len());
        self.tally
            .add("deliveries after a lease", taken.iter().filter(|it| it.attempt > 1).count());
        Ok(())
    }

    fn may_have_delivered(&mut self, user: usize, lease: Duration) {
        let now = self.now();
        self.users[user].interrupted(&Write::Lease(now + lease), now);
    }
}
