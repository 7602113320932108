//! Reading facts: lists on either timeline, a subject's profile, and open disputes.

use std::borrow::Cow;
use std::cmp::Reverse;

use mnemolog_compactor::{ALIAS, FactTxn};
use mnemolog_events::{Event, FactStatus, Id, Labels, Memory, Metadata, Seq, Timestamp, Trust};
use mnemolog_index::tables::{FactRow, FactState, Facts as Table, fold_name};
use roaring::RoaringBitmap;
use serde::Serialize;
use serde_json::Value;

use super::history::{shadowed, stand_at};
use super::present;
use crate::partition::Reader;
use crate::{Result, User};

/// Which facts to read. By default: the unscoped ones that hold now, disputed or not, about anyone.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Facts {
    subject: Option<String>,
    attribute: Option<String>,
    scope: Option<String>,
    all_scopes: bool,
    as_of: Option<Timestamp>,
    known_at: Option<Timestamp>,
    all: bool,
    after: Option<Id>,
    limit: Option<usize>,
}

impl Facts {
    /// The facts that hold now.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those about this subject, under any of its names, ignoring case.
    pub fn subject(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Only the values of this attribute.
    pub fn attribute(self, attribute: impl Into<String>) -> Self {
        Self { attribute: Some(attribute.into()), ..self }
    }

    /// Adds this scope's facts, each of which hides an unscoped value of its attribute.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// Adds the facts of every scope.
    pub fn all_scopes(self) -> Self {
        Self { all_scopes: true, ..self }
    }

    /// Those that held at this time, with the status that they had then.
    pub fn as_of(self, at: Timestamp) -> Self {
        Self { as_of: Some(at), ..self }
    }

    /// Goes by what had been learned up to this time, and by nothing later.
    pub fn known_at(self, at: Timestamp) -> Self {
        Self { known_at: Some(at), ..self }
    }

    /// Adds the facts that no longer hold, or do not hold yet.
    pub fn all(self) -> Self {
        Self { all: true, ..self }
    }

    /// Starts after this fact, the last of the page before.
    pub fn after(self, fact: Id) -> Self {
        Self { after: Some(fact), ..self }
    }

    /// Sets the most facts to return.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// The facts that it asks for, in the order learned, before any paging.
    pub(super) fn select<'t>(&self, reader: &Reader<'_>, table: &'t Table) -> Vec<Selected<'t>> {
        let now = present(reader, table);
        let at = self.as_of.or(self.known_at).unwrap_or(now);
        let mut rows: Vec<&FactRow> = match &self.subject {
            None => table.iter().collect(),
            Some(subject) => {
                let names = FactTxn::new(table, Seq(0), now).names_of(subject);
                let of = |name: &String| -> Vec<&FactRow> {
                    match &self.attribute {
                        Some(attribute) => table.slot(name, attribute).collect(),
                        None => table.about(name).collect(),
                    }
                };
                names.iter().flat_map(of).collect()
            }
        };
        rows.sort_by_key(|held| held.seq);
        let attribute = self.attribute.as_deref().map(fold_name);
        let narrowing = self.scope.as_deref().filter(|_| !self.all && !self.all_scopes);
        let hidden = narrowing.map(|scope| shadowed(table, scope, at)).unwrap_or_default();
        rows.retain(|held| {
            (self.all_scopes || held.scope().is_none() || held.scope() == self.scope.as_deref())
                && attribute.as_ref().is_none_or(|it| *it == fold_name(&held.fact.attribute))
                && !held.expired(reader.now)
                && !hidden.contains(held.seq.0)
        });
        let select = |held: &'t FactRow| {
            let state = match self.known_at {
                Some(known) => Cow::Owned(held.state_known_at(known)?),
                None => Cow::Borrowed(&held.state),
            };
            let begun = state.from <= at || self.as_of.is_none();
            ((self.all && begun) || state.holds_at(at)).then_some(Selected { held, state, at })
        };
        rows.into_iter().filter_map(select).collect()
    }
}

/// A fact, and how it stood at the time that a query asks about.
pub(super) struct Selected<'t> {
    pub held: &'t FactRow,
    pub state: Cow<'t, FactState>,
    at: Timestamp,
}

impl Selected<'_> {
    pub fn status(&self) -> FactStatus {
        self.state.status(self.at)
    }

    fn memory(&self, reader: &Reader<'_>) -> Option<Memory> {
        let event = Event::Fact(self.held.fact.as_ref().clone());
        let mut memory = Memory::from_event(reader.id(self.held.seq), self.held.recorded, event)?;
        stand_at(reader, &self.state, self.at, &mut memory);
        Some(memory)
    }
}

/// What is known of one subject.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The subject, as it was asked for.
    pub subject: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// Each attribute's current value, or a list of them if it can have several.
    pub attributes: Metadata,
    /// The values in dispute, in the same form.
    pub disputed: Metadata,
}

/// A fact that something speaks against.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Dispute {
    /// The disputed fact.
    pub fact: Memory,
    /// The facts and episodes on the other side, but for any that have expired.
    pub against: Vec<Memory>,
}

impl User {
    /// The facts that a query asks for, in the order in which they were learned.
    pub fn facts(&self, query: Facts) -> Result<Vec<Memory>> {
        query.limit.map_or(Ok(()), crate::listing::check_limit)?;
        self.read(|reader| {
            let after = query.after.map(|id| reader.seq(id)).transpose()?;
            let table = reader.view.table::<Table>();
            let page =
                query.select(reader, &table).into_iter().filter(|it| Some(it.held.seq) > after);
            let page = page.take(query.limit.unwrap_or(usize::MAX));
            Ok(page.filter_map(|selected| selected.memory(reader)).collect())
        })
    }

    /// The user's own, unscoped value of an attribute. Of several, it is the latest that is not
    /// disputed.
    pub fn fact(&self, attribute: &str) -> Result<Option<Memory>> {
        let values = self.facts(Facts::new().subject(self.id()).attribute(attribute))?;
        let current = |it: &Memory| it.fact().is_some_and(|it| it.status == FactStatus::Current);
        Ok(values.into_iter().max_by_key(|memory| (current(memory), memory.at)))
    }

    /// The profile of the query's subject, by default the user.
    pub fn profile(&self, mut query: Facts) -> Result<Profile> {
        let subject = query.subject.get_or_insert_with(|| self.id().into()).clone();
        self.read(|reader| {
            let table = reader.view.table::<Table>();
            let names = FactTxn::new(&table, Seq(0), present(reader, &table)).names_of(&subject);
            let (mut attributes, mut disputed) = (Metadata::new(), Metadata::new());
            for selected in query.select(reader, &table) {
                match selected.status() {
                    _ if fold_name(&selected.held.fact.attribute) == ALIAS => {}
                    FactStatus::Current => add_value(&mut attributes, selected.held),
                    FactStatus::Disputed => add_value(&mut disputed, selected.held),
                    _ => {}
                }
            }
            attributes.sort_keys();
            disputed.sort_keys();
            Ok(Profile {
                subject: subject.clone(),
                aliases: names[1..].to_vec(),
                attributes,
                disputed,
            })
        })
    }

    /// The open disputes, in every scope. [`settle`](Self::settle) closes one.
    pub fn disputes(&self) -> Result<Vec<Dispute>> {
        self.read(|reader| {
            let table = reader.view.table::<Table>();
            let now = present(reader, &table);
            let is_open = |held: &&FactRow| {
                held.state.status(now) == FactStatus::Disputed && !held.expired(reader.now)
            };
            let dispute = |held: &FactRow| {
                let mut against: Vec<Seq> = held.state.disputed_by(now).collect();
                against.retain(|&seq| reader.view.is_live(seq) && !reader.is_expired(seq));
                Ok(Dispute { fact: reader.memory(held.seq)?, against: reader.memories(&against)? })
            };
            table.challenged().filter(is_open).map(dispute).collect()
        })
    }
}

/// The first `limit` facts of a prompt's profile, and how many more there are. They are the user's
/// and the scope's, and then, with `others`, the rest. A tool's word alone is not enough.
pub(crate) fn for_prompt(
    reader: &Reader<'_>,
    scope: Option<&str>,
    others: bool,
    limit: usize,
) -> (Vec<Memory>, usize) {
    let table = reader.view.table::<Table>();
    let all = Facts { scope: scope.map(Into::into), ..Facts::new() };
    let mut selected = all.clone().subject(reader.user).select(reader, &table);
    let own: RoaringBitmap = selected.iter().map(|it| it.held.seq.0).collect();
    let is_near = |it: &Selected| own.contains(it.held.seq.0) || it.held.scope().is_some();
    if others || scope.is_some() {
        selected = all.select(reader, &table);
    }
    selected.retain(|it| it.state.trust > Trust::Tool && (others || is_near(it)));
    selected.sort_by_cached_key(|it| {
        let importance = it.held.fact.labels.importance.unwrap_or(Labels::UNRATED);
        Reverse((is_near(it), importance, it.held.seq))
    });
    let first = selected.iter().take(limit).filter_map(|it| it.memory(reader)).collect();
    (first, selected.len().saturating_sub(limit))
}

fn add_value(fields: &mut Metadata, held: &FactRow) {
    let name = fold_name(&held.fact.attribute).replace(' ', "_");
    let value = Value::from(held.fact.value.as_str());
    match fields.get_mut(&name) {
        Some(Value::Array(values)) => values.push(value),
        Some(first) => *first = Value::Array(vec![first.take(), value]),
        None if held.fact.many => drop(fields.insert(name, Value::Array(vec![value]))),
        None => drop(fields.insert(name, value)),
    }
}
