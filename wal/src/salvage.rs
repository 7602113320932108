//! Recovers what can be read of a damaged log, keeping every sequence number.

use std::collections::BTreeSet;

use crate::cipher::{Cipher, Position};
use crate::entry::{self, Body, Entry};
use crate::frame::{self, Builder};
use crate::segment::{self, Header};
use crate::source::SegmentSource;
use crate::{Error, Head, Links, Location, Options, Record, Result, Seq};

/// What salvaging a log did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Salvage {
    /// The log's head now.
    pub head: Head,
    /// The records that have no body and no tombstone, in ascending order. The caller must commit a
    /// tombstone for them. Those whose skeleton is lost too have the kind [`Record::LOST`].
    pub lost: Vec<Seq>,
    /// How many segments were rewritten.
    pub rewritten: u32,
}

/// Rebuilds a log one segment at a time, in order. Running it again finishes an interrupted run.
pub(crate) struct Salvager<'a, S> {
    pub log: &'a S,
    /// The last record known to have been acknowledged.
    pub acknowledged: Seq,
    pub last_segment: u32,
    /// The partition's name, to write again if record 1 is lost.
    pub name: Option<&'a str>,
    pub cipher: &'a Cipher,
    pub options: &'a Options,
}

impl<S: SegmentSource> Salvager<'_, S> {
    /// Calls `replace` with each segment that has to change. The head returned has generation 0.
    pub fn run(&self, mut replace: impl FnMut(u32, Vec<u8>) -> Result<()>) -> Result<Salvage> {
        let mut head = segment::empty(self.log.partition());
        let (mut unended, mut rewritten) = (BTreeSet::new(), 0);
        for number in 1..=self.last_segment {
            let start = Head { segment: number, offset: segment::HEADER, ..head };
            let bytes = unless_corrupt(self.log.range(number, 0..u32::MAX))?.unwrap_or_default();
            let next = if number < self.last_segment {
                unless_corrupt(self.log.header(number + 1))?
            } else {
                None
            };
            let min_last = next.map_or(
                if number == self.last_segment { self.acknowledged } else { Seq(0) },
                |next| next.start.seq,
            );
            let min_last = min_last.max(Seq(start.partition.is_named().into()));
            let (end, rebuilt, intact) = self.rebuild(&start, &bytes, min_last, &mut unended)?;
            head = match intact_end(&start, &bytes) {
                Some(kept) if intact && (kept.seq, kept.chain) == (end.seq, end.chain) => kept,
                _ => {
                    replace(number, rebuilt)?;
                    rewritten += 1;
                    end
                }
            };
        }
        Ok(Salvage { head, lost: unended.into_iter().collect(), rewritten })
    }

    /// Builds a segment of every readable record, with placeholders for lost ones up to at least
    /// `min_last`. Returns its end, its bytes, and whether no body was lost.
    fn rebuild(
        &self,
        start: &Head,
        bytes: &[u8],
        min_last: Seq,
        unended: &mut BTreeSet<Seq>,
    ) -> Result<(Head, Vec<u8>, bool)> {
        let found = self.find_entries(start, bytes, min_last);
        let last = found.last().map_or(min_last, |entry| entry.seq.max(min_last));
        let mut out = segment::begin(start, self.options)?;
        if last <= start.seq {
            return Ok((*start, out, true));
        }
        let mut frame = Builder::new(&mut out, start);
        let mut found = found.iter().peekable();
        let (mut intact, mut recorded) = (true, 0);
        for seq in (start.seq.0 + 1..=last.0).map(Seq) {
            let entry = found.next_if(|entry| entry.seq == seq);
            let body = entry.map(|entry| self.intact_body(entry)).transpose()?.flatten();
            intact &= body.is_some() || entry.is_some_and(|entry| entry.body == Body::Erased);
            if seq == Seq(1) && start.partition.is_named() && body.is_none() {
                intact = false;
                self.push_name(&mut frame)?;
                continue;
            }
            if body.is_none() {
                unended.insert(seq);
            }
            if let Some((entry, record)) =
                entry.and_then(|entry| Some((entry, entry.without_payload()?)))
            {
                recorded = record.recorded;
                for ended in &record.links.ends {
                    unended.remove(ended);
                }
                frame.push(entry.skeleton, body)?;
            } else {
                frame.push(&placeholder(seq, Record::LOST, recorded, [0; 32])?, None)?;
            }
        }
        Ok((frame.finish(), out, intact))
    }

    fn intact_body<'b>(&self, entry: &Entry<'b>) -> Result<Option<&'b [u8]>> {
        match (entry.body, entry.open(self.cipher)) {
            (Body::Present(body), Ok(_)) => Ok(Some(body)),
            (_, Err(entry::UNDECRYPTABLE)) => Err(Error::Invalid(format!(
                "record {} is whole but does not decrypt; salvage will not drop what the right key could read",
                entry.seq.0
            ))),
            _ => Ok(None),
        }
    }

    fn push_name(&self, frame: &mut Builder) -> Result<()> {
        let unknown = || {
            Error::Invalid(
                "the record that names this partition is lost; salvage it by its user's id".into(),
            )
        };
        let (name, salt) =
            (self.name.ok_or_else(unknown)?.as_bytes(), self.options.random_bytes()?);
        let skeleton = placeholder(
            Seq(1),
            Record::NAME,
            self.options.clock.now(),
            entry::commitment_of(&salt, name),
        )?;
        let salted = [&salt[..], name].concat();
        frame
            .push(
                &skeleton,
                Some(&self.cipher.encrypt(Position::Body(Seq(1)), &salted, self.options)?),
            )
            .map(drop)
    }

    /// Every entry that can be found, in order, trying each offset where the bytes are damaged.
    fn find_entries<'b>(&self, start: &Head, bytes: &'b [u8], min_last: Seq) -> Vec<Entry<'b>> {
        let mut found: Vec<Entry> = Vec::new();
        let (mut offset, mut in_whole_frames) = (segment::HEADER, 0);
        let last_that_fits = start.seq.0.saturating_add((bytes.len() / entry::MIN_BYTES) as u32);
        let highest = Seq(last_that_fits).max(min_last).max(self.acknowledged);
        while let Some(rest) = bytes.get(offset as usize..).filter(|rest| !rest.is_empty()) {
            let last = found.last().map_or(start.seq, |entry| entry.seq);
            let frame = frame::parse_any(&Head { offset, ..*start }, rest);
            if let Some(frame) = frame.filter(|frame| frame.entries[0].seq > last) {
                offset = frame.end.offset;
                found.extend(frame.entries);
                in_whole_frames = found.len();
                continue;
            }
            // Random bytes parse as some record now and then, so one that skips ahead must have an
            // intact body too.
            let entry =
                Entry::parse(start.partition, rest, start.segment, offset).filter(|entry| {
                    let is_intact = matches!(entry.body, Body::Present(_))
                        || entry.body == Body::Erased
                            && entry.body_area.iter().all(|byte| *byte == 0);
                    entry.seq > last
                        && (entry.seq.0 == last.0 + 1 || is_intact && entry.seq <= highest)
                });
            offset += entry.map_or(1, |entry| entry.location.len);
            found.extend(entry);
        }
        if start.segment == self.last_segment {
            // The rest is a torn commit that was never acknowledged.
            found.truncate(
                in_whole_frames.max(found.partition_point(|entry| entry.seq <= min_last)),
            );
        }
        found
    }
}

/// The head at a segment's end, if it starts at `start` and has no damage.
fn intact_end(start: &Head, bytes: &[u8]) -> Option<Head> {
    Header::parse(start.partition, start.segment, bytes)
        .ok()
        .filter(|header| header.start == *start && header.version_intact)?;
    segment::frames(*start, &bytes[segment::HEADER as usize..])
        .try_fold(*start, |_, frame| Some(frame.ok()?.end))
}

fn placeholder(seq: Seq, kind: u8, recorded: i64, commitment: [u8; 32]) -> Result<Vec<u8>> {
    let (links, location) = (Links::default(), Location::default());
    entry::skeleton_of(&Record { seq, recorded, kind, links, commitment, location, payload: None })
}

pub(crate) fn unless_corrupt<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Corrupt { .. }) => Ok(None),
        other => other.map(Some),
    }
}
