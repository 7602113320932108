//! A line of a Claude Code transcript. Many `user` lines were added by the program, not typed.

use mnemolog_events::{Episode, Role};
use serde_json::Value;

use super::fields::{text_in, time_in};
use super::messages::texts;
use super::sink::Sink;
use crate::error::Result;

const INJECTED: &str = "text that Claude Code added to the conversation";

/// The tags around what the program itself says in the user's turn.
const TAGS: [&str; 14] = [
    "system-reminder",
    "command-name",
    "command-message",
    "command-args",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "user-prompt-submit-hook",
    "task-notification",
    "ide_opened_file",
    "ide_selection",
];

pub(super) fn read(entry: &Value, sink: &mut Sink) -> Result<()> {
    let role = match text_in(entry, "type") {
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        _ => return sink.skip_record("a transcript's bookkeeping"),
    };
    if entry["isSidechain"] == true {
        return sink.skip_record("messages between agents");
    }
    if ["isMeta", "isCompactSummary", "isApiErrorMessage"].iter().any(|flag| entry[flag] == true) {
        return sink.skip_record(INJECTED);
    }
    let content = &entry["message"]["content"];
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let mut said = Vec::new();
    for text in texts(parts, sink) {
        let own = if role == Role::User { typed_by_the_user(text) } else { text.into() };
        sink.skip_many(INJECTED, usize::from(own.len() < text.len()));
        said.extend(Some(own.trim().to_owned()).filter(|own| !own.is_empty()));
    }
    if said.is_empty() {
        return Ok(());
    }
    let mut episode = Episode::new(role, said.join("\n\n"));
    episode.at = time_in(entry, "timestamp")?;
    episode.session = text_in(entry, "sessionId").map(Into::into);
    if let Some(folder) = text_in(entry, "cwd") {
        episode = episode.metadata("cwd", folder);
    }
    sink.add_external(None, text_in(entry, "uuid").map(|id| format!("claude-code:{id}")), episode)
}

fn typed_by_the_user(text: &str) -> String {
    if text.starts_with("[Request interrupted") {
        return String::new();
    }
    TAGS.iter().fold(text.to_owned(), |text, tag| {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), text.as_str());
        while let Some((before, inside)) = rest.split_once(&open)
            && let Some((_, after)) = inside.split_once(&close)
        {
            kept += before;
            rest = after;
        }
        kept + rest
    })
}
