//! Group commit: threads that arrive during one sync share the next.

use std::collections::HashMap;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::base::{Error, ErrorKind, Result};

/// A queue of requests, served in batches by whichever of their threads comes first.
pub(crate) struct Group<Request, Reply> {
    queue: Mutex<Queue<Request, Reply>>,
    served: Condvar,
}

struct Queue<Request, Reply> {
    waiting: Vec<(u64, Request)>,
    replies: HashMap<u64, Result<Reply>>,
    tickets: u64,
    serving: bool,
}

impl<Request, Reply> Default for Group<Request, Reply> {
    fn default() -> Self {
        let queue =
            Queue { waiting: Vec::new(), replies: HashMap::new(), tickets: 0, serving: false };
        Self { queue: Mutex::new(queue), served: Condvar::new() }
    }
}

impl<Request, Reply> Group<Request, Reply> {
    /// Gets a reply to the request. `serve` gives one for each request of a batch, or fails all.
    pub fn submit(
        &self,
        request: Request,
        serve: impl FnOnce(&[Request]) -> Result<Vec<Result<Reply>>>,
    ) -> Result<Reply> {
        let mut queue = self.queue.lock();
        queue.tickets += 1;
        let ticket = queue.tickets;
        queue.waiting.push((ticket, request));
        loop {
            if let Some(reply) = queue.replies.remove(&ticket) {
                return reply;
            }
            if !queue.serving {
                break;
            }
            self.served.wait(&mut queue);
        }
        queue.serving = true;
        let (tickets, requests): (Vec<_>, Vec<_>) = queue.waiting.drain(..).unzip();
        let mut round = Round { group: self, queue, tickets, outcome: Err(interrupted()) };
        round.outcome = MutexGuard::unlocked(&mut round.queue, || serve(&requests));
        drop(round);
        self.queue.lock().replies.remove(&ticket).unwrap_or_else(|| Err(interrupted()))
    }
}

/// Hands out a batch's replies when dropped, so that not even a panic leaves a thread waiting.
struct Round<'a, Request, Reply> {
    group: &'a Group<Request, Reply>,
    queue: MutexGuard<'a, Queue<Request, Reply>>,
    tickets: Vec<u64>,
    outcome: Result<Vec<Result<Reply>>>,
}

impl<Request, Reply> Drop for Round<'_, Request, Reply> {
    fn drop(&mut self) {
        let tickets = self.tickets.drain(..);
        match &mut self.outcome {
            Ok(replies) => self.queue.replies.extend(tickets.zip(replies.drain(..))),
            Err(error) => self.queue.replies.extend(tickets.map(|it| (it, Err(error.clone())))),
        }
        self.queue.serving = false;
        self.group.served.notify_all();
    }
}

fn interrupted() -> Error {
    Error::new(ErrorKind::OutcomeUnknown, "the commit was interrupted")
}
