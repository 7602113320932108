//! Notes.

use mnemolog_events::Memory;

use crate::import::NewIds;
use crate::partition::Stored;
use crate::{Error, Result, User};

pub(crate) fn import_exported(_user: &User, _memory: Memory, _ids: &NewIds) -> Result<Stored> {
    Err(Error::invalid("notes cannot be imported"))
}
