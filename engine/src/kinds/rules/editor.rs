//! Changes rules within one commit.

use std::sync::Arc;

use mnemolog_events::{Embedding, Entry, Event, Memory, Rule, RuleChange, RuleStatus, Seq};
use mnemolog_index::Table;
use mnemolog_index::tables::{RuleRow, RuleTable};

use crate::base::{Error, Result};
use crate::partition::{NewRecord, Stored, Txn};

/// The rules as they will stand after a commit, which its view does not show yet.
#[derive(Default)]
pub(super) struct Editor {
    table: Option<Arc<RuleTable>>,
}

impl Editor {
    /// Adds a version that is proposed or approved, unless it would only repeat one.
    pub fn add(
        &mut self,
        txn: &mut Txn<'_>,
        rule: &Rule,
        status: RuleStatus,
        cites: Vec<Seq>,
        embedding: Option<&Embedding>,
    ) -> Result<Stored> {
        let covers = |row: &RuleRow| row.status == status || row.status == RuleStatus::Approved;
        if let Some(earlier) = self.repeat(txn, rule, covers)? {
            return Ok(earlier);
        }
        let seq = self.push_version(txn, rule, 0, cites, embedding)?;
        if status == RuleStatus::Approved {
            self.approve(txn, seq)?;
        }
        Ok(txn.stored(seq))
    }

    /// Adds an exported version as it stood, with its number if that is still ahead.
    pub fn restore(
        &mut self,
        txn: &mut Txn<'_>,
        rule: &Rule,
        status: RuleStatus,
        cites: Vec<Seq>,
        embedding: Option<&Embedding>,
    ) -> Result<Stored> {
        let covers = |row: &RuleRow| {
            row.rule.version == rule.version
                || (row.rule.version > rule.version && row.status == status)
        };
        if let Some(earlier) = self.repeat(txn, rule, covers)? {
            return Ok(earlier);
        }
        let seq = self.push_version(txn, rule, rule.version, cites, embedding)?;
        match status {
            RuleStatus::Approved => self.approve(txn, seq)?,
            RuleStatus::Retired => self.decide(txn, RuleChange::Retired { rule: seq })?,
            RuleStatus::Rejected => self.decide(txn, RuleChange::Rejected { rule: seq })?,
            _ => {}
        }
        Ok(txn.stored(seq))
    }

    /// Puts a version in force, and retires the one that was.
    pub fn approve(&mut self, txn: &mut Txn<'_>, seq: Seq) -> Result<()> {
        let row = self.row(txn, seq)?;
        if row.status == RuleStatus::Approved {
            return Ok(());
        }
        for old in self.versions(txn, &row.rule) {
            if old.status == RuleStatus::Approved {
                self.decide(txn, RuleChange::Retired { rule: old.seq })?;
            }
        }
        self.decide(txn, RuleChange::Approved { rule: seq })
    }

    pub fn decide(&mut self, txn: &mut Txn<'_>, change: RuleChange) -> Result<()> {
        let (rule, _) = change.outcome();
        self.push(txn, Event::RuleChange(change), vec![rule], None).map(drop)
    }

    pub fn memory(&mut self, txn: &Txn<'_>, seq: Seq) -> Result<Memory> {
        super::memory(txn, &self.row(txn, seq)?)
    }

    fn repeat(
        &mut self,
        txn: &mut Txn<'_>,
        rule: &Rule,
        covers: impl Fn(&RuleRow) -> bool,
    ) -> Result<Option<Stored>> {
        let keyed = txn
            .repeat_of(&rule.labels, |old| matches!(old, Event::Rule(old) if rule.repeats(old)))?;
        let is_same = |row: &RuleRow| {
            let (new, old) = (&rule.labels, &row.rule.labels);
            rule.repeats(&row.rule)
                && new.expires == old.expires
                && (new.importance.is_none() || new.importance == old.importance)
        };
        let same = self.versions(txn, rule).into_iter().rfind(|row| is_same(row) && covers(row));
        Ok(keyed.or(same.map(|row| Stored { id: txn.id(row.seq), fresh: false })))
    }

    fn push_version(
        &mut self,
        txn: &mut Txn<'_>,
        rule: &Rule,
        at_least: u32,
        cites: Vec<Seq>,
        embedding: Option<&Embedding>,
    ) -> Result<Seq> {
        let last = self.versions(txn, rule).last().map_or(0, |row| row.rule.version);
        let mut rule = rule.clone();
        rule.version = last.saturating_add(1).max(at_least);
        self.push(txn, Event::Rule(rule), cites, embedding)
    }

    fn push(
        &mut self,
        txn: &mut Txn<'_>,
        event: Event,
        cites: Vec<Seq>,
        embedding: Option<&Embedding>,
    ) -> Result<Seq> {
        let seq =
            txn.push(NewRecord::borrowed(&event).cites(cites.clone()).embedding(embedding))?;
        Arc::make_mut(self.table(txn)).apply(&Entry { cites, ..Entry::new(seq, txn.now, event) });
        Ok(seq)
    }

    fn versions(&mut self, txn: &Txn<'_>, of: &Rule) -> Vec<RuleRow> {
        self.table(txn)
            .versions(&of.name, of.labels.scope.as_deref())
            .into_iter()
            .cloned()
            .collect()
    }

    fn row(&mut self, txn: &Txn<'_>, seq: Seq) -> Result<RuleRow> {
        let row = self.table(txn).get(seq).cloned();
        row.ok_or_else(|| Error::not_found(format!("the user has no rule {}", txn.id(seq))))
    }

    fn table(&mut self, txn: &Txn<'_>) -> &mut Arc<RuleTable> {
        self.table.get_or_insert_with(|| txn.view.table())
    }
}
