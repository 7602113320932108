//! Notes and documents.

use mnemolog_events::{Memory, Note};

use super::User;
use crate::base::{Name, Result};
use crate::kinds::notes::{self, NoteBatch, Notes};

impl User {
    /// Writes a note, in place of any with its name and scope. The old version is purged later.
    ///
    /// Returns the new version without its content.
    pub fn set_note(&self, note: Note) -> Result<Memory> {
        notes::set_note(&self.user_log()?, note)
    }

    /// The note with this name, if there is one.
    pub fn note(&self, name: impl Into<Name>) -> Result<Option<Memory>> {
        notes::note(&self.user_log()?, name.into())
    }

    /// One page of notes.
    pub fn notes(&self, listing: Notes) -> Result<Vec<Memory>> {
        notes::notes(&self.user_log()?, listing)
    }

    /// Deletes a note, and says whether there was one. What was derived from it stays; to erase
    /// that too, with a receipt, [`forget`](Self::forget) it.
    pub fn delete_note(&self, name: impl Into<Name>) -> Result<bool> {
        notes::delete_note(&self.user_log()?, name.into())
    }

    /// Makes several changes in one commit: all of them, or none.
    ///
    /// Returns the notes that were set, in order and without their content.
    pub fn edit_notes(&self, batch: NoteBatch) -> Result<Vec<Memory>> {
        notes::edit_notes(&self.user_log()?, batch)
    }

    /// Stores a long text, such as a manual, so that recall finds it by passage.
    ///
    /// The passages are searchable notes, `NAME#00001` and so on, with the note's labels. They
    /// replace those of any document with this name, and are returned without their content.
    pub fn set_document(&self, document: Note) -> Result<Vec<Memory>> {
        notes::set_document(&self.user_log()?, document)
    }

    /// Deletes a document's passages, and says whether there were any.
    pub fn delete_document(&self, name: impl Into<Name>) -> Result<bool> {
        notes::delete_document(&self.user_log()?, name.into())
    }
}
