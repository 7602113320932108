//! Filling in the vectors that writes went without.

use mnemolog_events::{Event, RecordKind, Seq};

use super::space::{SUPPLIED, embedder, space};
use super::vectors::embed_with;
use crate::base::{Next, Result, TimeSlice};
use crate::partition::{NewRecord, Reader, UserLog};

/// How many memories get their vectors in one commit.
const FILL_BATCH: usize = 32;

/// The memories that lack vectors which some process could make.
pub(crate) fn unembedded(reader: &Reader<'_>) -> Result<Vec<Seq>> {
    let space = space(reader.storage)?.filter(|space| space.name != SUPPLIED);
    Ok(space.map(|space| reader.view.unembedded(&space.tag())).unwrap_or_default())
}

/// Makes the vectors that a write could not, or that a change of model calls for.
pub(crate) fn backfill(user: &UserLog<'_>, slice: &TimeSlice) -> Result<Next> {
    let storage = user.storage();
    let Some(embedder) = embedder(storage)? else { return Ok(Next::Idle) };
    for batch in user.read(unembedded)?.chunks(FILL_BATCH) {
        if slice.is_over() {
            return Ok(Next::Soon);
        }
        let entries = user.read(|reader| reader.entries(batch))?;
        let (seqs, events): (Vec<Seq>, Vec<&Event>) =
            entries.iter().filter_map(|entry| Some((entry.seq, entry.event.as_ref()?))).unzip();
        let embeddings = embed_with(storage, embedder, &events)?;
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
