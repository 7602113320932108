//! Splits text into the pieces that no token spans: words, numbers, symbols and white space.
//!
//! This follows the regular expression of each vocabulary, one alternative after another. Each
//! function returns the length in bytes of what it matches at the start of a text. No character is
//! read more than a few times.

use Class::{Caseless, Lower, Mark, Number, Other, Space, Upper};

/// Unicode's general categories, as far as the expressions tell them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Upper,
    Lower,
    Caseless,
    Mark,
    Number,
    Space,
    Other,
}

/// The code points at which the class changes, in order, each with the class from there on.
static CLASSES: &[(u32, Class)] = &include!(concat!(env!("OUT_DIR"), "/classes.rs"));

const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// The first piece of a text that is not empty, for `o200k_base`.
pub(super) fn o200k(text: &str) -> usize {
    let word = after_prefix(text, ends_in_lower_case)
        .or_else(|| after_prefix(text, |text| run(text, may_be_upper)));
    word.map(|end| end + contraction(&text[end..]).unwrap_or(0))
        .or_else(|| digits(text))
        .or_else(|| symbols(text, &['\r', '\n', '/']))
        .unwrap_or_else(|| white_space(text))
}

/// The first piece of a text that is not empty, for `cl100k_base`.
pub(super) fn cl100k(text: &str) -> usize {
    contraction(text)
        .or_else(|| after_prefix(text, |text| run(text, is_letter)))
        .or_else(|| digits(text))
        .or_else(|| symbols(text, &LINE_ENDS))
        .or_else(|| run(text, is_space).filter(|&end| end == text.len()))
        .unwrap_or_else(|| white_space(text))
}

/// A word, with the one space or symbol before it if there is one.
fn after_prefix(text: &str, word: impl Fn(&str) -> Option<usize>) -> Option<usize> {
    let is_prefix = |c| !is_letter(c) && class(c) != Number && !LINE_ENDS.contains(&c);
    let prefixed = |rest: &str| Some(text.len() - rest.len() + word(rest)?);
    text.strip_prefix(is_prefix).and_then(prefixed).or_else(|| word(text))
}

/// Any capitals and then at least one small letter. Marks and caseless letters count as both.
fn ends_in_lower_case(text: &str) -> Option<usize> {
    let (capitals, rest) = text.split_at(run(text, may_be_upper).unwrap_or(0));
    match run(rest, may_be_lower) {
        Some(small) => Some(capitals.len() + small),
        None => Some(capitals.trim_end_matches(|c| !may_be_lower(c)).len()).filter(|&end| end > 0),
    }
}

/// `'s`, `'t`, `'m`, `'d`, `'re`, `'ve` or `'ll`, in any case.
fn contraction(text: &str) -> Option<usize> {
    let mut letters = text.strip_prefix('\'')?.chars().map(|c| c.to_ascii_lowercase());
    match (letters.next()?, letters.next()) {
        // Unicode folds the long s to an s.
        (letter @ ('s' | 'ſ' | 't' | 'm' | 'd'), _) => Some(1 + letter.len_utf8()),
        ('r' | 'v', Some('e')) | ('l', Some('l')) => Some(3),
        _ => None,
    }
}

/// One to three digits.
fn digits(text: &str) -> Option<usize> {
    let digits = text.char_indices().take(3).take_while(|&(_, c)| class(c) == Number);
    digits.last().map(|(at, digit)| at + digit.len_utf8())
}

/// Symbols, with one space before them if there is one, and any of `trailing` after them.
fn symbols(text: &str, trailing: &[char]) -> Option<usize> {
    let rest = text.strip_prefix(' ').unwrap_or(text);
    let rest = &rest[run(rest, |c| matches!(class(c), Mark | Other))?..];
    Some(text.len() - rest.trim_start_matches(trailing).len())
}

/// White space up to its last line end. Without one, its last character is left for what follows.
fn white_space(text: &str) -> usize {
    let space = &text[..run(text, is_space).unwrap_or(text.len())];
    match (space.rfind(LINE_ENDS), space.char_indices().next_back()) {
        (Some(line_end), _) => line_end + 1,
        (None, Some((last, _))) if last > 0 && space.len() < text.len() => last,
        _ => space.len(),
    }
}

/// One or more characters that pass `test`.
fn run(text: &str, test: impl Fn(char) -> bool) -> Option<usize> {
    Some(text.len() - text.trim_start_matches(test).len()).filter(|&end| end > 0)
}

fn is_letter(c: char) -> bool {
    matches!(class(c), Upper | Lower | Caseless)
}

fn may_be_upper(c: char) -> bool {
    matches!(class(c), Upper | Caseless | Mark)
}

fn may_be_lower(c: char) -> bool {
    matches!(class(c), Lower | Caseless | Mark)
}

fn is_space(c: char) -> bool {
    class(c) == Space
}

fn class(c: char) -> Class {
    match c {
        'a'..='z' => Lower,
        'A'..='Z' => Upper,
        '0'..='9' => Number,
        ' ' | '\t'..='\r' => Space,
        '\0'..='\x7f' => Other,
        _ => CLASSES[CLASSES.partition_point(|&(start, _)| start <= u32::from(c)) - 1].1,
    }
}
