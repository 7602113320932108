//! The index, as the engine uses it.

#![allow(clippy::unwrap_used)]

mod files;
mod filters;
mod fold;
mod log;
mod vectors;
mod words;
