//! The real binary, run as its users run it.

#![allow(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests use real files")]

mod audit;
#[cfg(unix)]
mod docs;
mod erasure;
mod facts;
mod history;
mod hooks;
mod journey;
mod keys;
mod kinds;
mod manners;
mod manual;
mod mcp;
mod projects;
mod recall;
mod receipts;
#[rustfmt::skip]
mod released_api;
mod secrets;
mod setup;
mod shell;
mod transfer;
mod ui;
