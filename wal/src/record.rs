//! Records, and the types that say where they are in a log.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A BLAKE3 output.
pub type Hash = [u8; 32];

/// A record's place in its log, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seq(pub u32);

/// Names a log. It is random, so it says nothing of whose log that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartitionId(pub u128);

impl PartitionId {
    /// The store's log of erasures. It always exists, starts empty, and is never encrypted.
    pub const LEDGER: Self = Self(1);
    /// The store's log of settings. It always exists, starts empty, and is never encrypted.
    pub const SETTINGS: Self = Self(2);

    /// Whether it is a user's, and so has a name.
    pub fn is_named(self) -> bool {
        self != Self::LEDGER && self != Self::SETTINGS
    }
}

impl fmt::Display for PartitionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for PartitionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let well_formed = text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match u128::from_str_radix(text, 16) {
            Ok(id) if well_formed => Ok(Self(id)),
            _ => Err(Error::Invalid("a partition id is 32 hexadecimal digits".into())),
        }
    }
}

/// The earlier records that one refers to. They are permanent, so a cascade needs no bodies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Links {
    /// What it derives from, in ascending order.
    pub cites: Vec<Seq>,
    /// What its writer was shown but did not cite, in ascending order.
    pub saw: Vec<Seq>,
    /// What it ends, in ascending order. Only an ended record may lack its body.
    pub ends: Vec<Seq>,
}

/// A record that is not yet in a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PendingRecord {
    /// The caller's kind of record. 0 is taken by the record that holds a partition's name.
    pub kind: u8,
    /// The earlier records that it refers to, which may be in the same commit.
    pub links: Links,
    /// The erasable content.
    pub payload: Vec<u8>,
}

/// Where a record is stored. It is valid until its segment's version changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The segment's number.
    pub segment: u32,
    /// The record's first byte in the segment.
    pub offset: u32,
    /// The record's length in bytes.
    pub len: u32,
}

/// A record as read from a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Its place in the log.
    pub seq: Seq,
    /// When it was committed, in microseconds since the Unix epoch.
    pub recorded: i64,
    /// The caller's kind of record.
    pub kind: u8,
    /// The earlier records that it refers to.
    pub links: Links,
    /// BLAKE3 of the payload, keyed by a salt that is erased with it.
    pub commitment: Hash,
    /// Where to fetch it.
    pub location: Location,
    /// The content, or `None` once purged.
    pub payload: Option<Vec<u8>>,
}

impl Record {
    /// The kind of a partition's first record, which holds its name.
    pub const NAME: u8 = 0;
    /// The kind of what salvage puts in place of a record whose skeleton is lost. It has no body.
    pub const LOST: u8 = 255;
}

/// One file of a log: a header and whole frames. Only the last one grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Its place in the log, from 1.
    pub number: u32,
    /// Its first record.
    pub first: Seq,
    /// Changes when the segment is rewritten, and is never used for other contents.
    pub version: u64,
}

/// Where a log ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// Whose head this is.
    pub partition: PartitionId,
    /// Raised before segments are rewritten, and again after.
    pub generation: u64,
    /// The last record, or 0 in an empty log.
    pub seq: Seq,
    /// The hash chain over every skeleton up to `seq`.
    pub chain: Hash,
    /// The last segment. Those before it are sealed.
    pub segment: u32,
    /// Where in that segment the next frame goes.
    pub offset: u32,
}

impl Head {
    /// Whether segments may be replaced within this generation, so that offsets cannot be trusted.
    pub(crate) fn is_rewriting(&self) -> bool {
        self.generation % 2 == 1
    }
}
