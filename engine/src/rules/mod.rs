//! Rules: instructions, procedures and lessons, in versions that an operator approves.

mod drift;
mod editor;
mod lessons;

use std::cmp::Reverse;
use std::collections::HashSet;

pub use drift::Drift;
use editor::Editor;
pub(crate) use lessons::propose_lessons;
use mnemolog_events::{
    Detail, Entry, Event, Kind, Labels, Memory, Rule, RuleChange, RuleStatus, Seq, Trust, Writer,
};
use mnemolog_index::Filter;
use mnemolog_index::tables::{RuleRow, RuleTable};
use roaring::RoaringBitmap;
use similar::TextDiff;

use crate::import::{NewIds, sources_here};
use crate::partition::{Reader, Stored, Txn};
use crate::{Error, Name, Query, Result, User, notes};

/// After this long a diff is still right, but may not be the shortest.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_secs(1);

impl User {
    /// Stores a rule's next version as an operator, and puts it in force at once.
    ///
    /// If the version in force says the same, that one is returned. Give a model
    /// [`propose_rule`](Self::propose_rule) instead.
    pub fn set_rule(&self, rule: Rule) -> Result<Memory> {
        self.add_rule(by_operator(rule)?, RuleStatus::Approved).map(|(memory, _)| memory)
    }

    /// Stores a rule's next version, which binds nobody until it is approved.
    ///
    /// If a proposal, or the version in force, says the same, that one is returned.
    pub fn propose_rule(&self, mut rule: Rule) -> Result<Memory> {
        rule.labels.writer.get_or_insert(Writer::new(Trust::Agent));
        self.add_rule(rule, RuleStatus::Proposed).map(|(memory, _)| memory)
    }

    /// Puts a version in force, in place of any other: by default, the latest proposal.
    ///
    /// Name the version that was reviewed, if an agent may have proposed another since.
    pub fn approve_rule(&self, name: impl Into<Name>, version: Option<u32>) -> Result<Memory> {
        self.decide_rule(name, |editor, txn, name, versions| {
            let row = chosen(name, versions, version)?;
            editor.approve(txn, row.seq).map(|()| row.seq)
        })
    }

    /// Turns a proposal down: by default, the latest.
    pub fn reject_rule(&self, name: impl Into<Name>, version: Option<u32>) -> Result<Memory> {
        self.decide_rule(name, |editor, txn, name, versions| {
            let row = chosen(name, versions, version)?;
            match row.status {
                RuleStatus::Proposed => {
                    editor.decide(txn, RuleChange::Rejected { rule: row.seq })?
                }
                RuleStatus::Rejected => {}
                status => {
                    let version = row.rule.version;
                    let message = format!("version {version} of {name} is {status}, not proposed");
                    return Err(Error::conflict(message));
                }
            }
            Ok(row.seq)
        })
    }

    /// Takes a rule out of force. Its versions stay.
    pub fn retire_rule(&self, name: impl Into<Name>) -> Result<Memory> {
        self.decide_rule(name, |editor, txn, name, versions| {
            let rule = in_force(name, versions)?.seq;
            editor.decide(txn, RuleChange::Retired { rule }).map(|()| rule)
        })
    }

    /// Goes back to the latest earlier version that was once in force.
    pub fn rollback_rule(&self, name: impl Into<Name>) -> Result<Memory> {
        self.decide_rule(name, |editor, txn, name, versions| {
            let current = in_force(name, versions)?.rule.version;
            let was_in_force = |row: &&RuleRow| row.status == RuleStatus::Retired;
            let earlier =
                versions.iter().filter(was_in_force).rfind(|it| it.rule.version < current);
            let row = earlier.ok_or_else(|| {
                Error::not_found(format!("no version of {name} was in force before {current}"))
            })?;
            editor.approve(txn, row.seq).map(|()| row.seq)
        })
    }

    /// The version in force of the rule with exactly this name. A similar name finds nothing.
    pub fn rule(&self, name: impl Into<Name>) -> Result<Option<Memory>> {
        let name = Name::checked(name)?;
        self.read(|reader| {
            let table = reader.view.table::<RuleTable>();
            let row = table.in_force(&name.name, name.within(), reader.now);
            row.map(|row| memory(reader, row)).transpose()
        })
    }

    /// The rules in force for a reader in this scope, by name.
    pub fn rules(&self, scope: Option<&str>) -> Result<Vec<Memory>> {
        self.read(|reader| all_in_force(reader, scope))
    }

    /// The rules in force that best serve an intent, such as "how to create a monthly report".
    pub fn find_rules(
        &self,
        intent: &str,
        scope: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let query = scope.into_iter().fold(Query::new(intent), Query::scope);
        let hits = self.recall(query.kind(Kind::Rule).limit(limit))?;
        Ok(hits.into_iter().map(|hit| hit.memory).collect())
    }

    /// The versions that wait for an operator, in every scope, by name.
    pub fn proposed_rules(&self) -> Result<Vec<Memory>> {
        self.read(|reader| {
            let table = reader.view.table::<RuleTable>();
            let rows = table.all().filter(|row| row.status == RuleStatus::Proposed);
            rows.filter(|row| row.is_current(reader.now)).map(|row| memory(reader, row)).collect()
        })
    }

    /// Every version of a rule, oldest first.
    pub fn rule_history(&self, name: impl Into<Name>) -> Result<Vec<Memory>> {
        let name = Name::checked(name)?;
        self.read(|reader| seen(reader, &name).iter().map(|row| memory(reader, row)).collect())
    }

    /// What changed between two versions of a rule, as a unified diff. Version 0 is empty.
    pub fn diff_rule(&self, name: impl Into<Name>, from: u32, to: u32) -> Result<String> {
        let name = Name::checked(name)?;
        let versions = self.read(|reader| Ok(seen(reader, &name)))?;
        let wording = |version| match version {
            0 => Ok(String::new()),
            _ => chosen(&name, &versions, Some(version)).map(|row| wording(&row.rule)),
        };
        let (old, new) = (wording(from)?, wording(to)?);
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&old, &new);
        Ok(diff
            .unified_diff()
            .header(&format!("version {from}"), &format!("version {to}"))
            .to_string())
    }

    fn add_rule(&self, rule: Rule, status: RuleStatus) -> Result<(Memory, Stored)> {
        self.check_writable()?;
        rule.validate()?;
        let embedding = self.shared()?.embed(&[&Event::Rule(rule.clone())])?.pop().flatten();
        self.write(|txn| {
            let cites = rule.sources.iter().map(|&id| txn.live(id)).collect::<Result<_>>()?;
            let mut editor = Editor::default();
            let stored = editor.add(txn, &rule, status, cites, embedding.as_ref())?;
            Ok((editor.memory(txn, stored.id.seq())?, stored))
        })
    }

    /// Commits a decision on one of the versions in exactly the named scope.
    fn decide_rule(
        &self,
        name: impl Into<Name>,
        decide: impl Fn(&mut Editor, &mut Txn<'_>, &Name, &[RuleRow]) -> Result<Seq>,
    ) -> Result<Memory> {
        let name = Name::checked(name)?;
        self.write(|txn| {
            let versions = versions(txn, &name.name, name.within());
            if versions.is_empty() {
                return Err(no_rule(txn, &name));
            }
            let mut editor = Editor::default();
            let seq = decide(&mut editor, txn, &name, &versions)?;
            editor.memory(txn, seq)
        })
    }
}

pub(crate) fn import(user: &User, mut rule: Rule) -> Result<Stored> {
    // Whoever imports is an operator, and approves a rule whoever wrote it.
    rule.labels.writer.get_or_insert(Writer::new(Trust::Operator));
    user.add_rule(rule, RuleStatus::Approved).map(|(_, stored)| stored)
}

pub(crate) fn import_exported(user: &User, memory: Memory, ids: &NewIds) -> Result<Stored> {
    let (Some(rule), Some(detail)) = (Rule::from_exported(&memory), memory.rule()) else {
        return Err(Error::invalid("the memory is not a rule"));
    };
    let embedding = user.shared()?.embed(&[&Event::Rule(rule.clone())])?.pop().flatten();
    user.write(|txn| {
        let cites = sources_here(txn, &memory, ids);
        Editor::default().restore(txn, &rule, detail.status, cites, embedding.as_ref())
    })
}

/// Signs a rule as an operator's, unless it says that it is somebody else's.
fn by_operator(mut rule: Rule) -> Result<Rule> {
    match rule.labels.writer.get_or_insert(Writer::new(Trust::Operator)).trust {
        Trust::Operator => Ok(rule),
        trust => Err(Error::invalid(format!(
            "only an operator sets a rule, and its writer's trust is {trust}; propose it instead"
        ))),
    }
}

/// Fills in where a version stands.
pub(crate) fn stand(reader: &Reader<'_>, seq: Seq, memory: &mut Memory) {
    if let (Detail::Rule(rule), Some(row)) =
        (&mut memory.detail, reader.view.table::<RuleTable>().get(seq))
    {
        rule.status = row.status;
    }
}

/// What recall leaves out: versions that are not in force, and the rules and notes that the
/// reader's scope has its own version of.
pub(crate) fn hidden(reader: &Reader<'_>, filter: &Filter) -> RoaringBitmap {
    let scope = filter.scope.as_deref();
    let table = reader.view.table::<RuleTable>();
    let rules = table.all().filter(|row| {
        let seen_from = if filter.all_scopes { row.scope() } else { scope };
        row.status != RuleStatus::Approved
            || table
                .in_force(&row.rule.name, seen_from, reader.now)
                .is_none_or(|it| it.seq != row.seq)
    });
    let notes = scope.filter(|_| !filter.all_scopes).map(|scope| notes::shadowed(reader, scope));
    rules.map(|row| row.seq).chain(notes.into_iter().flatten()).map(|seq| seq.0).collect()
}

pub(crate) fn all_in_force(reader: &Reader<'_>, scope: Option<&str>) -> Result<Vec<Memory>> {
    let table = reader.view.table::<RuleTable>();
    table.all_in_force(scope, reader.now).into_iter().map(|row| memory(reader, row)).collect()
}

/// Adds to a user's rules those of shared spaces whose names are not taken.
pub(crate) fn with_shared(
    user: &User,
    mut rules: Vec<Memory>,
    spaces: &[String],
    scope: Option<&str>,
) -> Result<Vec<Memory>> {
    for space in spaces {
        rules.extend(user.store.user(space)?.rules(scope)?);
    }
    let mut names = HashSet::new();
    rules.retain(|memory| memory.rule().is_some_and(|rule| names.insert(rule.name.clone())));
    Ok(rules)
}

/// A key that sorts the most important memory first.
pub(crate) fn least_important_last(memory: &Memory) -> Reverse<u8> {
    Reverse(memory.labels.importance.unwrap_or(Labels::UNRATED))
}

/// A version as a memory. The table holds all of it, so nothing is read from the log.
fn memory(reader: &Reader<'_>, row: &RuleRow) -> Result<Memory> {
    let entry = Entry::new(row.seq, row.recorded, Event::Rule(Rule::clone(&row.rule)));
    let mut memory = reader.memory_of(Entry { cites: row.cites.clone(), ..entry })?;
    if let Detail::Rule(rule) = &mut memory.detail {
        rule.status = row.status;
    }
    Ok(memory)
}

fn versions(reader: &Reader<'_>, name: &str, scope: Option<&str>) -> Vec<RuleRow> {
    let table = reader.view.table::<RuleTable>();
    table
        .versions(name, scope)
        .into_iter()
        .filter(|it| it.is_current(reader.now))
        .cloned()
        .collect()
}

/// The versions in the named scope, or if it has none, the unscoped ones.
fn seen(reader: &Reader<'_>, name: &Name) -> Vec<RuleRow> {
    let own = versions(reader, &name.name, name.within());
    if own.is_empty() { versions(reader, &name.name, None) } else { own }
}

fn chosen<'a>(name: &Name, versions: &'a [RuleRow], version: Option<u32>) -> Result<&'a RuleRow> {
    match version {
        Some(version) => (versions.iter().find(|row| row.rule.version == version))
            .ok_or_else(|| Error::not_found(format!("the rule {name} has no version {version}"))),
        None => (versions.iter().rfind(|row| row.status == RuleStatus::Proposed))
            .ok_or_else(|| Error::not_found(format!("no version of {name} is proposed"))),
    }
}

fn in_force<'a>(name: &Name, versions: &'a [RuleRow]) -> Result<&'a RuleRow> {
    let row = versions.iter().rfind(|row| row.status == RuleStatus::Approved);
    row.ok_or_else(|| Error::not_found(format!("no version of {name} is in force")))
}

fn no_rule(reader: &Reader<'_>, name: &Name) -> Error {
    let table = reader.view.table::<RuleTable>();
    let elsewhere =
        table.all().find(|row| row.rule.name == name.name && row.is_current(reader.now));
    Error::not_found(match elsewhere.map(RuleRow::scope) {
        Some(Some(scope)) => {
            format!("there is no rule {name}, but there is one in scope {scope:?}")
        }
        Some(None) => format!("there is no rule {name}, but there is one in no scope"),
        None => format!("there is no rule {name}"),
    })
}

fn wording(rule: &Rule) -> String {
    let steps = rule.steps.iter().map(|step| format!("* {step}\n"));
    format!("({})\n{}\n{}", rule.form, rule.text, steps.collect::<String>())
}
