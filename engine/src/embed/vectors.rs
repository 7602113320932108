//! Vectors for what is being written, and for queries.

use std::collections::HashMap;

use mnemolog_events::{Embedding, Event, limits};
use mnemolog_index::embedding_texts;
use mnemolog_inference::Embedder;

use super::space::{embedder, init_space};
use crate::base::{Error, Result, Space};
use crate::partition::UserLog;
use crate::storage::Storage;

/// The vectors of facts and summaries that are about to be committed, by their text.
pub(crate) struct TextVectors(HashMap<String, Embedding>);

impl TextVectors {
    /// It calls the embedder, so no lock may be held.
    pub fn of(user: &UserLog<'_>, events: Vec<Event>) -> Result<Self> {
        let events: Vec<&Event> =
            events.iter().filter(|it| it.searchable_text().is_some()).collect();
        let embedded = events.iter().zip(for_events(user.storage(), &events)?);
        let by_text =
            embedded.filter_map(|(event, it)| Some((event.searchable_text()?.into(), it?)));
        Ok(Self(by_text.collect()))
    }

    /// An event that has none here gets its vectors from the compaction thread.
    pub fn get(&self, event: &Event) -> Option<&Embedding> {
        self.0.get(event.searchable_text()?.as_ref())
    }
}

/// The vectors to store with each event. Call it before taking a lock. If the model cannot be
/// had there are none, the user is told, and the compaction thread fills them in later.
pub(crate) fn for_events(storage: &Storage, events: &[&Event]) -> Result<Vec<Option<Embedding>>> {
    storage.check_writable()?;
    let embedded = match ready_embedder(storage)? {
        Some(embedder) if !events.is_empty() => embed_with(storage, embedder, events),
        _ => return Ok(vec![None; events.len()]),
    };
    Ok(embedded.unwrap_or_else(|error| {
        let cause = format!("{error}; memories are found by their words until it works");
        storage.report_failure("embed", &Error::unavailable(cause));
        vec![None; events.len()]
    }))
}

/// The vector to search with, and its space's tag: the caller's, or else the embedder's.
pub(crate) fn for_query(
    storage: &Storage,
    text: &str,
    supplied: Option<&[f32]>,
) -> Result<Option<(String, Vec<f32>)>> {
    if let Some(vector) = supplied {
        limits::check_vector(vector)?;
        let settings = storage.settings_unless_damaged()?.unwrap_or_default();
        let Some(space) = &settings.embedder else { return Ok(None) };
        return space.check_width(vector).map(|()| Some((space.tag(), vector.to_vec())));
    }
    let embedder = ready_embedder(storage)?.filter(|_| !text.trim().is_empty());
    let Some(embedder) = embedder else { return Ok(None) };
    let space = Space::of(embedder);
    let vector = embedder.embed_query(text).map_err(Error::from).and_then(|vector| {
        limits::check_vector(&vector)?;
        space.check_width(&vector).map(|()| vector)
    });
    if let Err(error) = &vector {
        storage.warn(format!("searching by words alone, since {} failed: {error}", space.name));
    }
    Ok(vector.ok().map(|vector| (space.tag(), vector)))
}

fn ready_embedder(storage: &Storage) -> Result<Option<&dyn Embedder>> {
    Ok(embedder(storage)?.filter(|embedder| storage.config.wait_for_model || embedder.is_ready()))
}

pub(super) fn embed_with(
    storage: &Storage,
    embedder: &dyn Embedder,
    events: &[&Event],
) -> Result<Vec<Option<Embedding>>> {
    let _span = tracing::debug_span!("embed", memories = events.len()).entered();
    let chunks: Vec<_> = events.iter().map(|event| embedding_texts(event)).collect();
    let texts: Vec<&str> = chunks.iter().flatten().map(String::as_str).collect();
    if texts.is_empty() {
        return Ok(vec![None; events.len()]);
    }
    let space = Space::of(embedder);
    let vectors = embedder.embed(&texts)?;
    if vectors.len() != texts.len() || vectors.iter().any(|it| it.len() != space.dimensions) {
        let message = format!("{space} did not give one vector of that width for each text");
        return Err(Error::unavailable(message));
    }
    let (tag, mut rest) = (space.tag(), vectors.as_slice());
    let mut embeddings = Vec::with_capacity(events.len());
    for count in chunks.iter().map(Vec::len) {
        let own = rest.split_off(..count).filter(|own| !own.is_empty());
        embeddings.push(own.map(|own| Embedding::new(&tag, own)).transpose()?);
    }
    init_space(storage, space)?;
    Ok(embeddings)
}
