//! A memory of mem0's `get_all`.

use mnemolog_events::Episode;
use serde_json::Value;

use super::fields::{role, text_in, time_in};
use super::sink::Sink;
use crate::error::Result;

pub(super) fn read(memory: &Value, sink: &mut Sink) -> Result<()> {
    let mut episode = Episode::from(text_in(memory, "memory").unwrap_or_default());
    let updated = time_in(memory, "updated_at")?;
    episode.at = updated.or(time_in(memory, "created_at")?);
    episode.role = text_in(memory, "role").and_then(role);
    episode.session = text_in(memory, "run_id").map(Into::into);
    episode.speaker = text_in(memory, "actor_id").map(Into::into);
    episode.labels.metadata = memory["metadata"].as_object().cloned().unwrap_or_default();
    for name in ["agent_id", "app_id", "categories", "attributed_to", "expiration_date"] {
        if !memory[name].is_null() {
            episode = episode.metadata(name, memory[name].clone());
        }
    }
    let user = match &memory["user_id"] {
        Value::Number(number) => Some(number.to_string()),
        _ => text_in(memory, "user_id").map(Into::into),
    };
    // mem0 rewrites a memory under the same id, and the new text is new to us.
    let version = blake3::hash(episode.text.as_bytes()).to_hex();
    let key = text_in(memory, "id").map(|id| format!("mem0:{id}:{}", &version[..8]));
    sink.add_external(user, key, episode)
}
