//! BERT's uncased tokenizer, for the token table.
//!
//! The `tokenizers` crate gives the same ids, but it is slow to load and tracks offsets that the
//! table has no use for. This one indexes the vocabulary where it lies in the built-in model's
//! `tokenizer.json`. It reads `[SEP]` and the like as ordinary text.

use unicode_categories::UnicodeCategories;
use unicode_normalization_alignments::char::decompose_canonical;

/// BERT takes a longer word to be unknown.
const MAX_WORD_CHARS: usize = 100;
/// A power of two, and about twice the vocabulary's size.
const SLOTS: usize = 1 << 16;
/// Marks a free slot. It is the id of `[PAD]`, which no text yields.
const FREE: u16 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Token {
    Known(u16),
    /// A word that the vocabulary cannot spell, as a hash of it.
    Unknown(u32),
}

pub(super) struct WordPiece {
    json: Vec<u8>,
    /// By id.
    pieces: Vec<Piece>,
    /// Ids by hash, with linear probing. Only the vocabulary is inserted, so no text can lengthen
    /// a probe.
    slots: Vec<u16>,
    longest_piece: usize,
}

/// Where a token's text is in the file, without the `##` that marks the rest of a word.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    len: u8,
    continues: bool,
}

impl WordPiece {
    /// Indexes the built-in model's `tokenizer.json`, whose checksum the caller has verified. That
    /// file ends with one line for each token, such as `      "##ing": 2075,`, in the order of ids.
    pub fn new(json: Vec<u8>) -> Self {
        const OPENING: &[u8] = b"\"vocab\": {\n";
        const INDENT_AND_QUOTE: usize = 7;
        let opening = json.windows(OPENING.len()).position(|it| it == OPENING);
        let mut line = opening.map_or(json.len(), |at| at + OPENING.len());
        let (mut pieces, mut slots) = (Vec::with_capacity(SLOTS / 2), vec![FREE; SLOTS]);
        while let Some(rest) = json.get(line + INDENT_AND_QUOTE..)
            && let Some(end) = rest.windows(2).position(|it| it == b"\":")
        {
            let (id, written) = (pieces.len() as u16, &rest[..end]);
            let text = written.strip_prefix(b"##").unwrap_or(written);
            let continues = text.len() < written.len();
            // The only escapes are those of the tokens `"` and `\`.
            let text = text.strip_prefix(b"\\").unwrap_or(text);
            let start = line + INDENT_AND_QUOTE + end - text.len();
            pieces.push(Piece { start: start as u32, len: text.len() as u8, continues });
            if let Some(slot) = probes(text, continues).find(|&slot| slots[slot] == FREE) {
                slots[slot] = id;
            }
            let digits = id.checked_ilog10().unwrap_or(0) as usize + 1;
            line = start + text.len() + "\": ".len() + digits + ",\n".len();
        }
        let longest_piece = pieces.iter().map(|piece| usize::from(piece.len)).max().unwrap_or(0);
        Self { json, pieces, slots, longest_piece }
    }

    pub fn tokenize(&self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(text.len() / 4 + 1);
        for_each_word(text, |word| {
            let before = tokens.len();
            if self.spell(word, &mut tokens).is_none() {
                tokens.truncate(before);
                tokens.push(Token::Unknown(hash(word.as_bytes())));
            }
        });
        tokens
    }

    /// Appends the word's pieces, taking the longest that fits each time.
    fn spell(&self, word: &str, tokens: &mut Vec<Token>) -> Option<()> {
        if word.len() > MAX_WORD_CHARS && word.chars().count() > MAX_WORD_CHARS {
            return None;
        }
        let mut rest = word.as_bytes();
        while !rest.is_empty() {
            let continues = rest.len() < word.len();
            let mut lengths = (1..=rest.len().min(self.longest_piece)).rev();
            let (id, len) =
                lengths.find_map(|len| Some((self.find(&rest[..len], continues)?, len)))?;
            tokens.push(Token::Known(id));
            rest = &rest[len..];
        }
        Some(())
    }

    fn find(&self, text: &[u8], continues: bool) -> Option<u16> {
        let ids = probes(text, continues).map(|slot| self.slots[slot]);
        ids.take_while(|&id| id != FREE).find(|&id| {
            let piece = self.pieces[usize::from(id)];
            piece.continues == continues
                && self.json[piece.start as usize..][..usize::from(piece.len)] == *text
        })
    }
}

/// The slots where a piece may be, in order.
fn probes(text: &[u8], continues: bool) -> impl Iterator<Item = usize> {
    let first = (hash(text) >> 16) as usize + usize::from(continues) * SLOTS / 2;
    (first..first + SLOTS).map(|slot| slot % SLOTS)
}

/// Stored vectors of unknown words depend on this, so it must not change.
fn hash(bytes: &[u8]) -> u32 {
    let mixed = bytes.iter().fold(0, |hash: u64, &byte| hash.rotate_left(9) ^ u64::from(byte));
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// Calls `visit` with each word, in lower case and without accents or control characters. Each
/// punctuation mark and each Chinese character is a word by itself.
fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    let mut word = String::with_capacity(32);
    let mut end_word = |word: &mut String| {
        if !word.is_empty() {
            visit(word);
            word.clear();
        }
    };
    let mut push = |c: char, stands_alone: bool| {
        if stands_alone {
            end_word(&mut word);
        }
        if c != ' ' {
            word.push(c);
        }
        if stands_alone {
            end_word(&mut word);
        }
    };
    for c in text.chars().chain([' ']) {
        match c {
            ' ' | '\t' | '\n' | '\r' => push(' ', true),
            '!'..='~' => push(c.to_ascii_lowercase(), c.is_ascii_punctuation()),
            _ if c == char::REPLACEMENT_CHARACTER || c.is_other() => {}
            _ if c.is_whitespace() => push(' ', true),
            _ => decompose_canonical(c, |part| {
                if !part.is_mark_nonspacing() {
                    let is_mark = part.is_ascii_punctuation() || part.is_punctuation();
                    part.to_lowercase().for_each(|it| push(it, is_mark || is_chinese(c)));
                }
            }),
        }
    }
}

/// The ranges that the `tokenizers` crate uses.
fn is_chinese(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4dbf
            | 0x4e00..=0x9fff
            | 0xf900..=0xfaff
            | 0x20000..=0x2a6df
            | 0x2a700..=0x2b81f
            | 0x2b920..=0x2ceaf
            | 0x2f800..=0x2fa1f
    )
}

#[cfg(test)]
mod tests {
    use tokenizers::Tokenizer;

    use super::*;
    use crate::local::minilm::MiniLm;

    const UNK: u32 = 100;

    struct Pair(&'static WordPiece, Tokenizer);

    impl Pair {
        fn load() -> Self {
            let ours = MiniLm::from_env().vocabulary(&|_, _| {}).unwrap();
            let mut theirs = Tokenizer::from_bytes(&ours.json).unwrap();
            theirs.with_padding(None).with_truncation(None).unwrap();
            theirs.set_encode_special_tokens(true);
            Self(ours, theirs)
        }

        fn assert_equal_on(&self, text: &str) {
            let id = |token| if let Token::Known(id) = token { u32::from(id) } else { UNK };
            let ours: Vec<u32> = self.0.tokenize(text).into_iter().map(id).collect();
            assert_eq!(ours, self.1.encode_fast(text, false).unwrap().get_ids(), "{text:?}");
        }
    }

    #[test]
    fn every_token_has_the_id_that_the_tokenizers_crate_gives() {
        let Pair(ours, theirs) = Pair::load();
        assert_eq!(ours.pieces.len(), theirs.get_vocab_size(false));
        for (token, id) in theirs.get_vocab(false).into_iter().filter(|it| it.0 != "[PAD]") {
            let text = token.strip_prefix("##").unwrap_or(&token);
            assert_eq!(ours.find(text.as_bytes(), text != token), Some(id as u16), "{token}");
        }
    }

    #[test]
    fn any_text_is_split_as_the_tokenizers_crate_splits_it() {
        let pair = Pair::load();
        let blocks = [
            0..0x80,
            0x80..0x250,
            0x300..0x700,
            0x900..0x1200,
            0x1e00..0x2300,
            0x3000..0x3100,
            0x4df0..0x4f00,
            0xac00..0xad00,
            0xf8f0..0x10000,
            0x1d160..0x1d180,
            0x1f300..0x1f700,
            0x2b800..0x2b940,
            0..0x11_0000,
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text = String::new();
            for _ in 0..random.usize(..12) {
                let token = pair.1.id_to_token(random.u32(999..30522)).unwrap();
                let block = blocks[random.usize(..blocks.len())].clone();
                match random.u8(..6) {
                    0 => text.push(' '),
                    1 => text.push_str(token.trim_start_matches("##")),
                    2 => text.push_str(&token.to_uppercase()),
                    _ => text.extend(char::from_u32(random.u32(block))),
                }
            }
            pair.assert_equal_on(&text);
        }
        for length in 99..=101 {
            pair.assert_equal_on(&format!("{} {} [SEP]", "x".repeat(length), "й".repeat(length)));
        }
    }

    #[test]
    #[ignore = "slow without optimization"]
    fn every_character_is_read_as_the_tokenizers_crate_reads_it() {
        let pair = Pair::load();
        ('\0'..=char::MAX).for_each(|c| pair.assert_equal_on(&format!("a{c}b {c}")));
    }
}
