//! Users' logs, open in this process: their views, kept up to date, and the one place that commits.
//!
//! The layers above get at a user through [`UserLog`], and at all users through [`Logs`].

mod author;
mod cache;
pub(crate) mod cascade;
pub(crate) mod group;
mod last_result;
mod locked;
mod logs;
pub(crate) mod mask;
pub(crate) mod note_versions;
mod open;
mod past;
mod reader;
mod replay;
mod shared_frame;
mod state;
pub(crate) mod status;
mod txn;
mod unsynced;
mod user_log;
mod write;
mod writers;

pub(crate) use author::Author;
pub(crate) use locked::Locked;
pub(crate) use logs::Logs;
pub(crate) use open::PreparedEpisode;
use open::{Current, Partition};
pub(crate) use reader::Reader;
pub(crate) use replay::{entry, index_of, stamp};
pub(crate) use txn::{NewRecord, Stored, Txn};
pub(crate) use user_log::{UserLog, UserRef};
