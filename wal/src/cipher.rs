//! How one partition's bodies and index files are stored: as they are, or sealed by its key.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Bytes, Options, Result, Segment, Seq};
#[cfg(feature = "encryption")]
use crate::{PartitionId, keys::Key};

/// Seals and opens what one partition stores.
#[derive(Clone)]
pub(crate) enum Cipher {
    Plain,
    #[cfg(feature = "encryption")]
    Sealed(PartitionId, Key),
}

/// Where sealed bytes belong. They open nowhere else.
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
    pub fn seal<'a>(
        &self,
        position: Position,
        plain: &'a [u8],
        options: &Options,
    ) -> Result<Cow<'a, [u8]>> {
        match self {
            Self::Plain => Ok(plain.into()),
            #[cfg(feature = "encryption")]
            Self::Sealed(partition, key) => {
                Ok(key.seal(options.random_bytes()?, &position.context(*partition), plain)?.into())
            }
        }
    }

    /// A plain index file stays mapped, and a sealed one is decrypted into memory.
    pub fn open_index(&self, segment: &Segment, stored: Bytes) -> Option<Bytes> {
        match self.open(Position::Index(*segment), (*stored).as_ref())? {
            Cow::Borrowed(_) => Some(stored),
            Cow::Owned(plain) => Some(Arc::new(plain)),
        }
    }

    pub fn open<'a>(&self, position: Position, stored: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Plain => Some(stored.into()),
            #[cfg(feature = "encryption")]
            Self::Sealed(partition, key) => {
                key.open(&position.context(*partition), stored).map(Cow::Owned)
            }
        }
    }
}
