//! Replay: a user's memory as it stood, and every view made again.

use std::sync::Arc;

use mnemolog_events::{Seq, Timestamp, time};
use mnemolog_index::View;
use mnemolog_wal::Head;
use parking_lot::Mutex;

use crate::partition::{Reader, entry};
use crate::{Result, Stats, Store, User};

/// A replay of one log up to a time.
pub(crate) struct Past {
    until: Timestamp,
    /// Made again whenever the log has changed, since the change may be an erasure.
    replayed: Mutex<Option<(Head, Arc<View>)>>,
}

impl Past {
    pub fn read<T>(
        &self,
        present: &Reader<'_>,
        answer: impl FnOnce(&Reader<'_>) -> Result<T>,
    ) -> Result<T> {
        let head = *present.head()?;
        let mut replayed = self.replayed.lock();
        let view = match replayed.take().filter(|(at, _)| *at == head) {
            Some((_, view)) => view,
            None => Arc::new(self.replay(present)?),
        };
        *replayed = Some((head, Arc::clone(&view)));
        drop(replayed);
        answer(&present.through(&view, self.until.min(present.now)))
    }

    fn replay(&self, present: &Reader<'_>) -> Result<View> {
        let (backend, head) = (present.shared.backend(), present.head()?);
        let mut view = View::new(Vec::new());
        for segment in backend.segments(head)? {
            for mut record in backend.read(head, segment.number, None)? {
                if time::from_micros(record.recorded) > self.until {
                    return Ok(view);
                }
                let seq = Seq(record.seq.0);
                if present.view.is_ended(seq) || present.is_expired(seq) {
                    record.payload = None;
                }
                view.apply(entry(head.partition, record, true)?);
            }
        }
        Ok(view)
    }
}

impl User {
    /// A read-only handle on this user's memory as it stood at a time, less what has been
    /// erased, has expired or was overwritten since. Its first read replays the log into memory.
    pub fn as_of(&self, recorded: Timestamp) -> Self {
        let mut past = self.clone();
        past.past = Some(Arc::new(Past { until: recorded, replayed: Mutex::default() }));
        past
    }

    /// Drops this user's views and index files, and makes them again from the log. It needs no
    /// model, and changes no answer.
    pub fn replay(&self) -> Result<Stats> {
        self.rebuild()?;
        self.stats()
    }

    fn rebuild(&self) -> Result<()> {
        self.locked(|locked| locked.rebuild())?;
        crate::reminders::remark(self)
    }
}

impl Store {
    /// Does [`User::replay`] for every user.
    pub fn replay(&self) -> Result<Stats> {
        self.shared()?.check_writable()?;
        self.each_user(User::rebuild)?;
        self.stats()
    }
}
