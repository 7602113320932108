//! Storing episodes, and getting memories back.

use mnemolog_events::{Episode, Id, Memory};

use super::User;
use crate::base::Result;
use crate::kinds::episodes;
use crate::kinds::listing::{self, Listing};

impl User {
    /// Stores a message or a run. When this returns it is on disk, and every process sees it.
    ///
    /// With a key, the same episode lands once however often it is sent, and has the same id.
    pub fn remember(&self, episode: impl Into<Episode>) -> Result<Id> {
        episodes::remember(&self.user_log()?, episode.into())
    }

    /// Stores several episodes in one commit: all of them, or none.
    pub fn remember_all(
        &self,
        episodes: impl IntoIterator<Item = impl Into<Episode>>,
    ) -> Result<Vec<Id>> {
        episodes::remember_all(&self.user_log()?, episodes.into_iter().map(Into::into).collect())
    }

    /// One page of episodes, in order of time.
    pub fn episodes(&self, listing: Listing) -> Result<Vec<Memory>> {
        episodes::episodes(&self.user_log()?, listing)
    }

    /// Notes that these memories were used now, so that their recency counts from here. Recall
    /// itself writes nothing. A memory that is gone by now is passed over.
    pub fn mark_used(&self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        episodes::mark_used(&self.user_log()?, &Vec::from_iter(ids))
    }

    /// The memory with this id. One that is erased, expired or another user's is `NotFound`.
    pub fn get(&self, id: Id) -> Result<Memory> {
        listing::get(&self.user_log()?, id)
    }

    /// The memory that was written with this key, if there is one.
    pub fn get_by_key(&self, key: &str) -> Result<Option<Memory>> {
        listing::get_by_key(&self.user_log()?, key)
    }

    /// One page of memories of any kind, in order of time. Superseded facts are among them.
    pub fn list(&self, listing: Listing) -> Result<Vec<Memory>> {
        listing::list(&self.user_log()?, listing)
    }
}
