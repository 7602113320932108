//! What an import is made of.

use crate::{Episode, Fact, Invalid, Memory, Note, Reminder, Rule, limits};

/// One thing to import for a user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item {
    /// A message or a run.
    Episode(Episode),
    /// A fact.
    Fact(Fact),
    /// A rule, approved as it is stored, since whoever imports is an operator.
    Rule(Rule),
    /// A memory of any kind from an export, which lists sources before what cites them.
    Exported(Memory),
}

impl Item {
    /// Checks it against the limits, as storing it would.
    pub fn validate(&self) -> Result<(), Invalid> {
        match self {
            Self::Episode(episode) => episode.validate(),
            Self::Fact(fact) => fact.validate(),
            Self::Rule(rule) => rule.validate(),
            Self::Exported(memory) => match Episode::from_exported(memory) {
                Some(episode) => episode.validate(),
                None => {
                    Rule::from_exported(memory).iter().try_for_each(Rule::validate)?;
                    Reminder::from_exported(memory).iter().try_for_each(Reminder::validate)?;
                    Note::from_exported(memory).transpose()?.iter().try_for_each(Note::validate)?;
                    let limit = memory.note().map_or(limits::TEXT_BYTES, |_| limits::RECORD_BYTES);
                    limits::check_size("text", memory.text.len(), limit)?;
                    limits::check_optional_name("session", memory.session.as_deref())?;
                    memory.labels.validate()
                }
            },
        }
    }
}

impl Episode {
    /// The episode that an exported memory is, if it is one.
    #[doc(hidden)]
    pub fn from_exported(memory: &Memory) -> Option<Self> {
        let detail = memory.episode()?.clone();
        let mut episode = Self {
            text: String::new(),
            at: Some(memory.at),
            role: Some(detail.role),
            session: memory.session.clone(),
            speaker: detail.speaker,
            labels: memory.labels.clone(),
            run: Some(detail.run).filter(|run| !run.is_empty()),
            tool_calls: detail.tool_calls,
            tool_call_id: detail.tool_call_id,
            vector: memory.vector.clone(),
            own_vector: None,
        };
        // A run with no text of its own was exported with one made from its fields.
        if episode.shown_text() != memory.text {
            episode.text.clone_from(&memory.text);
        }
        Some(episode)
    }
}
