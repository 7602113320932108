//! The options for opening a store, as `src/options.ts` sends them.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use mnemolog::{Builder, Key, KeyStore, ObjectStorage, Store};
use mnemolog_calls::{Error, Result, Seconds};
use serde::Deserialize;
use serde_json::json;

use crate::listener::{Callback, Listener};
use crate::models::Models;

/// Calls a builder's method with each of these fields that was given.
macro_rules! apply {
    ($given:expr => $builder:expr; $($name:ident),+) => {{
        let mut builder = $builder;
        $(if let Some(value) = $given.$name {
            builder = builder.$name(value);
        })+
        builder
    }};
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Options {
    models: Models,
    background: Option<bool>,
    read_only: Option<bool>,
    create: Option<bool>,
    wait_for_model: Option<bool>,
    approximate_vectors: Option<bool>,
    defer_embedding: Option<bool>,
    cache_bytes: Option<usize>,
    lock_timeout: Option<Seconds>,
    relaxed_durability: Option<bool>,
    on_warning: Option<u32>,
    keyring: Option<PathBuf>,
    #[serde(default)]
    master_keys: Vec<String>,
    key_store: Option<u32>,
    object_storage: Option<Bucket>,
}

impl Options {
    pub fn builder(self, listener: &Arc<Listener>) -> Result<Builder> {
        let callback = |number: u32| Callback { listener: Arc::clone(listener), number };
        let mut builder = apply!(self => Store::builder(); background, read_only, create,
            wait_for_model, approximate_vectors, defer_embedding, relaxed_durability, cache_bytes);
        builder = self.models.install(builder, &callback)?;
        if let Some(timeout) = self.lock_timeout {
            builder = builder.lock_timeout(timeout.0);
        }
        if let Some(handler) = self.on_warning.map(&callback) {
            builder = builder.on_warning(move |message: &str| handler.notify(json!([message])));
        }
        if let Some(bucket) = self.object_storage {
            builder = builder.object_storage(bucket.storage()?);
        }
        let masters = self.master_keys.iter().map(|text| key(text));
        let mut masters = masters.collect::<Result<Vec<Key>>>()?.into_iter();
        match (self.keyring, masters.next(), self.key_store) {
            (None, None, None) => Ok(builder),
            (Some(place), Some(master), None) => {
                Ok(masters.fold(builder.keyring(place, master), Builder::other_master_key))
            }
            (None, None, Some(service)) => Ok(builder.key_store(Service(callback(service)))),
            _ => Err(Error::invalid("give a keyring with its masterKey, or else a keyStore")),
        }
    }
}

pub fn key(text: &str) -> Result<Key> {
    text.parse::<Key>().map_err(|error| Error::invalid(error.to_string()))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Bucket {
    endpoint: Option<String>,
    region: Option<String>,
    access_key_id: Option<String>,
    secret_access_key: Option<String>,
    session_token: Option<String>,
    cache_bytes: Option<usize>,
    staleness: Option<Seconds>,
    handover: Option<Seconds>,
}

impl Bucket {
    fn storage(self) -> Result<ObjectStorage> {
        let mut storage =
            apply!(self => ObjectStorage::new(); endpoint, region, session_token, cache_bytes);
        if let Some(staleness) = self.staleness {
            storage = storage.staleness(staleness.0);
        }
        if let Some(handover) = self.handover {
            storage = storage.handover(handover.0);
        }
        match (self.access_key_id, self.secret_access_key) {
            (Some(id), Some(secret)) => Ok(storage.credentials(id, secret)),
            (None, None) => Ok(storage),
            _ => Err(Error::invalid("accessKeyId and secretAccessKey go together")),
        }
    }
}

/// A JavaScript object that keeps keys. It answers with a key's text, or with an empty one.
struct Service(Callback);

impl Service {
    fn call(&self, method: &str, id: &str) -> io::Result<Option<Key>> {
        let text = self.0.ask(json!([method, id])).map_err(io::Error::other)?.text;
        let found = (!text.is_empty()).then(|| key(&text)).transpose();
        found.map_err(|error| io::Error::other(error.to_string()))
    }
}

impl KeyStore for Service {
    fn create(&self, id: &str) -> io::Result<Key> {
        self.call("create", id)?.ok_or_else(|| io::Error::other("create returned no key"))
    }

    fn get(&self, id: &str) -> io::Result<Option<Key>> {
        self.call("get", id)
    }

    fn destroy(&self, id: &str) -> io::Result<()> {
        self.call("destroy", id).map(drop)
    }
}
