//! Which model a vector comes from.

use std::fmt;

use mnemolog_inference::Embedder;
use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// The model whose vectors a store holds. The first vector written decides it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Space {
    /// The model's name, or `supplied` if the vectors are all the callers' own.
    pub name: String,
    /// How many values each vector has.
    pub dimensions: usize,
}

impl Space {
    pub(crate) fn of(embedder: &dyn Embedder) -> Self {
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
