//! Turns what a message says into claims, endings and doubts.
//!
//! A wrongly retired fact is worse than a missing one. So a value ends only if it is named, or
//! is plainly the one that a stated change replaces.

use mnemolog_events::{Fact, Role, Seq, Trust, Writer};
use mnemolog_index::tables::{FactRow, fold_name};
use mnemolog_index::words;

use super::Vocabulary;
use super::clauses::Subject;
use super::remarks::{Remark, remarks};
use super::tokens::tokenize;
use super::vocabulary::{Attribute, Effect, Values};
use crate::{Claim, Evidence, FactTxn, Turn};

/// The writer's name on the facts that the built-in rules make.
pub(crate) const BUILT_IN_WRITER: &str = "built-in";
const STATED_CONFIDENCE: f32 = 0.9;
const IMPLIED_CONFIDENCE: f32 = 0.6;
/// The field of a fact's metadata that says where it applies.
const CONTEXT: &str = "context";

/// What one episode says.
pub struct Reading<'a> {
    vocabulary: &'a Vocabulary,
    remarks: Vec<Remark>,
    evidence: Evidence,
    /// The speaker as a subject, and as a sentence names them.
    speaker: (String, String),
    scope: Option<String>,
}

impl Vocabulary {
    /// Reads an episode of `user`'s. Only a person's own message says anything.
    pub fn read(&self, user: &str, turn: &Turn) -> Reading<'_> {
        let episode = &turn.episode;
        let personal = episode.role.unwrap_or_default() == Role::User
            && episode.run.is_none()
            && episode.trust() > Trust::Tool;
        let speaker = turn.speaker();
        Reading {
            vocabulary: self,
            remarks: if personal { remarks(self, &episode.text) } else { Vec::new() },
            evidence: turn.evidence(),
            speaker: (speaker.unwrap_or(user).to_owned(), speaker.unwrap_or("User").to_owned()),
            scope: episode.labels.scope.clone(),
        }
    }
}

impl Reading<'_> {
    /// Whether the episode says nothing that the vocabulary knows.
    pub fn is_empty(&self) -> bool {
        self.remarks.is_empty()
    }

    /// Drafts the records that follow from it.
    pub fn apply(&self, fact_txn: &mut FactTxn<'_>) {
        // Statements go first, so that "no more X, we use Y" has Y replace X.
        for remark in &self.remarks {
            if let Effect::States(it) | Effect::Changes(it) | Effect::Implies(it) = remark.effect {
                self.state(fact_txn, remark, &self.vocabulary.attributes[it]);
            }
        }
        for remark in &self.remarks {
            for fact in self.spoken_against(fact_txn, remark) {
                match remark.effect {
                    Effect::Ends(_) | Effect::EndsNamed => fact_txn.end(fact, None, self.evidence),
                    _ => fact_txn.doubt(fact, self.evidence),
                }
            }
        }
    }

    /// A subject as facts store it, and as a sentence names it.
    fn names(&self, subject: &Subject) -> (String, String) {
        let (stored, shown) = &self.speaker;
        match subject {
            Subject::Speaker => self.speaker.clone(),
            Subject::Named(name) => (name.clone(), name.clone()),
            Subject::Kin { role, name: None } => {
                (format!("{stored}'s {role}"), format!("{shown}'s {role}"))
            }
            Subject::Kin { role, name: Some(name) } => {
                (name.clone(), format!("{shown}'s {role} {name}"))
            }
        }
    }

    /// The facts about a subject that held when the episode was said, but for its own.
    fn held<'d>(&self, fact_txn: &'d FactTxn<'_>, subject: &str) -> Vec<&'d FactRow> {
        let mut held = fact_txn.about(subject, self.scope.as_deref(), self.evidence.at);
        held.retain(|held| !self.is_own(held));
        held
    }

    fn is_own(&self, held: &FactRow) -> bool {
        held.state.statements.iter().any(|it| it.sources.contains(&self.evidence.episode))
    }

    fn state(&self, fact_txn: &mut FactTxn<'_>, remark: &Remark, attribute: &Attribute) {
        let (subject, shown) = self.names(&remark.subject);
        // Someone who is only named is one of the speaker's people only if a fact says so.
        if matches!(remark.subject, Subject::Named(_)) && !self.is_acquaintance(fact_txn, &subject)
        {
            return;
        }
        let mut ended = Vec::new();
        let mut attribute = attribute;
        if let Some(old) = &remark.old {
            let family =
                |held: &&FactRow| !self.is_lasting(held) || self.is_of(held, attribute, remark);
            let named = self.held(fact_txn, &subject).into_iter().filter(family);
            let named: Vec<_> = named.filter(|held| names(old, &held.fact.value)).collect();
            // In "traded the X for a Y", Y is whatever X was.
            let former =
                named.first().and_then(|held| self.vocabulary.attribute(&held.fact.attribute));
            if attribute.values == Values::Many && attribute.kind_of.is_none() && !attribute.lasting
            {
                attribute = former.unwrap_or(attribute);
            }
            ended.extend(named.iter().map(|held| held.seq));
        }

        let name = attribute_name(attribute, remark);
        // "Flask", after "Flask 2.3", is one more mention of the same thing.
        let detailed = |held: &&FactRow| {
            let rest = fold_name(&held.fact.value);
            attribute.contextual
                && held.state.holds_at(self.evidence.at)
                && held.state.objections.is_empty()
                && rest.strip_prefix(&fold_name(&remark.value)).is_some_and(is_version)
        };
        let fuller =
            fact_txn.slot(&subject, &name, self.scope.as_deref()).into_iter().find(detailed);
        let value = fuller.map_or(&remark.value, |held| &held.fact.value).clone();
        let remark = &Remark { value, ..remark.clone() };
        let mut rivals = fact_txn.slot(&subject, &name, self.scope.as_deref());
        rivals.retain(|held| {
            held.state.holds_at(self.evidence.at)
                && fold_name(&held.fact.value) != fold_name(&remark.value)
        });
        let replaced = self.replaced(&rivals, remark, attribute);
        let alone = attribute.values != Values::Many
            && rivals.iter().all(|held| replaced.contains(&held.seq) || ended.contains(&held.seq));
        let implied = matches!(remark.effect, Effect::Implies(_));
        if !implied {
            ended.extend(replaced);
            ended.extend(self.displaced(fact_txn, &subject, remark, attribute));
        }

        let mut fact = Fact::new(name, &remark.value).subject(subject);
        fact.text = attribute.say.replace("{key}", &remark.key).replace("{value}", &remark.value);
        fact.text = fact.text.replacen("{subject}", &shown, 1);
        if let Some((before, after)) = fact.text.split_once("{a} ") {
            let vowel = after.to_lowercase().starts_with(['a', 'e', 'i', 'o']);
            fact.text = format!("{before}{} {after}", if vowel { "an" } else { "a" });
        }
        if let Some(context) = remark.context.as_ref().filter(|_| attribute.contextual) {
            if !words(context).iter().all(|word| words(&fact.text).contains(word)) {
                fact.text = format!("{} for {context}", fact.text);
            }
            fact = fact.metadata(CONTEXT, context.as_str());
        }
        fact.many = !alone || (remark.added && attribute.values == Values::Usually);
        fact.confidence = Some(if implied { IMPLIED_CONFIDENCE } else { STATED_CONFIDENCE });
        fact.labels.scope.clone_from(&self.scope);
        fact.labels.importance = attribute.importance;
        fact.labels.writer = Some(Writer::new(self.evidence.trust).name(BUILT_IN_WRITER));
        if fact.validate().is_err() {
            return;
        }
        let sources = vec![self.evidence.episode];
        let new = fact_txn.assert(Claim { sources, implied, ..Claim::new(fact, self.evidence.at) });
        ended.into_iter().for_each(|old| fact_txn.end(old, Some(new), self.evidence));
    }

    fn is_acquaintance(&self, fact_txn: &FactTxn<'_>, name: &str) -> bool {
        let kin = &self.vocabulary.grammar.kin;
        fact_txn
            .with_value(name)
            .iter()
            .any(|held| kin.occurs_in(&tokenize(&fold_name(&held.fact.attribute))))
    }

    /// Which other values of its attribute a statement replaces.
    fn replaced(&self, rivals: &[&FactRow], remark: &Remark, attribute: &Attribute) -> Vec<Seq> {
        let context_of = |held: &FactRow| {
            held.fact.labels.metadata.get(CONTEXT).and_then(|it| it.as_str()).map(words)
        };
        let context = remark.context.as_deref().filter(|_| attribute.contextual).map(words);
        let known =
            |value: &str| attribute.words.is_none() || self.vocabulary.knows(attribute, value);
        let replaces = |held: &&&FactRow| {
            let (old, new) = (held.fact.value.as_str(), remark.value.as_str());
            let same_context = context_of(held) == context;
            let may_overlap = same_context || context.is_none() || context_of(held).is_none();
            let exclusive = attribute.values == Values::One && known(old) && known(new);
            // "Engineer", then "senior engineer", is more detail; "Postgres 15", then 16, is not.
            let refines = names(old, new) && !(has_digit(old) && has_digit(new));
            let nested = self.vocabulary.contains(old, new) || self.vocabulary.contains(new, old);
            if remark.added || self.is_own(held) || nested || (refines && !remark.changed) {
                return false;
            }
            match (attribute.values, remark.effect) {
                (Values::Many, _) => {
                    let same_head = attribute.by_head && words(old).last() == words(new).last();
                    remark.changed && ((same_context && context.is_some()) || same_head)
                }
                (_, Effect::Implies(_)) => exclusive && may_overlap && rivals.len() == 1,
                _ if !remark.changed => exclusive && same_context,
                _ if same_context && (context.is_some() || attribute.values == Values::One) => true,
                _ => may_overlap && rivals.len() == 1,
            }
        };
        rivals.iter().filter(replaces).map(|held| held.seq).collect()
    }

    /// The facts of other attributes that a statement ends: its opposite, or a place moved from.
    fn displaced(
        &self,
        fact_txn: &FactTxn<'_>,
        subject: &str,
        remark: &Remark,
        attribute: &Attribute,
    ) -> Vec<Seq> {
        let (vocabulary, scope) = (self.vocabulary, self.scope.as_deref());
        let mut displaced = Vec::new();
        if let Some(opposite) = &attribute.opposite {
            let same = |held: &&FactRow| words(&held.fact.value) == words(&remark.value);
            displaced.extend(fact_txn.slot(subject, opposite, scope).into_iter().filter(same));
        }
        let is_place = |it: &Attribute| it.name == "city" || it.kind_of.as_deref() == Some("city");
        if is_place(attribute) && remark.changed && vocabulary.knows(attribute, &remark.value) {
            let levels =
                vocabulary.attributes.iter().filter(|it| is_place(it) && it.name != attribute.name);
            let elsewhere = |held: &&FactRow| {
                let (old, new) = (&held.fact.value, &remark.value);
                !vocabulary.contains(old, new) && !vocabulary.contains(new, old)
            };
            displaced.extend(
                levels.flat_map(|it| fact_txn.slot(subject, &it.name, scope)).filter(elsewhere),
            );
        }
        displaced.into_iter().filter(|held| !self.is_own(held)).map(|held| held.seq).collect()
    }

    /// The facts that an ending or a doubt is about.
    fn spoken_against(&self, fact_txn: &FactTxn<'_>, remark: &Remark) -> Vec<Seq> {
        if matches!(remark.effect, Effect::States(_) | Effect::Changes(_) | Effect::Implies(_)) {
            return Vec::new();
        }
        let mut held = self.held(fact_txn, &self.names(&remark.subject).0);
        held.retain(|held| match remark.effect {
            Effect::Ends(attribute) => {
                self.is_of(held, &self.vocabulary.attributes[attribute], remark)
                    && (remark.value.is_empty() || names(&remark.value, &held.fact.value))
            }
            Effect::EndsNamed => !self.is_lasting(held) && names(&remark.value, &held.fact.value),
            Effect::Conflicts(conflict) => {
                let conflict = &self.vocabulary.conflicts[conflict];
                let value = tokenize(&held.fact.value);
                conflict.attributes.contains(&held.fact.attribute)
                    && conflict.values.as_ref().is_none_or(|values| values.occurs_in(&value))
                    && (remark.value.is_empty() || names(&remark.value, &held.fact.value))
            }
            _ => fold_name(&held.fact.value) == fold_name(&remark.value),
        });
        // "Sold my car" ends nothing if there are two.
        if matches!(remark.effect, Effect::Ends(_)) && remark.value.is_empty() && held.len() > 1 {
            held.clear();
        }
        held.into_iter().map(|held| held.seq).collect()
    }

    fn is_of(&self, held: &FactRow, attribute: &Attribute, remark: &Remark) -> bool {
        let own = self.vocabulary.attribute(&held.fact.attribute);
        fold_name(&held.fact.attribute) == fold_name(&attribute_name(attribute, remark))
            || own.is_some_and(|own| own.kind_of.as_ref() == Some(&attribute.name))
    }

    fn is_lasting(&self, held: &FactRow) -> bool {
        let kin = &self.vocabulary.grammar.kin;
        let attribute = &held.fact.attribute;
        let own = self.vocabulary.attribute(attribute);
        own.map_or_else(|| kin.occurs_in(&tokenize(&fold_name(attribute))), |it| it.lasting)
    }
}

fn attribute_name(attribute: &Attribute, remark: &Remark) -> String {
    let key = remark.key.replace("favourite", "favorite").replace("colour", "color");
    attribute.stored_as.replace("{key}", &key).split_whitespace().collect::<Vec<_>>().join("_")
}

/// Whether a text is a space and a version number.
fn is_version(text: &str) -> bool {
    text.strip_prefix(' ')
        .is_some_and(|it| it.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether a mention is of a value: each word of one is in the other, and they start or end alike.
fn names(mention: &str, value: &str) -> bool {
    let (mention_words, value_words) = (words(mention), words(value));
    let (short, long) = if mention_words.len() <= value_words.len() {
        (&mention_words, &value_words)
    } else {
        (&value_words, &mention_words)
    };
    fold_name(mention) == fold_name(value)
        || (!short.is_empty() && (long.starts_with(short) || long.ends_with(short)))
}
