//! The compaction thread. It works in runs, and holds the compactor lock and the job queue only
//! during one. So an idle process keeps nobody out, and one with other models gets its turn.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, select};
use mnemolog_wal::{self as wal, Lock, MarkerDir};
use parking_lot::Mutex;

use super::queue::JobQueue;
use super::queue_store::QueueStore;
use super::run::WorkerRun;
use crate::base::{Error, ErrorKind, Result};
use crate::embed;
use crate::partition::Logs;

/// Lets a burst of writes finish, so that they share one marker and one planning of jobs.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// A run ends after this long with no work...
const IDLE_LIMIT: Duration = Duration::from_secs(3);
/// ...or this long in all.
const LONGEST_RUN: Duration = Duration::from_secs(60);
/// How often an idle process looks at the job queue, for what others have left on it.
const IDLE_POLL: Duration = Duration::from_secs(60);
/// How long a drop waits for a model's call to return.
const DROP_DEADLINE: Duration = Duration::from_secs(2);

/// The owner's end of the thread. Dropping it stops the thread.
pub(crate) struct CompactionThread {
    stopping: Arc<AtomicBool>,
    /// Dropped to interrupt the thread's waits.
    running: Mutex<Option<Sender<()>>>,
    /// Disconnected when the thread has let go of everything.
    finished: Receiver<()>,
}

impl CompactionThread {
    pub fn spawn(logs: Arc<Logs>, woken: Receiver<()>) -> Result<Self> {
        let stopping = Arc::new(AtomicBool::new(false));
        let (running, stopped) = crossbeam_channel::bounded(0);
        let (finishing, finished) = crossbeam_channel::bounded(0);
        let mut state = Thread {
            logs,
            stopping: Arc::clone(&stopping),
            stopped,
            woken,
            in_memory: JobQueue(QueueStore::Memory(BTreeMap::new())),
        };
        let spawned = thread::Builder::new().name("mnemolog-upkeep".into()).spawn(move || {
            state.run();
            drop(state);
            drop(finishing);
        });
        spawned
            .map_err(|error| Error::wrap(ErrorKind::Unavailable, "the compaction thread", error))?;
        Ok(Self { stopping, running: Mutex::new(Some(running)), finished })
    }

    /// Says whether the thread stopped by the deadline.
    pub fn stop(&self, deadline: Duration) -> bool {
        self.stopping.store(true, Ordering::Relaxed);
        self.running.lock().take();
        self.finished.recv_timeout(deadline) == Err(RecvTimeoutError::Disconnected)
    }
}

impl Drop for CompactionThread {
    fn drop(&mut self) {
        // After `close`, the caller has waited as long as they wished to.
        if !self.stopping.load(Ordering::Relaxed) {
            self.stop(DROP_DEADLINE);
        }
    }
}

struct Thread {
    logs: Arc<Logs>,
    stopping: Arc<AtomicBool>,
    stopped: Receiver<()>,
    woken: Receiver<()>,
    /// Stands in where sled cannot be used. What it loses at exit, a later sweep finds.
    in_memory: JobQueue,
}

impl Thread {
    fn run(&mut self) {
        let poll = self.logs.storage().location.poll;
        let mut next_run = Instant::now();
        self.fetch_model();
        #[cfg(feature = "s3")]
        let mut leases = super::leases::LeaseScheduler::join();
        self.pause(DEBOUNCE);
        while !self.is_stopping() {
            #[cfg(feature = "s3")]
            leases.take_turn_if_due(&self.logs, &self.stopping);
            if Instant::now() >= next_run || self.is_marked() {
                match self.run_once() {
                    Ok(Some(rest)) => next_run = Instant::now() + rest,
                    Ok(None) => {}
                    Err(error) => {
                        self.logs.storage().report_failure("upkeep", &error);
                        self.pause(IDLE_LIMIT + poll);
                    }
                }
            }
            wait_for_work(&self.stopped, &self.woken, poll);
        }
    }

    /// Says how long it is until the next job, or `None` if another process is at work.
    fn run_once(&mut self) -> Result<Option<Duration>> {
        let storage = self.logs.storage();
        let lock = match storage.backend().lock(Lock::Compactor, Duration::ZERO) {
            Err(wal::Error::Busy(_)) => return Ok(None),
            lock => lock?,
        };
        let _span = tracing::debug_span!("run").entered();
        let mut on_disk =
            storage.location.job_queue.as_deref().and_then(QueueStore::on_disk).map(JobQueue);
        let sweeps = on_disk.is_some();
        let queue = on_disk.as_mut().unwrap_or(&mut self.in_memory);
        let mut run = WorkerRun { logs: &self.logs, queue, stopping: &self.stopping };
        if sweeps {
            run.sweep()?;
        }
        let started = Instant::now();
        let mut last_work = started;
        let mut rest = Duration::ZERO;
        while !self.stopping.load(Ordering::Relaxed) && started.elapsed() < LONGEST_RUN {
            if run.round()? {
                last_work = Instant::now();
            }
            let wait = run.next()?.map(|(due, ..)| due - storage.config.log.clock.now());
            rest = wait.map_or(IDLE_POLL, |it| Duration::from_micros(it.max(0).unsigned_abs()));
            if last_work.elapsed() >= IDLE_LIMIT {
                break;
            }
            wait_for_work(&self.stopped, &self.woken, rest.min(storage.location.poll));
        }
        run.queue.0.flush()?;
        drop((on_disk, lock));
        if started.elapsed() >= LONGEST_RUN {
            // Long enough for every process that waits to have looked once.
            self.pause(storage.location.poll + DEBOUNCE);
        }
        Ok(Some(rest.min(IDLE_POLL)))
    }

    /// Callers who do not wait for a download leave it to this thread, even if they only read.
    fn fetch_model(&self) {
        if !self.logs.storage().config.wait_for_model
            && let Ok(Some(embedder)) = embed::embedder(self.logs.storage())
            && !embedder.is_ready()
            && let Err(error) = embedder.embed_query("ready")
        {
            self.logs.storage().report_failure("embed", &error.into());
        }
    }

    fn is_marked(&self) -> bool {
        self.logs
            .storage()
            .backend()
            .markers(MarkerDir::Inbox)
            .is_ok_and(|markers| !markers.is_empty())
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
            let _ = stopped.recv_timeout(DEBOUNCE);
            let _ = woken.try_recv();
        }
        default(at_most) => {}
    }
}
