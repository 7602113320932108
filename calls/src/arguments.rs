//! Arguments as they arrive: JSON, and beside it what JSON would make slow or cannot hold.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::{Error, Result};

/// A call's arguments. In `json`, a vector, bytes or a path may be an index into `attachments`.
#[derive(Default)]
pub struct Arguments {
    pub json: Value,
    pub attachments: Vec<Attachment>,
}

pub enum Attachment {
    Vector(Vec<f32>),
    Bytes(Vec<u8>),
    Path(PathBuf),
}

thread_local! {
    /// The attachments of the arguments being decoded. serde cannot pass context to a field.
    static ATTACHMENTS: RefCell<Vec<Option<Attachment>>> = const { RefCell::new(Vec::new()) };
}

impl From<Value> for Arguments {
    fn from(json: Value) -> Self {
        Self { json, attachments: Vec::new() }
    }
}

impl Arguments {
    pub(crate) fn decode<T: DeserializeOwned>(self) -> Result<T> {
        ATTACHMENTS.set(self.attachments.into_iter().map(Some).collect());
        let decoded = decode(self.json);
        ATTACHMENTS.take();
        decoded
    }
}

/// Reads JSON as a type, with an error that does not quote the JSON's texts.
pub fn decode<T: DeserializeOwned>(json: Value) -> Result<T> {
    serde_json::from_value(json).map_err(scrubbed)
}

/// serde puts a string that it did not expect in double quotes. That may be a memory's text, so it
/// is cut out, and serde's error is not kept as the cause.
fn scrubbed(error: serde_json::Error) -> Error {
    let message = error.to_string();
    match (message.find('"'), message.rfind('"')) {
        (Some(start), Some(end)) => {
            Error::invalid([&message[..start], &message[end + 1..]].concat())
        }
        _ => Error::invalid(message),
    }
}

/// Takes the attachment that `index` stands for, if it is an index.
fn attachment(index: &Value) -> Option<Attachment> {
    let index = usize::try_from(index.as_u64()?).ok()?;
    ATTACHMENTS.with_borrow_mut(|attachments| attachments.get_mut(index)?.take())
}

/// An embedding: an array of numbers, or an attachment.
#[derive(Clone)]
pub struct Vector(pub Vec<f32>);

impl From<Vector> for Vec<f32> {
    fn from(vector: Vector) -> Self {
        vector.0
    }
}

impl<'de> Deserialize<'de> for Vector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        match attachment(&json) {
            Some(Attachment::Vector(vector)) => Ok(Self(vector)),
            _ => Vec::deserialize(json).map(Self).map_err(D::Error::custom),
        }
    }
}

/// Bytes: Base64, or an attachment.
#[derive(Clone)]
pub struct Bytes(pub Vec<u8>);

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        let bytes = match attachment(&json) {
            Some(Attachment::Bytes(bytes)) => Some(bytes),
            _ => json.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()),
        };
        bytes.map(Self).ok_or_else(|| D::Error::custom("bytes are written in Base64"))
    }
}

/// A path or a bucket's address: a string, or an attachment, which need not be UTF-8.
#[derive(Clone, Default)]
pub struct FilePath(pub PathBuf);

impl<'de> Deserialize<'de> for FilePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        match attachment(&json) {
            Some(Attachment::Path(path)) => Ok(Self(path)),
            _ => PathBuf::deserialize(json).map(Self).map_err(D::Error::custom),
        }
    }
}

/// A length of time, written as a number of seconds.
#[derive(Clone, Copy, Default)]
pub struct Seconds(pub Duration);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let seconds = f64::deserialize(deserializer)?;
        Duration::try_from_secs_f64(seconds).map(Self).map_err(D::Error::custom)
    }
}
