//! One process's share of an open store, made anew in a child of `fork`.

use std::sync::Arc;

use mnemolog_wal::Durability;
use once_cell::race::OnceBox;

use crate::background::{CompactionThread, Flusher};
use crate::base::{Config, EmbedderChoice, Result};
use crate::embed;
use crate::ops::erasure;
use crate::partition::Logs;
use crate::storage::Storage;

/// A child of `fork` inherits its parent's locks in whatever state they were, and none of its
/// threads. So it touches none of them: it opens the store again, and keeps that as `child`.
pub(super) struct Process {
    id: u32,
    pub logs: Arc<Logs>,
    pub thread: Option<CompactionThread>,
    /// Dropped after the compaction thread, which writes too.
    flusher: Option<Flusher>,
    child: OnceBox<Process>,
}

impl Process {
    pub fn start(config: Config) -> Result<Self> {
        let (wake, woken) = crossbeam_channel::bounded(1);
        let logs = Arc::new(Logs::new(Storage::open(config, wake)?));
        let storage = logs.storage();
        embed::check_embedder(storage)?;
        let (mut thread, mut flusher) = (None, None);
        if !storage.is_read_only() {
            // An erasure that cannot be finished now must not lock every other user out.
            if let Err(error) = erasure::finish_all(&logs) {
                storage.report_failure("erase", &error);
            }
            if storage.durability() == Durability::Relaxed {
                flusher = Some(Flusher::spawn(Arc::clone(&logs))?);
            }
            if storage.config.background {
                thread = Some(CompactionThread::spawn(Arc::clone(&logs), woken)?);
            }
        }
        Ok(Self { id: std::process::id(), logs, thread, flusher, child: OnceBox::new() })
    }

    /// The running process's own, which a child of `fork` starts on first use.
    pub fn current(&self) -> Result<&Self> {
        let id = std::process::id();
        let mut process = self;
        while process.id != id {
            process = match process.child.get() {
                Some(child) => child,
                None => {
                    let mut config = process.logs.storage().config.clone();
                    config.choice = EmbedderChoice::Default;
                    let child = Box::new(Self::start(config)?);
                    process.child.get_or_init(|| child)
                }
            };
        }
        Ok(process)
    }

    /// Like [`Self::current`], but it starts nothing.
    pub fn current_if_started(&self) -> Option<&Self> {
        std::iter::successors(Some(self), |process| process.child.get())
            .find(|process| process.id == std::process::id())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.id != std::process::id() {
            // These are the parent's, and another of its threads may have been changing them.
            std::mem::forget((self.thread.take(), self.flusher.take(), Arc::clone(&self.logs)));
        }
    }
}
