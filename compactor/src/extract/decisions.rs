//! Talk within a project: what is decided there, and what is the speaker's own in every project.
//!
//! A decision is often worded as a request, which a tagger passes over. In a scope, where later
//! conversations build on it, cues find those as well.

use std::ops::Range;

use mnemolog_events::{Fact, Seq};
use mnemolog_inference::StatementKind;

use super::Vocabulary;
use super::changes::Statement;
use super::clauses::without_fillers;
use super::cues::Cue;
use super::quotes::{Original, QUOTE_BYTES, Quote};
use super::sentence::Extraction;
use super::tagged::{MOST_SENTENCES, says_more};
use super::tokens::{SPEECH, Token, tokenize};
use crate::prose::{sentences, without_code};

/// How much of the assistant's turn is searched for its advice.
const ADVICE_WITHIN_BYTES: usize = 4 << 10;
const ADVICE_BYTES: usize = 320;
/// A longer reply to advice says what it accepts.
const ACCEPTANCE_WORDS: usize = 12;
/// A shorter remark, such as "thanks a lot", is no reason.
const REASON_WORDS: usize = 4;
const CONFIDENCE: f32 = 0.8;
const TOPIC: &str = "project";

/// A decision, a convention or a preference, and the turn whose advice it takes, if any.
pub(super) struct Decision {
    pub quote: Quote,
    pub advised_in: Option<Seq>,
}

/// What the cues find in a scoped message.
#[derive(Default)]
pub(super) struct ProjectTalk {
    pub decisions: Vec<Decision>,
    text: String,
    /// Each clause's place in the text, if it was found there.
    clauses: Vec<(Option<Range<usize>>, Clause)>,
    /// The clauses that are about the speaker, and not about the project.
    personal: Vec<String>,
}

impl ProjectTalk {
    /// `said` has the sincere sentences of `text`, and `known` what the patterns found in those.
    pub fn read(
        vocabulary: &Vocabulary,
        text: &str,
        said: &[String],
        known: &[Extraction],
        advice: Option<(Seq, String)>,
    ) -> Self {
        let (cues, mut original) = (&vocabulary.cues, Original::new(text));
        let mut talk = Self { text: text.to_owned(), ..Self::default() };
        for clause in said.iter().take(MOST_SENTENCES).flat_map(|it| main_clauses(it)) {
            let words = Words::of(vocabulary, clause);
            let is_of_self = words.have(&cues.prefers) || words.have(&cues.describes_self);
            if is_of_self && !words.have(&cues.concerns_project) {
                talk.personal.push(clause.to_lowercase());
            }
            talk.clauses.push((original.find(clause), classify(clause, &words, known)));
        }
        let reply = said.first().filter(|it| it.split_whitespace().count() <= ACCEPTANCE_WORDS);
        let reply = reply.filter(|it| Words::of(vocabulary, it).have(&cues.accepts));
        if let Some(((turn, advice), (Some(reply), _))) =
            advice.zip(reply.and(talk.clauses.first()))
            && !said.iter().any(|it| Words::of(vocabulary, it).have(&cues.objects))
        {
            let quote = Quote { question: Some(advice), ..quote(&text[reply.clone()], true) };
            talk.decisions.push(Decision { quote, advised_in: Some(turn) });
        }
        talk.quote_decisions(vocabulary, known);
        talk
    }

    /// Takes in what a tagger quoted. A rule that it found is a decision too, and each decision is
    /// quoted whole, in place of the tagger's parts of it.
    pub fn merge(
        &mut self,
        vocabulary: &Vocabulary,
        statements: &mut [Statement],
        known: &[Extraction],
    ) {
        let quotes = statements.iter_mut().filter_map(|it| it.quote.as_mut());
        for rule in quotes.filter(|it| it.kind == StatementKind::Rule && it.question.is_none()) {
            // The tagger takes most prohibitions for rules, even "don't commit yet".
            let words = Words::of(vocabulary, &rule.words);
            if words.have(&vocabulary.cues.is_one_off) && !words.have(&vocabulary.cues.is_standing)
            {
                rule.kind = StatementKind::Passing;
                continue;
            }
            for (range, kind) in &mut self.clauses {
                if range.clone().is_some_and(|it| self.text[it].contains(&rule.words)) {
                    *kind = Clause::Decision;
                }
            }
        }
        self.quote_decisions(vocabulary, known);
        self.decisions.retain(|Decision { quote: whole, advised_in }| {
            let mut is_left = true;
            for statement in statements.iter_mut() {
                let overlaps = |it: &mut Quote| {
                    whole.words.contains(&it.words) || it.words.contains(&whole.words)
                };
                // The statement keeps it, since it may replace an earlier one.
                if let Some(part) = statement.quote.take_if(overlaps)
                    && advised_in.is_none()
                    && std::mem::take(&mut is_left)
                {
                    let says_more = whole.says_more || part.says_more;
                    statement.quote = Some(Quote { says_more, topic: part.topic, ..whole.clone() });
                    statement.asked_in = None;
                }
            }
            is_left
        });
    }

    /// Quotes each decision, with the remark after it on its line, or else the one before it.
    fn quote_decisions(&mut self, vocabulary: &Vocabulary, known: &[Extraction]) {
        self.decisions.retain(|it| it.advised_in.is_some());
        let mut taken = 0;
        for (place, clause) in self.clauses.iter().enumerate() {
            let (Some(range), Clause::Decision) = clause else { continue };
            let with_remark = |other: usize| {
                let (Some(remark), Clause::Remark) = self.clauses.get(other)? else { return None };
                let gap =
                    self.text.get(remark.end.min(range.end)..remark.start.max(range.start))?;
                let both = remark.start.min(range.start)..remark.end.max(range.end);
                // Words between them were left out for a reason.
                let is_next = !gap.contains(|it: char| it == '\n' || it.is_alphanumeric());
                (is_next && both.start >= taken && both.len() <= QUOTE_BYTES).then_some(both)
            };
            let both = with_remark(place + 1).or_else(|| with_remark(place.checked_sub(1)?));
            let range = both.unwrap_or(range.clone());
            if range.len() <= QUOTE_BYTES {
                taken = range.end;
                let words = &self.text[range];
                let says_more = says_more(vocabulary, words, None, known.iter());
                self.decisions.push(Decision { quote: quote(words, says_more), advised_in: None });
            }
        }
    }

    /// Whether a fact of this message holds for its speaker in any project.
    pub fn is_personal(&self, fact: &Fact) -> bool {
        let value = fact.value.to_lowercase();
        let is_quoted = fact.attribute == Fact::STATEMENT;
        self.personal.iter().any(|clause| {
            // A quotation may go on to a reason.
            let clause = clause.trim_end_matches(['.', '!']);
            clause.contains(&value) || (is_quoted && value.starts_with(clause))
        })
    }
}

/// What a clause is to a decision.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clause {
    Decision,
    /// A plain statement. Beside a decision, it is taken to be the reason.
    Remark,
    Other,
}

fn classify(clause: &str, words: &Words<'_>, known: &[Extraction]) -> Clause {
    let vocabulary = words.vocabulary;
    let (cues, has) = (&vocabulary.cues, |cue: &Cue| words.have(cue));
    let stated = known.iter().filter(|it| !it.value.is_empty() && clause.contains(&it.value));
    let attributes: Vec<_> = stated.filter_map(|it| it.effect.stated()).collect();
    let is_chosen = attributes.iter().any(|&it| vocabulary.attributes[it].keeps_reason);
    if clause.ends_with(['?', '？']) || clause.contains(SPEECH) || has(&cues.is_one_off) {
        Clause::Other
    } else if has(&cues.prefers) || has(&cues.decides) || (is_chosen && !has(&cues.describes_self))
    {
        Clause::Decision
    } else if attributes.is_empty()
        && clause.split_whitespace().count() >= REASON_WORDS
        && !has(&cues.describes_self)
        && !has(&cues.moves_on)
    {
        Clause::Remark
    } else {
        Clause::Other
    }
}

/// The sentence in which the assistant recommends something.
pub(super) fn advice(vocabulary: &Vocabulary, text: &str) -> Option<String> {
    let prose = without_code(&text[..text.floor_char_boundary(ADVICE_WITHIN_BYTES)]);
    let advises = |it: &&str| Words::of(vocabulary, it).have(&vocabulary.cues.recommends);
    let mut found = sentences(&prose).filter(advises);
    // With two, nothing says which was accepted.
    let only = found.next().filter(|it| it.len() <= ADVICE_BYTES && found.next().is_none())?;
    Some(only.replace("**", "").trim_start_matches(['-', '*', '#', ' ']).to_owned())
}

/// The sentences of a message that tell of work still to be done.
pub fn unfinished(text: &str) -> Vec<String> {
    let Ok(vocabulary) = Vocabulary::built_in() else { return Vec::new() };
    let prose = without_code(text);
    let read = sentences(&prose).filter(|it| it.len() <= QUOTE_BYTES).take(4 * MOST_SENTENCES);
    let is_open = |it: &&str| Words::of(&vocabulary, it).have(&vocabulary.cues.leaves_unfinished);
    read.filter(is_open).map(String::from).collect()
}

fn quote(words: &str, says_more: bool) -> Quote {
    Quote {
        words: words.to_owned(),
        kind: StatementKind::Rule,
        topic: TOPIC,
        question: None,
        lasting: CONFIDENCE,
        says_more,
    }
}

/// A text's tokens, with its filler words and without them. "Okay" can be a filler or a cue.
struct Words<'a> {
    vocabulary: &'a Vocabulary,
    readings: [Vec<Token>; 2],
}

impl<'a> Words<'a> {
    fn of(vocabulary: &'a Vocabulary, text: &str) -> Self {
        let tokens = tokenize(text);
        Self {
            vocabulary,
            readings: [tokens.clone(), without_fillers(tokens, &vocabulary.grammar)],
        }
    }

    fn have(&self, cue: &Cue) -> bool {
        self.readings.iter().any(|tokens| cue.is_in(&self.vocabulary.matcher(tokens)))
    }
}

/// A sentence, cut where it turns from "I" to "we" or back: "I like tabs, but we use spaces".
fn main_clauses(sentence: &str) -> Vec<&str> {
    let tokens = tokenize(sentence);
    let is_subject = |it: &Token| matches!(&*it.word, "i" | "we");
    let (mut clauses, mut start, mut subject) = (Vec::new(), 0, None);
    for (place, token) in tokens.iter().enumerate().filter(|it| is_subject(it.1)) {
        let joint = place.checked_sub(1).map(|before| &tokens[before]);
        let joint = joint.filter(|it| matches!(&*it.word, "and" | "but"));
        if let Some(joint) = joint.filter(|_| subject.is_some_and(|it| it != &token.word)) {
            clauses.push(sentence[start..joint.span.start].trim_end_matches([' ', ',']));
            start = token.span.start;
        }
        subject = Some(&token.word);
    }
    clauses.push(sentence[start..].trim_end());
    clauses
}
