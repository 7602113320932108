//! Durable, chained, erasable records of opaque bytes, by partition.
//!
//! This crate is internal to mnemolog and has no stable API. It knows nothing of memories.

mod ambient;
mod backend;
mod error;
mod record;

pub use ambient::{Clock, Random, SystemClock, SystemRandom};
pub use backend::{Backend, Board, Bytes, Finding, Guard, Lock, Segment, Usage};
pub use error::{Error, Result};
pub use record::{Draft, Hash, Head, Links, Location, PartitionId, Record, Seq};
