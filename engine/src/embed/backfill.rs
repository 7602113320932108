//! Filling in the vectors that writes went without.

use mnemolog_events::{Event, RecordKind, Seq};

use super::space::{SUPPLIED, space, usable_model};
use super::vectors::embed_with;
use crate::base::{Next, Result, TimeSlice};
use crate::partition::{NewRecord, Reader, UserLog};

/// The most memories, and about the most bytes of them, that get their vectors in one step. A
/// caller's query may have to wait for the model to finish the step, so it is short.
const STEP: (usize, u32) = (32, 16 << 10);
/// With a quick model, the commit is what takes time, so more memories share it.
const QUICK_STEP: (usize, u32) = (1024, 1 << 20);

/// The memories that lack vectors which some process could make.
pub(crate) fn unembedded(reader: &Reader<'_>) -> Result<Vec<Seq>> {
    let space = space(reader.storage)?.filter(|space| space.name != SUPPLIED);
    Ok(space.map(|space| reader.view.unembedded(&space.tag())).unwrap_or_default())
}

/// Makes the vectors that a write could not, or that a change of model calls for.
pub(crate) fn backfill(user: &UserLog<'_>, slice: &TimeSlice) -> Result<Next> {
    let storage = user.storage();
    let Some(model) = usable_model(storage)? else { return Ok(Next::Idle) };
    let step = if model.is_quick { QUICK_STEP } else { STEP };
    let backlog = user.read(unembedded)?;
    let mut rest = backlog.as_slice();
    while !rest.is_empty() {
        storage.callers.give_way(slice);
        if slice.is_over() {
            return Ok(Next::Soon);
        }
        let entries = user.read(|reader| reader.entries(next_step(reader, rest, step)))?;
        rest = &rest[entries.len()..];
        let (seqs, events): (Vec<Seq>, Vec<&Event>) =
            entries.iter().filter_map(|entry| Some((entry.seq, entry.event.as_ref()?))).unzip();
        let embeddings = embed_with(storage, model, &events)?;
        user.write(|txn| {
            let view = txn.reader().view;
            for (&seq, embedding) in seqs.iter().zip(&embeddings) {
                if embedding.is_none() || !view.is_live(seq) {
                    continue;
                }
                let mut earlier = view.dependents(seq);
                earlier
                    .retain(|&it| view.kind(it) == Some(RecordKind::Vectors) && view.is_live(it));
                let record = NewRecord::new(Event::Vectors(seq)).cites([seq]).ends(earlier);
                txn.push(record.embedding(embedding.as_ref()))?;
            }
            Ok(())
        })?;
    }
    Ok(Next::Idle)
}

/// The first of these memories, and as many more as fit in a step.
fn next_step<'a>(
    reader: &Reader<'_>,
    backlog: &'a [Seq],
    (most, bytes): (usize, u32),
) -> &'a [Seq] {
    let mut taken: u32 = 0;
    let fits = |&&seq: &&Seq| {
        let has_room = taken < bytes;
        taken = taken.saturating_add(reader.view.place(seq).map_or(0, |place| place.len));
        has_room
    };
    &backlog[..backlog.iter().take(most).take_while(fits).count()]
}
