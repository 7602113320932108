//! From what a caller asks to forget to every record that must go.

use std::collections::BTreeMap;

use mnemolog_events::{Ending, Event, Id, RecordKind, Seq, Tombstone};
use mnemolog_wal::{Hash, Record};
use roaring::RoaringBitmap;

use super::{Preview, Target};
use crate::base::{Error, Result};
use crate::kinds::facts;
use crate::partition::{NewRecord, Reader, Txn, cascade};

/// How many records are held in memory at once. Any of them may be a note of 64 MiB.
pub(super) const FETCH_BATCH: usize = 16;

pub(super) struct Plan {
    /// Every record reached, live or not. A backup may hold a body that has ended here.
    pub reached: Vec<(Seq, Hash)>,
    /// Those of them that the tombstone ends.
    ended: RoaringBitmap,
    /// Surviving episodes whose facts or summaries go, and which are to be consolidated again.
    requeued: RoaringBitmap,
    /// Surviving episodes that state an erased fact. Nothing may be learned from them again.
    pub barred: Vec<Seq>,
}

impl Plan {
    /// Fails with `NotFound` if nothing would go.
    pub fn of(reader: &Reader<'_>, target: &Target) -> Result<Self> {
        let mut roots = roots(reader, target)?;
        let (mut asked, others): (Vec<Seq>, Vec<Seq>) = roots.iter().partition(|&&seq| {
            reader.view.kind(seq) == Some(RecordKind::Fact) && reader.view.is_live(seq)
        });
        if matches!(target, Target::Matching(_)) {
            // If a fact's source matches too, the fact goes by cascade alone: its history stays,
            // and no episode is barred.
            let derived = cascade::closure(reader.view, others);
            asked.retain(|fact| !derived.contains(fact.0));
        }
        let mut barred = Vec::new();
        for fact in asked {
            let erasure = facts::erasure_of(reader, fact)?;
            roots.extend(erasure.history);
            barred.extend(erasure.stated_by);
        }
        let plan = Self::from_roots(reader, roots, barred)?;
        if plan.ended.is_empty() {
            return Err(Error::not_found("there is nothing of that to forget"));
        }
        Ok(plan)
    }

    pub fn from_roots(reader: &Reader<'_>, mut roots: Vec<Seq>, barred: Vec<Seq>) -> Result<Self> {
        let view = reader.view;
        roots.extend(cascade::session_notes(view, &roots));
        let mut reached_seqs = cascade::closure(view, roots);
        let mut ended: RoaringBitmap =
            reached_seqs.iter().filter(|&it| view.is_live(Seq(it))).collect();
        // These stay out of the ledger: if a crash comes first, they may be in use again by then.
        ended.extend(cascade::emptied_sessions(view, &ended).iter().map(|seq| seq.0));

        let (mut reached, mut inputs) = (Vec::new(), RoaringBitmap::new());
        let mut unread: Vec<Seq> = reached_seqs.iter().map(Seq).collect();
        while !unread.is_empty() {
            let batch = unread.split_off(unread.len().saturating_sub(FETCH_BATCH));
            for Record { seq, kind, links, commitment, .. } in reader.records(&batch)? {
                reached.push((Seq(seq.0), commitment));
                if kind == RecordKind::Note as u8 {
                    // A backup may still hold the versions that this one overwrote.
                    let earlier = links.ends.iter().filter(|seq| reached_seqs.insert(seq.0));
                    unread.extend(earlier.map(|seq| Seq(seq.0)));
                } else if ended.contains(seq.0) && was_consolidated(kind) {
                    inputs.extend(links.cites.iter().chain(&links.saw).map(|seq| seq.0));
                }
            }
        }
        reached.sort_unstable();

        inputs |= facts::causes_of(reader, &ended);
        let survivors = view.live(RecordKind::Episode) - &ended;
        let barred = barred.iter().map(|seq| seq.0).collect::<RoaringBitmap>() & &survivors;
        let requeued = (inputs & survivors) - &barred;
        Ok(Self { reached, ended, requeued, barred: barred.iter().map(Seq).collect() })
    }

    pub fn preview(&self, reader: &Reader<'_>) -> Preview {
        let (mut counts, mut ids) = (BTreeMap::new(), Vec::new());
        for seq in self.ended.iter().map(Seq) {
            if let Some(kind) = reader.view.kind(seq).and_then(RecordKind::memory) {
                *counts.entry(kind).or_default() += 1;
                ids.push(reader.id(seq));
            }
        }
        let still_stated_by = self.barred.iter().map(|&seq| reader.id(seq)).collect();
        Preview { counts, ids, still_stated_by }
    }

    pub fn push_tombstone(&self, txn: &mut Txn<'_>) -> Result<()> {
        if self.ended.is_empty() {
            return Ok(());
        }
        let tombstone = Tombstone {
            ending: Ending::Erased,
            requeued: self.requeued.iter().map(Seq).collect(),
            barred: self.barred.clone(),
        };
        let record = NewRecord::new(Event::Tombstone(tombstone)).ends(self.ended.iter().map(Seq));
        txn.push(record).map(drop)
    }
}

fn was_consolidated(kind: u8) -> bool {
    use RecordKind::{Fact, FactChange, Rule, Summary};
    matches!(RecordKind::from_code(kind), Some(Fact | FactChange | Summary | Rule))
}

fn roots(reader: &Reader<'_>, target: &Target) -> Result<Vec<Seq>> {
    let view = reader.view;
    let one = |seq: Option<Seq>, what: &str| {
        seq.map(|seq| vec![seq]).ok_or_else(|| Error::not_found(format!("the user has no {what}")))
    };
    let everything = || reader.live_memories().into_iter().flat_map(|(_, live)| live).map(Seq);
    match target {
        Target::Memories(ids) => ids.iter().map(|&id| named(reader, id)).collect(),
        Target::Key(key) => one(view.by_key(key), "memory with that key"),
        Target::Session(session) => one(view.session_record(session), "session of that name"),
        Target::Matching(text) => matching(reader, &everything().collect::<Vec<_>>(), text),
        Target::All => Ok(everything().collect()),
    }
}

/// A memory that has expired can still be forgotten, for the sake of what was made from it.
fn named(reader: &Reader<'_>, id: Id) -> Result<Seq> {
    let seq = reader.seq(id)?;
    let notes = cascade::session_notes(reader.view, &[seq]);
    let is_live = |seq: u32| reader.view.is_live(Seq(seq));
    if cascade::closure(reader.view, notes.into_iter().chain([seq])).iter().any(is_live) {
        return Ok(seq);
    }
    reader.live(id)
}

fn matching(reader: &Reader<'_>, candidates: &[Seq], text: &str) -> Result<Vec<Seq>> {
    let wanted = fold_case(text);
    let mut found = Vec::new();
    for batch in candidates.chunks(FETCH_BATCH) {
        for entry in reader.entries(batch)? {
            let texts = entry.event.as_ref().map(Event::texts).unwrap_or_default();
            if texts.iter().any(|text| fold_case(text).contains(&wanted)) {
                found.push(entry.seq);
            }
        }
    }
    Ok(found)
}

/// Through upper case, so that `ß` matches `SS`, and a final sigma the other one.
fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}
