//! Message lists, as OpenAI's API and those modelled on it take them.

use mnemolog_events::{Episode, Role, ToolCall};
use serde_json::{Map, Value};

use super::fields::{Fields, text_in};
use super::line;
use super::sink::{MEDIA, REASONING, Sink, TOOL_USE};
use crate::error::{Result, malformed};

/// Reads a conversation. Its messages inherit its user, time and the like, and its session is
/// `unnamed` unless it has one or an id.
pub(super) fn read_conversation(
    object: Map<String, Value>,
    unnamed: String,
    sink: &mut Sink,
) -> Result<()> {
    let mut outer = Fields::new(object)?;
    let Some(Value::Array(messages)) = outer.take("messages") else {
        return malformed("\"messages\" is not a list");
    };
    let session = outer.label("session")?.or(outer.label("id")?).unwrap_or(unnamed);
    let mut shared = vec![("session", Value::from(session))];
    for name in ["user", "at", "scope", "metadata"] {
        shared.extend(outer.take(name).map(|value| (name, value)));
    }
    outer.report_rest(sink);
    messages.into_iter().try_for_each(|message| read(message, &shared, sink))
}

/// Reads one message, with values for the fields that it leaves out.
pub(super) fn read(message: Value, shared: &[(&str, Value)], sink: &mut Sink) -> Result<()> {
    let Value::Object(object) = message else { return malformed("a message is not an object") };
    let mut fields = Fields::new(object)?;
    // The Responses API lists calls and reasoning beside messages; LangChain's type is a role.
    match fields.label("type")?.as_deref() {
        Some("reasoning") => return sink.skip_record(REASONING),
        Some(kind) if kind.ends_with("_call") || kind.ends_with("_call_output") => {
            return sink.skip_record(TOOL_USE);
        }
        Some(kind) if kind != "message" && !fields.has("role") => {
            fields.0.insert("role".into(), kind.into());
        }
        _ => {}
    }
    if !fields.has("text") {
        let refusal = fields.take("refusal").unwrap_or_else(|| "".into());
        fields.0.insert("content".into(), refusal);
    }
    for (name, value) in shared {
        if !fields.has(name) {
            fields.0.insert((*name).into(), value.clone());
        }
    }
    line::read(fields, sink)
}

/// The calls of a message, in our shape or in OpenAI's.
pub(super) fn tool_calls(fields: &mut Fields) -> Result<Vec<ToolCall>> {
    let mut calls = fields.typed::<Vec<Value>>("tool_calls", "a list")?.unwrap_or_default();
    calls.extend(fields.take("function_call"));
    calls.iter().map(tool_call).collect()
}

fn tool_call(call: &Value) -> Result<ToolCall> {
    let function = call.get("function").or(call.get("custom")).unwrap_or(call);
    let Some(name) = text_in(function, "name") else { return malformed("a tool call has no name") };
    let arguments = match ["arguments", "input", "args"].iter().find_map(|it| function.get(it)) {
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
        None => String::new(),
    };
    Ok(ToolCall::new(text_in(call, "id").unwrap_or(name), name, arguments))
}

/// Gives an episode its content, which is a text or a list of parts.
pub(super) fn fill(episode: &mut Episode, content: Value, sink: &mut Sink) -> Result<()> {
    episode.text = match content {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(parts) => texts(&parts, sink).join("\n\n"),
        Value::Object(_) if episode.role == Some(Role::Tool) => content.to_string(),
        _ => return malformed("\"text\" is not text"),
    };
    Ok(())
}

/// The texts among a message's parts. The others are counted as skipped.
pub(super) fn texts<'a>(parts: &'a [Value], sink: &mut Sink) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for part in parts {
        let kind = text_in(part, "type").or(text_in(part, "content_type")).unwrap_or("text");
        match part.as_str().or(part["text"].as_str()).or(part["refusal"].as_str()) {
            _ if kind.contains("thinking") || kind.contains("reasoning") => sink.skip(REASONING),
            _ if kind.contains("tool_") => sink.skip(TOOL_USE),
            Some(text) if text.trim().is_empty() => {}
            Some(text) => texts.push(text),
            None => sink.skip(MEDIA),
        }
    }
    texts
}
