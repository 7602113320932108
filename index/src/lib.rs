//! The views of a user's log: a pure fold over its records, and what that can answer.
//!
//! This crate is internal. Use the `mnemolog` crate.

mod filter;
mod table;
pub mod tables;

pub use filter::Filter;
pub use table::Table;
