//! The groups of arguments that several calls take.

use mnemolog::{Kind, Metadata, Ranking, Role, Timestamp, Writer};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::schema::{Deadline, Described, Of};
use crate::session::Session;

/// Applies optional arguments to one of the engine's builders.
pub(super) trait With: Sized {
    /// Calls `set` with each value, of which an `Option` has one or none.
    fn with<V>(
        self,
        values: impl IntoIterator<Item = V>,
        set: impl FnMut(Self, V) -> Self,
    ) -> Self {
        values.into_iter().fold(self, set)
    }

    fn when(self, flag: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if flag { set(self) } else { self }
    }
}

impl<T> With for T {}

/// The one choice that was given, out of arguments that exclude each other.
pub(super) fn one_of<T>(choices: impl IntoIterator<Item = Option<T>>, names: &str) -> Result<T> {
    let mut given = choices.into_iter().flatten();
    match (given.next(), given.next()) {
        (Some(choice), None) => Ok(choice),
        _ => Err(Error::Usage(format!("give one of {names}"))),
    }
}

/// What any memory can carry.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Labels {
    /// Makes the write idempotent. The same key with other content is a conflict.
    pub key: Option<String>,
    pub scope: Option<String>,
    #[serde(default)]
    pub metadata: Metadata,
    /// From 1 to 10.
    pub importance: Option<u8>,
    #[schemars(with = "Option<Of<Deadline>>")]
    pub expires: Option<Timestamp>,
    #[schemars(with = "Option<Of<Writer>>")]
    pub writer: Option<Writer>,
}

impl Labels {
    /// Puts the write in the session's scope, and under its ceiling of trust.
    pub(super) fn limit_to(&mut self, session: &Session) -> Result<()> {
        self.scope = session.scope(self.scope.take())?;
        self.writer = session.writer(self.writer.take());
        Ok(())
    }
}

impl From<Labels> for mnemolog::Labels {
    fn from(given: Labels) -> Self {
        let mut labels = Self::default();
        (labels.key, labels.scope, labels.metadata) = (given.key, given.scope, given.metadata);
        (labels.importance, labels.expires) = (given.importance, given.expires);
        labels.writer = given.writer;
        labels
    }
}

/// Conditions that a memory must all meet.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Filters {
    #[serde(default)]
    #[schemars(with = "Vec<Of<Kind>>")]
    pub kind: Vec<Kind>,
    #[schemars(with = "Option<Of<Timestamp>>")]
    pub since: Option<Timestamp>,
    /// Exclusive.
    #[schemars(with = "Option<Of<Timestamp>>")]
    pub until: Option<Timestamp>,
    pub session: Option<String>,
    #[schemars(with = "Option<Of<Role>>")]
    pub role: Option<Role>,
    pub speaker: Option<String>,
    pub task: Option<String>,
    pub outcome: Option<String>,
    pub scope: Option<String>,
    #[serde(default)]
    pub all_scopes: bool,
    /// A dotted name reaches into objects, and an array matches any of its elements.
    #[serde(default, deserialize_with = "pairs", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Metadata")]
    pub metadata: Vec<(String, Value)>,
}

/// Reads an object as a list, to which a Rust caller can add two conditions on one name.
fn pairs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Value)>, D::Error> {
    Metadata::deserialize(deserializer).map(Vec::from_iter)
}

/// Applies [`Filters`] to a `Query` or a `Listing`, which have the same methods but no trait.
macro_rules! filtered {
    ($type:ident, $builder:expr, $filters:expr, $session:expr) => {{
        let filters = $filters;
        $builder
            .with(filters.kind, $type::kind)
            .with(filters.since, $type::since)
            .with(filters.until, $type::until)
            .with(filters.session, $type::session)
            .with(filters.role, $type::role)
            .with(filters.speaker, $type::speaker)
            .with(filters.task, $type::task)
            .with(filters.outcome, $type::outcome)
            .with($session.scope(filters.scope)?, $type::scope)
            .when($session.all_scopes(filters.all_scopes)?, $type::all_scopes)
            .with(filters.metadata, |builder, (name, value)| builder.metadata(name, value))
    }};
}
pub(super) use filtered;

/// A named way to rank hits.
#[derive(Clone, Copy)]
pub struct Preset {
    pub name: &'static str,
    pub about: &'static str,
    ranking: fn() -> Ranking,
}

impl Preset {
    /// The first is the default.
    pub const ALL: [Self; 3] = [
        Self {
            name: "default",
            about: "By relevance; recency, importance and trust break ties",
            ranking: Ranking::default,
        },
        Self {
            name: "balanced",
            about: "Relevance, recency and importance count equally",
            ranking: Ranking::balanced,
        },
        Self { name: "vectors_only", about: "By cosine alone", ranking: Ranking::vectors_only },
    ];

    pub(super) fn ranking(self) -> Ranking {
        (self.ranking)()
    }
}

impl TryFrom<String> for Preset {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::ALL.into_iter().find(|preset| preset.name == name).ok_or_else(|| {
            let names = Self::ALL.map(|preset| preset.name).join(", ");
            Error::invalid(format!("the ranking must be one of: {names}"))
        })
    }
}

impl<'de> Deserialize<'de> for Preset {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.try_into().map_err(serde::de::Error::custom)
    }
}

impl Described for Preset {
    fn schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "enum": Self::ALL.map(|preset| preset.name)})
    }
}
