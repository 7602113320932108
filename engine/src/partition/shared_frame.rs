//! A frame that several writes share, and the view as it will be once that frame is committed.

use std::sync::{Arc, OnceLock};

use mnemolog_wal::{Draft, Record};

use super::state::State;
use super::write::Write;
use super::{Reader, Txn};
use crate::base::{Error, ErrorKind, Result};
use crate::storage::Storage;

/// Each write decides on a view that has the writes before it, as if they ran one after another.
/// No reader may see that view, and no write may return, until the frame is committed.
pub(super) struct SharedFrame {
    pub state: State,
    pub draft: Draft,
    /// The markers in `due/` that must be set before the commit.
    pub due: Vec<String>,
    /// No write follows one that joins or splits scopes. It would resolve its own scope in place,
    /// and keep that if the frame failed.
    changes_scopes: bool,
    outcome: Outcome,
}

/// How the frame's commit went, once it has.
type Outcome = Arc<OnceLock<Result<()>>>;

impl SharedFrame {
    /// `records` are those that the draft has so far.
    pub fn new(
        state: State,
        draft: Draft,
        records: Vec<Record>,
        due: Vec<String>,
    ) -> (Self, Announcer) {
        let outcome = Outcome::default();
        let announcer = Announcer(Arc::clone(&outcome));
        let mut frame = Self { state, draft, due, changes_scopes: false, outcome };
        frame.stage(records);
        (frame, announcer)
    }

    pub fn has_room(&self) -> bool {
        self.state.is_valid() && self.draft.has_room() && !self.changes_scopes
    }

    /// Adds a write. If its decision fails or panics, the frame is as it was.
    pub fn join(&mut self, storage: &Storage, user: &str, write: &mut Write<'_>) -> Joined {
        let outcome = Arc::clone(&self.outcome);
        Joined { added: self.add(storage, user, write), outcome }
    }

    fn add(&mut self, storage: &Storage, user: &str, write: &mut Write<'_>) -> Result<bool> {
        let changes = {
            let reader = Reader::new(storage, user, &self.state);
            let mut txn = Txn::new(&reader);
            (write.decide)(&mut txn)?;
            txn.into_changes()
        };
        let records = self.draft.push(changes.records)?;
        let has_records = !records.is_empty();
        self.due.extend(changes.due);
        self.stage(records);
        write.answer_from(storage, user, &self.state);
        Ok(has_records)
    }

    fn stage(&mut self, records: Vec<Record>) {
        let before = Arc::clone(self.state.view.scopes());
        self.state.stage(records);
        self.changes_scopes |= !Arc::ptr_eq(&before, self.state.view.scopes());
    }
}

/// A write that has had its turn at a frame.
pub(super) struct Joined {
    /// Whether it added records, or why it failed.
    added: Result<bool>,
    outcome: Outcome,
}

impl Joined {
    /// Waits for the commit, since even a refusal may rest on the frame's other records. `None`
    /// means that nothing of this write is stored, and that it must be decided again.
    pub fn wait(self) -> Option<Result<()>> {
        match (self.outcome.wait(), self.added) {
            (Ok(()), Err(error)) if error.is_stale() => None,
            (Ok(()), added) => Some(added.map(drop)),
            (Err(error), Ok(true)) if error.kind() == ErrorKind::OutcomeUnknown => {
                Some(Err(error.clone()))
            }
            (Err(_), _) => None,
        }
    }
}

/// Tells a frame's writes how its commit went. Not even a panic leaves them waiting.
pub(super) struct Announcer(Outcome);

impl Announcer {
    pub fn announce(self, outcome: Result<()>) {
        self.0.get_or_init(|| outcome);
    }
}

impl Drop for Announcer {
    fn drop(&mut self) {
        self.0.get_or_init(|| Err(Error::interrupted()));
    }
}
