//! A file system, a clock and randomness that a test owns. One seed replays a run.

mod disk;
mod fs;
mod sharing;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

pub use self::fs::SimFs;
use crate::{Clock, Random};

/// A clock that moves only when it is told to.
#[derive(Debug)]
pub struct SimClock(AtomicI64);

impl SimClock {
    /// A clock at the start of 2026.
    pub fn new() -> Arc<Self> {
        Arc::new(Self(AtomicI64::new(1_767_225_600_000_000)))
    }

    /// Sets the time, in microseconds since the Unix epoch.
    pub fn set(&self, now: i64) {
        self.0.store(now, Ordering::SeqCst);
    }

    /// Moves the time on.
    pub fn advance(&self, by: Duration) {
        self.0.fetch_add(by.as_micros() as i64, Ordering::SeqCst);
    }
}

impl Clock for SimClock {
    fn now(&self) -> i64 {
        self.0.load(Ordering::SeqCst)
    }
}

/// Bytes that follow from a seed. Share one between a store's handles, or their ids collide.
#[derive(Debug)]
pub struct SimRandom(Mutex<fastrand::Rng>);

impl SimRandom {
    /// The generator for this seed.
    pub fn new(seed: u64) -> Arc<Self> {
        Arc::new(Self(Mutex::new(fastrand::Rng::with_seed(seed))))
    }
}

impl Random for SimRandom {
    fn fill(&self, buffer: &mut [u8]) -> io::Result<()> {
        self.0.lock().fill(buffer);
        Ok(())
    }
}
