//! The threads for the jobs that call a model.
//!
//! A model can be slow, or hang. So the compaction thread never calls one: it hands those jobs to
//! one worker for the embedder and one for the chat model, and goes on purging and indexing.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::{self, Scope};

use crossbeam_channel::{Receiver, Sender};
use mnemolog_wal::{Head, PartitionId};

use super::jobs::Job;
use crate::base::{Error, ErrorKind, Next, Result, TimeSlice, unless_gone};
use crate::embed;
use crate::partition::Logs;

/// Consolidation embeds the facts that it learns, so it shares the embedder's worker.
const EMBEDDER_JOBS: &[Job] = &[Job::Embed, Job::Consolidate];
const CHAT_JOBS: &[Job] = &[Job::Chat];

pub(super) struct ModelWorkers {
    workers: Vec<Worker>,
    pub finished: Receiver<Finished>,
}

/// The compaction thread's end of one worker. Dropping it ends the worker, after its current job.
struct Worker {
    jobs: &'static [Job],
    tasks: Sender<(Job, PartitionId)>,
    is_busy: bool,
}

/// How a job went. A failure has been reported already.
pub(super) struct Finished {
    pub job: Job,
    pub partition: PartitionId,
    /// The log's head when the job began. The job may have missed any later record.
    pub began_at: Option<Head>,
    /// `None` if the user was erased.
    pub outcome: Result<Option<Next>>,
}

impl ModelWorkers {
    pub fn spawn<'scope>(
        scope: &'scope Scope<'scope, '_>,
        logs: &'scope Logs,
        stopping: &'scope Arc<AtomicBool>,
    ) -> Result<Self> {
        let (report, finished) = crossbeam_channel::unbounded();
        let chat = logs.storage().config.chat.as_ref().map(|_| ("mnemolog-chat", CHAT_JOBS));
        let mut workers = Vec::new();
        for (name, jobs) in [("mnemolog-embed", EMBEDDER_JOBS)].into_iter().chain(chat) {
            let (tasks, waiting) = crossbeam_channel::bounded(1);
            let report = report.clone();
            spawn(scope, name, move || {
                if jobs == EMBEDDER_JOBS {
                    fetch_model(logs);
                }
                for (job, partition) in waiting {
                    // Nobody listens once the compaction thread has stopped.
                    let _ = report.send(run(logs, job, partition, stopping));
                }
            })?;
            workers.push(Worker { jobs, tasks, is_busy: false });
        }
        Ok(Self { workers, finished })
    }

    /// Whether the job's worker is still at another. A job that needs no worker never waits.
    pub fn is_busy(&self, job: Job) -> bool {
        self.workers.iter().any(|worker| worker.is_busy && worker.jobs.contains(&job))
    }

    pub fn any_busy(&self) -> bool {
        self.workers.iter().any(|worker| worker.is_busy)
    }

    /// Hands a job to its worker, which must not be busy.
    pub fn start(&mut self, job: Job, partition: PartitionId) -> Result<()> {
        let worker = self.worker_for(job).filter(|it| it.tasks.send((job, partition)).is_ok());
        worker.ok_or_else(|| Error::unavailable("a model's worker has stopped"))?.is_busy = true;
        Ok(())
    }

    /// Notes that the job's worker can take another.
    pub fn release(&mut self, job: Job) {
        if let Some(worker) = self.worker_for(job) {
            worker.is_busy = false;
        }
    }

    fn worker_for(&mut self, job: Job) -> Option<&mut Worker> {
        self.workers.iter_mut().find(|worker| worker.jobs.contains(&job))
    }
}

/// Starts a thread that does background work.
pub(super) fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() + Send + 'scope,
) -> Result<()> {
    let spawned = thread::Builder::new().name(name.into()).spawn_scoped(scope, || {
        #[cfg(feature = "s3")]
        super::leases::accept_stale_heads();
        work();
    });
    spawned.map(drop).map_err(|error| Error::wrap(ErrorKind::Unavailable, name, error))
}

fn run(logs: &Logs, job: Job, partition: PartitionId, stopping: &Arc<AtomicBool>) -> Finished {
    let mut began_at = None;
    let outcome = logs.owner_of(partition).and_then(|user| {
        let Some(user) = user else { return Ok(None) };
        began_at = user.read(|reader| Ok(reader.head().ok().copied()))?;
        unless_gone(job.run(&user, &TimeSlice::of(Job::SLICE, stopping)))
    });
    if let Err(error) = &outcome {
        logs.storage().report_failure(job.name(), error);
    }
    Finished { job, partition, began_at, outcome }
}

/// Callers who do not wait for a download leave it to this worker, even if they only read.
fn fetch_model(logs: &Logs) {
    let storage = logs.storage();
    if !storage.config.wait_for_model
        && let Err(error) = embed::load_model(storage)
    {
        storage.report_failure("embed", &error);
    }
}
