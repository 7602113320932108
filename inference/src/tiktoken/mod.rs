//! Counting tokens as OpenAI's models do.
//!
//! tiktoken builds a hash map and a regular expression before its first count, which takes longer
//! than all else in a short-lived process. Here `build.rs` lays out the same vocabularies as tables
//! that are read in place. A property test holds the counts equal to tiktoken's.

mod merge;
mod ranks;
mod split;

use crate::traits::TokenCounter;
use merge::Merger;
use ranks::Ranks;

static O200K: Ranks<'_> = Ranks(include_bytes!(concat!(env!("OUT_DIR"), "/o200k.ranks")));
static CL100K: Ranks<'_> = Ranks(include_bytes!(concat!(env!("OUT_DIR"), "/cl100k.ranks")));

/// Counts tokens with one of OpenAI's vocabularies, offline. The default is `o200k_base`.
///
/// The vocabulary is compiled in, and needs no loading. Markers such as `<|endoftext|>` count as
/// the plain text that they are. The count is exact, except that a single word, or run of spaces or
/// symbols, that is longer than 1 MiB is counted in parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tiktoken(Vocabulary);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Vocabulary {
    #[default]
    O200k,
    Cl100k,
}

impl Tiktoken {
    /// `o200k_base`, the vocabulary of GPT-4o and later models.
    pub fn o200k() -> Self {
        Self(Vocabulary::O200k)
    }

    /// `cl100k_base`, the vocabulary of GPT-4 and GPT-3.5.
    pub fn cl100k() -> Self {
        Self(Vocabulary::Cl100k)
    }
}

impl TokenCounter for Tiktoken {
    fn count(&self, text: &str) -> usize {
        match self.0 {
            Vocabulary::O200k => count(text, O200K, split::o200k),
            Vocabulary::Cl100k => count(text, CL100K, split::cl100k),
        }
    }
}

fn count(mut text: &str, ranks: Ranks<'static>, first_piece: fn(&str) -> usize) -> usize {
    let mut merger = Merger::new(ranks);
    let mut tokens = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(first_piece(text));
        tokens += merger.count(piece.as_bytes());
        text = rest;
    }
    tokens
}
