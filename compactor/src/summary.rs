//! Summaries with no model: the sentences that cover most of what was said.

use std::collections::{BTreeSet, HashMap};

use mnemolog_context::without_prompt;
use mnemolog_events::{Memory, Role};

use crate::prose::{sentences, without_code};

/// A longer sentence is cut, so that no one sentence takes a whole summary.
const SENTENCE_BYTES: usize = 280;
/// How many sentences of one turn are candidates. It bounds the work on very long turns.
const SENTENCES_PER_TURN: usize = 24;

const STOP_WORDS: &str = "a about all also am an and any are as at be been but by can could did do \
    does for from get got great had has have he hello her here hey hi him his how i if in is it its \
    just like ll m me more much my no not of oh ok okay on or our out re really s she so some sure t \
    than thank thanks that the their them then there they this to too up us ve very was we well were \
    what when which who will with would wow yeah yes you your";

struct Candidate {
    turn: usize,
    text: String,
    words: BTreeSet<String>,
    weight: f32,
}

/// Picks sentences from episodes, in their order and a turn a line, within `max_bytes`.
///
/// Every word of the result is from the episodes, or names who spoke. It is empty only if they
/// hold no prose, or there is no room for a word.
pub fn summarize(episodes: &[Memory], max_bytes: usize) -> String {
    let candidates = candidates(episodes, max_bytes);
    let mut word_weights: HashMap<&str, f32> = HashMap::new();
    for word in candidates.iter().flat_map(|candidate| &candidate.words) {
        *word_weights.entry(word).or_default() += 1.0;
    }
    word_weights.values_mut().for_each(|count| *count = 1.0 + count.ln());

    let mut chosen = BTreeSet::new();
    let mut room = max_bytes;
    loop {
        let cost = |it: &Candidate| speaker(&episodes[it.turn]).len() + it.text.len() + 3;
        let gain = |it: &Candidate| {
            let new: f32 = it.words.iter().filter_map(|word| word_weights.get(word.as_str())).sum();
            it.weight * (new + 0.01) / (cost(it) as f32).sqrt()
        };
        let adds_a_word =
            |it: &Candidate| it.words.iter().any(|word| word_weights.contains_key(word.as_str()));
        let fitting = candidates.iter().enumerate().filter(|(place, it)| {
            !chosen.contains(place) && cost(it) <= room && (chosen.is_empty() || adds_a_word(it))
        });
        let Some((place, best)) = fitting.rev().max_by(|a, b| gain(a.1).total_cmp(&gain(b.1)))
        else {
            break;
        };
        room -= cost(best);
        chosen.insert(place);
        for word in &best.words {
            word_weights.remove(word.as_str());
        }
    }

    let chosen: Vec<_> = chosen.into_iter().map(|place| &candidates[place]).collect();
    let lines = chosen.chunk_by(|a, b| a.turn == b.turn).map(|turn| {
        let texts: Vec<_> = turn.iter().map(|it| it.text.as_str()).collect();
        format!("{}: {}", speaker(&episodes[turn[0].turn]), texts.join(" "))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn candidates(episodes: &[Memory], max_bytes: usize) -> Vec<Candidate> {
    let stop_words: BTreeSet<&str> = STOP_WORDS.split_whitespace().collect();
    let mut candidates = Vec::new();
    for (turn, episode) in episodes.iter().enumerate() {
        let weight = match episode.episode().map(|detail| detail.role) {
            Some(Role::System) => 0.1,
            Some(Role::Tool) => 0.25,
            Some(Role::Assistant) => 0.5,
            _ => 1.0,
        };
        let longest = SENTENCE_BYTES.min(max_bytes.saturating_sub(speaker(episode).len() + 3));
        for sentence in
            sentences(&without_code(&without_prompt(&episode.text))).take(SENTENCES_PER_TURN)
        {
            let text = shortened(sentence, longest);
            let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
            let words =
                words.filter(|it| !it.is_empty() && !stop_words.contains(it.as_str())).collect();
            let weight = if text.ends_with('?') { weight * 0.7 } else { weight };
            if text.chars().any(char::is_alphanumeric) {
                candidates.push(Candidate { turn, text, words, weight });
            }
        }
    }
    candidates
}

fn speaker(episode: &Memory) -> &str {
    episode
        .episode()
        .map_or("note", |detail| detail.speaker.as_deref().unwrap_or(detail.role.as_str()))
}

/// A text within `max_bytes`, cut at a space where it has one.
pub(crate) fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(max_bytes.saturating_sub('…'.len_utf8()))];
    format!("{}…", head.rsplit_once(' ').map_or(head, |(words, _)| words))
}
