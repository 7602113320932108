//! The built-in extractor: facts from plain English statements, with no model.
//!
//! It works in two steps. [`Vocabulary::read`] finds what one message says, from that message
//! alone, so that a fact holds no word of a record that it does not cite. [`Reading::apply`]
//! then weighs that against the stored facts.

mod apply;
mod clauses;
mod lexicon;
mod matcher;
mod pattern;
mod sentence;
mod tokens;
mod vocabulary;

pub(crate) use apply::BUILT_IN_WRITER;
pub use apply::Reading;
pub use vocabulary::Vocabulary;
