//! Which partition needs which job, and when. It holds no user data, and a sweep rebuilds it.

use mnemolog_wal::{Head, PartitionId};

use super::jobs::Job;
use super::queue_store::QueueStore;
use crate::base::Result;

/// `job, time, partition`: the queue of each job, in order of time.
const QUEUE: u8 = 0;
/// `job, partition` to `time, failures`.
const ENTRY: u8 = 1;
/// `partition` to its head when its jobs were last planned.
const SEEN: u8 = 2;
/// The time of the last sweep.
const SWEPT: u8 = 3;

pub(super) struct JobQueue(pub QueueStore);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    /// In microseconds since the Unix epoch.
    pub due: i64,
    /// How often the job has failed in a row.
    pub failures: u8,
}

impl JobQueue {
    pub fn slot(&self, job: Job, partition: PartitionId) -> Result<Option<Slot>> {
        let parse = |value: Vec<u8>| {
            let (due, failures) = value.split_first_chunk()?;
            Some(Slot { due: i64::from_be_bytes(*due), failures: *failures.first()? })
        };
        Ok(self.0.get(&entry_key(job, partition))?.and_then(parse))
    }

    /// Sets when a job is next due, or with `None` that it is not.
    pub fn set(&mut self, job: Job, partition: PartitionId, slot: Option<Slot>) -> Result<()> {
        let slot = slot.map(|slot| Slot { due: slot.due.max(0), ..slot });
        let old = self.slot(job, partition)?;
        if old == slot {
            return Ok(());
        }
        if let Some(slot) = slot {
            self.0.put(&queue_key(job, slot.due, partition), Some(&[]))?;
        }
        if let Some(old) = old.filter(|old| slot.is_none_or(|slot| slot.due != old.due)) {
            self.0.put(&queue_key(job, old.due, partition), None)?;
        }
        let value = slot.map(|slot| [&slot.due.to_be_bytes()[..], &[slot.failures]].concat());
        self.0.put(&entry_key(job, partition), value.as_deref())
    }

    /// The head of one job's queue: when it is due, and for whom.
    pub fn first(&mut self, job: Job) -> Result<Option<(i64, PartitionId)>> {
        while let Some(key) = self.0.first(&[QUEUE, job as u8])? {
            let parse = || {
                let (due, partition) = key.get(2..)?.split_first_chunk()?;
                let partition = PartitionId(u128::from_be_bytes(partition.try_into().ok()?));
                Some((i64::from_be_bytes(*due), partition))
            };
            if let Some((due, partition)) = parse() {
                // A crash may have come between the writes of `set`.
                if self.slot(job, partition)?.is_none_or(|slot| slot.due != due) {
                    self.set(job, partition, Some(Slot { due, failures: 0 }))?;
                }
                return Ok(Some((due, partition)));
            }
            self.0.put(&key, None)?;
        }
        Ok(None)
    }

    pub fn has_seen(&self, head: &Head) -> Result<bool> {
        Ok(self.0.get(&seen_key(head.partition))?.is_some_and(|seen| seen == position(head)))
    }

    pub fn note_seen(&mut self, head: &Head) -> Result<()> {
        self.0.put(&seen_key(head.partition), Some(&position(head)))
    }

    pub fn remove_partition(&mut self, partition: PartitionId) -> Result<()> {
        for job in Job::WORK.into_iter().chain([Job::PlanJobs]) {
            self.set(job, partition, None)?;
        }
        self.0.put(&seen_key(partition), None)
    }

    pub fn last_sweep(&self) -> Result<Option<i64>> {
        Ok(self.0.get(&[SWEPT])?.and_then(|it| it.try_into().ok()).map(i64::from_be_bytes))
    }

    pub fn note_sweep(&mut self, at: i64) -> Result<()> {
        self.0.put(&[SWEPT], Some(&at.to_be_bytes()))
    }
}

fn queue_key(job: Job, due: i64, partition: PartitionId) -> Vec<u8> {
    [&[QUEUE, job as u8][..], &due.to_be_bytes(), &partition.0.to_be_bytes()].concat()
}

fn entry_key(job: Job, partition: PartitionId) -> Vec<u8> {
    [&[ENTRY, job as u8][..], &partition.0.to_be_bytes()].concat()
}

fn seen_key(partition: PartitionId) -> Vec<u8> {
    [&[SEEN][..], &partition.0.to_be_bytes()].concat()
}

fn position(head: &Head) -> Vec<u8> {
    [&head.generation.to_be_bytes()[..], &head.seq.0.to_be_bytes()].concat()
}
