//! Counting tokens as OpenAI's models do.

use crate::TokenCounter;

/// The library takes quadratic time, or overflows its stack, on one very long run of characters.
const LONGEST_PIECE: usize = 4096;

/// Counts tokens with one of OpenAI's vocabularies, offline. The default is `o200k_base`.
///
/// The vocabulary is loaded at the first count, once in a process. Markers such as
/// `<|endoftext|>` count as the plain text that they are. The count is exact, except that it
/// can be off by a token or so for each stretch of 4 KiB in which no space follows a word.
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
    fn count(&self, mut text: &str) -> usize {
        let mut tokens = 0;
        while !text.is_empty() {
            let vocabulary = match self.0 {
                Vocabulary::O200k => tiktoken_rs::o200k_base_singleton(),
                Vocabulary::Cl100k => tiktoken_rs::cl100k_base_singleton(),
            };
            let (piece, rest) = text.split_at(first_cut(text));
            tokens += vocabulary.count_ordinary(piece);
            text = rest;
        }
        tokens
    }
}

/// Prefers a space that follows a word: no token spans that place, so the count is unchanged.
fn first_cut(text: &str) -> usize {
    if text.len() <= LONGEST_PIECE {
        return text.len();
    }
    let window = &text[..text.floor_char_boundary(LONGEST_PIECE)];
    window
        .rmatch_indices(' ')
        .map(|(at, _)| at)
        .find(|&at| window[..at].ends_with(|c: char| !c.is_whitespace()))
        .unwrap_or(window.len())
}
