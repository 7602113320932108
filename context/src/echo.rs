//! Finds a prompt of ours inside a message.
//!
//! Applications often store what they sent to the model: the prompt, then the user's question.
//! Read as the user's words, that copy would revive old facts, and double with every turn.

use std::borrow::Cow;

use crate::section::{LEFT_OUT, Section, TODAY, WARNING};

/// The longest line in brackets that a prompt has.
const NOTE_BYTES: usize = 200;

/// A text without the sections and notes of any prompt that was copied into it.
pub fn without_prompt(text: &str) -> Cow<'_, str> {
    // People write `<rules>` too, so it counts only beside something that only we write.
    let follows_rules = |(at, _): (usize, &str)| text[..at].trim_end().ends_with("</rules>");
    if !text.contains(" quoted>") && !text.match_indices(TODAY).any(follows_rules) {
        return text.into();
    }
    let mut kept = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(['<', '(']) {
        let (before, from_mark) = rest.split_at(start);
        kept.push_str(before);
        rest = match after_section(from_mark).or_else(|| after_note(from_mark)) {
            Some(after) => after.trim_start(),
            None => {
                kept.push_str(&from_mark[..1]);
                &from_mark[1..]
            }
        };
    }
    (kept + rest).into()
}

/// What follows the section that `text` starts with.
fn after_section(text: &str) -> Option<&str> {
    let (body, close) = Section::ALL.into_iter().find_map(|section| {
        let [open, close] = section.tags().map(str::trim_end);
        Some((text.strip_prefix(open)?, close))
    })?;
    // Quoted text holds no `<`, so the next one is the closing tag, unless the copy was cut short.
    let end = body.find('<').unwrap_or(body.len());
    body[end..].strip_prefix(close).or_else(|| {
        let is_item = |line: &&str| line.trim().is_empty() || line.starts_with(['-', '>', ' ']);
        let items: usize =
            body[..end].split_inclusive('\n').take_while(is_item).map(str::len).sum();
        (items > 0).then(|| &body[items..])
    })
}

/// What follows the note in brackets that `text` starts with.
fn after_note(text: &str) -> Option<&str> {
    let is_note = [WARNING.trim_end(), LEFT_OUT, TODAY].iter().any(|start| text.starts_with(start));
    let end = text[..text.floor_char_boundary(NOTE_BYTES)].find(')').filter(|_| is_note)?;
    Some(&text[end + 1..])
}
