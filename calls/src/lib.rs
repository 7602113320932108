//! Every call on a store, written once for the bindings, the command and the MCP server.
//!
//! A call is a struct of arguments that implements [`Call`]. It runs in a [`Session`], which says
//! whose memory it is and what the caller may do. Rust callers pass the struct to
//! [`Session::call`]. Others look an [`Entry`] up by name, and pass it JSON.
//!
//! This crate is internal to mnemolog.

#![allow(missing_docs, reason = "most arguments are the engine's options, and documented there")]

mod arguments;
mod call;
mod catalog;
mod error;
mod reply;
mod schema;
mod session;

pub use arguments::{Arguments, Attachment, Bytes, FilePath, Seconds, Vector, decode};
pub use call::{Call, Entry};
pub use catalog::*;
pub use error::{Error, Result};
pub use reply::{Cursor, Output, Reply};
pub use session::{Effect, Reach, Session};
