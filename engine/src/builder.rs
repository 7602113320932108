//! How this process opens a store. Nothing here is saved in it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mnemolog_inference::{ChatModel, Embedder, Reranker, TokenCounter};
use mnemolog_wal as wal;

use crate::{Result, Store};

pub(crate) type WarningHandler = Arc<dyn Fn(&str) + Send + Sync>;

/// How an embedder came to be this process's, which decides what a mismatch with the store means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    /// Nobody asked for it, so it stands aside.
    Default,
    /// The caller asked for it, so a mismatch is an error.
    Explicit,
    /// The caller asked the store to change to it.
    Switch,
}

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
    pub(crate) path: PathBuf,
    pub(crate) embedder: Option<Arc<dyn Embedder>>,
    pub(crate) choice: Choice,
    pub(crate) wait_for_model: bool,
    pub(crate) chat: Option<Arc<dyn ChatModel>>,
    pub(crate) reranker: Option<Arc<dyn Reranker>>,
    pub(crate) counter: Option<Arc<dyn TokenCounter>>,
    /// Whether the counter is known to give a text the sum of its lines.
    pub(crate) counts_by_line: bool,
    pub(crate) on_warning: Option<WarningHandler>,
    pub(crate) background: bool,
    pub(crate) cache_bytes: usize,
    pub(crate) lock_timeout: Duration,
    pub(crate) log: wal::Options,
    pub(crate) simulated: bool,
    #[cfg(feature = "encryption")]
    pub(crate) keys: crate::encryption::Keys,
    #[cfg(feature = "s3")]
    pub(crate) object_storage: crate::ObjectStorage,
}

impl Builder {
    pub(crate) fn new() -> Self {
        Self {
            path: PathBuf::new(),
            embedder: default_embedder(),
            choice: Choice::Default,
            wait_for_model: true,
            chat: None,
            reranker: None,
            counter: default_counter(),
            counts_by_line: true,
            on_warning: None,
            background: true,
            cache_bytes: 256 << 20,
            lock_timeout: Duration::from_secs(30),
            log: wal::Options { create: true, ..wal::Options::default() },
            simulated: false,
            #[cfg(feature = "encryption")]
            keys: Default::default(),
            #[cfg(feature = "s3")]
            object_storage: Default::default(),
        }
    }

    /// Embeds with this model. Opening fails if the store's vectors come from another.
    pub fn embedder(self, embedder: impl Embedder + 'static) -> Self {
        Self { embedder: Some(Arc::new(embedder)), choice: Choice::Explicit, ..self }
    }

    /// Makes this the store's model, whatever it was. Words find everything at once, and the
    /// compaction thread or [`Store::upkeep`] makes the vectors anew.
    pub fn switch_embedder(self, embedder: impl Embedder + 'static) -> Self {
        Self { choice: Choice::Switch, ..self.embedder(embedder) }
    }

    /// Embeds with this model if it is the store's, or the store has none yet. Otherwise it
    /// warns, and searches by words alone. The built-in model is used in this way.
    pub fn default_embedder(self, embedder: impl Embedder + 'static) -> Self {
        Self { choice: Choice::Default, ..self.embedder(embedder) }
    }

    /// Loads no model. Recall goes by words, and by any vectors that the caller supplies.
    pub fn no_embedder(self) -> Self {
        Self { embedder: None, choice: Choice::Default, ..self }
    }

    /// Whether a call waits for the embedder's download, as it does by default. If not, it goes
    /// on with words alone while the compaction thread fetches the model.
    pub fn wait_for_model(self, wait: bool) -> Self {
        Self { wait_for_model: wait, ..self }
    }

    /// Consolidates with this chat model too. There is none by default.
    pub fn chat_model(self, model: impl ChatModel + 'static) -> Self {
        Self { chat: Some(Arc::new(model)), ..self }
    }

    /// Lets recall rerank its best hits with this model.
    pub fn reranker(self, reranker: impl Reranker + 'static) -> Self {
        Self { reranker: Some(Arc::new(reranker)), ..self }
    }

    /// Measures a context's budget with this counter, in place of tiktoken's `o200k_base`.
    pub fn token_counter(self, counter: impl TokenCounter + 'static) -> Self {
        Self { counter: Some(Arc::new(counter)), counts_by_line: false, ..self }
    }

    /// Hears of what does not fail a call: a model that cannot be had, a torn write that was cut,
    /// a background job that failed. Each also goes to `tracing`. It must not call the store.
    pub fn on_warning(self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_warning: Some(Arc::new(handler)), ..self }
    }

    /// Whether to run the compaction thread, as by default. Without it, call [`Store::upkeep`],
    /// or leave the work to another process.
    pub fn background(self, background: bool) -> Self {
        Self { background, ..self }
    }

    /// Caps the memory that open users' views take; 256 MiB by default. The user last called
    /// stays open even if they alone take more.
    pub fn cache_bytes(self, bytes: usize) -> Self {
        Self { cache_bytes: bytes, ..self }
    }

    /// How long to wait for another writer of the same user; 30 seconds by default.
    pub fn lock_timeout(self, timeout: Duration) -> Self {
        Self { lock_timeout: timeout, ..self }
    }

    /// Opens without changing a byte, which works on a read-only folder. Writes are refused.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.log.read_only = read_only;
        self
    }

    /// Whether to make the store if there is none, as by default. If not, that is `NotFound`.
    pub fn create(mut self, create: bool) -> Self {
        self.log.create = create;
        self
    }

    /// Supplies the clock, randomness, file system and segment size.
    #[cfg(feature = "simulation")]
    #[doc(hidden)]
    pub fn simulate(self, log: wal::Options) -> Self {
        Self { log, simulated: true, ..self }
    }

    /// Opens the store in this folder, or with the `s3` feature at `s3://bucket/prefix`.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Store> {
        Store::start(self.at(path.as_ref())?)
    }

    pub(crate) fn at(mut self, path: &Path) -> Result<Self> {
        self.path = crate::location::resolve(path, &self)?;
        #[cfg(feature = "encryption")]
        return self.resolve_keys();
        #[cfg(not(feature = "encryption"))]
        Ok(self)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("embedder", &self.embedder.as_ref().map(|embedder| embedder.name()))
            .field("background", &self.background)
            .field("read_only", &self.log.read_only)
            .finish_non_exhaustive()
    }
}

fn default_embedder() -> Option<Arc<dyn Embedder>> {
    #[cfg(feature = "model")]
    return Some(Arc::new(mnemolog_inference::LocalEmbedder::minilm()));
    #[cfg(not(feature = "model"))]
    None
}

fn default_counter() -> Option<Arc<dyn TokenCounter>> {
    #[cfg(feature = "tiktoken")]
    return Some(Arc::new(mnemolog_inference::Tiktoken::default()));
    #[cfg(not(feature = "tiktoken"))]
    None
}
