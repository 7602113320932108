//! Delivering reminders to a callback.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError};

use super::delivery::lease_end;
use super::{Delivery, markers};
use crate::error::unless_gone;
use crate::{Error, Result, Store};

/// Other processes set reminders too, and cannot wake this one.
const POLL: Duration = Duration::from_millis(500);
/// Among very many users a look is slow, so an idle thread rests this many times as long.
const REST_FACTOR: u32 = 20;
const LONGEST_REST: Duration = Duration::from_secs(10);
/// In a bucket, each look is a listing that is paid for.
const REMOTE_POLL: Duration = Duration::from_secs(5);

/// A thread that delivers due reminders. Dropping this tells it to stop.
#[derive(Debug)]
#[must_use = "deliveries stop when the subscription is dropped"]
pub struct Subscription {
    running: Sender<()>,
    thread: JoinHandle<()>,
}

impl Subscription {
    /// Stops the deliveries, and waits for a callback that is under way.
    pub fn stop(self) {
        drop(self.running);
        if self.thread.thread().id() != thread::current().id() {
            // The thread catches the callback's panics, and has nothing else to report.
            let _ = self.thread.join();
        }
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
        self.shared()?.check_writable()?;
        lease_end(self.shared()?.now(), lease)?;
        let (running, stopped) = crossbeam_channel::bounded(0);
        let store = self.clone();
        let poll = if self.shared()?.location.is_remote { REMOTE_POLL } else { POLL };
        let run = move || {
            loop {
                let started = Instant::now();
                let delivered = store.deliver_round(lease, &stopped, &mut handle);
                let rest = (started.elapsed() * REST_FACTOR).min(LONGEST_REST).max(poll);
                let pause = if store.or_warn(delivered) { Duration::ZERO } else { rest };
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        };
        let thread = thread::Builder::new().name("mnemolog-remind".into()).spawn(run);
        let thread = thread.map_err(|error| Error::unavailable(format!("no thread: {error}")))?;
        Ok(Subscription { running, thread })
    }

    /// Delivers one reminder of each user that has one due, and says whether there were any. Each
    /// is taken only when its turn comes, so that no lease runs out in a queue.
    fn deliver_round(
        &self,
        lease: Duration,
        stopped: &Receiver<()>,
        handle: &mut impl FnMut(&Delivery) -> bool,
    ) -> Result<bool> {
        let mut any = false;
        for (partition, marked) in markers::due(self.shared()?)? {
            if stopped.try_recv() == Err(TryRecvError::Disconnected) {
                break;
            }
            let delivered = self.take_from(partition, &marked, lease, 1).and_then(|mut taken| {
                let Some(delivery) = taken.pop() else { return Ok(false) };
                if catch_unwind(AssertUnwindSafe(|| handle(&delivery))).unwrap_or(false)
                    && let Some(user) = self.owner_of(partition)?
                {
                    unless_gone(user.acknowledge(delivery.id))?;
                }
                Ok(true)
            });
            any |= self.or_warn(delivered);
        }
        Ok(any)
    }

    fn or_warn(&self, delivered: Result<bool>) -> bool {
        if let (Err(error), Ok(shared)) = (&delivered, self.shared()) {
            shared.warn(format!("a reminder was not delivered: {error}"));
        }
        delivered.unwrap_or(false)
    }
}
