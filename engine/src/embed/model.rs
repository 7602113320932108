//! This process's embedder, called in its quick way if it has one, with its replies checked.

use mnemolog_events::{Embedding, Event, limits};
use mnemolog_index::{approximate_texts, embedding_texts};
use mnemolog_inference::Embedder;

use crate::base::{Config, Error, Result, Space};

#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    pub(super) embedder: &'a dyn Embedder,
    /// Whether it gives approximate vectors, which cost less than reading the log does.
    pub is_quick: bool,
    /// Whether the store's settings are known to name it, which saves a write reading them again.
    pub(super) is_in_settings: bool,
}

impl<'a> Model<'a> {
    pub fn of(config: &'a Config) -> Option<Self> {
        let embedder = config.embedder.as_deref()?;
        let is_quick = config.approximate && embedder.approximate(&[]).is_some();
        Some(Self { embedder, is_quick, is_in_settings: false })
    }

    pub(super) fn space(self) -> Space {
        Space::of(self.embedder)
    }

    pub(super) fn is_ready(self) -> bool {
        if self.is_quick {
            self.embedder.is_ready_to_approximate()
        } else {
            self.embedder.is_ready()
        }
    }

    /// Embeds one word, which loads the model and shows whether it works.
    pub(super) fn check(self) -> Result<()> {
        self.embed_query("ready").map(drop)
    }

    pub(super) fn embed_query(self, text: &str) -> Result<Vec<f32>> {
        let quick = self.is_quick.then(|| self.embedder.approximate_query(text)).flatten();
        let vector = quick.unwrap_or_else(|| self.embedder.embed_query(text))?;
        limits::check_vector(&vector)?;
        self.space().check_width(&vector).map(|()| vector)
    }

    /// The vectors of each event. One with no searchable text gets `None`.
    pub(super) fn embed(self, events: &[&Event]) -> Result<Vec<Option<Embedding>>> {
        let _span = tracing::debug_span!("embed", memories = events.len()).entered();
        let texts_of = if self.is_quick { approximate_texts } else { embedding_texts };
        let chunks: Vec<_> = events.iter().map(|event| texts_of(event)).collect();
        let texts: Vec<&str> = chunks.iter().flatten().map(String::as_str).collect();
        if texts.is_empty() {
            return Ok(vec![None; events.len()]);
        }
        let space = self.space();
        let quick = self.is_quick.then(|| self.embedder.approximate(&texts)).flatten();
        let vectors = quick.unwrap_or_else(|| self.embedder.embed(&texts))?;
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
        Ok(embeddings)
    }
}
