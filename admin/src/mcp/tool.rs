//! A tool is the type of its arguments, whose doc comments are what the model reads.

use mnemolog::{Id, Timestamp};
use rmcp::model::{self, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use rmcp::schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Seat;

/// Why a call was not carried out, in words for the model.
pub struct Refusal(pub String);

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// JSON, or a text to be given as it is.
pub type Reply = Result<Value, Refusal>;

/// What a call can do to the store. Clients go by this in asking the user's leave.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    Removes,
}

pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;

    fn call(self, seat: &Seat) -> Reply;
}

pub struct Listed {
    pub description: model::Tool,
    pub call: fn(&Seat, Value) -> Reply,
}

pub fn listed<T: Tool>() -> Listed {
    // Some clients follow no references in a schema.
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    let about = schema.remove("description");
    let about = about.as_ref().and_then(Value::as_str).unwrap_or_default().replace('\n', " ");
    let hints = ToolAnnotations::new()
        .read_only(T::EFFECT == Effect::Reads)
        .destructive(T::EFFECT == Effect::Removes)
        .open_world(false);
    let schema = std::mem::take(schema.ensure_object());
    Listed {
        description: model::Tool::new(T::NAME, about, schema).with_annotations(hints),
        call: |seat, arguments| serde_json::from_value::<T>(arguments)?.call(seat),
    }
}

pub fn time(argument: &str, text: Option<String>) -> Result<Option<Timestamp>, Refusal> {
    let parsed = text.map(|text| mnemolog::parse_time(&text)).transpose();
    parsed.map_err(|why| Refusal(format!("`{argument}` is {why}")))
}

pub fn ids(texts: &[String]) -> Result<Vec<Id>, Refusal> {
    texts.iter().map(|text| Ok(text.parse()?)).collect()
}

pub fn needed<T>(argument: &str, value: Option<T>) -> Result<T, Refusal> {
    value.ok_or_else(|| Refusal(format!("this action needs `{argument}`")))
}
