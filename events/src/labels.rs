//! What any kind of memory can carry.

use jiff::Timestamp;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::enum_names::enum_names;
use crate::{Invalid, limits};

/// A caller's own fields, which recall can filter on.
pub type Metadata = serde_json::Map<String, serde_json::Value>;

/// How far a writer is believed. The order is from least to most.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[cbor(index_only)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trust {
    /// A tool's output, such as a web page: anyone may have written it.
    #[n(0)]
    Tool,
    /// A model.
    #[n(1)]
    Agent,
    /// The person whose memory it is.
    #[n(2)]
    User,
    /// Whoever runs the store.
    #[n(3)]
    Operator,
}
enum_names!(Trust, "trust", Tool = "tool", Agent = "agent", User = "user", Operator = "operator");

/// Who wrote a memory.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[cbor(map)]
#[non_exhaustive]
pub struct Writer {
    /// How far they are believed.
    #[n(0)]
    pub trust: Trust,
    /// Their name, such as an agent's.
    #[n(1)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The model that produced the memory, if one did.
    #[n(2)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Writer {
    /// An unnamed writer.
    pub fn new(trust: Trust) -> Self {
        Self { trust, name: None, model: None }
    }

    /// Names the writer.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Names the model that it used.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(model.into());
        self
    }
}

impl From<Trust> for Writer {
    fn from(trust: Trust) -> Self {
        Self::new(trust)
    }
}

/// The optional fields that every kind of memory has.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode, Serialize, Deserialize)]
#[cbor(map)]
#[serde(default)]
#[non_exhaustive]
pub struct Labels {
    /// Makes the write idempotent: the same key and content lands once.
    #[n(0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// A repository, project or the like. A read in a scope sees that scope and the unscoped.
    #[n(1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// The caller's own fields.
    #[cbor(n(2), with = "crate::codec::metadata", has_nil)]
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
    /// From 1 to 10. An unrated memory counts as 5.
    #[n(3)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<u8>,
    /// When it stops being returned, and is then purged.
    #[cbor(n(4), with = "crate::codec::optional_time", has_nil)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
    /// Who wrote it.
    #[n(5)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<Writer>,
}

impl Labels {
    /// The importance of a memory that nobody has rated.
    pub const UNRATED: u8 = 5;

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_optional_name("key", self.key.as_deref())?;
        limits::check_optional_name("scope", self.scope.as_deref())?;
        limits::check_depth("metadata", self.metadata.values(), 1)?;
        limits::check_size("metadata", limits::json_len(&self.metadata), limits::METADATA_BYTES)?;
        if let Some(importance) = self.importance.filter(|rating| !(1..=10).contains(rating)) {
            return Err(Invalid::new(format!("the importance is {importance}, not from 1 to 10")));
        }
        if let Some(writer) = &self.writer {
            limits::check_optional_name("writer's name", writer.name.as_deref())?;
            limits::check_optional_name("writer's model", writer.model.as_deref())?;
        }
        Ok(())
    }

    /// Whether a keyed write repeats a stored one. The expiry is left out, since a retry works
    /// it out from the clock again, and so is the writer, since another worker may retry.
    #[doc(hidden)]
    pub fn repeats(&self, stored: &Self) -> bool {
        self.scope == stored.scope
            && self.metadata == stored.metadata
            && equal_or_unset(&self.importance, &stored.importance)
    }
}

/// Whether two fields with a default are equal, or either was left to the default.
pub(crate) fn equal_or_unset<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_none() || b.is_none() || a == b
}

/// Gives a type with a `labels` field the builder methods that set it.
macro_rules! label_builders {
    ($type:ty) => {
        impl $type {
            /// Makes the write idempotent: the same key and content lands once, and the same key
            /// with other content is a conflict.
            pub fn key(mut self, key: impl Into<String>) -> Self {
                self.labels.key = Some(key.into());
                self
            }

            /// Puts it in a scope, such as a repository.
            pub fn scope(mut self, scope: impl Into<String>) -> Self {
                self.labels.scope = Some(scope.into());
                self
            }

            /// Adds one field of metadata.
            pub fn metadata(
                mut self,
                name: impl Into<String>,
                value: impl Into<serde_json::Value>,
            ) -> Self {
                self.labels.metadata.insert(name.into(), value.into());
                self
            }

            /// Rates it from 1 to 10.
            pub fn importance(mut self, importance: u8) -> Self {
                self.labels.importance = Some(importance);
                self
            }

            /// Sets when it stops being returned, and is then purged.
            pub fn expires(mut self, at: jiff::Timestamp) -> Self {
                self.labels.expires = Some(at);
                self
            }

            /// Says who wrote it, and so how far it is believed.
            pub fn writer(mut self, writer: impl Into<$crate::Writer>) -> Self {
                self.labels.writer = Some(writer.into());
                self
            }
        }
    };
}
pub(crate) use label_builders;
