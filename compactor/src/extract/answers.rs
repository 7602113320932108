//! Reads a short answer with the assistant's question.
//!
//! The two are rewritten as one statement, which the ordinary patterns then read: "Any
//! allergies?" and "yep, kiwi" become "I am allergic to kiwi".

use super::Vocabulary;
use super::clauses::{slice, without_fillers};
use super::matcher::{Matcher, lemma};
use super::sentence::{Extraction, extractions};
use super::tokens::{Token, tokenize};
use super::vocabulary::Effect;
use crate::prose::questions;

/// Stands for the answer in a question's statement.
pub(super) const ANSWER: &str = "{answer}";
/// The most words in an answer's first clause, and in what a question asks for.
const ANSWER_WORDS: usize = 5;
/// It takes any "my X is Name", so it would make a fact of "What's your choice?" and "Paris".
const CATCH_ALL: &str = "named_thing";

enum Question {
    /// It asks for a value. This is the statement, with [`ANSWER`] in it.
    Open(String),
    /// What a yes means, and what a no does.
    Closed { yes: String, no: String },
}

/// What the sentences of a user's message say as an answer to the assistant's last turn.
pub(super) fn read(vocabulary: &Vocabulary, asked: &str, answer: &[String]) -> Vec<Extraction> {
    let mut questions: Vec<_> = questions(asked).map(|it| parse(vocabulary, it)).collect();
    let (Some(Some(question)), Some(first)) = (questions.pop(), answer.first()) else {
        return Vec::new();
    };
    // With two questions, nothing says which of them was answered.
    if questions.iter().any(Option::is_some) {
        return Vec::new();
    }
    let (statement, ends) = match question {
        Question::Open(statement) => {
            (value(vocabulary, answer).map(|value| statement.replace(ANSWER, value)), false)
        }
        Question::Closed { yes, .. } if is_yes(vocabulary, first) => (Some(yes), false),
        Question::Closed { no, .. } => (is_no(vocabulary, first).then_some(no), true),
    };
    let mut found = extractions(vocabulary, statement.as_slice(), None);
    found.retain(|it| match it.effect.stated() {
        Some(attribute) => !ends && vocabulary.attributes[attribute].name != CATCH_ALL,
        None => ends && matches!(it.effect, Effect::Ends(_)),
    });
    found
}

fn parse(vocabulary: &Vocabulary, sentence: &str) -> Option<Question> {
    let grammar = &vocabulary.grammar;
    let tokens = without_fillers(tokenize(sentence), grammar);
    let matcher = vocabulary.matcher(&tokens);
    let is_wh =
        |it: &&Token| matches!(&*it.word, "what" | "where" | "when" | "who" | "how" | "why");
    if tokens.iter().filter(is_wh).count() > 1 {
        return None;
    }
    // The question's last clause, without its question mark.
    let end = tokens.iter().rposition(Token::is_word)? + 1;
    let listed = vocabulary.questions.iter().find(|(asks, _)| {
        asks.find(&matcher).is_some_and(|asked| {
            let tail = tokens.get(asked.end..end).unwrap_or_default();
            let about_another = grammar.kin.occurs_in(&tokens);
            !about_another && (tail.is_empty() || grammar.question_tail.longest(tail).is_some())
        })
    });
    if let Some((_, statement)) = listed {
        return Some(Question::Open(statement.clone()));
    }
    let start = (0..end).rfind(|&at| matcher.is_stop(at)).map_or(0, |at| at + 1);
    let is_alternative = tokens.iter().any(|token| token.word == "or");
    let text = |from: usize| {
        let short = start + from < end && end - start - from <= ANSWER_WORDS && !is_alternative;
        short.then(|| slice(&tokens, sentence, &(start + from..end)).replace("your ", "my "))
    };
    match [0, 1, 2].map(|place| lemma(matcher.word(start + place))) {
        ["what" | "when" | "who", "be", "your"] => {
            Some(Question::Open(format!("My {} is {ANSWER}", text(3)?)))
        }
        [verb @ ("do" | "be" | "have"), "you", _] => {
            let (yes, no) = match verb {
                "do" => ("I", "I no longer"),
                "be" => ("I am", "I am no longer"),
                _ => ("I have", "I have no longer"),
            };
            let rest = text(2)?;
            Some(Question::Closed { yes: format!("{yes} {rest}"), no: format!("{no} {rest}") })
        }
        _ => None,
    }
}

/// Whether a sentence says yes, without reservation.
pub(crate) fn is_yes(vocabulary: &Vocabulary, sentence: &str) -> bool {
    let (grammar, tokens) = (&vocabulary.grammar, tokenize(sentence));
    grammar.yes.longest(&tokens).is_some() && !is_evasive(&vocabulary.matcher(&tokens))
}

/// Whether a sentence starts with a clause that only says no, as "no idea" does not.
fn is_no(vocabulary: &Vocabulary, sentence: &str) -> bool {
    let tokens = tokenize(sentence);
    vocabulary
        .grammar
        .no
        .longest(&tokens)
        .is_some_and(|len| vocabulary.matcher(&tokens).is_stop(len))
}

fn is_evasive(matcher: &Matcher<'_>) -> bool {
    let Matcher { tokens, grammar, .. } = *matcher;
    [&grammar.non_answer, &grammar.no, &grammar.hedge].iter().any(|it| it.occurs_in(tokens))
        || tokens.iter().any(|token| token.word == "?")
}

/// The text from an answer's value to the end of its sentence: "kiwi" in "Yes. Just kiwi".
fn value<'a>(vocabulary: &Vocabulary, answer: &'a [String]) -> Option<&'a str> {
    let grammar = &vocabulary.grammar;
    let (sentence, tokens) = answer.iter().find_map(|sentence| {
        let tokens = tokenize(sentence);
        let lead_in = [&grammar.yes, &grammar.filler, &grammar.answer_lead];
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let longest = lead_in.iter().filter_map(|class| class.longest(&tokens[at..])).max();
            let Some(len) = longest.or(token.is_break().then_some(1)) else { break };
            at += len;
        }
        (at < tokens.len()).then(|| (sentence, tokens[at..].to_vec()))
    })?;
    let matcher = vocabulary.matcher(&tokens);
    let clause = &tokens[..(0..=tokens.len()).find(|&at| matcher.is_stop(at))?];
    let is_a_clause = |it: &Token| {
        (grammar.auxiliary.has(&it.word) && !grammar.month.has(&it.word))
            || grammar.pointer.has(&it.word)
    };
    // "Continue" or "hold on" is no allergy. "Cats" is a common word too, but a known value.
    let is_known = |it: &Token| {
        grammar.allergen.has(&it.word)
            || vocabulary.attributes.iter().any(|attribute| vocabulary.knows(attribute, &it.word))
    };
    let is_chatter = |it: &Token| grammar.is_common(&it.word) && !is_known(it);
    let is_an_order = matches!(lemma(matcher.word(1)), "a" | "the" | "my");
    let is_value = (1..=ANSWER_WORDS).contains(&clause.len())
        && !is_an_order
        && !clause.iter().any(is_a_clause)
        && !is_evasive(&matcher)
        && (is_yes(vocabulary, &answer[0]) || !clause.iter().all(is_chatter));
    is_value.then(|| &sentence[tokens[0].span.start - usize::from(tokens[0].quoted)..])
}
