//! Runs the Rust examples of the README and the manual.

#[cfg(all(feature = "model", feature = "http"))]
#[doc = include_str!("../../docs/models.md")]
struct Models;

#[doc = include_str!("../../docs/rust.md")]
struct Rust;
