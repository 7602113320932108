//! Facts: setting them, reading them, and how each stands.

use mnemolog_events::{Fact, Memory, Seq};
use roaring::RoaringBitmap;

use crate::import::NewIds;
use crate::partition::{Reader, Stored};
use crate::{Error, Result, User};

/// What goes with a fact that a caller forgets.
#[derive(Default)]
pub(crate) struct FactErasure {
    /// The facts of its whole history.
    pub history: Vec<Seq>,
    /// The episodes that state any of those.
    pub stated_by: Vec<Seq>,
}

/// What recall leaves out, and the episodes whose facts have since changed.
#[derive(Default)]
pub(crate) struct Visibility {
    pub hidden: RoaringBitmap,
    pub outdated: RoaringBitmap,
}

/// Brings a fact from how it was stored to how it stands.
pub(crate) fn stand(_reader: &Reader<'_>, _fact: Seq, _memory: &mut Memory) {}

pub(crate) fn visibility(_reader: &Reader<'_>) -> Visibility {
    Visibility::default()
}

pub(crate) fn erasure_of(reader: &Reader<'_>, fact: Seq) -> FactErasure {
    FactErasure { history: vec![fact], stated_by: reader.view.cites(fact) }
}

/// The facts that this one superseded.
pub(crate) fn replaced_by(_reader: &Reader<'_>, _fact: Seq) -> Vec<Seq> {
    Vec::new()
}

pub(crate) fn import(_user: &User, _fact: Fact) -> Result<Stored> {
    Err(Error::invalid("facts cannot be imported"))
}

/// Stores an exported fact or summary, unless it is already there.
pub(crate) fn import_exported(_user: &User, _memory: Memory, _ids: &NewIds) -> Result<Stored> {
    Err(Error::invalid("facts cannot be imported"))
}
