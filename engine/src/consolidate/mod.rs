//! Consolidation: from pending episodes to committed verdicts.

use serde::{Deserialize, Serialize};

use crate::partition::Reader;
use crate::upkeep::{Next, Slice};
use crate::{Result, User};

/// The store's settings for consolidation and retention.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Policy {}

/// The job that needs no chat model. It runs after every write, and when it asked to.
pub(crate) fn built_in(_user: &User, _slice: &Slice) -> Result<Next> {
    Ok(Next::Idle)
}

/// The job of a process that has a chat model.
pub(crate) fn with_chat(_user: &User, _slice: &Slice) -> Result<Next> {
    Ok(Next::Idle)
}

/// How many episodes wait.
pub(crate) fn pending(_reader: &Reader<'_>) -> Result<u64> {
    Ok(0)
}
