//! The options for opening a store.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use mnemolog_inference::{ChatModel, Embedder, Reranker, TokenCounter};

use super::Store;
use crate::base::{Config, EmbedderChoice, Result};
use crate::storage::location;

/// Options for opening a [`Store`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let store = mnemolog::Store::builder().no_embedder().cache_bytes(64 << 20).open(&folder)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    pub(super) config: Config,
}

impl Builder {
    /// Embeds with this model. Opening fails if the store's vectors come from another.
    pub fn embedder(mut self, embedder: impl Embedder + 'static) -> Self {
        self.config.embedder = Some(Arc::new(embedder));
        self.config.choice = EmbedderChoice::Explicit;
        self
    }

    /// Makes this the store's model, whatever it was. Words find everything at once, and the
    /// compaction thread or [`Store::upkeep`] makes the vectors anew.
    pub fn switch_embedder(self, embedder: impl Embedder + 'static) -> Self {
        let mut builder = self.embedder(embedder);
        builder.config.choice = EmbedderChoice::Switch;
        builder
    }

    /// Embeds with this model if it is the store's, or the store has none yet. Otherwise it
    /// warns, and searches by words alone. The built-in model is used in this way.
    pub fn default_embedder(self, embedder: impl Embedder + 'static) -> Self {
        let mut builder = self.embedder(embedder);
        builder.config.choice = EmbedderChoice::Default;
        builder
    }

    /// Loads no model. Recall goes by words, and by any vectors that the caller supplies.
    pub fn no_embedder(mut self) -> Self {
        self.config.embedder = None;
        self.config.choice = EmbedderChoice::Default;
        self
    }

    /// Whether to use the embedder's [quick vectors](Embedder::approximate) if it has them, as by
    /// default. The built-in model then embeds from a table, in microseconds. With `false`, every
    /// write and query runs its transformer, which takes milliseconds.
    pub fn approximate_vectors(mut self, approximate: bool) -> Self {
        self.config.approximate = approximate;
        self
    }

    /// Lets writes return without calling the embedder. Words find them at once, and meaning does
    /// when the compaction thread or [`Store::upkeep`] has made their vectors. It is off by
    /// default, and changes nothing where vectors are quick.
    pub fn defer_embedding(mut self, defer: bool) -> Self {
        self.config.defer_embedding = defer;
        self
    }

    /// Whether a call waits for the embedder's download, as it does by default. If not, it goes
    /// on with words alone while the compaction thread fetches the model.
    pub fn wait_for_model(mut self, wait: bool) -> Self {
        self.config.wait_for_model = wait;
        self
    }

    /// Consolidates with this chat model too. There is none by default.
    pub fn chat_model(mut self, model: impl ChatModel + 'static) -> Self {
        self.config.chat = Some(Arc::new(model));
        self
    }

    /// Lets recall rerank its best hits with this model.
    pub fn reranker(mut self, reranker: impl Reranker + 'static) -> Self {
        self.config.reranker = Some(Arc::new(reranker));
        self
    }

    /// Measures a context's budget with this counter, in place of tiktoken's `o200k_base`.
    pub fn token_counter(mut self, counter: impl TokenCounter + 'static) -> Self {
        self.config.counter = Some(Arc::new(counter));
        self.config.counts_by_line = false;
        self
    }

    /// Hears of what does not fail a call: a model that cannot be had, a torn write that was cut,
    /// a background job that failed. Each also goes to `tracing`. It must not call the store.
    pub fn on_warning(mut self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.config.on_warning = Some(Arc::new(handler));
        self
    }

    /// Whether to run the compaction thread, as by default. Without it, call [`Store::upkeep`],
    /// or leave the work to another process.
    pub fn background(mut self, background: bool) -> Self {
        self.config.background = background;
        self
    }

    /// Caps the memory that open users' views take; 256 MiB by default. The pages of mapped index
    /// files do not count, since the operating system can take them back; on Windows, which maps
    /// none, index files do. The user last called stays open even if they alone take more.
    pub fn cache_bytes(mut self, bytes: usize) -> Self {
        self.config.cache_bytes = bytes;
        self
    }

    /// How long to wait for another writer of the same user; 30 seconds by default. It bounds each
    /// waiting thread, however many there are.
    pub fn lock_timeout(mut self, timeout: Duration) -> Self {
        self.config.lock_timeout = timeout;
        self
    }

    /// Lets this process's writes return before they reach the disk. It is off by default.
    ///
    /// Other processes still see each write at once, and a killed process loses nothing. A power
    /// cut or a crash of the operating system may take each user's last writes, usually those of a
    /// second, but does not damage the store. Erasure stays durable, and [`Store::flush`] makes
    /// all writes so. In a bucket this changes nothing.
    pub fn relaxed_durability(mut self, relaxed: bool) -> Self {
        self.config.relaxed_durability = relaxed;
        self
    }

    /// Opens without changing a byte, which works on a read-only folder. Writes are refused.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.config.log.read_only = read_only;
        self
    }

    /// Whether to make the store if there is none, as by default. If not, that is `NotFound`.
    pub fn create(mut self, create: bool) -> Self {
        self.config.log.create = create;
        self
    }

    /// Says how to reach every `s3://` location that this builder is given: the store, a keyring,
    /// a backup.
    #[cfg(feature = "s3")]
    pub fn object_storage(mut self, object_storage: crate::base::ObjectStorage) -> Self {
        self.config.object_storage = object_storage;
        self
    }

    /// Supplies the clock, randomness, file system and segment size.
    #[cfg(feature = "simulation")]
    #[doc(hidden)]
    pub fn simulate(mut self, log: mnemolog_wal::Options) -> Self {
        self.config.log = log;
        self.config.simulated = true;
        self
    }

    /// Opens the store in this folder, or with the `s3` feature at `s3://bucket/prefix`.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Store> {
        Store::start(location::resolve_config(self.config, path.as_ref())?)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("embedder", &self.config.embedder.as_ref().map(|embedder| embedder.name()))
            .field("background", &self.config.background)
            .field("read_only", &self.config.log.read_only)
            .finish_non_exhaustive()
    }
}
