//! Cuts a memory's text into the pieces that are embedded.

use mnemolog_events::Event;

/// Small embedders are trained on passages of about this many words, and blur longer ones.
const CHUNK_WORDS: usize = 120;
/// A long run without spaces, as in Chinese, counts as one word for each this many bytes.
const WORD_BYTES: usize = 24;
/// Bounds what one memory costs to embed. Past this, its text is found by words alone.
const MAX_CHUNKS: usize = 64;

/// The texts to embed for a memory. There are none if it is not searchable.
pub fn embedding_texts(event: &Event) -> Vec<String> {
    texts(event, |speaker, chunk| format!("{speaker}: {chunk}"))
}

/// The same for approximate vectors. The token table weighs a text's opening most, so a name there
/// would make all of a speaker's short turns alike.
pub fn approximate_texts(event: &Event) -> Vec<String> {
    texts(event, |speaker, chunk| format!("{chunk} {speaker}"))
}

fn texts(event: &Event, with_speaker: fn(&str, &str) -> String) -> Vec<String> {
    let Some(text) = event.searchable_text() else { return Vec::new() };
    let speaker = if let Event::Episode(it) = event { it.speaker.as_deref() } else { None };
    let spoken = |chunk: &str| match speaker {
        Some(speaker) => with_speaker(speaker, chunk),
        None => chunk.to_owned(),
    };
    // Even an empty text has one, so that every searchable memory can be embedded.
    chunks(text.trim()).into_iter().map(spoken).collect()
}

fn chunks(text: &str) -> Vec<&str> {
    let starts: Vec<usize> = word_starts(text).take(CHUNK_WORDS * MAX_CHUNKS + 1).collect();
    if starts.len() <= CHUNK_WORDS {
        return vec![text];
    }
    let words = starts.len().min(CHUNK_WORDS * MAX_CHUNKS);
    let size = words.div_ceil(words.div_ceil(CHUNK_WORDS));
    let end = |word: usize| starts.get(word + size).copied().unwrap_or(text.len());
    (0..words).step_by(size).map(|word| text[starts[word]..end(word)].trim_end()).collect()
}

fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    // The bytes of the current word so far, or none between words.
    let mut length = None;
    text.char_indices().filter_map(move |(position, c)| {
        if c.is_whitespace() {
            length = None;
            return None;
        }
        // A character of three bytes or more is often a token by itself.
        let weight = if c.len_utf8() >= 3 { WORD_BYTES / 2 } else { c.len_utf8() };
        let so_far = length.filter(|&length| length < WORD_BYTES);
        length = Some(so_far.unwrap_or(0) + weight);
        so_far.is_none().then_some(position)
    })
}
