//! The store's settings for consolidation and retention.

use std::sync::Arc;

use mnemolog_compactor::Vocabulary;
use mnemolog_events::{Episode, limits};
use mnemolog_wal::MarkerDir;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::shared::Shared;
use crate::{Error, Result, Store};

const MOST_SIMILAR_RUNS: usize = 200;
const MOST_RETENTION_DAYS: u32 = 36_500;

/// How a store turns episodes into facts, and what it lets go. By default nothing is dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Policy {
    /// Whether upkeep consolidates by itself. If not, only a call of `consolidate` does.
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
    fn validate(&self) -> Result<()> {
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

    pub(super) fn vocabulary(&self) -> Result<Arc<Vocabulary>> {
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

impl Store {
    /// The store's policy, whichever process set it.
    pub fn policy(&self) -> Result<Policy> {
        Ok(self.shared()?.settings()?.policy.clone())
    }

    /// Changes the policy for every process and every user of the store.
    pub fn set_policy(&self, policy: Policy) -> Result<()> {
        let shared = self.shared()?;
        shared.check_writable()?;
        policy.validate()?;
        shared.change_settings(|settings| settings.policy = policy.clone())?;
        // Users who write no more must come under it too.
        for partition in shared.backend().list()? {
            shared.backend().mark(MarkerDir::Inbox, &partition.to_string())?;
        }
        shared.wake();
        Ok(())
    }
}

/// Makes the episodes under the importance floor expire as they are stored. Their writer still
/// gets an id, no read returns them, and the next purge removes them.
pub(crate) fn apply_floor(shared: &Shared, episodes: &mut [Episode]) -> Result<()> {
    if episodes.iter().all(|episode| episode.labels.importance.is_none()) {
        return Ok(());
    }
    let floor = shared.settings_unless_damaged()?.and_then(|it| it.policy.importance_floor);
    for labels in episodes.iter_mut().map(|episode| &mut episode.labels) {
        if labels.importance.is_some() && labels.importance < floor {
            labels.expires = Some(mnemolog_events::Timestamp::UNIX_EPOCH);
        }
    }
    Ok(())
}
