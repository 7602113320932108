//! Reminders.

use mnemolog_events::{Episode, Memory, Seq};

use crate::import::NewIds;
use crate::partition::{Reader, Stored, Txn};
use crate::{Error, Result, User};

/// Brings a reminder from how it was stored to how it stands.
pub(crate) fn stand(_reader: &Reader<'_>, _reminder: Seq, _memory: &mut Memory) {}

/// Fires the reminders that wait for one of these episodes, in the episodes' own commit.
pub(crate) fn on_episodes(_txn: &mut Txn<'_>, _episodes: &[(Seq, &Episode)]) -> Result<()> {
    Ok(())
}

pub(crate) fn import_exported(_user: &User, _memory: Memory, _ids: &NewIds) -> Result<Stored> {
    Err(Error::invalid("reminders cannot be imported"))
}
