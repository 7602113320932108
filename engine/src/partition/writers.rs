//! Group commit: the writes that wait for one log, and whose turn it is.
//!
//! The first in the queue *leads*: it takes the locks, and commits. Before it does, it passes its
//! frame along the queue. Each write adds to the frame on its own thread, so it can borrow from its
//! caller, and a panic stays with the caller whose it is.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::shared_frame::SharedFrame;

#[derive(Default)]
pub(super) struct Writers {
    queue: Mutex<Queue>,
    /// Wakes the leader.
    frame_is_back: Condvar,
}

#[derive(Default)]
struct Queue {
    /// What wakes each waiting thread, in the order of their arrival.
    waiting: VecDeque<Arc<Condvar>>,
    has_leader: bool,
    /// A frame for the first in the queue.
    offered: Option<Box<SharedFrame>>,
    /// A frame for the leader to commit.
    returned: Option<Box<SharedFrame>>,
}

pub(super) enum Turn<'a> {
    Lead(Leader<'a>),
    Follow(Follower<'a>),
}

impl Writers {
    /// Waits to lead or to be offered a frame, for at most `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<Turn<'_>> {
        let (start, woken) = (Instant::now(), Arc::new(Condvar::new()));
        let mut queue = self.queue.lock();
        queue.waiting.push_back(Arc::clone(&woken));
        loop {
            let is_first = queue.waiting.front().is_some_and(|it| Arc::ptr_eq(it, &woken));
            if is_first && (!queue.has_leader || queue.offered.is_some()) {
                queue.waiting.pop_front();
                queue.has_leader = true;
                return Some(match queue.offered.take() {
                    None => Turn::Lead(Leader(self)),
                    frame => Turn::Follow(Follower { writers: self, frame }),
                });
            }
            let left = timeout.saturating_sub(start.elapsed());
            if left.is_zero() {
                queue.waiting.retain(|it| !Arc::ptr_eq(it, &woken));
                return None;
            }
            woken.wait_for(&mut queue, left);
        }
    }

    fn pass_on(&self, frame: Box<SharedFrame>) {
        let queue = &mut *self.queue.lock();
        match queue.waiting.front() {
            Some(next) if frame.has_room() => {
                queue.offered = Some(frame);
                next.notify_one();
            }
            _ => {
                queue.returned = Some(frame);
                self.frame_is_back.notify_one();
            }
        }
    }
}

/// The turn to commit, which goes to the next in the queue when this is dropped.
pub(super) struct Leader<'a>(&'a Writers);

impl Leader<'_> {
    pub fn has_followers(&self) -> bool {
        !self.0.queue.lock().waiting.is_empty()
    }

    /// Lets the waiting writes add to the frame, until none is left or it is full.
    pub fn share(&self, frame: SharedFrame) -> SharedFrame {
        self.0.pass_on(Box::new(frame));
        let mut queue = self.0.queue.lock();
        loop {
            match queue.returned.take() {
                Some(frame) => return *frame,
                None => self.0.frame_is_back.wait(&mut queue),
            }
        }
    }
}

impl Drop for Leader<'_> {
    fn drop(&mut self) {
        let mut queue = self.0.queue.lock();
        queue.has_leader = false;
        if let Some(next) = queue.waiting.front() {
            next.notify_one();
        }
    }
}

/// A turn at the leader's frame, which is passed on when this is dropped, even by a panic.
pub(super) struct Follower<'a> {
    writers: &'a Writers,
    frame: Option<Box<SharedFrame>>,
}

impl Follower<'_> {
    pub fn with_frame<T>(mut self, add: impl FnOnce(&mut SharedFrame) -> T) -> Option<T> {
        self.frame.as_deref_mut().map(add)
    }
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        if let Some(frame) = self.frame.take() {
            self.writers.pass_on(frame);
        }
    }
}
