//! Facts: setting them, reading them, and how each stands.

pub(crate) mod graph;
mod history;
mod import;
mod links;
mod merge;
pub(crate) mod query;

use mnemolog_compactor::{Claim, FactTxn, Weight, complete};
use mnemolog_events::{Embedding, Event, Fact, FactChange, Id, Memory, Seq, Timestamp};
use mnemolog_index::tables::{FactRow, Facts as Table, fold_name};

use crate::base::{Error, Result};
use crate::embed::TextVectors;
use crate::kinds::tally::Consolidation;
use crate::partition::status::fact_time;
use crate::partition::{NewRecord, Reader, Stored, Txn, UserLog};
pub use graph::{Edge, Entity, Graph};
pub(crate) use history::{
    causes_of, drop_quotes_of_hits, erasure_of, is_outdated, later_statements, other_sides,
    replaced_by, visibility,
};
pub(crate) use import::{import, import_exported};
pub(crate) use links::Links;
pub(crate) use merge::{merge, undo_merge};
pub use query::{Dispute, Facts, Profile};
pub(crate) use query::{for_briefing, for_prompt};

pub(crate) fn set_fact(user: &UserLog<'_>, fact: Fact) -> Result<Memory> {
    store_fact(user, fact, None, fact_as_stored)
}

pub(crate) fn set_fact_if(user: &UserLog<'_>, fact: Fact, expected: Option<Id>) -> Result<Memory> {
    store_fact(user, fact, Some(expected), fact_as_stored)
}

pub(crate) fn retract(user: &UserLog<'_>, fact: Id) -> Result<Memory> {
    commit_verdicts(user, fact, |reader, fact_txn| {
        fact_txn.retract(live_fact(reader, fact_txn, fact)?.seq);
        Ok(())
    })
}

pub(crate) fn end_fact(user: &UserLog<'_>, fact: Id, at: Option<Timestamp>) -> Result<Memory> {
    commit_verdicts(user, fact, |reader, fact_txn| {
        let (row, at) = (live_fact(reader, fact_txn, fact)?, at.unwrap_or(fact_txn.now()));
        if at < row.state.from {
            return Err(Error::invalid("a fact cannot end before it began; retract it instead"));
        }
        if !row.state.ended_by(at) {
            let fact = row.seq;
            fact_txn.judge(FactChange::Superseded { fact, by: None, at, because: None }, &[]);
        }
        Ok(())
    })
}

pub(crate) fn settle(user: &UserLog<'_>, winner: Id) -> Result<Memory> {
    commit_verdicts(user, winner, |reader, fact_txn| match fact_txn.settle(reader.live(winner)?) {
        true => Ok(()),
        false => Err(Error::not_found(format!("{winner} is no side of an open dispute"))),
    })
}

/// Returns the fact as the verdicts leave it.
fn commit_verdicts(
    user: &UserLog<'_>,
    fact: Id,
    mut decide: impl FnMut(&Reader<'_>, &mut FactTxn<'_>) -> Result<()>,
) -> Result<Memory> {
    let judge = |txn: &mut Txn<'_>| {
        let reader = txn.reader();
        commit(txn, |_| None, |fact_txn| decide(reader, fact_txn))?;
        txn.push_reason()
    };
    user.write_and_read(judge, |reader, ()| reader.memory(reader.live(fact)?))
}

/// A write returns its fact even if that has already expired.
fn fact_as_stored(reader: &Reader<'_>, stored: Stored) -> Result<Memory> {
    reader.memory(reader.seq(stored.id)?)
}

fn store_fact<T>(
    user: &UserLog<'_>,
    fact: Fact,
    expected: Option<Option<Id>>,
    answer: fn(&Reader<'_>, Stored) -> Result<T>,
) -> Result<T> {
    user.check_writable()?;
    fact.validate()?;
    let mut fact = complete(fact, user.id());
    if user.mask.as_ref().is_some_and(|mask| mask.privacy.has_barred_topic(&fact)) {
        return Err(Error::invalid("the store's policy says never to learn of that topic"));
    }
    user.storage().redact(|masker| masker.fact(&mut fact))?;
    let sources = std::mem::take(&mut fact.sources);
    // A compare-and-set names the value that it replaces, so it is never an addition.
    let is_explicit = std::mem::take(&mut fact.single) || fact.many || expected.is_some();
    let vectors = TextVectors::of(user, vec![Event::Fact(fact.clone())])?;
    let store = |txn: &mut Txn<'_>| {
        txn.view.scopes().relabel(&mut fact.labels);
        if let Some(earlier) = keyed_repeat(txn, &fact)? {
            return Ok(earlier);
        }
        let reader = txn.reader();
        let claim = cited(reader, fact.clone(), &sources)?;
        let (seq, done) = commit(
            txn,
            |event| vectors.get(event),
            |fact_txn| {
                let claim = Claim { at: fact.valid_from.unwrap_or(fact_txn.now()), ..claim };
                if let Some(expected) = expected {
                    compare(reader, fact_txn, &claim, expected)?;
                }
                Ok(if is_explicit {
                    fact_txn.assert(claim)
                } else {
                    fact_txn.assert_beside_learned(claim)
                })
            },
        )?;
        txn.push_reason()?;
        Ok(Stored { id: txn.id(seq), fresh: done.facts > 0 })
    };
    user.write_and_read(store, answer)
}

/// Decides verdicts against the current facts, and pushes their records. It sees only committed
/// facts, so nothing may push one earlier in the same commit.
pub(crate) fn commit<'v, T>(
    txn: &mut Txn<'_>,
    embedding: impl Fn(&Event) -> Option<&'v Embedding>,
    decide: impl FnOnce(&mut FactTxn<'_>) -> Result<T>,
) -> Result<(T, Consolidation)> {
    let table = txn.view.table::<Table>();
    let mut fact_txn = FactTxn::new(&table, txn.next_seq()?, fact_time(txn, &table));
    let decided = decide(&mut fact_txn)?;
    let mut done = Consolidation::default();
    for entry in fact_txn.into_records() {
        let Some(event) = &entry.event else { continue };
        done.count(event);
        let record = NewRecord::borrowed(event).cites(entry.cites).saw(entry.saw);
        txn.push(record.embedding(embedding(event)))?;
    }
    Ok((decided, done))
}

fn live_fact<'d>(reader: &Reader<'_>, fact_txn: &'d FactTxn<'_>, id: Id) -> Result<&'d FactRow> {
    fact_txn.get(reader.live(id)?).ok_or_else(|| Error::invalid(format!("{id} is not a fact")))
}

/// A caller's fact as a claim, believed no more than the weakest of its sources.
fn cited(reader: &Reader<'_>, mut fact: Fact, sources: &[Id]) -> Result<Claim> {
    let mut sources = sources.iter().map(|&id| reader.live(id)).collect::<Result<Vec<Seq>>>()?;
    sources.sort_unstable();
    sources.dedup();
    let weakest = reader.memories(&sources)?.iter().map(Memory::trust).min();
    let stated = Claim::new(fact.clone(), reader.now).trust();
    if let Some(weakest) = weakest.filter(|&weakest| weakest < stated) {
        fact.labels.writer.get_or_insert_with(|| weakest.into()).trust = weakest;
    }
    Ok(Claim { sources, verbatim: true, ..Claim::new(fact, reader.now) })
}

/// The fact that an earlier write with this key stored or repeated.
fn keyed_repeat(txn: &mut Txn<'_>, fact: &Fact) -> Result<Option<Stored>> {
    let same = |stored: &Fact| {
        let named = |it: &Fact| (it.subject.as_deref().map(fold_name), fold_name(&it.attribute));
        named(fact) == named(stored) && fact.value == stored.value
    };
    let table = txn.view.table::<Table>();
    let repeated = fact.labels.key.as_deref().and_then(|key| table.repeated_with_key(key));
    match repeated.filter(|row| !row.expired(txn.now)) {
        Some(row) if same(&row.fact) => Ok(Some(Stored { id: txn.id(row.seq), fresh: false })),
        Some(_) => Err(Error::key_conflict()),
        None => txn.repeat_of(&fact.labels, |stored| {
            matches!(stored, Event::Fact(stored) if same(stored)
                && fact.labels.repeats(&stored.labels)
                && fact.valid_from.is_none_or(|from| Some(from) == stored.valid_from))
        }),
    }
}

fn compare(
    reader: &Reader<'_>,
    fact_txn: &FactTxn<'_>,
    claim: &Claim,
    expected: Option<Id>,
) -> Result<()> {
    let fact = &claim.fact;
    let subject = fact.subject.as_deref().unwrap_or_default();
    let held = fact_txn.held(subject, fact.labels.scope.as_deref(), fact_txn.now());
    let rows = held.all(&fact.attribute);
    let found = rows.iter().find(|row| Some(reader.id(row.seq)) == expected);
    match (expected, found, rows.last()) {
        (None, _, None) => Ok(()),
        (_, Some(row), _) if fact.many || claim.weight().can_end(Weight::of(row)) => Ok(()),
        (_, Some(_), _) => {
            Err(Error::conflict("the attribute's value is more trusted than this one"))
        }
        (_, _, Some(other)) => {
            Err(Error::conflict(format!("the attribute's value is now {}", reader.id(other.seq))))
        }
        (_, _, None) => Err(Error::conflict("the attribute has no value now")),
    }
}
