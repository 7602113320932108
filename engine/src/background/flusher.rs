//! The thread that bounds what a power cut can take from a process with relaxed durability.
//!
//! The compaction thread cannot: it may be off, busy, or another process's.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender};

use crate::base::{Error, ErrorKind, Result};
use crate::partition::Logs;

const FLUSH_EVERY: Duration = Duration::from_secs(1);

/// The owner's end of the thread. Dropping it flushes once more, and stops the thread.
pub(crate) struct Flusher {
    logs: Arc<Logs>,
    _running: Sender<()>,
}

impl Flusher {
    pub fn spawn(logs: Arc<Logs>) -> Result<Self> {
        let (running, stopped) = crossbeam_channel::bounded(0);
        // A simulation makes every call on its files itself.
        if !logs.storage().config.simulated {
            let logs = Arc::clone(&logs);
            let spawned = thread::Builder::new().name("mnemolog-flush".into()).spawn(move || {
                while stopped.recv_timeout(FLUSH_EVERY) == Err(RecvTimeoutError::Timeout) {
                    flush(&logs);
                }
            });
            spawned
                .map_err(|error| Error::wrap(ErrorKind::Unavailable, "the flush thread", error))?;
        }
        Ok(Self { logs, _running: running })
    }
}

impl Drop for Flusher {
    fn drop(&mut self) {
        flush(&self.logs);
    }
}

fn flush(logs: &Logs) {
    if let Err(error) = logs.flush() {
        logs.storage().warn(format!("some writes are not yet durable: {error}"));
    }
}
