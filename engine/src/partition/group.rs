//! Requests of one kind that a single thread serves together.
//!
//! It suits requests that are plain data, and saves their threads a turn each at the log.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::base::{Error, Result};

/// A queue of requests, served in batches by whichever of their threads comes first.
pub(crate) struct Group<Request, Reply> {
    queue: Mutex<Queue<Request, Reply>>,
    served: Condvar,
}

struct Queue<Request, Reply> {
    waiting: Vec<(u64, Request)>,
    replies: HashMap<u64, Result<Reply>>,
    tickets: u64,
    /// Whether a round has begun that has not yet taken the waiting requests.
    serving: bool,
}

impl<Request, Reply> Queue<Request, Reply> {
    /// Takes a request back, unless a round has it already.
    fn withdraw(&mut self, ticket: u64) -> bool {
        let place = self.waiting.iter().position(|(it, _)| *it == ticket);
        place.map(|place| self.waiting.remove(place)).is_some()
    }
}

impl<Request, Reply> Default for Group<Request, Reply> {
    fn default() -> Self {
        let queue =
            Queue { waiting: Vec::new(), replies: HashMap::new(), tickets: 0, serving: false };
        Self { queue: Mutex::new(queue), served: Condvar::new() }
    }
}

impl<Request, Reply> Group<Request, Reply> {
    /// Gets a reply to the request, or `Busy` if no round has taken it up within `timeout`.
    ///
    /// `serve` gets what is left of the timeout. It gives a reply for each of the round's
    /// requests, or fails all.
    pub fn submit(
        &self,
        request: Request,
        timeout: Duration,
        serve: impl FnOnce(&Round<'_, Request, Reply>, Duration) -> Result<Vec<Result<Reply>>>,
    ) -> Result<Reply> {
        let (start, mut queue) = (Instant::now(), self.queue.lock());
        let left = || timeout.saturating_sub(start.elapsed());
        queue.tickets += 1;
        let ticket = queue.tickets;
        queue.waiting.push((ticket, request));
        loop {
            if let Some(reply) = queue.replies.remove(&ticket) {
                return reply;
            } else if !queue.serving && queue.waiting.iter().any(|(it, _)| *it == ticket) {
                break;
            } else if !left().is_zero() {
                self.served.wait_for(&mut queue, left());
            } else if queue.withdraw(ticket) {
                return Err(Error::busy(timeout));
            } else {
                self.served.wait(&mut queue);
            }
        }
        queue.serving = true;
        drop(queue);
        let (taken, outcome) = (OnceCell::new(), Err(Error::interrupted()));
        let mut round = Round { group: self, leader: ticket, taken, outcome };
        round.outcome = serve(&round, left());
        drop(round);
        self.queue.lock().replies.remove(&ticket).unwrap_or_else(|| Err(Error::interrupted()))
    }
}

/// Hands out a batch's replies when dropped, so that not even a panic leaves a thread waiting.
pub(crate) struct Round<'a, Request, Reply> {
    group: &'a Group<Request, Reply>,
    leader: u64,
    taken: OnceCell<(Vec<u64>, Vec<Request>)>,
    outcome: Result<Vec<Result<Reply>>>,
}

impl<Request, Reply> Round<'_, Request, Reply> {
    /// The requests that were waiting at the first call. Make it once the lock is held, so that
    /// until then each thread can give up at its own timeout. Later ones start the next round.
    pub fn requests(&self) -> &[Request] {
        let take = || {
            let mut queue = self.group.queue.lock();
            queue.serving = false;
            queue.waiting.drain(..).unzip()
        };
        &self.taken.get_or_init(take).1
    }
}

impl<Request, Reply> Drop for Round<'_, Request, Reply> {
    fn drop(&mut self) {
        let mut queue = self.group.queue.lock();
        queue.withdraw(self.leader);
        let own = std::slice::from_ref(&self.leader);
        let tickets = self.taken.get().map_or(own, |(tickets, _)| tickets).iter().copied();
        match &mut self.outcome {
            Ok(replies) => queue.replies.extend(tickets.zip(replies.drain(..))),
            Err(error) => queue.replies.extend(tickets.map(|it| (it, Err(error.clone())))),
        }
        if self.taken.get().is_none() {
            queue.serving = false;
        }
        self.group.served.notify_all();
    }
}
