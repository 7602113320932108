//! Reading a log, the same way whatever holds its segments.

use std::ops::Range;

use crate::cipher::Cipher;
use crate::entry::{Entry, extend_chain};
use crate::frame::{self, Damage, Frame};
use crate::segment::{self, Header};
use crate::{Error, Hash, Head, Location, PartitionId, Record, Result, Segment, Seq};

/// One partition's segments.
///
/// Segments are read without a lock, so a concurrent rewrite can make them look damaged. The back
/// end checks the generation afterwards, and turns such an error into `Stale`.
pub(crate) trait SegmentSource {
    fn partition(&self) -> PartitionId;

    /// What an error calls a segment.
    fn file(&self, segment: u32) -> String;

    /// Parts of a segment, each cut short at its end. A missing segment is `Corrupt`.
    fn ranges(&self, segment: u32, ranges: &[Range<u32>]) -> Result<Vec<Vec<u8>>>;

    fn range(&self, segment: u32, range: Range<u32>) -> Result<Vec<u8>> {
        Ok(self.ranges(segment, &[range])?.pop().unwrap_or_default())
    }

    fn corrupt(&self, segment: u32, offset: u32, cause: &'static str) -> Error {
        Damage { offset, cause }.in_file(self.file(segment))
    }

    fn header(&self, segment: u32) -> Result<Header> {
        self.header_in(segment, &self.range(segment, 0..segment::HEADER)?)
    }

    fn header_in(&self, segment: u32, bytes: &[u8]) -> Result<Header> {
        Header::parse(self.partition(), segment, bytes)
            .map_err(|damage| damage.in_file(self.file(segment)))
    }

    fn segments(&self, head: &Head) -> Result<Vec<Segment>> {
        (1..=head.segment).map(|number| Ok(self.header(number)?.segment())).collect()
    }

    /// The segment that holds a record, by bisection.
    fn segment_of(&self, head: &Head, seq: Seq) -> Result<u32> {
        let (mut low, mut high) = (1, head.segment);
        while low < high {
            let middle = high - (high - low) / 2;
            if self.header(middle)?.start.seq < seq { low = middle } else { high = middle - 1 }
        }
        Ok(low)
    }

    /// A segment's bytes from `offset`, as far as `head` reaches or further.
    fn bytes_from(&self, head: &Head, segment: u32, offset: u32) -> Result<Vec<u8>> {
        if !(1..=head.segment).contains(&segment) {
            return Err(Error::Invalid(format!("the log has no segment {segment}")));
        }
        let bounded = segment == head.segment && !head.is_rewriting();
        self.range(segment, offset..if bounded { head.offset } else { u32::MAX })
    }

    /// The frames in `bytes`, which start at `start`. They must lead, with the right chain, to
    /// `head` or to the start of the next segment.
    fn frames<'a>(&self, head: &Head, start: &Head, bytes: &'a [u8]) -> Result<Vec<Frame<'a>>> {
        let number = start.segment;
        let sealed = number < head.segment;
        let goal = if sealed { self.header(number + 1)?.start } else { *head };
        let (mut at, mut frames) = (*start, Vec::new());
        while at.seq < goal.seq {
            let frame = frame::parse(&at, &bytes[(at.offset - start.offset) as usize..]);
            let frame = frame.map_err(|damage| damage.in_file(self.file(number)))?;
            at = frame.end;
            frames.push(frame);
        }
        if (at.seq, at.chain) != (goal.seq, goal.chain) {
            return Err(self.corrupt(number, at.offset, "the hash chain does not match"));
        }
        if sealed && bytes.len() > (at.offset - start.offset) as usize {
            return Err(self.corrupt(
                number,
                at.offset,
                "bytes follow a sealed segment's last frame",
            ));
        }
        Ok(frames)
    }

    /// Reads a segment whole, and hands its header, frames and bytes to `then`.
    fn with_segment<T>(
        &self,
        head: &Head,
        number: u32,
        then: impl FnOnce(&Header, &[Frame], &[u8]) -> Result<T>,
    ) -> Result<T> {
        let bytes = self.bytes_from(head, number, 0)?;
        let header = self.header_in(number, &bytes)?;
        let frames = self.frames(head, &header.start, &bytes[segment::HEADER as usize..])?;
        let end = frames.last().map_or(segment::HEADER, |frame| frame.end.offset);
        then(&header, &frames, &bytes[..end as usize])
    }

    fn open(&self, entry: &Entry, cipher: &Cipher) -> Result<Record> {
        let Location { segment, offset, .. } = entry.location;
        entry.open(cipher).map_err(|cause| self.corrupt(segment, offset, cause))
    }

    fn read(
        &self,
        head: &Head,
        number: u32,
        after: Option<&Head>,
        cipher: &Cipher,
    ) -> Result<Vec<Record>> {
        let seen = after.map_or(Seq(0), |after| after.seq);
        let open = |frames: &[Frame]| -> Result<Vec<Record>> {
            entries(frames)
                .filter(|entry| entry.seq > seen)
                .map(|entry| self.open(entry, cipher))
                .collect()
        };
        match after {
            Some(after) if after.generation != head.generation || after.seq > head.seq => {
                Err(Error::Stale)
            }
            Some(after) if after.segment == number && !head.is_rewriting() => {
                open(&self.frames(head, after, &self.bytes_from(head, number, after.offset)?)?)
            }
            _ => self.with_segment(head, number, |_, frames, _| open(frames)),
        }
    }

    /// The records that lie where the caller says, and `None` for the others.
    fn fetch_direct(
        &self,
        wanted: &[(Seq, Location)],
        cipher: &Cipher,
    ) -> Result<Vec<Option<Record>>> {
        let mut order: Vec<usize> = (0..wanted.len()).collect();
        order.sort_unstable_by_key(|&index| wanted[index].0);
        let mut records = vec![None; wanted.len()];
        for group in order.chunk_by(|&a, &b| wanted[a].1.segment == wanted[b].1.segment) {
            let places = group.iter().map(|&index| wanted[index].1);
            let ranges: Vec<_> =
                places.map(|at| at.offset..at.offset.saturating_add(at.len)).collect();
            for (&index, bytes) in
                group.iter().zip(self.ranges(wanted[group[0]].1.segment, &ranges)?)
            {
                let (seq, at) = wanted[index];
                let entry = Entry::parse(self.partition(), &bytes, at.segment, at.offset);
                records[index] = entry
                    .filter(|entry| entry.seq == seq)
                    .and_then(|entry| entry.open(cipher).ok());
            }
        }
        Ok(records)
    }

    /// Fetches records. `current` fails if `head` is of an earlier generation.
    fn fetch(
        &self,
        head: &Head,
        wanted: &[(Seq, Location)],
        cipher: &Cipher,
        current: impl Fn() -> Result<()>,
    ) -> Result<Vec<Record>> {
        if let Some((seq, _)) = wanted
            .iter()
            .find(|(seq, at)| *seq > head.seq || !(1..=head.segment).contains(&at.segment))
        {
            return Err(Error::Invalid(format!("the log has no record {}", seq.0)));
        }
        let found = self.fetch_direct(wanted, cipher)?;
        if !found
            .iter()
            .all(|record| record.as_ref().is_some_and(|record| record.payload.is_some()))
        {
            current()?;
        }
        // While a rewrite is under way, records move within one generation. Reading the segment
        // whole finds them, or else says exactly where the damage is.
        let search = |&(seq, at): &(Seq, Location)| {
            self.with_segment(head, at.segment, |_, frames, _| {
                match entries(frames).find(|entry| entry.seq == seq) {
                    Some(entry) => self.open(entry, cipher),
                    None => Err(Error::Invalid(format!(
                        "segment {} has no record {}",
                        at.segment, seq.0
                    ))),
                }
            })
        };
        found
            .into_iter()
            .zip(wanted)
            .map(|(record, place)| record.map_or_else(|| search(place), Ok))
            .collect()
    }

    /// The name in record 1. It needs no head, and so works on most damaged logs.
    fn name(&self, cipher: &Cipher) -> Result<String> {
        const OFFSET: u32 = segment::HEADER + frame::HEADER as u32;
        if !self.partition().is_named() {
            return Err(Error::Invalid("the ledger and the settings have no name".into()));
        }
        let bytes = self.range(1, OFFSET..OFFSET + crate::identity::MAX_NAME_BYTES as u32 + 256)?;
        let entry =
            Entry::parse(self.partition(), &bytes, 1, OFFSET).filter(|entry| entry.seq == Seq(1));
        let record = entry.map(|entry| self.open(&entry, cipher)).transpose()?;
        let name = record.and_then(|record| String::from_utf8(record.payload?).ok());
        name.ok_or_else(|| self.corrupt(1, OFFSET, "the partition's name cannot be read"))
    }

    fn chain_at(&self, head: &Head, seq: Seq) -> Result<Option<Hash>> {
        if seq > head.seq {
            return Ok(None);
        }
        self.with_segment(head, self.segment_of(head, seq)?, |header, frames, _| {
            let before = entries(frames).take_while(|entry| entry.seq <= seq);
            Ok(Some(before.fold(header.start.chain, |chain, entry| {
                extend_chain(&chain, entry.seq, entry.skeleton)
            })))
        })
    }
}

pub(crate) fn entries<'a, 'b>(frames: &'a [Frame<'b>]) -> impl Iterator<Item = &'a Entry<'b>> {
    frames.iter().flat_map(|frame| &frame.entries)
}

/// The part of a range that lies within `len` bytes.
pub(crate) fn clip(range: &Range<u32>, len: u64) -> Range<usize> {
    let end = u64::from(range.end).min(len) as usize;
    end.min(range.start as usize)..end
}
