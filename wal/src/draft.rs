//! A frame that is put together in memory, so that several writes can share one commit.

use crate::cipher::Cipher;
use crate::{Head, Options, PendingRecord, Record, Result, frame, segment};

/// The next frame of a log. Its records have their final numbers, times and locations as soon as
/// they are pushed, but nothing is stored until it is appended.
pub struct Draft {
    /// The head that it follows.
    pub(crate) expected: Head,
    /// The head once it is appended.
    pub(crate) end: Head,
    /// The frame, after a segment's header if it starts one.
    pub(crate) bytes: Vec<u8>,
    cipher: Cipher,
    options: Options,
}

impl Draft {
    pub(crate) fn new(expected: &Head, cipher: Cipher, options: &Options) -> Self {
        let (expected, options) = (*expected, options.clone());
        Self { expected, end: expected, bytes: Vec::new(), cipher, options }
    }

    /// Adds records, and returns them as a read would. After an error, the draft is as it was.
    pub fn push(&mut self, pending: Vec<PendingRecord>) -> Result<Vec<Record>> {
        frame::validate(&pending)?;
        if pending.is_empty() {
            return Ok(Vec::new());
        }
        let (start, mut bytes) = if !self.bytes.is_empty() {
            // They are encoded as a frame of their own, whose header is then dropped.
            (Head { offset: self.end.offset - frame::HEADER as u32, ..self.end }, Vec::new())
        } else if segment::is_full(self.end.offset, &self.options) {
            let start = segment::after(&self.end);
            (start, segment::begin(&start, &self.options)?)
        } else {
            (self.end, Vec::new())
        };
        let (end, records) =
            frame::encode(&mut bytes, &start, pending, &self.cipher, &self.options)?;
        if self.bytes.is_empty() {
            self.bytes = bytes;
        } else {
            self.bytes.extend_from_slice(&bytes[frame::HEADER..]);
            let skipped = if self.seals() { segment::HEADER as usize } else { 0 };
            frame::put_header(&mut self.bytes[skipped..], end.partition, self.expected.seq.0 + 1);
        }
        self.end = end;
        Ok(records)
    }

    /// Whether the frame neither starts a segment nor fills one.
    pub fn has_room(&self) -> bool {
        !self.seals() && !segment::is_full(self.end.offset, &self.options)
    }

    pub(crate) fn seals(&self) -> bool {
        self.end.segment > self.expected.segment
    }
}
