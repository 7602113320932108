//! Linking an imported memory to its sources, which have other ids here than in the export.

use std::collections::HashMap;

use mnemolog_events::{Id, Memory, Seq};

use crate::partition::Reader;

/// From the ids that exported memories had to the ones that they have here.
pub(crate) type NewIds = HashMap<Id, Id>;

/// The records here of an exported memory's sources. One that was not exported is passed over.
pub(crate) fn sources_here(reader: &Reader<'_>, memory: &Memory, ids: &NewIds) -> Vec<Seq> {
    memory.sources.iter().filter_map(|old| reader.live(*ids.get(old)?).ok()).collect()
}
