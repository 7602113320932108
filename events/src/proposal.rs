//! Proposals: what an agent or a chat model makes of a batch of episodes.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Id;

/// A fact that some episodes state, or what they mean for stored facts, or both.
///
/// It is only a proposal: the validator checks it, and the arbiter decides what follows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Proposal {
    /// Whom or what it is about; by default, whoever spoke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Such as `city`. It is empty if the proposal only ends or disputes other facts.
    pub attribute: String,
    /// Such as `Lima`.
    pub value: String,
    /// The fact as a sentence; by default, one made from the fields above.
    pub text: String,
    /// Whether the attribute can have several values at once.
    pub many: bool,
    /// Since when it holds; by default, since its last source.
    #[serde(deserialize_with = "lenient_time", skip_serializing_if = "Option::is_none")]
    pub valid_from: Option<Timestamp>,
    /// From 0 to 1; by default, 0.8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
    /// From 1 to 10.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<u8>,
    /// The episodes of its batch that say so. There must be one at least.
    pub sources: Vec<Id>,
    /// The facts that the sources say no longer hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<Id>,
    /// The facts that the sources only imply to be wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disputes: Vec<Id>,
}

fn lenient_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    text.map(|text| crate::time::parse(&text)).transpose().map_err(serde::de::Error::custom)
}

impl Proposal {
    /// A fact that `source` states, which replaces the attribute's earlier value.
    pub fn new(attribute: impl Into<String>, value: impl Into<String>, source: Id) -> Self {
        Self { attribute: attribute.into(), value: value.into(), ..Self::citing(source) }
    }

    /// No new fact, but a start for [`replaces`](Self::replaces) or [`disputes`](Self::disputes).
    pub fn citing(source: Id) -> Self {
        Self { sources: vec![source], ..Self::default() }
    }

    /// Says whom or what it is about.
    pub fn subject(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Sets the sentence that states it.
    pub fn text(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }

    /// Lets the attribute have other values at the same time.
    pub fn many(self) -> Self {
        Self { many: true, ..self }
    }

    /// Sets since when it holds.
    pub fn valid_from(self, at: Timestamp) -> Self {
        Self { valid_from: Some(at), ..self }
    }

    /// Sets how sure the proposer is, from 0 to 1.
    pub fn confidence(self, confidence: f32) -> Self {
        Self { confidence: Some(confidence), ..self }
    }

    /// Rates it from 1 to 10.
    pub fn importance(self, importance: u8) -> Self {
        Self { importance: Some(importance), ..self }
    }

    /// Cites one more episode.
    pub fn source(mut self, source: Id) -> Self {
        self.sources.push(source);
        self
    }

    /// Names a fact that the sources say no longer holds.
    pub fn replaces(mut self, fact: Id) -> Self {
        self.replaces.push(fact);
        self
    }

    /// Names a fact that the sources imply to be wrong.
    pub fn disputes(mut self, fact: Id) -> Self {
        self.disputes.push(fact);
        self
    }
}
