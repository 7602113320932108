//! Recognizes pasted letters and transcripts by their layout.

use std::collections::HashSet;

use super::Vocabulary;
use super::tokens::{Token, tokenize};

/// The most words in a speaker's label, or in a greeting's addressee.
const NAME_WORDS: usize = 3;
/// How far into a line a label, with its time stamp, may reach.
const LABEL_BYTES: usize = 80;

/// A line that starts with a label, as in `[10:32] Rafael: hello`.
struct Labelled<'t> {
    label: Vec<Token>,
    has_time: bool,
    rest: &'t str,
}

impl Labelled<'_> {
    fn name(&self) -> String {
        self.label.iter().map(|token| token.word.as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// The lines of a message that its sender wrote. `sender` has the names that they go by.
pub(super) fn own_lines(vocabulary: &Vocabulary, text: &str, sender: &[&str]) -> String {
    let grammar = &vocabulary.grammar;
    let mut lines: Vec<&str> = text.trim().lines().collect();
    lines.truncate(letter_start(vocabulary, &lines).unwrap_or(usize::MAX));
    let labelled: Vec<_> = lines.iter().map(|line| labelled(line)).collect();
    let is_transcript = is_transcript(vocabulary, &labelled.iter().flatten().collect::<Vec<_>>());

    let mut own_lines = Vec::new();
    let mut is_own = true;
    for (mut line, labelled) in lines.into_iter().zip(&labelled) {
        match labelled {
            Some(it)
                if it.name() == "me"
                    || sender.iter().any(|name| name.to_lowercase() == it.name()) =>
            {
                (is_own, line) = (true, it.rest);
            }
            Some(_) if is_transcript => is_own = false,
            // One labelled line is someone's speech, unless the label is a heading such as "Note".
            Some(it) if is_name(vocabulary, &it.label) || grammar.kin.occurs_in(&it.label) => {
                is_own &= !grammar.first_person.occurs_in(&tokenize(it.rest));
            }
            // A turn of a transcript may have many paragraphs.
            _ => is_own |= !is_transcript && line.trim().is_empty(),
        }
        if is_own {
            own_lines.push(line);
        }
    }
    own_lines.join("\n")
}

fn labelled(line: &str) -> Option<Labelled<'_>> {
    let head = &line[..line.floor_char_boundary(LABEL_BYTES)];
    let is_time = |at: usize| head[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let colon = head.match_indices(':').map(|(at, _)| at).find(|&at| !is_time(at));
    let (label, rest) = match colon {
        Some(at) => (&line[..at], &line[at + 1..]),
        // Chat apps put the name and the time on a line of their own.
        None if head.contains(':') && head.len() == line.len() => (line, ""),
        None => return None,
    };
    let mut tokens = tokenize(label);
    let has_time = tokens.iter().any(|token| token.is_number() && token.word.contains(':'));
    tokens.retain(|it| it.is_word() && !it.is_number() && !matches!(it.word.as_str(), "am" | "pm"));
    let capitalized = label.trim_start().starts_with(char::is_uppercase)
        && tokens.iter().all(|it| it.capital || it.initial);
    let is_label = (1..=NAME_WORDS).contains(&tokens.len())
        && !rest.starts_with("//")
        && (colon.is_some() || capitalized);
    is_label.then(|| Labelled {
        label: tokens,
        has_time,
        rest: rest.trim_start_matches(['*', ' ']),
    })
}

fn is_transcript(vocabulary: &Vocabulary, lines: &[&Labelled<'_>]) -> bool {
    let grammar = &vocabulary.grammar;
    let speakers = lines.iter().filter(|it| grammar.speaker_label.has(&it.name())).count();
    let mut names = HashSet::new();
    lines.iter().any(|it| grammar.assistant_name.has(&it.name()))
        || (lines.len() > 1 && (speakers > 1 || lines.iter().any(|it| it.name() == "me")))
        || lines
            .iter()
            .filter(|it| is_name(vocabulary, &it.label))
            .any(|it| it.has_time || speakers > 0 || !names.insert(it.name()))
}

/// Whether a label is a name, which it is taken to be if no word list has its words.
fn is_name(vocabulary: &Vocabulary, label: &[Token]) -> bool {
    let grammar = &vocabulary.grammar;
    label.iter().all(|token| {
        let is_ordinary = grammar.is_common(&token.word)
            || grammar.heading.longest(std::slice::from_ref(token)).is_some()
            || vocabulary.lexicon.lists_with(&token.word) > 0;
        grammar.title.has(&token.word) || !is_ordinary
    })
}

/// The line at which a letter or an email begins. It is taken to run to the message's end.
fn letter_start(vocabulary: &Vocabulary, lines: &[&str]) -> Option<usize> {
    let grammar = &vocabulary.grammar;
    let head = |line: &str| tokenize(&line[..line.floor_char_boundary(LABEL_BYTES)]);
    let is_signed =
        || lines[1..].iter().any(|line| grammar.sign_off.longest(&head(line)).is_some());
    lines.iter().enumerate().position(|(number, line)| {
        let tokens = head(line);
        let Some(greeting) = grammar.greeting.longest(&tokens) else {
            return grammar.mail_header.longest(&tokens).is_some();
        };
        // A greeting on the first line is for the assistant, unless it names someone else.
        let addressee: Vec<_> = tokens[greeting..].iter().filter(|it| it.is_word()).collect();
        let for_assistant = addressee
            .iter()
            .all(|it| grammar.assistant_name.has(&it.word) || grammar.function.has(&it.word));
        let is_salutation = addressee.len() <= NAME_WORDS && !for_assistant;
        number > 0 || (is_salutation && (tokens[0].word == "dear" || is_signed()))
    })
}
