//! What operators and auditors ask of a store.

mod anchor;
mod log;
mod past;
mod stats;
mod verify;
mod why;

pub use anchor::Anchor;
pub use log::{LogRecord, RecordState};
pub(crate) use past::Past;
pub use stats::{Pending, Stats};
pub use verify::{Finding, Report};
pub use why::Provenance;
