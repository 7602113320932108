//! A file's text as UTF-8, whatever its encoding and line ends.

use std::io::{BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use mnemolog_events::limits::RECORD_BYTES;

use crate::error::{Cause, Result, malformed};

/// How much of a file's start is looked at to tell its format.
const HEAD_BYTES: u64 = 64 << 10;

pub(super) struct Text<'a> {
    reader: Box<dyn BufRead + 'a>,
    /// The start of the text, with `\n` for every line end.
    pub head: String,
    /// The line of the next byte.
    pub line: u64,
    after_return: bool,
}

impl<'a> Text<'a> {
    pub fn new(mut bytes: impl Read + 'a, encoding: Option<&str>) -> Result<Self> {
        let start = take(&mut bytes, 4)?;
        let encoding = match (start.as_slice(), encoding) {
            ([0xff, 0xfe, 0, 0] | [0, 0, 0xfe, 0xff], _) => {
                return malformed("it is UTF-32\n  save it as UTF-8");
            }
            ([0x1f, 0x8b, ..], _) => {
                return unrecognized("it is compressed with gzip\n  unpack it");
            }
            ([0xd0, 0xcf, 0x11, 0xe0], _) => return unrecognized(WORKBOOK),
            ([1..=255, 0, 1..=255, 0], None) => Some(UTF_16LE),
            ([0, 1..=255, 0, 1..=255], None) => Some(UTF_16BE),
            (_, None) => None,
            (_, Some(label)) => match Encoding::for_label_no_replacement(label.as_bytes()) {
                // Passed through, so that bad bytes are refused and not replaced.
                Some(encoding) => Some(encoding).filter(|&encoding| encoding != UTF_8),
                None => return malformed(format!("{label:?} is not a known encoding")),
            },
        };
        let mut decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(start).chain(bytes));
        let start = take(&mut decoded, HEAD_BYTES)?;
        let head = String::from_utf8_lossy(&start).replace("\r\n", "\n").replace('\r', "\n");
        let reader =
            Box::new(BufReader::with_capacity(64 << 10, Cursor::new(start).chain(decoded)));
        Ok(Self { reader, head, line: 1, after_return: false })
    }

    /// The next bytes, which are none only at the end.
    pub fn buffered(&mut self) -> Result<&[u8]> {
        Ok(self.reader.fill_buf()?)
    }

    pub fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.buffered()?.first().copied())
    }

    /// Moves past bytes that `buffered` gave.
    pub fn advance(&mut self, count: usize) -> Result<()> {
        for &byte in self.reader.fill_buf()?.iter().take(count) {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
        self.reader.consume(count);
        Ok(())
    }

    /// The next line, without its end.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        if self.after_return && self.peek()? == Some(b'\n') {
            self.advance(1)?;
        }
        let mut line = Vec::new();
        loop {
            let bytes = self.buffered()?;
            if bytes.is_empty() {
                return if line.is_empty() { Ok(None) } else { utf8(line).map(Some) };
            }
            let end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let taken = end.unwrap_or(bytes.len());
            line.extend_from_slice(&bytes[..taken]);
            check_length(line.len())?;
            self.advance(taken + usize::from(end.is_some()))?;
            if end.is_some() {
                return utf8(line).map(Some);
            }
        }
    }
}

pub(super) const WORKBOOK: &str = "it is an office document\n  save the sheet as CSV (UTF-8)";

pub(super) fn unrecognized<T>(message: &str) -> Result<T> {
    Err(Cause::Unrecognized(message.into()))
}

fn take(reader: &mut impl Read, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn utf8(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).or_else(|_| {
        malformed(
            "the text is not UTF-8\n  \
             save it as UTF-8, or name its encoding, as in --encoding windows-1252",
        )
    })
}

pub(super) fn check_length(record: usize) -> Result<()> {
    if record > RECORD_BYTES {
        return malformed("the record is over the limit of 64 MiB, or is never closed");
    }
    Ok(())
}
