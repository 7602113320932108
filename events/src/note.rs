//! Notes: named documents that are overwritten.

use std::borrow::Cow;

use jiff::Timestamp;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::enum_names::enum_names;
use crate::labels::label_builders;
use crate::{Id, Invalid, Labels, limits};

/// What a note holds.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(flat)]
#[non_exhaustive]
pub enum Content {
    /// Text.
    #[n(0)]
    Text(#[n(0)] String),
    /// Any JSON value.
    #[n(1)]
    Json(#[cbor(n(0), with = "crate::codec::json")] Value),
    /// Bytes, which the store does not look into.
    #[n(2)]
    Bytes(#[cbor(n(0), with = "minicbor::bytes")] Vec<u8>),
}

impl Content {
    fn format(&self) -> NoteFormat {
        match self {
            Self::Text(_) => NoteFormat::Text,
            Self::Json(_) => NoteFormat::Json,
            Self::Bytes(_) => NoteFormat::Bytes,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Json(value) => limits::json_len(value),
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    fn emptied(&self) -> Self {
        match self {
            Self::Text(_) => Self::Text(String::new()),
            Self::Json(_) => Self::Json(Value::Null),
            Self::Bytes(_) => Self::Bytes(Vec::new()),
        }
    }
}

/// Which sort of [`Content`] a note holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NoteFormat {
    /// The memory's `text` is the note.
    #[default]
    Text,
    /// The memory's `text` is the note's JSON.
    Json,
    /// The note is in [`NoteDetail::bytes`].
    Bytes,
}
enum_names!(NoteFormat, "format", Text = "text", Json = "json", Bytes = "bytes");

/// One version of a named document: a scratchpad, a task list, a framework's state.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(map)]
#[non_exhaustive]
pub struct Note {
    /// What it is looked up by.
    #[n(0)]
    pub name: String,
    /// What it holds.
    #[n(1)]
    pub content: Content,
    /// The session that it belongs to. Forgetting that, or an episode of it, forgets the note.
    #[n(2)]
    pub session: Option<String>,
    /// Whether recall can find it.
    #[n(3)]
    pub searchable: bool,
    /// Its key, scope, metadata and so on.
    #[n(4)]
    pub labels: Labels,
    /// Counted from 1 by the store.
    #[doc(hidden)]
    #[n(5)]
    pub version: u64,
    /// Whether it goes into every context, or with a session, into that session's.
    #[n(6)]
    pub pinned: bool,
    /// When the first version was stored, unless this is it.
    #[doc(hidden)]
    #[cbor(n(7), with = "crate::codec::optional_time", has_nil)]
    pub created: Option<Timestamp>,
    /// The document that it is a passage of.
    #[doc(hidden)]
    #[n(8)]
    pub document: Option<String>,
    /// In an outline, the size of the content that was left out.
    #[n(9)]
    pub(crate) omitted: Option<u64>,
    /// When this version was first stored, if it was imported since.
    #[doc(hidden)]
    #[cbor(n(10), with = "crate::codec::optional_time", has_nil)]
    pub at: Option<Timestamp>,
    /// The version that the write must find, where 0 means that there is no note.
    #[cbor(skip)]
    pub if_version: Option<u64>,
    /// The memories that it comes from. Forgetting one of them forgets this version.
    #[cbor(skip)]
    pub sources: Vec<Id>,
}
label_builders!(Note);

impl Note {
    /// A note with any content.
    pub fn new(name: impl Into<String>, content: Content) -> Self {
        Self {
            name: name.into(),
            content,
            session: None,
            searchable: false,
            labels: Labels::default(),
            version: 0,
            pinned: false,
            created: None,
            document: None,
            omitted: None,
            at: None,
            if_version: None,
            sources: Vec::new(),
        }
    }

    /// A note that holds text.
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(name, Content::Text(text.into()))
    }

    /// A note that holds JSON.
    pub fn json(name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::new(name, Content::Json(value.into()))
    }

    /// A note that holds bytes.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(name, Content::Bytes(bytes.into()))
    }

    /// Ties it to a session. Forgetting that, or an episode of it, forgets the note.
    pub fn session(self, session: impl Into<String>) -> Self {
        Self { session: Some(session.into()), ..self }
    }

    /// Lets recall find it.
    pub fn searchable(self) -> Self {
        Self { searchable: true, ..self }
    }

    /// Puts it into every context, or if it is tied to a session, into that session's.
    pub fn pinned(self) -> Self {
        Self { pinned: true, ..self }
    }

    /// Makes the write a conflict unless the note is at this version. 0 means no note.
    pub fn if_version(self, version: u64) -> Self {
        Self { if_version: Some(version), ..self }
    }

    /// Cites a memory that it comes from.
    pub fn source(mut self, source: Id) -> Self {
        self.sources.push(source);
        self
    }

    /// The note's content as text, or nothing if it is bytes or an outline.
    #[doc(hidden)]
    pub fn shown_text(&self) -> Cow<'_, str> {
        match &self.content {
            Content::Text(text) => text.into(),
            Content::Json(value) if self.omitted.is_none() => value.to_string().into(),
            _ => "".into(),
        }
    }

    /// The note without its content.
    #[doc(hidden)]
    pub fn outline(&self) -> Self {
        Self {
            name: self.name.clone(),
            content: self.content.emptied(),
            session: self.session.clone(),
            labels: self.labels.clone(),
            document: self.document.clone(),
            omitted: Some(self.omitted.unwrap_or_else(|| self.content.size() as u64)),
            sources: Vec::new(),
            ..*self
        }
    }

    /// Splits it into the text, labels and detail of a `Memory`.
    pub(crate) fn into_parts(self, recorded: Timestamp) -> (String, Labels, NoteDetail) {
        let format = self.content.format();
        let (text, bytes) = match self.content {
            Content::Text(text) => (text, Vec::new()),
            Content::Bytes(bytes) => (String::new(), bytes),
            Content::Json(_) => (self.shown_text().into_owned(), Vec::new()),
        };
        let detail = NoteDetail {
            name: self.name,
            version: self.version,
            format,
            size: self.omitted.unwrap_or((text.len() + bytes.len()) as u64),
            bytes,
            created: self.created.unwrap_or(recorded),
            pinned: self.pinned,
            searchable: self.searchable,
            document: self.document,
        };
        (text, self.labels, detail)
    }

    /// Whether a keyed write repeats a stored one.
    #[doc(hidden)]
    pub fn repeats(&self, stored: &Self) -> bool {
        (&self.name, &self.content, &self.session)
            == (&stored.name, &stored.content, &stored.session)
            && (self.pinned, self.searchable) == (stored.pinned, stored.searchable)
            && self.labels.repeats(&stored.labels)
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_name("note's name", &self.name)?;
        limits::check_optional_name("session", self.session.as_deref())?;
        limits::check_optional_name("document's name", self.document.as_deref())?;
        if let Content::Json(value) = &self.content {
            limits::check_depth("note", [value], 0)?;
        }
        let size = self.content.size();
        limits::check_size("note", size, limits::RECORD_BYTES)?;
        if self.pinned || self.searchable {
            if matches!(self.content, Content::Bytes(_)) {
                return Err(Invalid::new("a note of bytes cannot be pinned or searchable"));
            }
            limits::check_size("pinned or searchable note", size, limits::TEXT_BYTES)?;
        }
        self.labels.validate()
    }
}

/// What a note has beyond the fields of every memory. The memory's `at` is when this
/// version was stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NoteDetail {
    /// What it is looked up by.
    pub name: String,
    /// Counted from 1, and from 1 again after the note is deleted.
    pub version: u64,
    /// Which sort of content it holds.
    #[serde(default)]
    pub format: NoteFormat,
    /// The content's length in bytes, also where a listing leaves the content out.
    #[serde(default)]
    pub size: u64,
    /// The content, if it is bytes. In JSON it is Base64.
    #[serde(default, with = "base64_text", skip_serializing_if = "Vec::is_empty")]
    pub bytes: Vec<u8>,
    /// When its first version was stored.
    pub created: Timestamp,
    /// Whether it goes into contexts.
    #[serde(default)]
    pub pinned: bool,
    /// Whether recall can find it.
    #[serde(default)]
    pub searchable: bool,
    /// The document that it is a passage of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
}

mod base64_text {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map_err(|_| D::Error::custom("the bytes are not Base64"))
    }
}
