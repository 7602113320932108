//! The HEAD file: two checksummed slots, written in turn so that one is always whole.
//!
//! A slot is written after the log's sync and a commit never syncs it, so it may lag but never
//! lead. Damage at or before it is therefore corruption, not a torn write.
//!
//! While a log takes relaxed commits, the file has a second pair of slots, for the *tip*: the last
//! relaxed commit. The tip may lead the disk, and so says nothing about damage.

use crate::bytes::{checked, with_checksum};
use crate::{Head, PartitionId, Seq, segment};

pub(crate) const SLOT: usize = 56;

/// The slots lie in different sectors.
pub(crate) const OFFSETS: [usize; 2] = [0, 512];

pub(crate) const FILE: usize = OFFSETS[1] + SLOT;

/// Where the tip's slots start. They are laid out like the first two.
pub(crate) const TIP: usize = 1024;

/// The generation of a head that was worked out from the log, and not yet stored.
pub(crate) const UNSTORED: u64 = 1;

/// The generation of a new log.
pub(crate) const FIRST: u64 = 2;

pub(crate) fn encode_slot(head: &Head) -> Vec<u8> {
    let numbers = [head.seq.0, head.segment, head.offset].map(u32::to_le_bytes);
    let fields = [&head.generation.to_le_bytes(), numbers.as_flattened(), &head.chain];
    with_checksum(head.partition, fields.concat())
}

pub(crate) fn parse_slot(partition: PartitionId, bytes: &[u8]) -> Option<Head> {
    let mut reader = checked(partition, bytes.get(..SLOT)?)?;
    let (generation, seq) = (reader.u64()?, Seq(reader.u32()?));
    let (segment, offset, chain) = (reader.u32()?, reader.u32()?, reader.array()?);
    let possible =
        (1..u32::MAX).contains(&segment) && offset >= segment::HEADER && generation < 1 << 63;
    possible.then_some(Head { partition, generation, seq, chain, segment, offset })
}

/// A whole file, with the head in both slots.
pub(crate) fn encode(head: &Head) -> Vec<u8> {
    let slot = encode_slot(head);
    [&slot[..], &[0; OFFSETS[1] - SLOT], &slot].concat()
}

/// The later of the valid slots, and the offset of the other one, which is written next.
pub(crate) fn parse(partition: PartitionId, bytes: &[u8]) -> Option<(Head, u64)> {
    let slot = |index: usize| {
        Some((parse_slot(partition, bytes.get(OFFSETS[index]..)?)?, OFFSETS[1 - index] as u64))
    };
    slot(0).into_iter().chain(slot(1)).max_by_key(|(head, _)| order(head))
}

/// Of two heads of one log, the later has the higher order.
pub(crate) fn order(head: &Head) -> (u64, Seq) {
    (head.generation, head.seq)
}

/// What a HEAD file says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stored {
    /// The last record known to be durable.
    pub synced: Head,
    /// The tip, if it is later than that.
    pub unsynced: Option<Head>,
    /// Whether the file has room for a tip, whole or not. If so, the frames past `synced` may have
    /// reached the disk in any order.
    pub is_relaxed: bool,
}

impl Stored {
    /// The last acknowledged record. A tip of another generation is a remnant of a power cut.
    pub fn acknowledged(&self) -> Head {
        self.unsynced.filter(|tip| tip.generation == self.synced.generation).unwrap_or(self.synced)
    }
}
