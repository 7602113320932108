//! An open store, below the level of users' views: its back end, clock and locks, its settings,
//! and its ledger of erasures.

mod callers;
mod journal;
#[cfg(feature = "encryption")]
pub(crate) mod keys;
pub(crate) mod ledger;
pub(crate) mod location;
mod settings;

use std::collections::HashSet;

use crossbeam_channel::Sender;
use mnemolog_events::{Timestamp, time};
use mnemolog_wal::{self as wal, Backend, Durability, Guard, Head, Lock, MarkerDir, PartitionId};
use parking_lot::Mutex;

use crate::base::{Config, Error, ErrorKind, Result};
use callers::Callers;
use location::Location;
#[cfg(feature = "encryption")]
pub(crate) use settings::FAILURE_RECORD;
pub use settings::Failure;
pub(crate) use settings::Settings;
use settings::SettingsLog;

/// Past this many distinct warnings, the earlier ones may be repeated.
const REMEMBERED_WARNINGS: usize = 256;

pub(crate) struct Storage {
    pub config: Config,
    pub location: Location,
    pub callers: Callers,
    settings: SettingsLog,
    wake: Sender<()>,
    warned: Mutex<HashSet<String>>,
}

impl Storage {
    pub fn open(config: Config, wake: Sender<()>) -> Result<Self> {
        Ok(Self {
            location: location::open(&config)?,
            callers: Callers::new(),
            settings: SettingsLog::default(),
            wake,
            warned: Mutex::default(),
            config,
        })
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.location.backend
    }

    pub fn now(&self) -> Timestamp {
        time::from_micros(self.config.log.clock.now())
    }

    /// A fresh, unguessable name of 32 hexadecimal digits.
    pub fn random_name(&self) -> Result<String> {
        let mut bytes = [0; 16];
        let filled = self.config.log.random.fill(&mut bytes);
        filled.map_err(|error| Error::wrap(ErrorKind::Unavailable, "no randomness", error))?;
        Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
    }

    pub fn is_read_only(&self) -> bool {
        self.config.log.read_only
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.is_read_only() {
            return Err(Error::invalid("the store was opened read-only"));
        }
        Ok(())
    }

    pub fn lock(&self, partition: PartitionId) -> Result<Guard> {
        Ok(self.backend().lock(Lock::Partition(partition), self.config.lock_timeout)?)
    }

    /// How durable this process's ordinary writes are.
    pub fn durability(&self) -> Durability {
        let is_relaxed = self.config.relaxed_durability && !self.location.is_remote;
        if is_relaxed { Durability::Relaxed } else { Durability::Strict }
    }

    /// A log's true head, after dealing with whatever a crash left. The log is then durable up to
    /// it. The caller holds its lock.
    pub fn recover(&self, partition: PartitionId) -> Result<Head> {
        self.with_warnings(self.backend().recover(partition))
    }

    /// Like [`Self::recover`], which must have run before, but relaxed commits stay unsynced.
    pub fn resume(&self, partition: PartitionId) -> Result<Head> {
        self.with_warnings(self.backend().resume(partition))
    }

    fn with_warnings(&self, head: wal::Result<Head>) -> Result<Head> {
        for finding in self.backend().take_findings() {
            self.warn(finding.message);
        }
        Ok(head?)
    }

    /// Like [`Self::recover`], for a caller that holds no lock.
    pub fn recovered_head(&self, partition: PartitionId) -> Result<Head> {
        let _lock = self.lock(partition)?;
        self.recover(partition)
    }

    /// Runs a step of an erasure. If the disk is full, the store's reserve is freed for it.
    pub fn with_reserve<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let mut outcome = None;
        self.backend().with_reserve(&mut || outcome = Some(step()));
        outcome.unwrap_or_else(step)
    }

    /// Clears what crashes left and restores lost names, with a warning for each.
    pub fn sweep(&self) -> Result<()> {
        self.backend().sweep()?.into_iter().for_each(|finding| self.warn(finding.message));
        Ok(())
    }

    /// Has the compaction thread look at every user again, as a change of settings requires.
    pub fn mark_all_changed(&self) -> Result<()> {
        for partition in self.backend().list()? {
            self.backend().mark(MarkerDir::Inbox, &partition.to_string())?;
        }
        self.wake();
        Ok(())
    }

    /// Tells this process's compaction thread that there is work.
    pub fn wake(&self) {
        // Full means already woken, and disconnected that there is no thread.
        let _ = self.wake.try_send(());
    }

    /// Warns the caller of something that does not fail their call. Each message is given once.
    pub fn warn(&self, message: String) {
        {
            let mut warned = self.warned.lock();
            if warned.len() == REMEMBERED_WARNINGS {
                warned.clear();
            }
            if !warned.insert(message.clone()) {
                return;
            }
        }
        tracing::warn!("{message}");
        if let Some(handler) = &self.config.on_warning {
            handler(&message);
        }
    }
}
