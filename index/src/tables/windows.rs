//! The running summary of each session: which turns were folded into which part.

use std::collections::HashMap;
use std::sync::Arc;

use mnemolog_events::{Entry, Event, RecordKind, Seq, SummaryForm, Timestamp};

use crate::Table;

/// One part of a session's running summary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WindowPart {
    /// Its record.
    pub seq: Seq,
    /// The time of its last turn.
    pub at: Timestamp,
    /// The scope that sees it.
    pub scope: Option<String>,
    /// Its turns, and its session's record, in ascending order.
    pub cites: Arc<[Seq]>,
}

/// The live parts of every running summary.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WindowTable {
    by_session: HashMap<String, Vec<WindowPart>>,
}

impl WindowTable {
    /// The parts that a reader in this scope sees, in the order of their turns.
    pub fn parts(&self, session: &str, scope: Option<&str>) -> Vec<&WindowPart> {
        let parts = self.by_session.get(session).into_iter().flatten();
        let mut parts: Vec<_> =
            parts.filter(|part| part.scope.is_none() || part.scope.as_deref() == scope).collect();
        parts.sort_by_key(|part| part.at);
        parts
    }
}

impl Table for WindowTable {
    const KINDS: &'static [RecordKind] = &[RecordKind::Summary];

    fn apply(&mut self, entry: &Entry) {
        let Some(Event::Summary(summary)) = &entry.event else { return };
        let (SummaryForm::Window, Some(session)) = (summary.form, &summary.session) else { return };
        self.by_session.entry(session.clone()).or_default().push(WindowPart {
            seq: entry.seq,
            at: summary.at.unwrap_or(entry.recorded),
            scope: summary.labels.scope.clone(),
            cites: entry.cites.as_slice().into(),
        });
    }
}
