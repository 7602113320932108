//! Stores whose clock a test sets.

use std::sync::Arc;

use mnemolog::Builder;
use mnemolog::wal::{Options, SimClock};

use crate::world::{World, quiet, time};

#[derive(Clone)]
pub struct Clock(Arc<SimClock>);

impl Clock {
    pub fn at(now: &str) -> Self {
        let clock = Self(SimClock::new());
        clock.set(now);
        clock
    }

    pub fn set(&self, now: &str) {
        self.0.set(time(now).as_microsecond());
    }

    pub fn options(&self) -> Options {
        Options { clock: self.0.clone(), create: true, ..Options::default() }
    }

    pub fn builder(&self) -> Builder {
        quiet().simulate(self.options())
    }

    pub fn world(&self) -> World {
        World::with(self.builder())
    }
}
