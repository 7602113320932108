//! The store's settings for consolidation and retention.

use std::sync::Arc;

use mnemolog_compactor::Vocabulary;
use mnemolog_events::limits;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Error, Result};

const MOST_SIMILAR_RUNS: usize = 200;
const MOST_RETENTION_DAYS: u32 = 36_500;

/// How a store turns episodes into facts, and what it lets go. By default nothing is dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Policy {
    /// Whether the compaction thread consolidates by itself. If not, only a call of `consolidate` does.
    pub automatic: bool,
    /// Whether the built-in rules make facts of plain statements and of runs.
    pub built_in: bool,
    /// Additions to the built-in vocabulary, as TOML.
    pub vocabulary: String,
    /// How many of the most similar runs are compared.
    pub similar_runs: usize,
    /// How many of those must agree on their outcome to become a fact.
    pub agreeing_runs: usize,
    /// The summed importance of new episodes at which a chat model reflects on them; 0 for never.
    pub reflect_at: u32,
    /// An episode written with a lower importance is not kept. Unrated ones always are.
    pub importance_floor: Option<u8>,
    /// Episodes older than this are collapsed into summaries and facts, and then purged.
    pub retention_days: Option<u32>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            automatic: true,
            built_in: true,
            vocabulary: String::new(),
            similar_runs: 20,
            agreeing_runs: 12,
            reflect_at: 150,
            importance_floor: None,
            retention_days: None,
        }
    }
}

impl Policy {
    pub(crate) fn validate(&self) -> Result<()> {
        let refusal = if !(2..=MOST_SIMILAR_RUNS).contains(&self.similar_runs) {
            format!("similar_runs must be from 2 to {MOST_SIMILAR_RUNS}")
        } else if !(self.similar_runs / 2 + 1..=self.similar_runs).contains(&self.agreeing_runs) {
            "agreeing_runs must be over half of similar_runs, and no more than all".into()
        } else if self.importance_floor.is_some_and(|floor| !(1..=10).contains(&floor)) {
            "importance_floor must be from 1 to 10".into()
        } else if self.retention_days.is_some_and(|it| !(1..=MOST_RETENTION_DAYS).contains(&it)) {
            format!("retention_days must be from 1 to {MOST_RETENTION_DAYS}")
        } else {
            limits::check_size("vocabulary", self.vocabulary.len(), limits::TEXT_BYTES)?;
            return self.vocabulary().map(drop);
        };
        Err(Error::invalid(refusal))
    }

    /// The extractor's vocabulary, compiled. The last custom one is kept, since that is slow.
    pub(crate) fn vocabulary(&self) -> Result<Arc<Vocabulary>> {
        static LAST: Mutex<Option<(String, Arc<Vocabulary>)>> = Mutex::new(None);
        if self.vocabulary.is_empty() {
            return Ok(Vocabulary::built_in()?);
        }
        if let Some((_, compiled)) = LAST.lock().as_ref().filter(|it| it.0 == self.vocabulary) {
            return Ok(Arc::clone(compiled));
        }
        let compiled = Arc::new(Vocabulary::extended(&self.vocabulary)?);
        *LAST.lock() = Some((self.vocabulary.clone(), Arc::clone(&compiled)));
        Ok(compiled)
    }
}
