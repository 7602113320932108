//! The built-in extractor: facts from plain English statements, with no model.
//!
//! A [`Conversation`] takes each turn through three steps:
//!
//! 1. `sincerity` keeps the sentences that are the user's own, sincere statements.
//! 2. `sentence` matches the [`Vocabulary`]'s patterns against those. `answers`, `pronouns` and
//!    `corrections` add what the sentences mean given the turns before.
//! 3. [`Reading::apply`] weighs the result against the stored facts.

mod answers;
mod apply;
mod clauses;
mod conversation;
mod corrections;
mod cues;
mod instructions;
mod lexicon;
mod matcher;
mod pasted;
mod pattern;
mod pronouns;
mod sentence;
mod sincerity;
mod tokens;
mod vocabulary;
mod wording;

pub(crate) use answers::is_yes;
pub(crate) use apply::BUILT_IN_WRITER;
pub use apply::{Reading, is_built_in};
pub use conversation::{Conversation, lookback};
pub use corrections::is_correction;
pub use vocabulary::Vocabulary;
