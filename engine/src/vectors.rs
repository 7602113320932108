//! The store's one vector space, and how texts get into it.

use std::fmt;

use mnemolog_events::{Embedding, Event, RecordKind, Seq, limits};
use mnemolog_index::embedding_texts;
use mnemolog_inference::Embedder;
use mnemolog_wal::MarkerDir;
use serde::{Deserialize, Serialize};

use crate::builder::Choice;
use crate::partition::{NewRecord, Reader};
use crate::shared::Shared;
use crate::upkeep::{Next, Slice};
use crate::{Error, Result, User};

/// The name of a space that a caller's own vectors began, with no model that could have made them.
const SUPPLIED: &str = "supplied";

/// How many memories get their vectors in one commit.
const FILL_BATCH: usize = 32;

/// The model whose vectors a store holds. The first vector written settles it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Space {
    /// The model's name, or `supplied` if the vectors are all the callers' own.
    pub name: String,
    /// How many values each vector has.
    pub dimensions: usize,
}

impl Space {
    fn of(embedder: &dyn Embedder) -> Self {
        Self { name: embedder.name().into(), dimensions: embedder.dimensions() }
    }

    /// The name that its vectors are logged with. Two widths of one model are two spaces.
    pub(crate) fn tag(&self) -> String {
        format!("{}/{}", self.name, self.dimensions)
    }

    pub(crate) fn check_width(&self, vector: &[f32]) -> Result<()> {
        if vector.len() == self.dimensions {
            return Ok(());
        }
        let len = vector.len();
        Err(Error::invalid(format!("the vector has {len} values, but the store's are of {self}")))
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} values)", self.name, self.dimensions)
    }
}

impl Shared {
    /// Holds the embedder that the caller chose against the store's, at open.
    pub(crate) fn adopt_embedder(&self) -> Result<()> {
        let Some(embedder) = &self.options.embedder else { return Ok(()) };
        let own = Space::of(&**embedder);
        limits::check_name("embedder's name", &own.name)?;
        if !(1..=limits::VECTOR_VALUES).contains(&own.dimensions) {
            let limit = limits::VECTOR_VALUES;
            return Err(Error::invalid(format!(
                "the embedder is {own}; the limit is 1 to {limit}"
            )));
        }
        if self.options.choice == Choice::Default {
            return Ok(());
        }
        match &self.settings()?.embedder {
            Some(space) if *space == own => Ok(()),
            None if self.options.choice == Choice::Explicit => Ok(()),
            Some(space) if self.options.choice == Choice::Explicit => Err(Error::invalid(format!(
                "the store's vectors are of {space}, but the embedder is {own}; \
                 use that model, or switch the store to this one"
            ))),
            _ => {
                self.change_settings(|settings| settings.embedder = Some(own.clone()))?;
                for partition in self.backend().list()? {
                    self.backend().mark(MarkerDir::Inbox, &partition.to_string())?;
                }
                Ok(())
            }
        }
    }

    /// This process's embedder, unless it has none or the store's is another.
    pub(crate) fn embedder(&self) -> Result<Option<&dyn Embedder>> {
        let Some(embedder) = self.options.embedder.as_deref() else { return Ok(None) };
        let own = Space::of(embedder);
        let Some(settings) = self.settings_unless_damaged()? else { return Ok(None) };
        match &settings.embedder {
            Some(space) if *space != own => {
                self.warn(format!(
                    "the store's vectors are of {space}, but the embedder here is {own}; \
                     texts that come with no vector are found by their words alone"
                ));
                Ok(None)
            }
            _ => Ok(Some(embedder)),
        }
    }

    /// The space that vectors are in, or would be if this process wrote the first.
    pub(crate) fn space(&self) -> Result<Option<Space>> {
        let settled = self.settings()?.embedder.clone();
        Ok(settled.or_else(|| self.options.embedder.as_deref().map(Space::of)))
    }

    /// The space that a caller's vector belongs to, if it is as wide as that.
    pub(crate) fn space_for(&self, vector: &[f32]) -> Result<Space> {
        if let Some(space) = &self.settings()?.embedder {
            return space.check_width(vector).map(|()| space.clone());
        }
        match self.options.embedder.as_deref().map(Space::of) {
            Some(own) if own.dimensions == vector.len() => Ok(own),
            Some(own) if self.options.choice != Choice::Default => {
                own.check_width(vector).map(|()| own)
            }
            _ => Ok(Space { name: SUPPLIED.into(), dimensions: vector.len() }),
        }
    }

    /// The store's space, which is `first` unless another came before it.
    pub(crate) fn settle_space(&self, first: Space) -> Result<Space> {
        let mut settings = self.settings()?;
        if settings.embedder.is_none() {
            settings = self.change_settings(|settings| {
                settings.embedder.get_or_insert_with(|| first.clone());
            })?;
        }
        Ok(settings.embedder.clone().unwrap_or(first))
    }

    /// The vectors to store with each event. Call it before taking a lock. If the model cannot be
    /// had there are none, the user is told, and the compaction thread fills them in later.
    pub(crate) fn embed(&self, events: &[&Event]) -> Result<Vec<Option<Embedding>>> {
        self.check_writable()?;
        let embedded = match self.ready_embedder()? {
            Some(embedder) if !events.is_empty() => self.embed_with(embedder, events),
            _ => return Ok(vec![None; events.len()]),
        };
        Ok(embedded.unwrap_or_else(|error| {
            let cause = format!("{error}; memories are found by their words until it works");
            self.report_failure("embed", &Error::unavailable(cause));
            vec![None; events.len()]
        }))
    }

    /// The vector to search with, and its space's tag: the caller's, or else the embedder's.
    pub(crate) fn query_vector(
        &self,
        text: &str,
        supplied: Option<&[f32]>,
    ) -> Result<Option<(String, Vec<f32>)>> {
        if let Some(vector) = supplied {
            limits::check_vector(vector)?;
            let settings = self.settings_unless_damaged()?.unwrap_or_default();
            let Some(space) = &settings.embedder else { return Ok(None) };
            return space.check_width(vector).map(|()| Some((space.tag(), vector.to_vec())));
        }
        let embedder = self.ready_embedder()?.filter(|_| !text.trim().is_empty());
        let Some(embedder) = embedder else { return Ok(None) };
        let space = Space::of(embedder);
        let vector = embedder.embed_query(text).map_err(Error::from).and_then(|vector| {
            limits::check_vector(&vector)?;
            space.check_width(&vector).map(|()| vector)
        });
        if let Err(error) = &vector {
            self.warn(format!("searching by words alone, since {} failed: {error}", space.name));
        }
        Ok(vector.ok().map(|vector| (space.tag(), vector)))
    }

    fn ready_embedder(&self) -> Result<Option<&dyn Embedder>> {
        Ok(self.embedder()?.filter(|embedder| self.options.wait_for_model || embedder.is_ready()))
    }

    fn embed_with(
        &self,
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
        self.settle_space(space)?;
        Ok(embeddings)
    }
}

/// The memories that lack vectors which some process could make.
pub(crate) fn unembedded(reader: &Reader<'_>) -> Result<Vec<Seq>> {
    let space = reader.shared.space()?.filter(|space| space.name != SUPPLIED);
    Ok(space.map(|space| reader.view.unembedded(&space.tag())).unwrap_or_default())
}

/// Makes the vectors that a write could not, or that a change of model calls for.
pub(crate) fn fill(user: &User, slice: &Slice) -> Result<Next> {
    let shared = user.shared()?;
    let Some(embedder) = shared.embedder()? else { return Ok(Next::Idle) };
    for batch in user.read(unembedded)?.chunks(FILL_BATCH) {
        if slice.is_over() {
            return Ok(Next::Soon);
        }
        let entries = user.read(|reader| reader.entries(batch))?;
        let (seqs, events): (Vec<Seq>, Vec<&Event>) =
            entries.iter().filter_map(|entry| Some((entry.seq, entry.event.as_ref()?))).unzip();
        let embeddings = shared.embed_with(embedder, &events)?;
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
