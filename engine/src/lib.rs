//! An embedded, event-sourced memory database for AI agents.
//!
//! A [`Store`] is one folder, with an append-only log for each [`User`]. Episodes, facts, rules,
//! reminders and notes are views of that log. A thread merges episodes into facts that cite them,
//! and erasure removes the bytes.
//!
//! ```
//! use mnemolog::{Episode, Forget, Query, Store};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open(&folder)?;
//! let ana = store.user("ana")?;
//!
//! let id = ana.remember(Episode::user("We use pnpm here, not npm").session("monday"))?;
//! let hits = ana.recall(Query::new("which package manager?").limit(5))?;
//! assert!(hits[0].memory.text.contains("pnpm"));
//!
//! let receipt = ana.forget(Forget::memory(id))?;
//! assert!(receipt.purged);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Calls block. Under an async runtime, make them from its pool for blocking work.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `model` | yes | The built-in embedder and the cross-encoder |
//! | `http` | yes | Clients for OpenAI-compatible endpoints |
//! | `tiktoken` | yes | The default token counter |
//! | `encryption` | no | Bodies and index files sealed by a key for each user |
//! | `s3` | no | Stores in object storage |

mod audit;
mod backup;
mod builder;
mod consolidate;
mod context;
#[cfg(doctest)]
mod doctests;
#[cfg(feature = "encryption")]
mod encryption;
mod episodes;
mod erasure;
mod error;
mod export;
mod facts;
mod import;
mod journal;
mod listing;
mod location;
mod name;
mod notes;
#[cfg(feature = "s3")]
mod object_storage;
mod partition;
mod recall;
mod reminders;
mod rules;
mod salvage;
mod settings;
mod shared;
mod store;
mod upkeep;
mod user;
mod vectors;

pub use audit::{Anchor, Finding, LogRecord, Pending, Provenance, RecordState, Report, Stats};
pub use backup::{Copied, Ledger};
pub use builder::Builder;
pub use consolidate::{Batch, Consolidation, Policy, Rejection, Submitted};
pub use context::{Context, Window};
pub use erasure::{Forget, Preview, Receipt};
pub use error::{Error, ErrorKind, Result};
pub use facts::{Dispute, Edge, Entity, Facts, Graph, Profile};
pub use import::{Imported, Importer};
pub use listing::Listing;
pub use mnemolog_compactor::Contradiction;
pub use mnemolog_context::{LeftOut, Message, Prompt};
#[doc(hidden)]
pub use mnemolog_events::time::parse as parse_time;
pub use mnemolog_events::{
    Content, Note, NoteDetail, NoteFormat, Reminder, ReminderDetail, Rule, RuleDetail, RuleForm,
    RuleStatus, Trigger, Watch,
};
pub use mnemolog_events::{
    Detail, Episode, EpisodeDetail, Fact, FactDetail, FactStatus, Id, Invalid, Item, Kind, Labels,
    Memory, Metadata, Proposal, Role, Run, SummaryDetail, SummaryForm, Timestamp, ToolCall, Trust,
    Writer,
};
pub use mnemolog_index::{Explanation, Ranking, Signal};
#[cfg(feature = "encryption")]
pub use mnemolog_wal::{Key, KeyStore};
pub use name::Name;
pub use notes::{NoteBatch, Notes};
#[cfg(feature = "s3")]
pub use object_storage::ObjectStorage;
pub use recall::{Hit, Query};
pub use reminders::{Delivery, Subscription};
pub use rules::Drift;
pub use salvage::Salvaged;
pub use settings::Failure;
pub use store::Store;
pub use user::User;
pub use vectors::Space;

/// The traits that models stand behind, and the models and clients that are built in.
pub mod models {
    pub use mnemolog_inference::*;
}

/// A clock, randomness and file system for tests to own. This is not a stable API.
#[cfg(feature = "simulation")]
#[doc(hidden)]
pub use mnemolog_wal as wal;
