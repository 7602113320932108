//! The index, as the engine uses it.

#![allow(clippy::unwrap_used)]

mod files;
mod filters;
mod fold;
mod log;
mod ranking;
mod vectors;
mod words;
