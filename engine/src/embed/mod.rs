//! Making vectors. A model may be slow or a caller's own, so nothing here runs under a lock.

mod backfill;
mod space;
mod vectors;

pub(crate) use backfill::{backfill, unembedded};
pub(crate) use space::{check_embedder, embedder, init_space, space, space_for};
pub(crate) use vectors::{TextVectors, for_events, for_query};
