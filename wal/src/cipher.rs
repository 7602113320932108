//! How one partition's bodies and index files are stored: as they are, or encrypted by its key.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Bytes, Options, Result, Segment, Seq};
#[cfg(feature = "encryption")]
use crate::{PartitionId, keys::Key};

/// Encrypts and decrypts what one partition stores.
#[derive(Clone)]
pub(crate) enum Cipher {
    Plain,
    #[cfg(feature = "encryption")]
    Encrypted(PartitionId, Key),
}

/// Where encrypted bytes belong. It is authenticated, so they do not decrypt anywhere else.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "encryption"), expect(dead_code))]
pub(crate) enum Position {
    Body(Seq),
    Index(Segment),
}

#[cfg(feature = "encryption")]
impl Position {
    fn context(self, partition: PartitionId) -> Vec<u8> {
        let partition = &partition.0.to_le_bytes()[..];
        match self {
            Self::Body(seq) => [b"body", partition, &seq.0.to_le_bytes()].concat(),
            Self::Index(segment) => {
                [b"index", partition, &segment.number.to_le_bytes(), &segment.version.to_le_bytes()]
                    .concat()
            }
        }
    }
}

#[cfg_attr(not(feature = "encryption"), expect(unused_variables))]
impl Cipher {
    pub fn encrypt<'a>(
        &self,
        position: Position,
        plain: &'a [u8],
        options: &Options,
    ) -> Result<Cow<'a, [u8]>> {
        match self {
            Self::Plain => Ok(plain.into()),
            #[cfg(feature = "encryption")]
            Self::Encrypted(partition, key) => Ok(key
                .encrypt(options.random_bytes()?, &position.context(*partition), plain)?
                .into()),
        }
    }

    /// A plain index file stays mapped, and an encrypted one is decrypted into memory.
    pub fn open_index(&self, segment: &Segment, stored: Bytes) -> Option<Bytes> {
        match self.decrypt(Position::Index(*segment), (*stored).as_ref())? {
            Cow::Borrowed(_) => Some(stored),
            Cow::Owned(plain) => Some(Arc::new(plain)),
        }
    }

    pub fn decrypt<'a>(&self, position: Position, stored: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Plain => Some(stored.into()),
            #[cfg(feature = "encryption")]
            Self::Encrypted(partition, key) => {
                key.decrypt(&position.context(*partition), stored).map(Cow::Owned)
            }
        }
    }
}
