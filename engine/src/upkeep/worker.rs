//! The compaction thread. It works in shifts, and holds the compactor lock and the agenda only
//! during one. So an idle process keeps nobody out, and one with other models gets its turn.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, select};
use mnemolog_wal::{self as wal, Lock, MarkerDir};
use parking_lot::Mutex;

use super::agenda::Agenda;
use super::shelf::Shelf;
use super::shift::Shift;
use crate::shared::Shared;
use crate::{Error, Result, Store};

/// Lets a burst of writes finish, so that they share one marker and one survey.
const SETTLE: Duration = Duration::from_millis(200);
/// A shift ends after this long with no work...
const LINGER: Duration = Duration::from_secs(3);
/// ...or this long in all.
const LONGEST_SHIFT: Duration = Duration::from_secs(60);
/// How often an idle process looks at the agenda, for what others have left on it.
const LOOK_IN_EVERY: Duration = Duration::from_secs(60);
/// How long a drop waits for a model's call to return.
const DROP_DEADLINE: Duration = Duration::from_secs(2);

/// The owner's end of the thread. Dropping it stops the thread.
pub(crate) struct Worker {
    stopping: Arc<AtomicBool>,
    /// Dropped to interrupt the thread's waits.
    running: Mutex<Option<Sender<()>>>,
    /// Disconnected when the thread has let go of everything.
    finished: Receiver<()>,
}

impl Worker {
    pub fn spawn(shared: Arc<Shared>, woken: Receiver<()>) -> Result<Self> {
        let stopping = Arc::new(AtomicBool::new(false));
        let (running, stopped) = crossbeam_channel::bounded(0);
        let (finishing, finished) = crossbeam_channel::bounded(0);
        let mut state = Thread {
            store: Store::unattended(Arc::clone(&shared)),
            shared,
            stopping: Arc::clone(&stopping),
            stopped,
            woken,
            in_memory: Agenda(Shelf::Memory(BTreeMap::new())),
        };
        let spawned = thread::Builder::new().name("mnemolog-upkeep".into()).spawn(move || {
            state.run();
            drop(state);
            drop(finishing);
        });
        spawned.map_err(|error| Error::unavailable(format!("the compaction thread: {error}")))?;
        Ok(Self { stopping, running: Mutex::new(Some(running)), finished })
    }

    /// Says whether the thread stopped by the deadline.
    pub fn stop(&self, deadline: Duration) -> bool {
        self.stopping.store(true, Ordering::Relaxed);
        self.running.lock().take();
        self.finished.recv_timeout(deadline) == Err(RecvTimeoutError::Disconnected)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // After `close`, the caller has waited as long as they wished to.
        if !self.stopping.load(Ordering::Relaxed) {
            self.stop(DROP_DEADLINE);
        }
    }
}

struct Thread {
    store: Store,
    shared: Arc<Shared>,
    stopping: Arc<AtomicBool>,
    stopped: Receiver<()>,
    woken: Receiver<()>,
    /// Stands in where sled cannot be used. What it loses at exit, a later sweep finds.
    in_memory: Agenda,
}

impl Thread {
    fn run(&mut self) {
        let poll = self.shared.location.poll;
        let mut next_shift = Instant::now();
        self.fetch_model();
        #[cfg(feature = "s3")]
        let mut rota = super::rota::Rota::join();
        self.pause(SETTLE);
        while !self.is_stopping() {
            #[cfg(feature = "s3")]
            rota.take_turn_if_due(&self.store, &self.shared, &self.stopping);
            if Instant::now() >= next_shift || self.is_marked() {
                match self.shift() {
                    Ok(Some(rest)) => next_shift = Instant::now() + rest,
                    Ok(None) => {}
                    Err(error) => {
                        self.shared.report_failure("upkeep", &error);
                        self.pause(LINGER + poll);
                    }
                }
            }
            wait_for_work(&self.stopped, &self.woken, poll);
        }
    }

    /// Says how long it is until the next job, or `None` if another process is at work.
    fn shift(&mut self) -> Result<Option<Duration>> {
        let shared = Arc::clone(&self.shared);
        let lock = match shared.backend().lock(Lock::Compactor, Duration::ZERO) {
            Err(wal::Error::Busy(_)) => return Ok(None),
            lock => lock?,
        };
        let _span = tracing::debug_span!("shift").entered();
        let mut on_disk = shared.location.agenda.as_deref().and_then(Shelf::on_disk).map(Agenda);
        let sweeps = on_disk.is_some();
        let agenda = on_disk.as_mut().unwrap_or(&mut self.in_memory);
        let mut shift =
            Shift { store: &self.store, shared: &shared, agenda, stopping: &self.stopping };
        if sweeps {
            shift.sweep()?;
        }
        let started = Instant::now();
        let mut last_work = started;
        let mut rest = Duration::ZERO;
        while !self.stopping.load(Ordering::Relaxed) && started.elapsed() < LONGEST_SHIFT {
            if shift.round()? {
                last_work = Instant::now();
            }
            let wait = shift.next()?.map(|(due, ..)| due - shared.options.log.clock.now());
            rest = wait.map_or(LOOK_IN_EVERY, |it| Duration::from_micros(it.max(0).unsigned_abs()));
            if last_work.elapsed() >= LINGER {
                break;
            }
            wait_for_work(&self.stopped, &self.woken, rest.min(shared.location.poll));
        }
        shift.agenda.0.flush()?;
        drop((on_disk, lock));
        if started.elapsed() >= LONGEST_SHIFT {
            // Long enough for every process that waits to have looked once.
            self.pause(shared.location.poll + SETTLE);
        }
        Ok(Some(rest.min(LOOK_IN_EVERY)))
    }

    /// Callers who do not wait for a download leave it to this thread, even if they only read.
    fn fetch_model(&self) {
        if !self.shared.options.wait_for_model
            && let Ok(Some(embedder)) = self.shared.embedder()
            && !embedder.is_ready()
            && let Err(error) = embedder.embed_query("ready")
        {
            self.shared.report_failure("embed", &error.into());
        }
    }

    fn is_marked(&self) -> bool {
        self.shared.backend().marks(MarkerDir::Inbox).is_ok_and(|markers| !markers.is_empty())
    }

    fn pause(&self, length: Duration) {
        let _ = self.stopped.recv_timeout(length);
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }
}

fn wait_for_work(stopped: &Receiver<()>, woken: &Receiver<()>, at_most: Duration) {
    select! {
        recv(stopped) -> _ => {}
        recv(woken) -> _ => {
            let _ = stopped.recv_timeout(SETTLE);
            let _ = woken.try_recv();
        }
        default(at_most) => {}
    }
}
