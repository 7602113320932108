//! Times as callers write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::Invalid;

/// Reads an RFC 3339 time, or an ISO 8601 date or time with no zone, which is taken as UTC.
pub fn parse(text: &str) -> Result<Timestamp, Invalid> {
    let text = text.trim();
    // The parser's error is dropped: it may quote the input, which may be a misplaced memory.
    text.parse::<Timestamp>()
        .or_else(|_| text.parse::<DateTime>().and_then(|civil| Offset::UTC.to_timestamp(civil)))
        .map_err(|_| Invalid::new("not a time; write it as 2026-04-15 or 2026-04-15T09:32:00Z"))
}

/// Converts a log's microseconds, clamping them to the range of a `Timestamp`.
pub fn from_micros(micros: i64) -> Timestamp {
    let nearest = if micros < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_microsecond(micros).unwrap_or(nearest)
}
