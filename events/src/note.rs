//! Notes: named documents that are overwritten.

use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::labels::label_builders;
use crate::{Invalid, Labels, limits};

/// What a note holds.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Content {
    /// Text.
    #[n(0)]
    Text(#[n(0)] String),
}

/// One version of a named document.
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
}
label_builders!(Note);

impl Note {
    /// The note's content as text, or nothing if it is bytes.
    #[doc(hidden)]
    pub fn shown_text(&self) -> std::borrow::Cow<'_, str> {
        let Content::Text(text) = &self.content;
        text.into()
    }

    /// The note without its content.
    pub(crate) fn outline(&self) -> Self {
        let (name, session, labels) =
            (self.name.clone(), self.session.clone(), self.labels.clone());
        Self { name, content: Content::Text(String::new()), session, labels, ..*self }
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_name("note's name", &self.name)?;
        limits::check_size("note", self.shown_text().len(), limits::RECORD_BYTES)?;
        self.labels.validate()
    }
}

/// What a note has beyond the fields of every memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NoteDetail {
    /// What it is looked up by.
    pub name: String,
    /// Counted from 1.
    pub version: u64,
}
