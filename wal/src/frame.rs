//! A frame: the records of one commit, which count only if all of them are there.

use crate::bytes::{Reader, checked, with_checksum};
use crate::cipher::{Cipher, Position};
use crate::entry::{self, Body, Entry, SALT};
use crate::{Error, Head, Location, Options, PartitionId, PendingRecord, Record, Result, Seq};

/// Length, first sequence number and checksum.
pub(crate) const HEADER: usize = 12;

/// The limit on a commit, and on the size at which a segment is sealed. So offsets fit in 32 bits.
pub(crate) const MAX_BYTES: usize = 1 << 30;

/// Where in a segment something is wrong, and what.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Damage {
    pub offset: u32,
    pub cause: &'static str,
}

impl Damage {
    pub fn in_file(self, file: String) -> Error {
        Error::Corrupt { file, offset: self.offset.into(), cause: self.cause.into() }
    }
}

/// A frame that passed every checksum.
pub(crate) struct Frame<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The head once it is committed.
    pub end: Head,
}

/// The first sequence number and the length of the entries, if `bytes` start with a frame's header.
pub(crate) fn header(partition: PartitionId, bytes: &[u8]) -> Option<(Seq, usize)> {
    let mut reader: Reader = checked(partition, bytes.get(..HEADER)?)?;
    let (len, first) = (reader.u32()? as usize, reader.u32()?);
    (len > 0 && first > 0).then_some((Seq(first), len))
}

/// Parses the frame that follows `head`, which is at the start of `bytes`.
pub(crate) fn parse<'a>(head: &Head, bytes: &'a [u8]) -> std::result::Result<Frame<'a>, Damage> {
    let damage = |offset, cause| Damage { offset, cause };
    let short = damage(head.offset, "the log ends too early");
    let (first, len) = match header(head.partition, bytes) {
        Some(header) => header,
        None if bytes.len() < HEADER => return Err(short),
        None => return Err(damage(head.offset, "a frame's header fails its checksum")),
    };
    if first.0 - 1 != head.seq.0 {
        return Err(damage(head.offset, "a frame is out of sequence"));
    }
    let mut rest = bytes[HEADER..].get(..len).ok_or(short)?;
    u32::try_from(u64::from(head.offset) + (HEADER + len) as u64).map_err(|_| short)?;
    let mut end = Head { offset: head.offset + HEADER as u32, ..*head };
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let entry = Entry::parse(head.partition, rest, end.segment, end.offset)
            .filter(|entry| Some(entry.seq.0) == end.seq.0.checked_add(1))
            .ok_or(damage(end.offset, "a record fails its checksum"))?;
        if entry.body == Body::Damaged {
            return Err(damage(end.offset, "a record's body fails its checksum"));
        }
        rest = &rest[entry.location.len as usize..];
        end.seq = entry.seq;
        end.chain = entry::extend_chain(&end.chain, entry.seq, entry.skeleton);
        end.offset += entry.location.len;
        entries.push(entry);
    }
    Ok(Frame { entries, end })
}

/// Parses the frame at the start of `bytes` wherever in the log it belongs. Its chain is not valid.
pub(crate) fn parse_any<'a>(at: &Head, bytes: &'a [u8]) -> Option<Frame<'a>> {
    let (first, _) = header(at.partition, bytes)?;
    parse(&Head { seq: Seq(first.0 - 1), ..*at }, bytes).ok()
}

/// Writes one frame at the end of a buffer.
pub(crate) struct Builder<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    first: u32,
    head: Head,
}

impl<'a> Builder<'a> {
    /// Starts the frame that follows `head`.
    pub fn new(out: &'a mut Vec<u8>, head: &Head) -> Self {
        let start = out.len();
        out.extend([0; HEADER]);
        let head = Head { offset: head.offset.saturating_add(HEADER as u32), ..*head };
        Self { out, start, first: head.seq.0.wrapping_add(1), head }
    }

    /// The sequence number of the next record.
    pub fn next(&self) -> Result<Seq> {
        let next = self.head.seq.0.checked_add(1).map(Seq);
        next.ok_or_else(|| Error::StorageFull("the log holds as many records as it can".into()))
    }

    pub fn push(&mut self, skeleton: &[u8], body: Option<&[u8]>) -> Result<Location> {
        let (seq, before) = (self.next()?, self.out.len());
        let len = skeleton.len() + body.map_or(0, <[u8]>::len);
        if (self.head.offset as usize).saturating_add(len) > 3 * MAX_BYTES {
            return Err(Error::Invalid("a segment can hold at most 3 GiB".into()));
        }
        entry::put_entry(self.out, self.head.partition, seq, skeleton, body);
        let len = (self.out.len() - before) as u32;
        let location = Location { segment: self.head.segment, offset: self.head.offset, len };
        self.head.seq = seq;
        self.head.chain = entry::extend_chain(&self.head.chain, seq, skeleton);
        self.head.offset += len;
        Ok(location)
    }

    /// Fills in the header, and returns the head after the frame.
    pub fn finish(self) -> Head {
        put_header(&mut self.out[self.start..], self.head.partition, self.first);
        self.head
    }
}

/// Fills in the header of the frame that takes all of `frame`.
pub(crate) fn put_header(frame: &mut [u8], partition: PartitionId, first: u32) {
    let fields = [(frame.len() - HEADER) as u32, first].map(u32::to_le_bytes).concat();
    frame[..HEADER].copy_from_slice(&with_checksum(partition, fields));
}

/// Refuses what a caller may not commit.
pub(crate) fn validate(pending: &[PendingRecord]) -> Result<()> {
    if pending.iter().any(|record| matches!(record.kind, Record::NAME | Record::LOST)) {
        return Err(Error::Invalid("record kinds 0 and 255 belong to the log".into()));
    }
    if pending.iter().map(|record| record.payload.len()).sum::<usize>() > MAX_BYTES {
        return Err(Error::Invalid("one commit can hold at most 1 GiB".into()));
    }
    Ok(())
}

/// Gives the records a time and a salt, encrypts them, and appends them to `out` as the frame that
/// follows `head`.
pub(crate) fn encode(
    out: &mut Vec<u8>,
    head: &Head,
    pending: Vec<PendingRecord>,
    cipher: &Cipher,
    options: &Options,
) -> Result<(Head, Vec<Record>)> {
    let mut salts = vec![[0; SALT]; pending.len()];
    options.fill_random(salts.as_flattened_mut())?;
    let recorded = options.clock.now();
    out.reserve(HEADER + pending.iter().map(|record| record.payload.len() + 128).sum::<usize>());
    let mut frame = Builder::new(out, head);
    let mut records = Vec::with_capacity(pending.len());
    for (PendingRecord { kind, links, payload }, salt) in pending.into_iter().zip(&salts) {
        let (seq, commitment) = (frame.next()?, entry::commitment_of(salt, &payload));
        let salted = [&salt[..], &payload].concat();
        let body = cipher.encrypt(Position::Body(seq), &salted, options)?;
        let (location, payload) = (Location::default(), Some(payload));
        let mut record = Record { seq, recorded, kind, links, commitment, location, payload };
        record.location = frame.push(&entry::skeleton_of(&record)?, Some(&body))?;
        records.push(record);
    }
    Ok((frame.finish(), records))
}
