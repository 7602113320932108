//! Facts: setting them, reading them, and how each stands.

mod graph;
mod history;
mod import;
mod query;

use mnemolog_compactor::{Claim, FactTxn, Weight, complete};
use mnemolog_events::{Embedding, Event, Fact, FactChange, Id, Memory, Seq, Timestamp};
use mnemolog_index::tables::{FactRow, Facts as Table, fold_name};

pub use graph::{Edge, Entity, Graph};
pub(crate) use history::{causes_of, erasure_of, other_sides, replaced_by, stand, visibility};
pub(crate) use import::{Links, import, import_exported};
pub(crate) use query::for_prompt;
pub use query::{Dispute, Facts, Profile};

use crate::consolidate::{Consolidation, Vectors};
use crate::partition::{NewRecord, Reader, Stored, Txn};
use crate::{Error, Result, User};

impl User {
    /// States a fact, and returns it as it then stands.
    ///
    /// The same value again adds a citation to the same fact. Another value of a single-valued
    /// attribute supersedes the one that held at its time, unless that one is more trusted or
    /// much surer: then the new one is stored as disputed.
    ///
    /// ```
    /// # use mnemolog::{Fact, Facts, Store};
    /// # let folder = tempfile::tempdir()?;
    /// # let ana = Store::builder().no_embedder().open(&folder)?.user("ana")?;
    /// ana.set_fact(Fact::new("package_manager", "npm"))?;
    /// ana.set_fact(Fact::new("package_manager", "pnpm"))?;
    ///
    /// assert_eq!(ana.facts(Facts::new())?[0].text, "User's package manager is pnpm");
    /// assert_eq!(ana.facts(Facts::new().all())?.len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_fact(&self, fact: Fact) -> Result<Memory> {
        self.fact_as_stored(self.store_fact(fact, None)?.id)
    }

    /// States a fact only if `expected` is still the attribute's value, or with `None` only if it
    /// has none. Otherwise it is a `Conflict`, and nothing changes.
    pub fn set_fact_if(&self, fact: Fact, expected: Option<Id>) -> Result<Memory> {
        self.fact_as_stored(self.store_fact(fact, Some(expected))?.id)
    }

    /// Withdraws a fact as never having held. What it superseded holds again.
    pub fn retract(&self, fact: Id) -> Result<Memory> {
        self.redraft(|reader, fact_txn| {
            fact_txn.retract(live_fact(reader, fact_txn, fact)?.seq);
            Ok(())
        })?;
        self.get(fact)
    }

    /// Says that a fact stopped holding at this time, or now, with no other in its place.
    pub fn end_fact(&self, fact: Id, at: Option<Timestamp>) -> Result<Memory> {
        self.redraft(|reader, fact_txn| {
            let (held, at) = (live_fact(reader, fact_txn, fact)?, at.unwrap_or(fact_txn.now()));
            if at < held.state.from {
                return Err(Error::invalid(
                    "a fact cannot end before it began; retract it instead",
                ));
            }
            if !held.state.ended_by(at) {
                let fact = held.seq;
                fact_txn.judge(FactChange::Superseded { fact, by: None, at, because: None }, &[]);
            }
            Ok(())
        })?;
        self.get(fact)
    }

    /// Settles a dispute in favour of one side, a fact or an episode, and returns that side.
    ///
    /// A losing fact that came before it is superseded, and one that came after is retracted.
    pub fn settle(&self, winner: Id) -> Result<Memory> {
        self.redraft(|reader, fact_txn| match fact_txn.settle(reader.live(winner)?) {
            true => Ok(()),
            false => Err(Error::not_found(format!("{winner} is no side of an open dispute"))),
        })?;
        self.get(winner)
    }

    fn redraft(
        &self,
        mut decide: impl FnMut(&Reader<'_>, &mut FactTxn<'_>) -> Result<()>,
    ) -> Result<()> {
        self.write(|txn| {
            let reader = txn.reader();
            commit(txn, |_| None, |fact_txn| decide(reader, fact_txn)).map(drop)
        })
    }

    /// A write returns its fact even if that has already expired.
    fn fact_as_stored(&self, id: Id) -> Result<Memory> {
        self.read(|reader| reader.memory(reader.seq(id)?))
    }

    fn store_fact(&self, fact: Fact, expected: Option<Option<Id>>) -> Result<Stored> {
        self.check_writable()?;
        fact.validate()?;
        let mut fact = complete(fact, self.id());
        let sources = std::mem::take(&mut fact.sources);
        let vectors = Vectors::of(self, vec![Event::Fact(fact.clone())])?;
        self.write(|txn| {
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
                    Ok(fact_txn.assert(claim))
                },
            )?;
            Ok(Stored { id: txn.id(seq), fresh: done.facts > 0 })
        })
    }
}

/// The time that facts are read and written at. It is never before the last verdict, so that a
/// clock which is set back cannot undo one.
pub(crate) fn present(reader: &Reader<'_>, table: &Table) -> Timestamp {
    table.last_recorded().map_or(reader.now, |last| last.max(reader.now))
}

/// Drafts verdicts against the facts as they stand, and pushes their records. It is the first
/// thing in a commit to push a fact.
pub(crate) fn commit<'v, T>(
    txn: &mut Txn<'_>,
    embedding: impl Fn(&Event) -> Option<&'v Embedding>,
    decide: impl FnOnce(&mut FactTxn<'_>) -> Result<T>,
) -> Result<(T, Consolidation)> {
    let table = txn.view.table::<Table>();
    let mut fact_txn = FactTxn::new(&table, txn.next_seq()?, present(txn, &table));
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
    match repeated.filter(|held| !held.expired(txn.now)) {
        Some(held) if same(&held.fact) => Ok(Some(Stored { id: txn.id(held.seq), fresh: false })),
        Some(_) => Err(Error::conflict("the key was already used, with other content")),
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
    let mut held = fact_txn.slot(subject, &fact.attribute, fact.labels.scope.as_deref());
    held.retain(|held| held.state.holds_at(fact_txn.now()));
    let state = held.iter().find(|held| Some(reader.id(held.seq)) == expected);
    match (expected, state, held.last()) {
        (None, _, None) => Ok(()),
        (_, Some(held), _) if fact.many || claim.weight().can_end(Weight::of(held)) => Ok(()),
        (_, Some(_), _) => {
            Err(Error::conflict("the attribute's value is more trusted than this one"))
        }
        (_, _, Some(other)) => {
            Err(Error::conflict(format!("the attribute's value is now {}", reader.id(other.seq))))
        }
        (_, _, None) => Err(Error::conflict("the attribute has no value now")),
    }
}
