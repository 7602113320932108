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

/// The README's example opens a relative path, and GitHub shows a doctest's hidden lines. So a copy
/// of it runs in a temporary folder, and must equal what the README shows.
///
/// ```
/// mod example {
///     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/readme/example.rs"));
///     pub const RUN: fn() -> mnemolog::Result<()> = main;
/// }
///
/// let read = |path| std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
/// let readme = read("../README.md")?;
/// let blocks = readme.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
/// assert_eq!(Vec::from_iter(blocks), [read("tests/readme/example.rs")?]);
///
/// let folder = tempfile::tempdir()?;
/// std::env::set_current_dir(&folder)?;
/// (example::RUN)()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[cfg(all(feature = "model", feature = "tiktoken"))]
struct Readme;

#[cfg(feature = "model")]
#[doc = concat!("```\n", include_str!("../examples/tour.rs"), "```")]
struct Tour;
