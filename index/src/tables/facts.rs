//! The facts of one user, by subject, attribute and value.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use mnemolog_events::{Entry, Event, FactChange, RecordKind, Seq, Timestamp};

use super::{Challenges, FactRow};
use crate::Table;

/// The form in which subjects, attributes and values are compared: lower case, with each run of
/// spaces and underscores as one space.
pub fn fold_name(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_').filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A way to look facts up. Each is hashed, so a lookup checks what it finds.
#[derive(Hash)]
enum Route<'a> {
    Subject(String),
    Slot(String, String),
    Attribute(String),
    Value(String),
    Scope(&'a str),
    RepeatKey(&'a str),
    Source(Seq),
}

impl Route<'_> {
    fn hashed(&self) -> u64 {
        foldhash::quality::FixedState::default().hash_one(self)
    }
}

/// Every live fact, superseded or not. It reads no clock: callers say what time they ask about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    rows: BTreeMap<Seq, Arc<FactRow>>,
    routes: BTreeSet<(u64, Seq)>,
    /// The fact that each verdict is about.
    verdicts: BTreeMap<Seq, Seq>,
    /// The facts that have been superseded, retracted or disputed.
    challenged: BTreeSet<Seq>,
    /// Their effects in the end, kept until one of them changes.
    challenges: OnceLock<Arc<Challenges>>,
}

impl Facts {
    /// The fact in this record.
    pub fn get(&self, seq: Seq) -> Option<&FactRow> {
        self.rows.get(&seq).map(Arc::as_ref)
    }

    /// Every fact, in the order learned.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &FactRow> + ExactSizeIterator {
        self.rows.values().map(Arc::as_ref)
    }

    /// The facts about a subject.
    pub fn about(&self, subject: &str) -> impl Iterator<Item = &FactRow> + use<'_> {
        let subject = fold_name(subject);
        self.along(&Route::Subject(subject.clone()))
            .filter(move |held| fold_name(held.subject()) == subject)
    }

    /// The values that one attribute of a subject has had, in any scope.
    pub fn slot(&self, subject: &str, attribute: &str) -> impl Iterator<Item = &FactRow> + use<'_> {
        let (subject, attribute) = (fold_name(subject), fold_name(attribute));
        self.along(&Route::Slot(subject.clone(), attribute.clone())).filter(move |held| {
            fold_name(&held.fact.attribute) == attribute && fold_name(held.subject()) == subject
        })
    }

    /// The facts that have this value.
    pub fn with_value(&self, value: &str) -> impl Iterator<Item = &FactRow> + use<'_> {
        let value = fold_name(value);
        self.along(&Route::Value(value.clone()))
            .filter(move |held| fold_name(&held.fact.value) == value)
    }

    /// The facts, about any subject, that have this attribute.
    pub fn with_attribute(&self, attribute: &str) -> impl Iterator<Item = &FactRow> + use<'_> {
        let attribute = fold_name(attribute);
        self.along(&Route::Attribute(attribute.clone()))
            .filter(move |held| fold_name(&held.fact.attribute) == attribute)
    }

    /// When the last fact or verdict was recorded.
    pub fn last_recorded(&self) -> Option<Timestamp> {
        let judged = self.verdicts.last_key_value().and_then(|(_, &fact)| self.get(fact));
        judged.into_iter().chain(self.iter().next_back()).map(FactRow::last_recorded).max()
    }

    /// The facts of one scope.
    pub fn in_scope<'a>(&'a self, scope: &'a str) -> impl Iterator<Item = &'a FactRow> {
        self.along(&Route::Scope(scope)).filter(move |held| held.scope() == Some(scope))
    }

    /// The facts that cite this memory, for their first statement or a repeat.
    pub fn citing(&self, source: Seq) -> impl Iterator<Item = &FactRow> {
        self.along(&Route::Source(source)).filter(move |held| {
            held.state.statements.iter().any(|statement| statement.sources.contains(&source))
        })
    }

    /// The fact that a write with this key repeated.
    pub fn repeated_with_key(&self, key: &str) -> Option<&FactRow> {
        self.along(&Route::RepeatKey(key)).find(|held| repeat_keys(held).any(|it| it == key))
    }

    /// The facts that have been superseded, retracted or disputed.
    pub fn challenged(&self) -> impl Iterator<Item = &FactRow> {
        self.challenged.iter().filter_map(|&seq| self.get(seq))
    }

    /// What supersessions and disputes mean for recall at this time.
    pub fn challenges(&self, at: Timestamp) -> Arc<Challenges> {
        let last = self.challenges.get_or_init(|| Challenges::at(self, Timestamp::MAX).into());
        if last.since <= Some(at) { Arc::clone(last) } else { Challenges::at(self, at).into() }
    }

    /// Takes in a fact of another table, so that a draft can judge it without changing that one.
    pub fn adopt(&mut self, held: FactRow) {
        let seq = held.seq;
        self.routes.extend(routes(&held).map(|route| (route, seq)));
        self.verdicts.extend(held.verdicts().map(|(verdict, _)| (verdict, seq)));
        self.rows.insert(seq, Arc::new(held));
        self.note_challenge(seq);
    }

    fn along<'a>(&'a self, route: &Route<'_>) -> impl Iterator<Item = &'a FactRow> + use<'a> {
        let hash = route.hashed();
        let found = self.routes.range((hash, Seq(0))..=(hash, Seq(u32::MAX)));
        found.filter_map(|&(_, seq)| self.get(seq))
    }

    fn remove(&mut self, seq: Seq) -> Option<FactRow> {
        let held = Arc::unwrap_or_clone(self.rows.remove(&seq)?);
        for route in routes(&held) {
            self.routes.remove(&(route, seq));
        }
        for (verdict, _) in held.verdicts() {
            self.verdicts.remove(&verdict);
        }
        self.challenged.remove(&seq);
        self.challenges.take();
        Some(held)
    }

    fn note_challenge(&mut self, seq: Seq) {
        let challenged = self.get(seq).map(|held| &held.state).is_some_and(|state| {
            state.until().is_some() || state.objections.iter().any(|it| it.open)
        });
        if challenged {
            self.challenged.insert(seq);
        }
        if challenged || self.challenged.remove(&seq) {
            self.challenges.take();
        }
    }

    fn judge(&mut self, entry: &Entry, change: &FactChange) {
        let seq = change.fact();
        let Some(held) = self.rows.get_mut(&seq) else { return };
        Arc::make_mut(held).judge(entry, change);
        self.verdicts.insert(entry.seq, seq);
        if let FactChange::Repeated { key, .. } = change {
            let sources = entry.cites.iter().filter(|&&it| it != seq).map(|&it| Route::Source(it));
            let routes = sources.chain(key.as_deref().map(Route::RepeatKey));
            self.routes.extend(routes.map(|route| (route.hashed(), seq)));
        }
        self.note_challenge(seq);
    }
}

fn repeat_keys(held: &FactRow) -> impl Iterator<Item = &str> {
    held.verdicts().filter_map(|(_, change)| match change {
        FactChange::Repeated { key, .. } => key.as_deref(),
        _ => None,
    })
}

fn routes(held: &FactRow) -> impl Iterator<Item = u64> {
    let subject = fold_name(held.subject());
    let named = [
        Route::Slot(subject.clone(), fold_name(&held.fact.attribute)),
        Route::Subject(subject),
        Route::Attribute(fold_name(&held.fact.attribute)),
        Route::Value(fold_name(&held.fact.value)),
    ];
    named
        .into_iter()
        .chain(held.scope().map(Route::Scope))
        .chain(repeat_keys(held).map(Route::RepeatKey))
        .chain(held.state.sources().into_iter().map(Route::Source))
        .map(|route| route.hashed())
}

impl Table for Facts {
    const KINDS: &'static [RecordKind] = &[RecordKind::Fact, RecordKind::FactChange];

    fn apply(&mut self, entry: &Entry) {
        match &entry.event {
            Some(Event::Fact(fact)) => self.adopt(FactRow::new(entry, fact)),
            Some(Event::FactChange(change)) => self.judge(entry, change),
            _ => {}
        }
    }

    fn end(&mut self, seq: Seq) -> bool {
        let judged = self.verdicts.get(&seq).copied();
        if let Some(mut held) = self.remove(judged.unwrap_or(seq))
            && judged.is_some()
        {
            held.drop_verdict(seq);
            self.adopt(held);
        }
        true
    }
}
