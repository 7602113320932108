//! Counts of the facts, verdicts and summaries that a call committed.

use std::ops::AddAssign;

use mnemolog_events::{Event, FactChange, SummaryForm};
use serde::Serialize;

/// What a call of `consolidate` did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Consolidation {
    /// Episodes read.
    pub episodes: u64,
    /// New facts.
    pub facts: u64,
    /// Citations added to facts already held.
    pub repeated: u64,
    /// Facts superseded.
    pub superseded: u64,
    /// Disputes opened.
    pub disputed: u64,
    /// Summaries written.
    pub summaries: u64,
    /// Insights written.
    pub insights: u64,
    /// Episodes that the retention policy ended.
    pub expired: u64,
    /// Batches that the chat model failed on. Their episodes stay pending, and
    /// [`Store::stats`](crate::Store::stats) has the cause.
    pub failed: u64,
}

impl Consolidation {
    pub(crate) fn count(&mut self, event: &Event) {
        match event {
            Event::Fact(_) => self.facts += 1,
            Event::FactChange(FactChange::Repeated { .. }) => self.repeated += 1,
            Event::FactChange(FactChange::Superseded { .. }) => self.superseded += 1,
            Event::FactChange(FactChange::Disputed { .. }) => self.disputed += 1,
            Event::Summary(summary) if summary.form == SummaryForm::Insight => self.insights += 1,
            Event::Summary(_) => self.summaries += 1,
            _ => {}
        }
    }
}

impl AddAssign for Consolidation {
    fn add_assign(&mut self, other: Self) {
        self.episodes += other.episodes;
        self.facts += other.facts;
        self.repeated += other.repeated;
        self.superseded += other.superseded;
        self.disputed += other.disputed;
        self.summaries += other.summaries;
        self.insights += other.insights;
        self.expired += other.expired;
        self.failed += other.failed;
    }
}
