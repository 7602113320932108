//! Options for a store in a bucket.

use std::fmt;
use std::time::Duration;

use mnemolog_wal::{Service, Tuning};

/// How this process reaches and uses `s3://` locations. What is not set here comes from the usual
/// `AWS_*` variables.
#[derive(Clone, Default)]
#[must_use]
pub struct ObjectStorage {
    service: Service,
    session_token: Option<String>,
    pub(crate) tuning: Tuning,
}

impl ObjectStorage {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The URL of an S3-compatible service. One that starts with `http://` is used without TLS.
    pub fn endpoint(mut self, url: impl Into<String>) -> Self {
        self.service.endpoint = Some(url.into());
        self
    }

    /// The bucket's region.
    pub fn region(mut self, region: impl Into<String>) -> Self {
        self.service.region = Some(region.into());
        self
    }

    /// An access key.
    pub fn credentials(mut self, id: impl Into<String>, secret: impl Into<String>) -> Self {
        self.service.credentials = Some((id.into(), secret.into(), None));
        self
    }

    /// The token that goes with temporary [`credentials`](Self::credentials).
    pub fn session_token(self, token: impl Into<String>) -> Self {
        Self { session_token: Some(token.into()), ..self }
    }

    /// Lets a read miss what other workers wrote, or erased, within this time, and so make no
    /// request. It is zero by default. A worker always sees its own writes.
    pub fn staleness(mut self, staleness: Duration) -> Self {
        self.tuning.staleness = staleness;
        self
    }

    /// Caps the memory for copies of objects; 256 MiB by default. It comes on top of
    /// [`Builder::cache_bytes`](crate::Builder::cache_bytes).
    pub fn cache_bytes(mut self, bytes: usize) -> Self {
        self.tuning.cache_bytes = bytes;
        self
    }

    /// How long after a write other workers check that its background work was done; five minutes by
    /// default. A user's first write in each such period costs one more request.
    pub fn handover(mut self, after: Duration) -> Self {
        self.tuning.handover = after;
        self
    }

    pub(crate) fn service(&self) -> Service {
        let with_token = |(id, secret, _)| (id, secret, self.session_token.clone());
        Service {
            credentials: self.service.credentials.clone().map(with_token),
            ..self.service.clone()
        }
    }
}

impl fmt::Debug for ObjectStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObjectStorage")
            .field("endpoint", &self.service.endpoint)
            .field("tuning", &self.tuning)
            .finish_non_exhaustive()
    }
}
