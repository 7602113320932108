//! Texts and queries with their vectors, as the harness wrote them.

use std::path::Path;

use mnemolog::{Episode, Query, Role, Timestamp};
use serde::Deserialize;

use crate::Result;

#[derive(Deserialize)]
pub struct Sample {
    pub texts: Vec<Embedded>,
    pub queries: Vec<Embedded>,
}

#[derive(Deserialize)]
pub struct Embedded {
    pub text: String,
    vector: Vec<f32>,
}

#[derive(Deserialize)]
pub struct Turn {
    key: String,
    session: String,
    at: Timestamp,
    role: Role,
    speaker: Option<String>,
    text: String,
}

impl Turn {
    pub fn episode(&self, vector: &[f32]) -> Episode {
        let mut episode = Episode::new(self.role, &self.text).key(&self.key).at(self.at);
        episode.speaker.clone_from(&self.speaker);
        episode.session(&self.session).vector(vector)
    }
}

impl Sample {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(serde_json::from_str(&std::fs::read_to_string(path)?)?)
    }

    pub fn episode(&self, nth: usize) -> Episode {
        let Embedded { text, vector } = &self.texts[nth % self.texts.len()];
        Episode::user(text).session(format!("s{}", nth / 40)).vector(vector.clone())
    }

    pub fn query(&self, nth: usize) -> Query {
        let Embedded { text, vector } = &self.queries[nth % self.queries.len()];
        Query::new(text).vector(vector.clone()).limit(10)
    }
}
