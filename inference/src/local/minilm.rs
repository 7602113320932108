//! The built-in embedding model: which files it is, and how it comes to be loaded.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::embedder::OUTPUTS;
use super::hub::{Hub, PinnedFile, Progress, Snapshot};
use super::transformer::{Transformer, unusable};
use super::wordpiece::WordPiece;
use crate::ModelError;
use crate::per_process::PerProcess;

pub(super) const NAME: &str = "all-MiniLM-L6-v2";
pub(super) const DIMENSIONS: usize = 384;
pub(super) const MAX_TOKENS: usize = 256;

/// Full precision, because the quantized graph's vectors change with the rest of the batch.
pub(super) const GRAPH: PinnedFile = PinnedFile {
    path: "onnx/model.onnx",
    size: 90_387_606,
    sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    git_blob: None,
};

pub(super) const TOKENIZER: PinnedFile = PinnedFile {
    path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    git_blob: Some("c17ed520ed8438736732a54957a69306b8822215"),
};

/// How long a failure is repeated without another try, so that no call waits on a dead network.
const PAUSE: Duration = Duration::from_secs(30);

static VOCABULARY: Loaded<WordPiece> = Loaded::new();
static TRANSFORMER: Loaded<Transformer> = Loaded::new();

/// The model's two parts load and fail apart, so that the token table never waits for the graph.
pub(super) struct MiniLm {
    vocabulary: Part<WordPiece>,
    transformer: Part<Transformer>,
}

struct Part<T: 'static> {
    hub: Hub,
    loaded: &'static Loaded<T>,
    failure: Mutex<Option<(Instant, ModelError)>>,
}

/// One copy serves every store in the process, and its children.
struct Loaded<T> {
    value: OnceLock<T>,
    loading: PerProcess<Mutex<()>>,
}

impl MiniLm {
    pub fn from_env() -> Self {
        Self {
            vocabulary: Part::new(&[TOKENIZER], &VOCABULARY),
            transformer: Part::new(&[TOKENIZER, GRAPH], &TRANSFORMER),
        }
    }

    /// Whether [`vocabulary`](Self::vocabulary) needs no download.
    pub fn has_vocabulary(&self) -> bool {
        self.vocabulary.needs_no_download()
    }

    /// Whether [`transformer`](Self::transformer) needs no download.
    pub fn has_transformer(&self) -> bool {
        self.transformer.needs_no_download()
    }

    pub fn vocabulary(&self, progress: &Progress) -> Result<&'static WordPiece, ModelError> {
        self.vocabulary.get(|hub| {
            let path = hub.path(&TOKENIZER);
            let json = match TOKENIZER.read(&path) {
                Some(json) => json,
                None => {
                    hub.fetch(progress)?;
                    TOKENIZER.read(&path).ok_or_else(|| unusable(&path, "it cannot be read"))?
                }
            };
            Ok(WordPiece::new(json))
        })
    }

    pub fn transformer(&self, progress: &Progress) -> Result<&'static Transformer, ModelError> {
        self.transformer.get(|hub| load_transformer(hub, progress))
    }
}

impl<T> Loaded<T> {
    const fn new() -> Self {
        Self { value: OnceLock::new(), loading: PerProcess::new() }
    }
}

impl<T> Part<T> {
    fn new(files: &'static [PinnedFile], loaded: &'static Loaded<T>) -> Self {
        let hub = Hub::from_env(Snapshot {
            repository: "Xenova/all-MiniLM-L6-v2",
            revision: "751bff37182d3f1213fa05d7196b954e230abad9",
            files,
        });
        Self { hub, loaded, failure: Mutex::new(None) }
    }

    fn needs_no_download(&self) -> bool {
        self.loaded.value.get().is_some() || self.hub.is_cached()
    }

    fn get(
        &self,
        load: impl FnOnce(&Hub) -> Result<T, ModelError>,
    ) -> Result<&'static T, ModelError> {
        let Loaded { value, loading } = self.loaded;
        if let Some(value) = value.get() {
            return Ok(value);
        }
        let loading = loading.get_or_init(Mutex::default);
        let _alone = loading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = value.get() {
            return Ok(value);
        }
        let failure = || self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((when, error)) = failure().clone()
            && let Some(wait) = PAUSE.checked_sub(when.elapsed())
        {
            return Err(error.with_retry_after(wait));
        }
        match load(&self.hub) {
            Ok(loaded) => Ok(value.get_or_init(|| loaded)),
            Err(cause) => {
                let error = ModelError::transient(format!("cannot load {NAME}: {cause}"))
                    .with_source(cause);
                *failure() = Some((Instant::now(), error.clone()));
                Err(error.with_retry_after(PAUSE))
            }
        }
    }
}

fn load_transformer(hub: &Hub, progress: &Progress) -> Result<Transformer, ModelError> {
    let parse =
        || Transformer::load(&hub.path(&GRAPH), &hub.path(&TOKENIZER), MAX_TOKENS, &OUTPUTS);
    if hub.is_cached() {
        // A damaged weight would spoil every vector silently. Checking meanwhile hides the cost.
        let (model, intact) = std::thread::scope(|scope| {
            let check = std::thread::Builder::new().spawn_scoped(scope, || hub.is_intact());
            (parse(), check.is_ok_and(|check| check.join().unwrap_or(false)))
        });
        if intact {
            return model;
        }
    }
    hub.fetch(progress)?;
    parse()
}
