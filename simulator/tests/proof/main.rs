//! Tests that try to break the store's invariants. `docs/internals/testing.md` is their map.
#![allow(clippy::unwrap_used, reason = "these are tests")]
#![allow(clippy::disallowed_methods, reason = "they look at the store's real files from outside")]

mod child;
mod crashes;
mod folder;
mod isolation;
#[cfg(target_os = "linux")]
mod limits;
mod processes;
mod races;
mod seeds;
mod traces;
