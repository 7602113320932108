//! Recall: the memories that best answer a query.

use mnemolog_events::{Memory, limits};
use mnemolog_index::{Filter, Ranking, Search};
use serde::Serialize;

use crate::listing::{check_limit, filter_builders};
use crate::{Result, User, facts, rules};

/// What to recall.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    text: String,
    vector: Option<Vec<f32>>,
    filter: Filter,
    limit: usize,
}
filter_builders!(Query);

impl Query {
    /// The ten memories that best answer this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), vector: None, filter: Filter::default(), limit: 10 }
    }

    /// Sets the most hits, up to 10,000.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Supplies the query's embedding, which must be of the store's model and width.
    pub fn vector(self, vector: impl Into<Vec<f32>>) -> Self {
        Self { vector: Some(vector.into()), ..self }
    }
}

impl From<&str> for Query {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// A memory that recall found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The memory.
    #[serde(flatten)]
    pub memory: Memory,
    /// Higher is better. Scores compare within one recall only.
    pub score: f32,
}

impl User {
    /// The memories that best answer a query, best first. It writes nothing.
    pub fn recall(&self, query: impl Into<Query>) -> Result<Vec<Hit>> {
        let query = query.into();
        limits::check_size("query", query.text.len(), limits::TEXT_BYTES)?;
        check_limit(query.limit)?;
        let vector = self.shared()?.query_vector(&query.text, query.vector.as_deref())?;
        self.read(|reader| {
            let facts = facts::visibility(reader);
            let scored = reader.view.search(&Search {
                text: &query.text,
                vector: vector.as_ref().map(|(model, vector)| (model.as_str(), vector.as_slice())),
                filter: &query.filter,
                hidden: &(facts.hidden | rules::hidden(reader, &query.filter)),
                outdated: &facts.outdated,
                limit: query.limit,
                now: reader.now,
                ranking: &Ranking::default(),
            });
            let memories = reader.memories(&scored.iter().map(|it| it.seq).collect::<Vec<_>>())?;
            let hits = memories.into_iter().zip(scored);
            Ok(hits.map(|(memory, scored)| Hit { memory, score: scored.score }).collect())
        })
    }
}
