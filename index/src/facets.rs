//! Facets: the exact values by which records are looked up and filtered.

use mnemolog_events::{Event, Metadata};
use serde_json::Value;

use crate::dictionary::Key;

/// A longer value is stored as a digest of this many bytes.
const VALUE_BYTES: usize = 16;

/// A field whose values are indexed.
#[derive(Clone, Copy)]
pub enum Facet {
    Key,
    /// The name that a session's own record holds.
    SessionName,
    Session,
    Scope,
    Speaker,
    Task,
    Outcome,
    Metadata,
}

impl Facet {
    fn with_term<T>(self, value: &[u8], take: impl FnOnce(&[u8]) -> T) -> T {
        let mut term = [self as u8; 1 + VALUE_BYTES];
        if value.len() < VALUE_BYTES {
            term[1..=value.len()].copy_from_slice(value);
            return take(&term[..=value.len()]);
        }
        term[1..].copy_from_slice(&blake3::hash(value).as_bytes()[..VALUE_BYTES]);
        take(&term)
    }

    pub fn key(self, value: &str) -> Key {
        self.with_term(value.as_bytes(), Key::new)
    }
}

/// The term of a metadata field that equals a value.
pub fn metadata_key(path: &str, value: &Value) -> Key {
    Facet::Metadata.with_term(&field(path, value), Key::new)
}

/// Calls `add` with each of a record's terms.
pub fn each_facet(event: &Event, mut add: impl FnMut(&[u8])) {
    let mut named = |facet: Facet, value: Option<&str>| {
        if let Some(value) = value {
            facet.with_term(value.as_bytes(), &mut add);
        }
    };
    named(Facet::Session, event.session());
    match event {
        Event::Session(name) => named(Facet::SessionName, Some(name)),
        Event::Episode(episode) => {
            named(Facet::Speaker, episode.speaker.as_deref());
            if let Some(run) = &episode.run {
                named(Facet::Task, run.task.as_deref());
                named(Facet::Outcome, run.outcome.as_deref());
            }
        }
        _ => {}
    }
    if let Some(labels) = event.labels() {
        named(Facet::Key, labels.key.as_deref());
        named(Facet::Scope, labels.scope.as_deref());
        each_field("", &labels.metadata, &mut add);
    }
}

fn each_field(prefix: &str, fields: &Metadata, add: &mut dyn FnMut(&[u8])) {
    for (name, value) in fields {
        each_value(&format!("{prefix}{name}"), value, add);
    }
}

fn each_value(path: &str, value: &Value, add: &mut dyn FnMut(&[u8])) {
    Facet::Metadata.with_term(&field(path, value), &mut *add);
    match value {
        Value::Array(items) => items.iter().for_each(|item| each_value(path, item, add)),
        Value::Object(fields) => each_field(&format!("{path}."), fields, add),
        _ => {}
    }
}

/// Ends a string. It is never part of UTF-8.
const END: u8 = 0xff;

fn field(path: &str, value: &Value) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64);
    write_text(path, &mut bytes);
    write_value(value, &mut bytes);
    bytes
}

fn write_text(text: &str, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(text.as_bytes());
    bytes.push(END);
}

/// Equal values give equal bytes, whatever the order of their fields, and 1.0 equals 1.
fn write_value(value: &Value, bytes: &mut Vec<u8>) {
    match value {
        Value::String(text) => {
            bytes.push(b'"');
            write_text(text, bytes);
        }
        Value::Array(items) => {
            bytes.push(b'[');
            items.iter().for_each(|item| write_value(item, bytes));
            bytes.push(b']');
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by_key(|(name, _)| *name);
            bytes.push(b'{');
            for (name, value) in fields {
                bytes.push(b',');
                write_text(name, bytes);
                write_value(value, bytes);
            }
            bytes.push(b'}');
        }
        _ => match value.as_f64().filter(|_| value.is_f64()) {
            // Adding zero turns -0 into 0.
            Some(number) => write_text(&(number + 0.0).to_string(), bytes),
            None => write_text(&value.to_string(), bytes),
        },
    }
}
