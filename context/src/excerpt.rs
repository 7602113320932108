//! Shortens a text that is too long for its place.

use std::borrow::Cow;

/// Words are compared by this many letters, so that most inflections agree.
const STEM_CHARS: usize = 5;
/// Shorter words say little about where an answer is.
const MIN_WORD_BYTES: usize = 4;
const MAX_STEMS: usize = 64;

/// How much of a text to show, and which part.
#[derive(Clone, Copy)]
pub(crate) struct Excerpt<'a> {
    pub bytes: usize,
    /// The query, whose words mark the part to keep. Without them the beginning is kept.
    pub query: &'a str,
}

impl Excerpt<'_> {
    pub fn to(bytes: usize) -> Self {
        Self { bytes, query: "" }
    }

    /// The text, or a stretch of it with `[…]` where it was cut.
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        if text.len() <= self.bytes {
            return text.into();
        }
        let start = self.start(text);
        let mut kept = &text[start..text.floor_char_boundary(start + self.bytes)];
        let ends_early = start + kept.len() < text.len();
        if let Some(space) = kept.rfind(' ').filter(|&at| ends_early && at > kept.len() / 2) {
            kept = &kept[..space];
        }
        let before = if start > 0 { "[…] " } else { "" };
        let after = if ends_early { " […]" } else { "" };
        format!("{before}{}{after}", kept.trim()).into()
    }

    /// Where the first stretch with the most different words of the focus begins.
    fn start(self, text: &str) -> usize {
        let stems: Vec<_> = words(self.query).map(|(_, word)| stem(word)).take(MAX_STEMS).collect();
        if stems.is_empty() {
            return 0;
        }
        let matches: Vec<(usize, usize)> = words(text)
            .filter_map(|(at, word)| {
                let word = stem(word);
                Some((at, stems.iter().position(|stem| *stem == word)?))
            })
            .collect();

        let lead = self.bytes / 4;
        let mut inside = vec![0_usize; stems.len()];
        let (mut next, mut best) = (0, (0, 0));
        for &(at, which) in &matches {
            while let Some(&(_, entering)) =
                matches.get(next).filter(|(later, _)| *later <= at + self.bytes / 2)
            {
                inside[entering] += 1;
                next += 1;
            }
            let different = inside.iter().filter(|&&count| count > 0).count();
            if different > best.0 {
                best = (different, at);
            }
            inside[which] -= 1;
        }

        let at = best.1;
        if at <= lead {
            return 0;
        }
        let earliest = text.ceil_char_boundary(at - lead);
        let before = &text[earliest..at];
        let boundary = before.rfind(['.', '!', '?', '\n']).or_else(|| before.find(' '));
        boundary.map_or(at, |boundary| earliest + boundary + 1)
    }
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| word.len() >= MIN_WORD_BYTES);
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

fn stem(word: &str) -> [char; STEM_CHARS] {
    let mut letters = word.chars().flat_map(char::to_lowercase);
    std::array::from_fn(|_| letters.next().unwrap_or_default())
}
