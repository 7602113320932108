//! What a tagger adds to the patterns: values that they missed, and statements to quote.

use std::collections::HashSet;
use std::ops::Range;

use mnemolog_events::Seq;
use mnemolog_index::words;
use mnemolog_inference::{Said, StatementKind, Tags};

use super::Vocabulary;
use super::changes::{NOTEWORTHY, Statement};
use super::clauses::Subject;
use super::quotes::{self, Original, QUOTE_BYTES, Quote};
use super::sentence::Extraction;
use super::tokens::{Token, tokenize};
use super::values::{self, Least};
use super::vocabulary::Effect;
use crate::prose::questions;

/// A pattern's match is dropped if the tagger gives it a lower probability than this.
const MISREAD: f32 = 0.02;

/// The least probabilities with which something is stored.
#[derive(Clone, Copy)]
struct Thresholds {
    quote: f32,
    /// For a quotation with no name, number or date, or no word for the speaker. Those are more
    /// often idle talk or part of a task.
    vague_quote: f32,
    value: Least,
}

/// A brief message is mostly sent for what it states. A longer one has more chances to mislead.
const BRIEF_BYTES: usize = 120;
const IN_BRIEF: Thresholds =
    Thresholds { quote: 0.3, vague_quote: 0.35, value: Least { minor: 0.28, major: 0.5 } };
const IN_LONGER: Thresholds =
    Thresholds { quote: 0.55, vague_quote: 0.85, value: Least { minor: 0.9, major: 0.93 } };
/// A statement that keyed facts come from is quoted too only if it has this many words more, or
/// a further name or number.
const FURTHER_WORDS: usize = 3;

/// In a longer message, a sentence after the first is read only if it mentions the speaker.
/// The rest is nearly always material to work on.
const SHORT_MESSAGE_BYTES: usize = 400;
/// How many sentences of a message are read.
pub(super) const MOST_SENTENCES: usize = 24;
const SENTENCE_BYTES: usize = 600;
/// An answer of up to this many words is read with its question; of half that, if it says "I".
const ANSWER_WORDS: usize = 10;
const QUESTION_BYTES: usize = 200;

/// The sentences of a message that a tagger should read.
#[derive(Default)]
pub(super) struct Untagged {
    /// The message, as far as it is read.
    text: String,
    sentences: Vec<String>,
    /// The question that the first sentence answers, and its turn.
    question: Option<(Seq, String)>,
}

/// What a tagger found in a message.
#[derive(Default)]
pub(super) struct Tagged {
    pub extractions: Vec<Extraction>,
    pub statements: Vec<Statement>,
}

impl Untagged {
    /// `said` has the sincere sentences of `text`, and `asked` the end of the assistant's last turn.
    pub fn new(
        vocabulary: &Vocabulary,
        text: &str,
        said: &[String],
        asked: Option<&(Seq, String)>,
    ) -> Self {
        let is_personal = |tokens: &[Token]| vocabulary.grammar.speaker.occurs_in(tokens);
        let (mut sentences, mut question) = (Vec::new(), None);
        for (place, sentence) in said.iter().enumerate().filter(|it| it.1.len() <= SENTENCE_BYTES) {
            let (tokens, length) = (tokenize(sentence), sentence.split_whitespace().count());
            let is_asking = sentence.ends_with(['?', '？']);
            let is_answer =
                !is_asking && length <= ANSWER_WORDS / if is_personal(&tokens) { 2 } else { 1 };
            if place == 0 && is_answer && tokens.iter().any(Token::is_word) {
                question =
                    asked.and_then(|(turn, end)| Some((*turn, sole_question(end)?.to_owned())));
            }
            let is_near = place == 0 || text.len() <= SHORT_MESSAGE_BYTES;
            let is_wanted = length > 1 && (is_personal(&tokens) || (is_near && !is_asking));
            if (is_wanted || (place == 0 && question.is_some())) && sentences.len() < MOST_SENTENCES
            {
                sentences.push(sentence.trim_end().to_owned());
            }
        }
        let text = if sentences.is_empty() { "" } else { text };
        Self { text: text.to_owned(), sentences, question }
    }

    pub fn sentences(&self) -> impl ExactSizeIterator<Item = Said<'_>> {
        self.sentences.iter().enumerate().map(|(place, text)| Said {
            question: self.question_of(place).map(|(_, question)| question.as_str()),
            text,
        })
    }

    fn question_of(&self, sentence: usize) -> Option<&(Seq, String)> {
        self.question.as_ref().filter(|_| sentence == 0)
    }

    /// Whether a pattern took a value from a joke, a puzzle or a turn of phrase, as the tagger reads
    /// it. Tools and instructions are often named in a task, and a stated change is seldom idle.
    /// A store's own patterns always stand.
    pub fn is_misread(&self, vocabulary: &Vocabulary, tags: &[Tags], found: &Extraction) -> bool {
        let attribute = found.effect.stated().map(|it| &vocabulary.attributes[it]);
        if attribute.is_some_and(|it| it.keeps_reason)
            || found.value.is_empty()
            || (found.changed && attribute.is_some())
        {
            return false;
        }
        let probability = |(sentence, tags): (&String, &Tags)| {
            let start = sentence.find(&found.value)?;
            let own = tags
                .words
                .iter()
                .filter(|it| it.range.end > start && it.range.start < start + found.value.len());
            let is_marked = found.subject == Subject::Speaker
                && attribute.is_some_and(|it| tags.attributes.contains(&&*it.name));
            let marked = own.map(|it| it.in_value).reduce(f32::max).filter(|_| is_marked);
            Some(tags.lasting.min(marked.unwrap_or(1.0)))
        };
        let best = self.sentences.iter().zip(tags).filter_map(probability).reduce(f32::max);
        !found.is_custom && found.earlier.is_none() && best.is_some_and(|it| it < MISREAD)
    }

    /// Reads each sentence's tags. `known` is what the patterns found in the message.
    pub fn read(&self, vocabulary: &Vocabulary, tags: Vec<Tags>, known: &[Extraction]) -> Tagged {
        let (mut tagged, mut original) = (Tagged::default(), Original::new(&self.text));
        let least = if self.text.len() <= BRIEF_BYTES { IN_BRIEF } else { IN_LONGER };
        // The last quotation, if it was of the sentence before.
        let mut quoted: Option<Range<usize>> = None;
        for (place, (sentence, tags)) in self.sentences.iter().zip(tags).enumerate() {
            let before = quoted.take();
            // Even "first week went fine" may confirm a plan.
            let may_confirm = self.text.len() <= BRIEF_BYTES && tags.words.len() > 2;
            if tags.lasting < NOTEWORTHY && !may_confirm {
                continue;
            }
            let (asked_in, question) = self.question_of(place).cloned().unzip();
            let marked = values::read(vocabulary, sentence, &tags, least.value);
            for value in marked.into_iter().filter(|_| tags.lasting >= least.quote) {
                if !known.iter().chain(&tagged.extractions).any(|it| covers(it, &value)) {
                    tagged.extractions.push(Extraction { earlier: asked_in, ..value });
                }
            }
            let stretch = quotes::stretch(vocabulary, sentence, &tags).filter(|it| {
                let is_personal =
                    question.is_some() || vocabulary.grammar.speaker.occurs_in(&tokenize(it));
                let is_concrete = is_personal && is_specific(vocabulary, it);
                let least = if is_concrete { least.quote } else { least.vague_quote };
                tags.lasting >= least
                    && (question.is_some() || it.contains(' '))
                    && !is_idle(vocabulary, sentence, it, tags.kind)
            });
            let extractions = known.iter().chain(&tagged.extractions);
            let says_more =
                stretch.is_some_and(|it| says_more(vocabulary, it, asked_in, extractions));
            quoted = stretch.and_then(|it| original.find(it)).filter(|it| it.len() <= QUOTE_BYTES);

            // "It cost 40 euros" stands only with the sentence before it.
            let needs_it = |range: &Range<usize>| {
                let opening = tokenize(&self.text[range.clone()]).into_iter().next();
                opening.is_some_and(|it| vocabulary.grammar.refers_back.has(&it.word))
            };
            let joined = before.zip(quoted.clone().filter(needs_it)).map(|(a, b)| a.start..b.end);
            let joined = joined
                .filter(|it| it.len() <= QUOTE_BYTES && !self.text[it.clone()].contains('\n'));
            let last = tagged.statements.last_mut().and_then(|it| it.quote.as_mut());
            if let Some((joined, last)) = joined.zip(last) {
                self.text[joined.clone()].clone_into(&mut last.words);
                last.says_more |= says_more;
                quoted = Some(joined);
                continue;
            }
            // "That was my favourite" says nothing alone, but "she lives in Graz" does.
            quoted.take_if(|it| {
                let words = &self.text[it.clone()];
                let is_personal = tokenize(words).iter().any(|it| it.word == "i");
                question.is_none()
                    && needs_it(it)
                    && !is_specific(vocabulary, words)
                    && !is_personal
            });
            let quote = quoted.clone().map(|range| Quote {
                words: self.text[range].to_owned(),
                kind: tags.kind,
                topic: tags.topic,
                question: question.clone(),
                lasting: tags.lasting,
                says_more,
            });
            let text = question.map_or_else(|| sentence.clone(), |it| format!("{it} {sentence}"));
            tagged.statements.push(Statement::new(vocabulary, text, tags, quote, asked_in));
        }
        tagged
    }
}

/// Whether a stretch tells of what did not quite happen or is over within days, or is only a
/// phrase out of a request.
fn is_idle(vocabulary: &Vocabulary, sentence: &str, stretch: &str, kind: StatementKind) -> bool {
    let (grammar, tokens) = (&vocabulary.grammar, tokenize(stretch));
    let hedges = |it: &[Token]| {
        matches!(&*it[0].word, "i" | "we" | "am")
            && (grammar.hedge.has(&it[1].word) || it[1].word == "would")
            && !matches!(&*it[2].word, "always" | "never")
    };
    let is_asking = sentence.ends_with('?')
        || tokenize(sentence).first().is_some_and(|it| grammar.question.has(&it.word));
    let is_phrase = is_asking && !tokens.iter().any(|it| matches!(&*it.word, "i" | "we"));
    !is_specific(vocabulary, stretch) && is_phrase
        || tokens.windows(3).any(hedges) && !tokens.iter().any(Token::is_number)
        || kind == StatementKind::Passing && grammar.momentary.occurs_in(&tokens)
}

/// Whether a text has a name, a number or a time.
fn is_specific(vocabulary: &Vocabulary, text: &str) -> bool {
    let grammar = &vocabulary.grammar;
    let is_specific = |it: &Token| {
        let is_count = grammar.count.has(&it.word) && it.word != "one";
        it.capital
            || it.quoted
            || it.is_number()
            || is_count
            || grammar.unit.has(&it.word)
            || it.word == "yesterday"
    };
    tokenize(text).iter().any(is_specific)
}

/// With two questions, nothing says which of them was answered.
fn sole_question(end_of_turn: &str) -> Option<&str> {
    match questions(end_of_turn).collect::<Vec<_>>()[..] {
        [only] if only.len() <= QUESTION_BYTES => Some(only.trim_matches(['*', '_'])),
        _ => None,
    }
}

fn words_of(extraction: &Extraction) -> impl Iterator<Item = String> {
    let Extraction { value, key, described_key, old, context, reason, .. } = extraction;
    let parts = [described_key, old, context, reason].into_iter().flatten().chain([value, key]);
    parts.flat_map(|it| words(it))
}

/// Whether an extraction has already made something of a value's words.
fn covers(known: &Extraction, value: &Extraction) -> bool {
    let own = words(&value.value);
    known.value == value.value || words_of(known).any(|word| own.contains(&word))
}

/// Whether a stretch says more than the keyed facts that come from it.
pub(super) fn says_more<'e>(
    vocabulary: &Vocabulary,
    stretch: &str,
    asked_in: Option<Seq>,
    extractions: impl Iterator<Item = &'e Extraction>,
) -> bool {
    let own: HashSet<String> = words(stretch).into_iter().collect();
    let mut covered = HashSet::new();
    for extraction in extractions {
        let is_its_answer = asked_in.is_some() && extraction.earlier == asked_in;
        let is_in_it = words(&extraction.value).iter().any(|word| own.contains(word));
        let is_fact =
            extraction.effect.stated().is_some() || extraction.effect == Effect::ReplacesNamed;
        if is_fact && (is_in_it || is_its_answer) {
            covered.extend(words_of(extraction));
            covered.extend(extraction.subject.words().iter().flat_map(|it| words(it)));
            let attribute = extraction.effect.stated().map(|it| &vocabulary.attributes[it]);
            covered.extend(attribute.into_iter().flat_map(|it| words(&it.say)));
        }
    }
    let further: Vec<&String> = own.difference(&covered).collect();
    let is_further = |it: &Token| words(&it.word).iter().any(|word| further.contains(&word));
    covered.is_empty()
        || further.len() >= FURTHER_WORDS
        || tokenize(stretch).iter().filter(|it| it.capital || it.is_number()).any(is_further)
}
