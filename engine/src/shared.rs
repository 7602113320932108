//! What every handle on a store shares within one process.

use std::collections::HashSet;
use std::sync::Arc;

use crossbeam_channel::Sender;
use mnemolog_events::{Timestamp, time};
use mnemolog_wal::{Backend, Guard, Head, Lock, PartitionId};
use parking_lot::Mutex;

use crate::location::{self, Location};
use crate::partition::Cache;
use crate::settings::SettingsLog;
use crate::{Builder, Error, Result};

/// Past this many distinct warnings, the earlier ones may be told again.
const REMEMBERED_WARNINGS: usize = 256;

pub(crate) struct Shared {
    pub options: Builder,
    pub location: Location,
    pub cache: Cache,
    pub settings: SettingsLog,
    wake: Sender<()>,
    warned: Mutex<HashSet<String>>,
}

impl Shared {
    pub fn open(options: Builder, wake: Sender<()>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            location: location::open(&options)?,
            cache: Cache::new(options.cache_bytes),
            settings: SettingsLog::default(),
            wake,
            warned: Mutex::default(),
            options,
        }))
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.location.backend
    }

    pub fn now(&self) -> Timestamp {
        time::from_micros(self.options.log.clock.now())
    }

    /// A fresh, unguessable name of 32 hexadecimal digits.
    pub fn random_name(&self) -> Result<String> {
        let mut bytes = [0; 16];
        let filled = self.options.log.random.fill(&mut bytes);
        filled.map_err(|error| Error::unavailable(format!("no randomness: {error}")))?;
        Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
    }

    pub fn is_read_only(&self) -> bool {
        self.options.log.read_only
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.is_read_only() {
            return Err(Error::invalid("the store was opened read-only"));
        }
        Ok(())
    }

    pub fn lock(&self, partition: PartitionId) -> Result<Guard> {
        Ok(self.backend().lock(Lock::Partition(partition), self.options.lock_timeout)?)
    }

    /// A log's true head, after dealing with whatever a crash left. The caller holds its lock.
    pub fn recover(&self, partition: PartitionId) -> Result<Head> {
        let head = self.backend().recover(partition);
        for finding in self.backend().take_findings() {
            self.warn(finding.message);
        }
        Ok(head?)
    }

    /// Like [`Self::recover`], for a caller that holds no lock.
    pub fn settled_head(&self, partition: PartitionId) -> Result<Head> {
        let _lock = self.lock(partition)?;
        self.recover(partition)
    }

    /// Tells this process's compaction thread that there is work.
    pub fn wake(&self) {
        // Full means already woken, and disconnected that there is no thread.
        let _ = self.wake.try_send(());
    }

    /// Tells the user, once, of something that does not fail their call.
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
        if let Some(handler) = &self.options.on_warning {
            handler(&message);
        }
    }
}
