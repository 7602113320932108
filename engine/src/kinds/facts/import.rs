//! Importing facts and summaries. Exported ones keep the verdicts that they came with.

use jiff::SignedDuration;
use mnemolog_compactor::{Claim, FactTxn};
use mnemolog_events::{Event, Fact, FactDetail, Memory, RecordKind, Seq, Summary};
use mnemolog_index::tables::{FactGroup, FactRow, Facts as Table};

use super::commit;
use crate::base::{Error, Result};
use crate::embed::TextVectors;
use crate::kinds::exported::{NewIds, sources_here};
use crate::partition::{NewRecord, Reader, Stored, UserLog};

pub(crate) fn import(user: &UserLog<'_>, fact: Fact) -> Result<Stored> {
    super::store_fact(user, fact, None, |_, stored| Ok(stored))
}

/// Stores an exported fact or summary. If it is already there, it gains what the export adds.
pub(crate) fn import_exported(user: &UserLog<'_>, memory: &Memory, ids: &NewIds) -> Result<Stored> {
    let mut event = event_of(memory)?;
    user.storage().redact(|masker| masker.event(&mut event))?;
    let unchanged = user.read(|reader| {
        let sources = sources_here(reader, memory, ids);
        let seq = already_stored(reader, &event, &sources);
        let table = reader.view.table::<Table>();
        let adds = |seq: Seq| {
            table.get(seq).zip(memory.fact()).is_some_and(|(row, detail)| {
                detail.valid_until.is_some_and(|until| row.state.until() != Some(until))
                    || sources.iter().any(|&source| !row.state.cites(source))
            })
        };
        Ok(seq.filter(|&seq| !adds(seq)).map(|seq| Stored { id: reader.id(seq), fresh: false }))
    })?;
    if let Some(stored) = unchanged {
        return Ok(stored);
    }
    let vectors = TextVectors::of(user, vec![event.clone()])?;
    user.write(|txn| {
        let sources = sources_here(txn, memory, ids);
        let stored = already_stored(txn, &event, &sources);
        if stored.is_none()
            && let Some(earlier) = txn.repeat_of(&memory.labels, |_| false)?
        {
            return Ok(earlier);
        }
        let (Event::Fact(fact), Some(detail)) = (&event, memory.fact()) else {
            if let Some(seq) = stored {
                return Ok(Stored { id: txn.id(seq), fresh: false });
            }
            let record = NewRecord::borrowed(&event).cites(sources);
            return txn.push(record.embedding(vectors.get(&event))).map(|seq| txn.stored(seq));
        };
        let reader = txn.reader();
        let mut claim = Claim { sources, ..Claim::new(fact.clone(), detail.valid_from) };
        claim.fact.labels.scope = reader.scope(fact.labels.scope.as_deref()).map(Into::into);
        let (fact, done) = commit(
            txn,
            |event| vectors.get(event),
            |fact_txn| {
                let fact = match stored {
                    Some(fact) => restate(fact, claim, detail, reader, fact_txn)?,
                    None if is_known_too(&claim, detail, fact_txn) => fact_txn.assert(claim),
                    None => fact_txn.insert(claim),
                };
                match detail.valid_until {
                    _ if detail.retracted => fact_txn.retract(fact),
                    Some(at) => fact_txn.end_as_elsewhere(fact, at),
                    None => {}
                }
                Ok(fact)
            },
        )?;
        Ok(Stored { id: txn.id(fact), fresh: stored.is_none() && done.facts > 0 })
    })
}

/// Counts the times that the other store has heard a fact since. Returns the fact that holds now.
fn restate(
    fact: Seq,
    mut claim: Claim,
    detail: &FactDetail,
    reader: &Reader<'_>,
    fact_txn: &mut FactTxn<'_>,
) -> Result<Seq> {
    claim.sources.retain(|&source| fact_txn.get(fact).is_some_and(|row| !row.state.cites(source)));
    let mut sources = reader.memories(&claim.sources)?;
    sources.retain(|source| detail.valid_until.is_none_or(|until| source.at < until));
    let Some(at) = sources.iter().map(|source| source.at).max() else { return Ok(fact) };
    (claim.at, claim.sources) = (at, sources.iter().map(|source| source.id.seq()).collect());
    claim.sources.sort_unstable();
    claim.fact.labels.key = None;
    Ok(if claim.fact.is_quoted() {
        fact_txn.assert_quote(claim, None)
    } else {
        fact_txn.assert(claim)
    })
}

/// Whether this store has learned the same value by itself, so that the two are one fact.
fn is_known_too(claim: &Claim, detail: &FactDetail, fact_txn: &FactTxn<'_>) -> bool {
    let fact = &claim.fact;
    if fact.is_quoted() || detail.retracted || !detail.disputed_by.is_empty() {
        return false;
    }
    let last_held = match detail.valid_until {
        Some(until) => until.checked_sub(SignedDuration::from_nanos(1)).unwrap_or(until),
        None => fact_txn.now().max(claim.at),
    };
    let subject = fact.subject.as_deref().unwrap_or_default();
    let held = fact_txn.held(subject, fact.labels.scope.as_deref(), last_held);
    last_held >= claim.at && !held.with_value(&fact.attribute, &fact.value).is_empty()
}

fn event_of(memory: &Memory) -> Result<Event> {
    let (text, mut labels) = (memory.text.clone(), memory.labels.clone());
    if let Some(summary) = memory.summary() {
        let (form, session, at) = (summary.form, memory.session.clone(), Some(memory.at));
        return Ok(Event::Summary(Summary { text, form, session, at, labels }));
    }
    let detail = memory.fact().ok_or_else(|| Error::invalid("it is no fact and no summary"))?;
    if labels.writer.is_some() || detail.trust != mnemolog_events::Trust::User {
        labels.writer.get_or_insert_with(|| detail.trust.into()).trust = detail.trust;
    }
    let mut fact = Fact::new(&detail.attribute, &detail.value).subject(&detail.subject).text(text);
    fact = fact.valid_from(detail.valid_from).confidence(detail.confidence);
    (fact.many, fact.labels) = (detail.many, labels);
    fact.validate()?;
    Ok(Event::Fact(fact))
}

fn already_stored(reader: &Reader<'_>, event: &Event, sources: &[Seq]) -> Option<Seq> {
    if let Event::Fact(fact) = event {
        let table = reader.view.table::<Table>();
        let (subject, from) = (fact.subject.as_deref()?, fact.valid_from?);
        let scope = reader.scope(fact.labels.scope.as_deref());
        let group = FactGroup::value(subject, &fact.attribute, scope, &fact.value);
        let mut rows = table.begun_since(group, from).take_while(|row| row.state.from == from);
        let is_repeat = |row: &&FactRow| row.state.statements[1..].iter().any(|it| it.at == from);
        let same = rows.find(|row| row.fact.value == fact.value);
        return same.or_else(|| table.holding(group, from).find(is_repeat)).map(|row| row.seq);
    }
    let candidates = match sources.first() {
        Some(&source) => reader.view.dependents(source),
        None => reader.view.live(RecordKind::Summary).iter().map(Seq).collect(),
    };
    let same = |stored: Event| {
        stored.searchable_text() == event.searchable_text()
            && (stored.kind(), stored.session()) == (event.kind(), event.session())
    };
    candidates
        .into_iter()
        .find(|&seq| reader.view.outline(seq).and_then(|it| it.event).is_some_and(same))
}
