//! The built-in extractor: facts from plain English statements, with no model.
//!
//! It works in two steps. [`Vocabulary::read`] finds what one message says, from that message
//! alone, so that a fact holds no word of a record that it does not cite. [`Reading::apply`]
//! then weighs that against the facts that are held.

mod clauses;
mod lexicon;
mod matcher;
mod pattern;
mod reading;
mod remarks;
mod tokens;
mod vocabulary;

pub(crate) use reading::BUILT_IN_WRITER;
pub use reading::Reading;
pub use vocabulary::Vocabulary;
