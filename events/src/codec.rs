//! CBOR encodings for the fields whose types minicbor does not handle as we need.

use minicbor::decode::Error as DecodeError;
use minicbor::encode::{Error as EncodeError, Write};
use minicbor::{Decoder, Encoder};

type Encoded<W> = Result<(), EncodeError<<W as Write>::Error>>;

/// A time is its seconds since the epoch, or `[seconds, nanoseconds]` if it has a fraction.
pub(crate) mod time {
    use jiff::Timestamp;
    use minicbor::data::Type;

    use super::{DecodeError, Decoder, Encoded, Encoder, Write};

    pub fn encode<C, W: Write>(time: &Timestamp, e: &mut Encoder<W>, _: &mut C) -> Encoded<W> {
        match time.subsec_nanosecond() {
            0 => e.i64(time.as_second())?.ok(),
            nanos => e.encode((time.as_second(), nanos))?.ok(),
        }
    }

    pub fn decode<C>(d: &mut Decoder<'_>, _: &mut C) -> Result<Timestamp, DecodeError> {
        let (seconds, nanos) =
            if d.datatype()? == Type::Array { d.decode()? } else { (d.i64()?, 0) };
        Timestamp::new(seconds, nanos).map_err(|_| DecodeError::message("time out of range"))
    }
}

pub(crate) mod optional_time {
    use jiff::Timestamp;
    use minicbor::data::Type;

    use super::{DecodeError, Decoder, Encoded, Encoder, Write};

    pub fn encode<C, W: Write>(
        at: &Option<Timestamp>,
        e: &mut Encoder<W>,
        c: &mut C,
    ) -> Encoded<W> {
        match at {
            Some(at) => super::time::encode(at, e, c),
            None => e.null()?.ok(),
        }
    }

    pub fn decode<C>(d: &mut Decoder<'_>, c: &mut C) -> Result<Option<Timestamp>, DecodeError> {
        if d.datatype()? == Type::Null {
            return d.null().map(|()| None);
        }
        super::time::decode(d, c).map(Some)
    }

    pub fn nil() -> Option<Option<Timestamp>> {
        Some(None)
    }

    pub fn is_nil(at: &Option<Timestamp>) -> bool {
        at.is_none()
    }
}

/// A caller's JSON is kept as JSON text, so that it comes back exactly as it was given.
pub(crate) mod json {
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use serde_json::Value;

    use super::{DecodeError, Decoder, EncodeError, Encoded, Encoder, Write};

    pub fn encode<C, W: Write, T: Serialize>(v: &T, e: &mut Encoder<W>, _: &mut C) -> Encoded<W> {
        let text = serde_json::to_string(v).map_err(|_| EncodeError::message("not JSON"))?;
        e.str(&text)?.ok()
    }

    pub fn decode<C, T: DeserializeOwned>(
        d: &mut Decoder<'_>,
        _: &mut C,
    ) -> Result<T, DecodeError> {
        serde_json::from_str(d.str()?).map_err(|_| DecodeError::message("not JSON"))
    }

    pub fn nil() -> Option<Value> {
        Some(Value::Null)
    }

    pub fn is_nil(value: &Value) -> bool {
        value.is_null()
    }
}

pub(crate) mod metadata {
    pub use super::json::{decode, encode};

    type Metadata = serde_json::Map<String, serde_json::Value>;

    pub fn nil() -> Option<Metadata> {
        Some(Metadata::new())
    }

    pub fn is_nil(metadata: &Metadata) -> bool {
        metadata.is_empty()
    }
}

/// A list that is left out when it is empty.
pub(crate) mod list {
    use minicbor::{Decode, Encode};

    use super::{DecodeError, Decoder, Encoded, Encoder, Write};

    pub fn encode<C, W: Write, T: Encode<C>>(v: &[T], e: &mut Encoder<W>, c: &mut C) -> Encoded<W> {
        e.encode_with(v, c)?.ok()
    }

    pub fn decode<'b, C, T: Decode<'b, C>>(
        d: &mut Decoder<'b>,
        c: &mut C,
    ) -> Result<Vec<T>, DecodeError> {
        d.decode_with(c)
    }

    pub fn nil<T>() -> Option<Vec<T>> {
        Some(Vec::new())
    }

    pub fn is_nil<T>(items: &[T]) -> bool {
        items.is_empty()
    }
}
