//! A partition's HEAD object: where its log ends, and which objects make it up.

use crate::bytes::{Reader, checked, put_varint, with_checksum};
use crate::segment::{self, Header};
use crate::{Head, PartitionId, head};

pub(super) const LIVE: [u8; 4] = *b"MLHD";
const DROPPED: [u8; 4] = *b"MLDR";

/// An immutable object: a range of one segment's bytes, or an index file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Part {
    /// The epoch that its writer saw. It can only be added to a manifest of that epoch. So if a
    /// manifest of a later epoch does not name it, it is safe to delete.
    pub epoch: u64,
    pub nonce: u64,
    pub len: u32,
}

impl Part {
    pub fn name(&self) -> String {
        format!("{:x}-{:016x}", self.epoch, self.nonce)
    }

    pub fn epoch_in(name: &str) -> Option<u64> {
        let (epoch, _) = name.split_once('-').filter(|(_, nonce)| nonce.len() == 16)?;
        u64::from_str_radix(epoch, 16).ok()
    }

    fn put(&self, out: &mut Vec<u8>) {
        out.extend([self.epoch, self.nonce].map(u64::to_le_bytes).as_flattened());
        put_varint(out, self.len);
    }

    fn read(reader: &mut Reader) -> Option<Self> {
        Some(Self { epoch: reader.u64()?, nonce: reader.u64()?, len: reader.varint()? })
    }
}

/// A segment, whose bytes are those of its parts, end to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StoredSegment {
    /// A copy of its first bytes, which saves a request a segment.
    pub header: [u8; segment::HEADER as usize],
    pub parts: Vec<Part>,
    pub index: Option<Part>,
}

impl StoredSegment {
    /// The segment that is one part, of these bytes.
    pub fn new(bytes: &[u8], part: Part) -> Self {
        Self {
            header: bytes.first_chunk().copied().unwrap_or([0; _]),
            parts: vec![part],
            index: None,
        }
    }

    pub fn len(&self) -> u32 {
        self.parts.iter().fold(0, |len, part| len.saturating_add(part.len))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Manifest {
    pub head: Head,
    /// Counts writes of this object, so that no two have the same contents.
    pub revision: u64,
    /// Raised before objects are deleted. Unlike a new generation, it leaves records' locations
    /// valid.
    pub epoch: u64,
    /// When the partition's marker in the inbox falls due, if it has one.
    pub due: Option<i64>,
    /// Empty for the ledger and the settings.
    pub alias: String,
    pub segments: Vec<StoredSegment>,
}

pub(super) enum Parsed {
    Live(Manifest),
    /// The first step of a drop. It holds the alias.
    Dropped(String),
}

impl Manifest {
    pub fn segment(&self, number: u32) -> Option<&StoredSegment> {
        self.segments.get((number as usize).checked_sub(1)?)
    }

    pub fn header(&self, number: u32) -> Option<Header> {
        Header::parse(self.head.partition, number, &self.segment(number)?.header).ok()
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.segments.iter().flat_map(|segment| segment.parts.iter().chain(&segment.index))
    }

    pub fn holds(&self, part: &Part) -> bool {
        self.parts().any(|own| own == part)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = [&LIVE[..], &head::encode_slot(&self.head)].concat();
        out.extend(
            [self.revision, self.epoch, self.due.unwrap_or(-1) as u64]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        put_varint(&mut out, self.alias.len() as u32);
        out.extend(self.alias.as_bytes());
        for segment in &self.segments {
            out.extend(segment.header);
            for parts in [&segment.parts[..], segment.index.as_slice()] {
                put_varint(&mut out, parts.len() as u32);
                parts.iter().for_each(|part| part.put(&mut out));
            }
        }
        with_checksum(self.head.partition, out)
    }

    pub fn encode_dropped(partition: PartitionId, alias: &str) -> Vec<u8> {
        with_checksum(partition, [&DROPPED, alias.as_bytes()].concat())
    }

    pub fn parse(partition: PartitionId, bytes: &[u8]) -> Option<Parsed> {
        let mut reader = checked(partition, bytes)?;
        let alias = |bytes: &[u8]| {
            let well_formed =
                matches!(bytes.len(), 0 | 32) && bytes.iter().all(u8::is_ascii_hexdigit);
            String::from_utf8(bytes.into()).ok().filter(|_| well_formed)
        };
        match reader.array()? {
            LIVE => {}
            DROPPED => return alias(reader.0).map(Parsed::Dropped),
            _ => return None,
        }
        let head = head::parse_slot(partition, reader.take(head::SLOT)?)?;
        let (revision, epoch, due) =
            (reader.u64()?, reader.u64()?, i64::try_from(reader.u64()?).ok());
        let alias = reader.varint().and_then(|len| alias(reader.take(len as usize)?))?;
        let mut segment = || {
            let header = reader.array()?;
            let mut parts = || {
                (0..reader.varint()?).map(|_| Part::read(&mut reader)).collect::<Option<Vec<_>>>()
            };
            Some(StoredSegment { header, parts: parts()?, index: parts()?.pop() })
        };
        let segments = (0..head.segment).map(|_| segment()).collect::<Option<_>>()?;
        Some(Parsed::Live(Self { head, revision, epoch, due, alias, segments }))
    }
}
