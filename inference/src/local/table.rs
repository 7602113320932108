//! The token table: one vector for each token, whose sum is near the built-in model's vector.
//!
//! `scripts/table/fit.py` makes `table.bin`. It has a row for each token id, read in place:
//!
//! ```text
//! 40 × u32    ten 3-bit codes each: bits 3k to 3k + 2 of word j are value 40k + j
//!  1 × f32    the scale: a value is (code - 3.5) × scale
//! ```
//!
//! Both are little-endian. The last 16 of the 400 codes are padding.

use super::minilm::DIMENSIONS;
use super::wordpiece::{Token, WordPiece};

const TOKENS: usize = 30522;
const WORDS: usize = 40;
const CODES_IN_A_WORD: usize = 10;
const MIDDLE_CODE: f32 = 3.5;
/// Its row gives an unknown word its scale.
const UNK: u16 = 100;
/// The position at which a token has half the share of the first. Texts tend to open with their
/// subject. The table is fitted with this value.
const HALF_SHARE_POSITION: f32 = 12.0;

static TABLE: &[u8; TOKENS * (WORDS + 1) * 4] = include_bytes!("table.bin");

struct Row {
    words: [u32; WORDS],
    scale: f32,
}

/// The weighted sum of the vectors of a text's tokens.
pub(super) fn sum(vocabulary: &WordPiece, text: &str) -> Vec<f32> {
    let mut tokens = vocabulary.tokenize(text);
    if tokens.is_empty() {
        tokens.push(Token::Unknown(0));
    }
    let shares = (0..).map(|position| (1.0 + position as f32 / HALF_SHARE_POSITION).recip());
    let mut tokens: Vec<(Token, f32)> = tokens.into_iter().zip(shares).collect();
    tokens.sort_by_key(|(token, _)| *token);
    let mut sum = [[0.0; WORDS]; CODES_IN_A_WORD];
    for same in tokens.chunk_by(|a, b| a.0 == b.0) {
        let Row { words, scale } = Row::of(same[0].0);
        // By the square root, so that a repeated word does not drown out the rest.
        let weight = scale * same.iter().map(|(_, share)| share).sum::<f32>().sqrt();
        for (place, totals) in sum.iter_mut().enumerate() {
            for (total, word) in totals.iter_mut().zip(&words) {
                *total += weight * ((word >> (3 * place) & 7) as f32 - MIDDLE_CODE);
            }
        }
    }
    sum.as_flattened()[..DIMENSIONS].to_vec()
}

impl Row {
    fn of(token: Token) -> Self {
        match token {
            Token::Known(id) => Self::stored(id),
            // A random vector is near no other, so the word matches only itself.
            Token::Unknown(hash) => {
                let words = std::array::from_fn(|it| mix(u64::from(hash) << 8 | it as u64));
                Self { words, ..Self::stored(UNK) }
            }
        }
    }

    fn stored(id: u16) -> Self {
        let row = &TABLE.as_chunks().0[usize::from(id) * (WORDS + 1)..][..=WORDS];
        Self {
            words: std::array::from_fn(|it| u32::from_le_bytes(row[it])),
            scale: f32::from_le_bytes(row[WORDS]),
        }
    }
}

/// SplitMix64. It is written out because stored vectors depend on it, so it must never change.
fn mix(seed: u64) -> u32 {
    let value = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (value >> 32) as u32
}
