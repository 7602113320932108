//! Rules, procedures and lessons.

use mnemolog_events::{Memory, Rule, Seq};
use roaring::RoaringBitmap;

use crate::import::NewIds;
use crate::partition::{Reader, Stored};
use crate::{Error, Result, User};

/// Brings a version of a rule from how it was stored to how it stands.
pub(crate) fn stand(_reader: &Reader<'_>, _rule: Seq, _memory: &mut Memory) {}

/// The versions that recall leaves out.
pub(crate) fn hidden(_reader: &Reader<'_>) -> RoaringBitmap {
    RoaringBitmap::new()
}

pub(crate) fn import(_user: &User, _rule: Rule) -> Result<Stored> {
    Err(Error::invalid("rules cannot be imported"))
}

pub(crate) fn import_exported(_user: &User, _memory: Memory, _ids: &NewIds) -> Result<Stored> {
    Err(Error::invalid("rules cannot be imported"))
}
