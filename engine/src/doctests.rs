//! Runs the Rust examples of the README and the manual.

#[cfg(all(feature = "model", feature = "http"))]
#[doc = include_str!("../../docs/models.md")]
struct Models;

#[doc = include_str!("../../docs/rust.md")]
struct Rust;

#[cfg(feature = "tiktoken")]
#[doc = include_str!("../../docs/context.md")]
struct Context;

#[doc = include_str!("../../docs/notes.md")]
struct Notes;

#[doc = include_str!("../../docs/reminders.md")]
struct Reminders;

#[doc = include_str!("../../docs/rules.md")]
struct Rules;

#[cfg(feature = "encryption")]
#[doc = include_str!("../../docs/encryption.md")]
struct Encryption;

#[cfg(feature = "s3")]
#[doc = include_str!("../../docs/object-storage.md")]
struct ObjectStorage;

#[doc = include_str!("../../docs/facts.md")]
struct Facts;

#[doc = include_str!("../../docs/consolidation.md")]
struct Consolidation;

#[doc = include_str!("../../docs/ranking.md")]
struct Ranking;

#[doc = include_str!("../../README.md")]
struct Readme;
