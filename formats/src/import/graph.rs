//! Knowledge graphs, as facts: the MCP reference server's, and mem0's relations.

use mnemolog_events::{Fact, Item, Trust};
use serde_json::Value;

use super::fields::{list_in, text_in};
use super::sink::Sink;
use crate::error::{Result, malformed};
use crate::markup::slug;

pub(super) fn read_entity(entity: &Value, sink: &mut Sink) -> Result<()> {
    let Some(name) = text_in(entity, "name") else { return malformed("an entity has no name") };
    if let Some(kind) = text_in(entity, "entityType") {
        add(name, "type", kind, format!("{} is of type {kind}", spaced(name)), None, sink)?;
    }
    for observation in list_in(entity, "observations")? {
        match observation.as_str().map(str::trim) {
            Some("") => sink.skip("empty observations"),
            Some(text) => {
                add(name, "observation", text, format!("{}: {text}", spaced(name)), None, sink)?
            }
            None => return malformed("an observation is not text"),
        }
    }
    Ok(())
}

pub(super) fn read_relation(relation: &Value, user: Option<&str>, sink: &mut Sink) -> Result<()> {
    let field = |names: &[&str]| names.iter().find_map(|name| text_in(relation, name));
    let (Some(from), Some(kind), Some(to)) = (
        field(&["from", "source"]),
        field(&["relationType", "relationship"]),
        field(&["to", "target", "destination"]),
    ) else {
        return malformed("a relation lacks one of its ends, or its type");
    };
    let attribute = slug(kind, '_').unwrap_or_else(|| "related_to".into());
    add(from, &attribute, to, spaced(&format!("{from} {kind} {to}")), user, sink)
}

fn add(
    subject: &str,
    attribute: &str,
    value: &str,
    text: String,
    user: Option<&str>,
    sink: &mut Sink,
) -> Result<()> {
    let fact = Fact::new(attribute, value).subject(subject).text(text).many().writer(Trust::Agent);
    sink.add(user.map(Into::into), Item::Fact(fact))
}

fn spaced(name: &str) -> String {
    name.replace('_', " ")
}
