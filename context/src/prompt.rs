//! What packing returns.

use std::fmt;

use mnemolog_events::{Id, Role, ToolCall};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::Counter;

/// What to put before a model, in two forms. Each keeps the budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prompt {
    /// All of it as one text.
    pub text: String,
    /// How many tokens `text` takes.
    pub tokens: usize,
    /// The memories that it shows, in the order shown.
    pub ids: Vec<Id>,
    /// The same as chat messages: one system message, and then the session's turns.
    pub messages: Vec<Message>,
    /// How many bytes at the start of `text`, and of the system message, are rules and profile.
    /// They do not vary with the query or the turns, so a prompt cache can keep them.
    pub stable: usize,
    /// What did not fit.
    pub left_out: LeftOut,
    /// Whether the session's window is at 70% of its budget or more, and so will soon be folded.
    pub pressure: bool,
}

/// How many memories of each sort did not fit in a [`Prompt`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Approved rules.
    pub rules: usize,
    /// Facts of the profile.
    pub profile: usize,
    /// Due reminders.
    pub reminders: usize,
    /// Pinned notes.
    pub notes: usize,
    /// Memories that the query found.
    pub recalled: usize,
    /// Parts of the session's summary.
    pub summaries: usize,
    /// Turns of the session that no summary covers.
    pub turns: usize,
}

impl LeftOut {
    /// Whether everything fitted.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// As in `2 rules, 1 turn`.
impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.rules, "rule"),
            (self.profile, "profile fact"),
            (self.reminders, "reminder"),
            (self.notes, "note"),
            (self.recalled, "recalled item"),
            (self.summaries, "summary part"),
            (self.turns, "turn"),
        ];
        let counts = counts.into_iter().filter(|&(count, _)| count > 0);
        let named = counts
            .map(|(count, what)| format!("{count} {what}{}", if count > 1 { "s" } else { "" }));
        f.write_str(&named.collect::<Vec<_>>().join(", "))
    }
}

/// A chat message. It serializes as OpenAI's Chat Completions API spells one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Whose turn it is.
    pub role: Role,
    /// What it says.
    pub content: String,
    /// The tools that it calls.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_functions")]
    pub tool_calls: Vec<ToolCall>,
    /// The call that it is the result of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
}

impl Message {
    /// What a chat template spends on the role and delimiters of one message or tool call.
    pub(crate) const FRAME_TOKENS: usize = 4;

    pub(crate) fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), tool_calls: Vec::new(), tool_call_id: None }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let calls = self.tool_calls.iter().flat_map(|call| [&call.id, &call.name, &call.arguments]);
        [&self.content].into_iter().chain(&self.tool_call_id).chain(calls).map(String::as_str)
    }

    pub(crate) fn tokens(&self, counter: &Counter) -> usize {
        let frames = Self::FRAME_TOKENS * (1 + self.tool_calls.len());
        frames + self.texts().map(|text| counter.count(text)).sum::<usize>()
    }
}

fn as_functions<S: Serializer>(calls: &[ToolCall], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(calls.iter().map(|call| {
        let function = json!({"name": call.name, "arguments": call.arguments});
        json!({"id": call.id, "type": "function", "function": function})
    }))
}
