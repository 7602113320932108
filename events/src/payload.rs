//! A record's payload: one CBOR item for the event, then perhaps one for its embedding.

use minicbor::decode::Error as DecodeError;
use minicbor::{Decoder, Encoder};

use crate::{Embedding, Event, Invalid};

/// Makes a record's payload.
pub fn encode(event: &Event, embedding: Option<&Embedding>) -> Result<Vec<u8>, Invalid> {
    let capacity = 256 + embedding.map_or(0, |embedding| embedding.values.len() * 2);
    let mut encoder = Encoder::new(Vec::with_capacity(capacity));
    let failed = |error| Invalid::new("the event cannot be encoded").with_source(error);
    encoder.encode(event).map_err(failed)?;
    if let Some(embedding) = embedding {
        encoder.encode(embedding).map_err(failed)?;
    }
    Ok(encoder.into_writer())
}

/// Reads a record's payload.
pub fn decode(payload: &[u8]) -> Result<(Event, Option<Embedding>), Invalid> {
    let mut decoder = Decoder::new(payload);
    let event = decoder.decode().map_err(undecodable)?;
    let embedding = (decoder.position() < payload.len()).then(|| decoder.decode());
    Ok((event, embedding.transpose().map_err(undecodable)?))
}

/// Reads a payload's event, and leaves its embedding unread.
pub fn decode_event(payload: &[u8]) -> Result<Event, Invalid> {
    Decoder::new(payload).decode().map_err(undecodable)
}

fn undecodable(error: DecodeError) -> Invalid {
    let offset = error.position().unwrap_or_default();
    Invalid::new(format!("the payload is not an event that this release knows, at byte {offset}"))
        .with_source(error)
}
