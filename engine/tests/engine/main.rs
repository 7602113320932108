//! The engine, through its public API and on real files.
#![allow(clippy::disallowed_methods, reason = "tests look at the real files and clock")]
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod access;
mod audit;
mod backup;
mod briefing;
#[cfg(feature = "s3")]
mod bucket;
#[cfg(feature = "http")]
mod chat;
mod clock;
mod commits;
mod consolidation;
mod context;
mod conversations;
mod delivery;
mod disk;
#[cfg(feature = "encryption")]
mod encrypt;
#[cfg(feature = "encryption")]
mod encryption;
mod episodes;
mod erased;
mod erasure;
mod errors;
mod facts;
mod group_commit;
mod history;
mod import;
mod layers;
mod long_texts;
mod lost_files;
mod merging;
mod notes;
mod old_stores;
mod past;
mod projects;
mod recall;
mod receipts;
mod relaxed;
mod reminders;
mod rules;
mod secrets;
#[cfg(feature = "model")]
mod statements;
mod topics;
mod upkeep;
mod vectors;
mod workers;
mod world;
