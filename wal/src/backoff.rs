//! Waiting for something that can only be polled.

use std::thread;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const MAX_PAUSE: Duration = Duration::from_millis(2);

/// Pauses between attempts, a little longer each time.
pub(crate) struct Backoff {
    start: Instant,
    limit: Duration,
    pause: Duration,
}

impl Backoff {
    pub fn new(limit: Duration) -> Self {
        Self { start: Instant::now(), limit, pause: FIRST_PAUSE }
    }

    /// Sleeps, unless the time is up. Says whether to try again.
    pub fn pause(&mut self) -> bool {
        let has_time = self.start.elapsed() < self.limit;
        if has_time {
            thread::sleep(self.pause);
            self.pause = MAX_PAUSE.min(self.pause * 3 / 2);
        }
        has_time
    }
}
