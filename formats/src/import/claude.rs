//! Claude's export: its conversations, and what it had remembered of the user.

use mnemolog_events::Episode;
use serde_json::Value;

use super::fields::{list_in, role, text_in, time_in};
use super::markdown;
use super::messages::texts;
use super::sink::{MEDIA, Sink};
use crate::error::{Result, malformed};

pub(super) fn read(conversation: &Value, sink: &mut Sink) -> Result<()> {
    let mut at = time_in(conversation, "created_at")?;
    for message in list_in(conversation, "chat_messages")? {
        let Some(role) = text_in(message, "sender").and_then(role) else {
            return malformed("a message's \"sender\" is neither human nor assistant");
        };
        // `text` repeats the parts, with the model's reasoning mixed in. Old exports have only it.
        let text = match list_in(message, "content")? {
            [] => text_in(message, "text").unwrap_or_default().into(),
            parts => texts(parts, sink).join("\n\n"),
        };
        let attached = list_in(message, "attachments")?.len().max(list_in(message, "files")?.len());
        sink.skip_many(MEDIA, attached);
        at = time_in(message, "created_at")?.or(at);
        let mut episode = Episode::new(role, text);
        (episode.at, episode.session) = (at, text_in(conversation, "uuid").map(Into::into));
        if let Some(title) = text_in(conversation, "name") {
            episode = episode.metadata("title", title);
        }
        sink.add_external(
            None,
            text_in(message, "uuid").map(|id| format!("claude:{id}")),
            episode,
        )?;
    }
    Ok(())
}

/// Reads `memories.json`, whose texts are Markdown that the model wrote.
pub(super) fn read_memories(account: &Value, sink: &mut Sink) -> Result<()> {
    let projects = account["project_memories"].as_object().into_iter().flat_map(|it| it.values());
    let mut texts = [&account["conversations_memory"]].into_iter().chain(projects);
    texts.try_for_each(|text| markdown::read_model_notes(text.as_str().unwrap_or_default(), sink))
}
