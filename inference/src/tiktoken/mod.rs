//! Counting tokens as OpenAI's models do.
//!
//! tiktoken builds a hash map and a regular expression before its first count, which takes longer
//! than all else in a short-lived process. Here `build.rs` lays out the same vocabularies as tables
//! that are read in place. A property test holds the counts equal to tiktoken's.

mod merge;
mod ranks;
mod split;

use std::fmt;

use crate::traits::TokenCounter;
use merge::Merger;
use ranks::Ranks;

struct Vocabulary {
    name: &'static str,
    ranks: Ranks<'static>,
    first_piece: fn(&str) -> usize,
}

static O200K: Vocabulary = Vocabulary {
    name: "O200k",
    ranks: Ranks(include_bytes!(concat!(env!("OUT_DIR"), "/o200k.ranks"))),
    first_piece: split::o200k,
};

static CL100K: Vocabulary = Vocabulary {
    name: "Cl100k",
    ranks: Ranks(include_bytes!(concat!(env!("OUT_DIR"), "/cl100k.ranks"))),
    first_piece: split::cl100k,
};

/// Counts tokens with one of OpenAI's vocabularies, offline. The default is `o200k_base`.
///
/// The vocabulary is compiled in, and needs no loading. Markers such as `<|endoftext|>` count as
/// the plain text that they are. The count is exact, except that a single word, or run of spaces or
/// symbols, that is longer than 1 MiB is counted in parts.
// A reference, not an enum, so that the linker drops a vocabulary that a program never names.
#[derive(Clone, Copy)]
pub struct Tiktoken(&'static Vocabulary);

impl Tiktoken {
    /// `o200k_base`, the vocabulary of GPT-4o and later models.
    pub fn o200k() -> Self {
        Self(&O200K)
    }

    /// `cl100k_base`, the vocabulary of GPT-4 and GPT-3.5.
    pub fn cl100k() -> Self {
        Self(&CL100K)
    }
}

impl TokenCounter for Tiktoken {
    fn count(&self, mut text: &str) -> usize {
        let mut merger = Merger::new(self.0.ranks);
        let mut tokens = 0;
        while !text.is_empty() {
            let (piece, rest) = text.split_at((self.0.first_piece)(text));
            tokens += merger.count(piece.as_bytes());
            text = rest;
        }
        tokens
    }
}

impl Default for Tiktoken {
    fn default() -> Self {
        Self::o200k()
    }
}

impl PartialEq for Tiktoken {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Tiktoken {}

impl fmt::Debug for Tiktoken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tiktoken({})", self.0.name)
    }
}
