//! What the tools share. A tool is a [`Call`] whose doc comments are written for a model. It takes
//! few and simple arguments, and hands them on to the general calls, which hold the guards.
//!
//! [`Call`]: mnemolog_calls::Call

use mnemolog::{Id, Timestamp, Trust, Writer};
use mnemolog_calls::{Effect, Entry, Error, Labels, Result};
use rmcp::model::{self, ToolAnnotations};
use serde_json::Value;

/// More than this would fill a model's window.
pub const MOST_RESULTS: usize = 100;

/// A tool as a client sees it. Clients use the hints to decide when to ask the user first.
pub fn describe(tool: &Entry) -> model::Tool {
    let mut schema = tool.arguments_schema();
    schema.remove("title");
    let about = schema.remove("description");
    let about = about.as_ref().and_then(Value::as_str).unwrap_or_default().replace('\n', " ");
    let hints = ToolAnnotations::new()
        .read_only(tool.effect == Effect::Reads)
        .destructive(tool.effect == Effect::Erases)
        .open_world(false);
    let schema = std::mem::take(schema.ensure_object());
    model::Tool::new(tool.name, about, schema).with_annotations(hints)
}

/// Labels that name the model as the writer. The session lowers the trust to its ceiling.
pub fn written_with(trust: Trust) -> Labels {
    Labels { writer: Some(Writer::new(trust).name("mcp")), ..Labels::default() }
}

pub fn time(argument: &str, text: Option<String>) -> Result<Option<Timestamp>> {
    let parsed = text.map(|text| mnemolog::parse_time(&text)).transpose();
    parsed.map_err(|why| Error::invalid(format!("`{argument}` is {why}")))
}

pub fn ids(texts: &[String]) -> Result<Vec<Id>> {
    texts.iter().map(|text| Ok(text.parse()?)).collect()
}

pub fn needed<T>(argument: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::Usage(format!("this action needs `{argument}`")))
}
