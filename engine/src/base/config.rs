//! How this process opens a store. The public `Builder` fills it in, and none of it is saved.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mnemolog_inference::{ChatModel, Embedder, Reranker, TokenCounter};
use mnemolog_wal as wal;

type WarningHandler = Arc<dyn Fn(&str) + Send + Sync>;

/// What to do if the store's vectors come from another model than this process's embedder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EmbedderChoice {
    /// Skip the embedder, with a warning. The caller did not ask for it.
    Default,
    /// Refuse to open the store. The caller asked for this embedder.
    Explicit,
    /// Make the embedder the store's, and embed everything again.
    Switch,
}

#[derive(Clone)]
pub(crate) struct Config {
    pub path: PathBuf,
    pub embedder: Option<Arc<dyn Embedder>>,
    pub choice: EmbedderChoice,
    /// Whether to use the embedder's quick, approximate vectors, if it has them.
    pub approximate: bool,
    /// Whether writes leave a slow embedder to the background.
    pub defer_embedding: bool,
    pub wait_for_model: bool,
    pub chat: Option<Arc<dyn ChatModel>>,
    pub reranker: Option<Arc<dyn Reranker>>,
    pub counter: Option<Arc<dyn TokenCounter>>,
    /// Whether the counter is known to give a text the sum of its lines.
    pub counts_by_line: bool,
    pub on_warning: Option<WarningHandler>,
    pub background: bool,
    pub cache_bytes: usize,
    pub lock_timeout: Duration,
    pub relaxed_durability: bool,
    pub log: wal::Options,
    /// Whether the file system is a simulated one, in which sled cannot be used.
    pub simulated: bool,
    #[cfg(feature = "encryption")]
    pub keys: KeyConfig,
    #[cfg(feature = "s3")]
    pub object_storage: super::ObjectStorage,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            embedder: default_embedder(),
            choice: EmbedderChoice::Default,
            approximate: true,
            defer_embedding: false,
            wait_for_model: true,
            chat: None,
            reranker: None,
            counter: default_counter(),
            counts_by_line: true,
            on_warning: None,
            background: true,
            cache_bytes: 256 << 20,
            lock_timeout: Duration::from_secs(30),
            relaxed_durability: false,
            log: wal::Options { create: true, ..wal::Options::default() },
            simulated: false,
            #[cfg(feature = "encryption")]
            keys: Default::default(),
            #[cfg(feature = "s3")]
            object_storage: Default::default(),
        }
    }
}

/// Where an encrypted store's keys come from.
#[cfg(feature = "encryption")]
#[derive(Clone, Default)]
pub(crate) struct KeyConfig {
    pub source: Option<KeySource>,
    /// Master keys that are accepted besides the keyring's own, during a rotation.
    pub other_masters: Vec<wal::Key>,
}

#[cfg(feature = "encryption")]
#[derive(Clone)]
pub(crate) enum KeySource {
    Keyring(PathBuf, wal::Key),
    Service(Arc<dyn wal::KeyStore>),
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
