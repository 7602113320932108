//! How records and memories are named.

use std::fmt;
use std::str::FromStr;

use minicbor::{Decode, Encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Invalid;

/// A record's place in its user's log, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
#[cbor(transparent)]
pub struct Seq(#[n(0)] pub u32);

/// A memory's permanent id, such as `9f3a61c07be24d15-42`.
///
/// The first part is random and belongs to one user's log, so an id never names a memory of another
/// user, nor of a user who was erased and made again. Ids of one user sort in order of writing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    log: u64,
    seq: Seq,
}

impl Id {
    #[doc(hidden)]
    pub fn new(log: u64, seq: Seq) -> Self {
        Self { log, seq }
    }

    #[doc(hidden)]
    pub fn log(self) -> u64 {
        self.log
    }

    #[doc(hidden)]
    pub fn seq(self) -> Seq {
        self.seq
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:016x}-{}", self.log, self.seq.0))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Id {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let parse = || {
            let (log, seq) = text.split_once('-').filter(|(log, _)| log.len() == 16)?;
            Some(Self::new(u64::from_str_radix(log, 16).ok()?, Seq(seq.parse().ok()?)))
        };
        parse().ok_or_else(|| Invalid::new("a memory's id looks like 9f3a61c07be24d15-42"))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
