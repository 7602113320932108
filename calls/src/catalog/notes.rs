//! Notes and documents.

use mnemolog::{Content, Id, Memory, Name, Note, NoteBatch, Notes, Trust};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::options::{Labels, With};
use crate::arguments::Bytes;
use crate::call::{Call, Entry};
use crate::error::Result;
use crate::schema::Of;
use crate::session::{Effect, Reach, Session};

pub(super) const CALLS: &[Entry] = &[
    Entry::of::<SetNote>(),
    Entry::of::<GetNote>(),
    Entry::of::<ListNotes>(),
    Entry::of::<DeleteNote>(),
    Entry::of::<EditNotes>(),
    Entry::of::<SetDocument>(),
    Entry::of::<DeleteDocument>(),
];

/// What a note holds.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("format" = "content"))]
pub enum NoteContent {
    Text(String),
    Json(Value),
    Bytes(#[schemars(with = "Of<Bytes>")] Bytes),
}

/// Writes a note, in place of any with this name and scope. The reply leaves out its content.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetNote {
    pub name: String,
    /// By default, JSON's null.
    pub content: Option<NoteContent>,
    /// Forgetting this session, or an episode of it, forgets the note.
    pub session: Option<String>,
    /// Puts it into every context, or with a session, into that session's.
    #[serde(default)]
    pub pinned: bool,
    #[serde(default)]
    pub searchable: bool,
    /// Makes the write a conflict unless the note is at this version. 0 stands for no note.
    pub if_version: Option<u64>,
    #[serde(default)]
    #[schemars(with = "Vec<Of<Id>>")]
    pub sources: Vec<Id>,
    #[serde(flatten)]
    pub labels: Labels,
}

impl Call for SetNote {
    const NAME: &str = "set_note";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn validate(&self) -> Result<()> {
        Ok(self.clone().into_note().validate()?)
    }

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.set_note(self.limited_to(session)?)?)
    }
}

impl SetNote {
    fn limited_to(mut self, session: &Session) -> Result<Note> {
        changeable(session, self.name.clone(), self.labels.scope.clone())?;
        self.labels.limit_to(session)?;
        session.check_visible(&self.sources)?;
        Ok(self.into_note())
    }

    fn into_note(self) -> Note {
        let content = match self.content {
            Some(NoteContent::Text(text)) => Content::Text(text),
            Some(NoteContent::Json(json)) => Content::Json(json),
            Some(NoteContent::Bytes(Bytes(bytes))) => Content::Bytes(bytes),
            None => Content::Json(Value::Null),
        };
        let mut note = Note::new(self.name, content);
        (note.session, note.pinned, note.searchable) = (self.session, self.pinned, self.searchable);
        (note.if_version, note.sources) = (self.if_version, self.sources);
        note.labels = self.labels.into();
        note
    }
}

/// The name of a note that the session may overwrite or delete.
fn changeable(session: &Session, name: String, scope: Option<String>) -> Result<Name> {
    let name = session.name(name, scope)?;
    session.protect("an operator wrote that note; use another name", || {
        let stored = session.user()?.note(name.clone())?;
        Ok(stored.is_some_and(|note| note.trust() == Trust::Operator))
    })?;
    Ok(name)
}

/// The note with this name, if there is one.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetNote {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for GetNote {
    const NAME: &str = "note";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Option<Memory>;

    fn run(self, session: &Session) -> Result<Option<Memory>> {
        Ok(session.user()?.note(session.name(self.name, self.scope)?)?)
    }
}

/// One page of notes, by name.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListNotes {
    #[serde(default)]
    pub prefix: String,
    pub limit: Option<usize>,
    /// The last name of the page before.
    pub after: Option<String>,
    #[serde(default)]
    pub reverse: bool,
    #[serde(default)]
    pub without_content: bool,
    pub scope: Option<String>,
}

impl Call for ListNotes {
    const NAME: &str = "notes";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        let listing = Notes::prefix(self.prefix)
            .with(self.limit, Notes::limit)
            .with(self.after, Notes::after)
            .when(self.reverse, Notes::reverse)
            .when(self.without_content, Notes::without_content)
            .with(session.scope(self.scope)?, Notes::scope);
        Ok(session.user()?.notes(listing)?)
    }
}

/// Deletes a note, and says whether there was one. What was derived from it stays.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteNote {
    pub name: String,
    pub scope: Option<String>,
    /// Makes it a conflict unless the note is at this version. 0 stands for no note.
    pub if_version: Option<u64>,
}

impl Call for DeleteNote {
    const NAME: &str = "delete_note";
    const EFFECT: Effect = Effect::Erases;
    const REACH: Reach = Reach::Scope;
    type Reply = bool;

    fn run(self, session: &Session) -> Result<bool> {
        let name = changeable(session, self.name, self.scope)?;
        let Some(version) = self.if_version else { return Ok(session.user()?.delete_note(name)?) };
        session.user()?.edit_notes(NoteBatch::new().delete_if(name, version))?;
        Ok(version > 0)
    }
}

/// Makes all of the changes or none, and returns the notes set, without their content.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditNotes {
    pub changes: Vec<NoteChange>,
}

impl Call for EditNotes {
    const NAME: &str = "edit_notes";
    const EFFECT: Effect = Effect::Erases;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        let batch = self
            .changes
            .into_iter()
            .try_fold(NoteBatch::new(), |batch, change| change.add_to(batch, session))?;
        Ok(session.user()?.edit_notes(batch)?)
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum NoteChange {
    Set(Box<SetNote>),
    Delete(DeleteNote),
    DeletePrefix { name: String, scope: Option<String> },
}

impl NoteChange {
    fn add_to(self, batch: NoteBatch, session: &Session) -> Result<NoteBatch> {
        Ok(match self {
            Self::Set(note) => batch.set(note.limited_to(session)?),
            Self::Delete(DeleteNote { name, scope, if_version }) => {
                let name = changeable(session, name, scope)?;
                match if_version {
                    Some(version) => batch.delete_if(name, version),
                    None => batch.delete(name),
                }
            }
            Self::DeletePrefix { name, scope } => {
                session.protect("only an operator deletes notes by prefix", || Ok(true))?;
                batch.delete_prefix(session.name(name, scope)?)
            }
        })
    }
}

/// Stores a long text so that recall finds it by passage, in place of any with its name.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct SetDocument(pub SetNote);

impl Call for SetDocument {
    const NAME: &str = "set_document";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn validate(&self) -> Result<()> {
        self.0.validate()
    }

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        Ok(session.user()?.set_document(self.0.limited_to(session)?)?)
    }
}

/// Deletes a document's passages, and says whether there were any.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteDocument {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for DeleteDocument {
    const NAME: &str = "delete_document";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = bool;

    fn run(self, session: &Session) -> Result<bool> {
        Ok(session.user()?.delete_document(session.name(self.name, self.scope)?)?)
    }
}
