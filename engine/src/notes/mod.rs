//! Notes: named documents that are overwritten, and documents kept as passages.

mod batch;
mod editor;
mod passages;

pub use batch::NoteBatch;
use batch::Step;
use editor::Editor;
use mnemolog_events::{Content, Entry, Event, Memory, Note, Seq, limits};
use mnemolog_index::tables::{NoteRow, NoteTable};

use crate::import::{NewIds, sources_here};
use crate::listing::check_limit;
use crate::partition::{Reader, Stored};
use crate::{Error, Name, Result, User};

/// Which notes to list: by default the first 100 by name, with their content.
#[derive(Clone, Debug)]
#[must_use]
pub struct Notes {
    prefix: String,
    scope: Option<String>,
    after: Option<String>,
    reverse: bool,
    limit: usize,
    content: bool,
}

impl Default for Notes {
    fn default() -> Self {
        Self::prefix("")
    }
}

impl Notes {
    /// The notes whose names start with this. Names are ordered by their UTF-8 bytes.
    pub fn prefix(prefix: impl Into<String>) -> Self {
        let prefix = prefix.into();
        Self { prefix, scope: None, after: None, reverse: false, limit: 100, content: true }
    }

    /// Sees this scope as well as the unscoped notes.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// Starts past this name, in the listing's direction. No note need have it.
    pub fn after(self, name: impl Into<String>) -> Self {
        Self { after: Some(name.into()), ..self }
    }

    /// Lists from the last name back.
    pub fn reverse(self) -> Self {
        Self { reverse: true, ..self }
    }

    /// Sets the page's size, up to 10,000.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Leaves the content out, so that nothing is read from the log.
    pub fn without_content(self) -> Self {
        Self { content: false, ..self }
    }
}

impl User {
    /// Writes a note, in place of any with its name and scope. The old version is purged later.
    ///
    /// Returns the new version without its content.
    pub fn set_note(&self, note: Note) -> Result<Memory> {
        let stored = self.edit_notes(NoteBatch::new().set(note))?.pop();
        stored.ok_or_else(|| Error::not_found("the note was not stored"))
    }

    /// The note with this name, if there is one.
    pub fn note(&self, name: impl Into<Name>) -> Result<Option<Memory>> {
        let name = Name::checked(name)?;
        self.read(|reader| {
            let table = reader.view.table::<NoteTable>();
            let row = table.visible(&name.name, name.within(), reader.now);
            row.map(|row| reader.memory(row.seq)).transpose()
        })
    }

    /// One page of notes.
    pub fn notes(&self, listing: Notes) -> Result<Vec<Memory>> {
        check_limit(listing.limit)?;
        let after = listing.after.as_deref();
        let bounds = if listing.reverse { (None, after) } else { (after, None) };
        self.read(|reader| {
            let table = reader.view.table::<NoteTable>();
            let rows =
                table.all_visible(&listing.prefix, bounds, listing.scope.as_deref(), reader.now);
            let page: Vec<&NoteRow> = if listing.reverse {
                rows.rev().take(listing.limit).collect()
            } else {
                rows.take(listing.limit).collect()
            };
            if listing.content {
                return reader.memories(&page.iter().map(|row| row.seq).collect::<Vec<_>>());
            }
            page.into_iter().map(|row| outline(reader, row, reader.view.cites(row.seq))).collect()
        })
    }

    /// Deletes a note, and says whether there was one. What was derived from it stays; to erase
    /// that too, with a receipt, [`forget`](Self::forget) it.
    pub fn delete_note(&self, name: impl Into<Name>) -> Result<bool> {
        let name = Name::checked(name)?;
        self.write(|txn| {
            let mut editor = Editor::default();
            let found = editor.delete(txn, &name, None)?;
            editor.finish(txn).map(|()| found)
        })
    }

    /// Makes several changes in one commit: all of them, or none.
    ///
    /// Returns the notes that were set, in order and without their content.
    pub fn edit_notes(&self, batch: NoteBatch) -> Result<Vec<Memory>> {
        self.check_writable()?;
        batch.validate()?;
        let mut steps = batch.steps;
        let events: Vec<&Event> = steps.iter().filter_map(Step::searchable).collect();
        let embeddings = self.shared()?.embed(&events)?;
        self.write(|txn| {
            let (mut editor, mut stored) = (Editor::default(), Vec::new());
            let mut embeddings = embeddings.iter();
            for step in &mut steps {
                let embedding = step.searchable().and_then(|_| embeddings.next()?.as_ref());
                match step {
                    Step::Set(event) => stored.push(editor.set(txn, event, embedding)?),
                    Step::Delete(name, version) => drop(editor.delete(txn, name, *version)?),
                    Step::DeletePrefix(prefix) => drop(editor.delete_all(txn, prefix, None)),
                    Step::DeleteDocument(name) => drop(editor.delete_document(txn, name)),
                }
            }
            editor.finish(txn).map(|()| stored)
        })
    }

    /// Stores a long text, such as a manual, so that recall finds it by passage.
    ///
    /// The passages are searchable notes, `NAME#00001` and so on, with the note's labels. They
    /// replace those of any document with this name, and are returned without their content.
    pub fn set_document(&self, mut document: Note) -> Result<Vec<Memory>> {
        document.searchable = false;
        document.validate()?;
        if document.pinned || document.if_version.is_some() || document.labels.key.is_some() {
            return Err(Error::invalid("a document cannot be pinned, keyed or conditional"));
        }
        let text = match std::mem::replace(&mut document.content, Content::Text(String::new())) {
            Content::Text(text) if !text.trim().is_empty() => text,
            _ => return Err(Error::invalid("a document must be text, and not empty")),
        };
        let name = Name::of(&document.name, &document.labels);
        let mut batch = NoteBatch { steps: vec![Step::DeleteDocument(name)] };
        for (number, text) in (1..).zip(passages::split(&text)) {
            // The condition keeps a passage from overwriting a note that only shares its name.
            let mut passage = document.clone().searchable().if_version(0);
            passage.name = format!("{}#{number:05}", document.name);
            passage.document = Some(document.name.clone());
            passage.content = Content::Text(text);
            batch = batch.set(passage);
        }
        self.edit_notes(batch)
    }

    /// Deletes a document's passages, and says whether there were any.
    pub fn delete_document(&self, name: impl Into<Name>) -> Result<bool> {
        let name = Name::checked(name)?;
        self.write(|txn| {
            let mut editor = Editor::default();
            let found = editor.delete_document(txn, &name);
            editor.finish(txn).map(|()| found)
        })
    }
}

pub(crate) fn import_exported(user: &User, memory: Memory, ids: &NewIds) -> Result<Stored> {
    let note = Note::from_exported(&memory).ok_or_else(not_a_note)??;
    let mut event = Event::Note(note);
    let embedding = user.shared()?.embed(&[&event])?.pop().flatten();
    user.write(|txn| {
        let cites = sources_here(txn, &memory, ids);
        Editor::default().restore(txn, &mut event, cites, embedding.as_ref())
    })
}

fn not_a_note() -> Error {
    Error::invalid("the memory is not a note")
}

/// The pinned notes that a context shows, the most important first.
pub(crate) fn pinned(
    reader: &Reader<'_>,
    scope: Option<&str>,
    session: Option<&str>,
) -> Result<Vec<Memory>> {
    let table = reader.view.table::<NoteTable>();
    let rows = table.pinned(scope, reader.now);
    let rows =
        rows.filter(|row| row.note.session.is_none() || row.note.session.as_deref() == session);
    let mut notes =
        reader.memories(&rows.take(limits::HITS).map(|row| row.seq).collect::<Vec<_>>())?;
    notes.sort_by_key(crate::rules::least_important_last);
    Ok(notes)
}

/// The unscoped notes that this scope has its own version of.
pub(crate) fn shadowed(reader: &Reader<'_>, scope: &str) -> Vec<Seq> {
    reader.view.table::<NoteTable>().shadowed(scope, reader.now).collect()
}

/// A note as a memory without its content.
fn outline(reader: &Reader<'_>, row: &NoteRow, cites: Vec<Seq>) -> Result<Memory> {
    let entry = Entry::new(row.seq, row.recorded, Event::Note(row.note.clone()));
    reader.memory_of(Entry { cites, ..entry })
}
