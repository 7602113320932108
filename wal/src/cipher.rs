//! How one partition's bodies are stored.

use std::borrow::Cow;

use crate::{Result, Seq};

/// Seals and opens one partition's bodies.
#[derive(Clone)]
pub(crate) enum Cipher {
    /// They are stored as they are.
    Plain,
}

impl Cipher {
    pub fn seal_body(&self, _seq: Seq, body: Vec<u8>) -> Result<Vec<u8>> {
        Ok(body)
    }

    pub fn open_body<'a>(&self, _seq: Seq, stored: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        Some(Cow::Borrowed(stored))
    }
}
