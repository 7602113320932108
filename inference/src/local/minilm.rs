//! The built-in embedding model: which files it is, and how it comes to be loaded.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::embedder::OUTPUTS;
use super::hub::{Hub, PinnedFile, Progress, Snapshot};
use super::transformer::Transformer;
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

const TOKENIZER: PinnedFile = PinnedFile {
    path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    git_blob: Some("c17ed520ed8438736732a54957a69306b8822215"),
};

const SNAPSHOT: Snapshot = Snapshot {
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    files: &[TOKENIZER, GRAPH],
};

/// How long a failure is repeated without another try, so that no call waits on a dead network.
const PAUSE: Duration = Duration::from_secs(30);

/// One copy serves every store in the process, and its children.
static LOADED: OnceLock<Transformer> = OnceLock::new();
static LOADING: PerProcess<Mutex<()>> = PerProcess::new();

pub(super) struct MiniLm {
    hub: Hub,
    failure: Mutex<Option<(Instant, ModelError)>>,
}

impl MiniLm {
    pub fn from_env() -> Self {
        Self { hub: Hub::from_env(SNAPSHOT), failure: Mutex::new(None) }
    }

    /// Whether [`get`](Self::get) needs no download.
    pub fn is_at_hand(&self) -> bool {
        LOADED.get().is_some() || self.hub.is_cached()
    }

    pub fn get(&self, progress: &Progress) -> Result<&'static Transformer, ModelError> {
        if let Some(model) = LOADED.get() {
            return Ok(model);
        }
        let loading = LOADING.get_or_init(Mutex::default);
        let _alone = loading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(model) = LOADED.get() {
            return Ok(model);
        }
        let failure = || self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((when, error)) = failure().clone()
            && let Some(wait) = PAUSE.checked_sub(when.elapsed())
        {
            return Err(error.with_retry_after(wait));
        }
        match self.load(progress) {
            Ok(model) => Ok(LOADED.get_or_init(|| model)),
            Err(cause) => {
                let error = ModelError::transient(format!("cannot load {NAME}: {cause}"))
                    .with_source(cause);
                *failure() = Some((Instant::now(), error.clone()));
                Err(error.with_retry_after(PAUSE))
            }
        }
    }

    fn load(&self, progress: &Progress) -> Result<Transformer, ModelError> {
        let parse = || {
            let (graph, tokenizer) = (self.hub.path(&GRAPH), self.hub.path(&TOKENIZER));
            Transformer::load(&graph, &tokenizer, MAX_TOKENS, &OUTPUTS)
        };
        if self.hub.is_cached() {
            // A damaged weight would spoil every vector silently. Checking meanwhile hides the cost.
            let (model, intact) = std::thread::scope(|scope| {
                let check =
                    std::thread::Builder::new().spawn_scoped(scope, || self.hub.is_intact());
                (parse(), check.is_ok_and(|check| check.join().unwrap_or(false)))
            });
            if intact {
                return model;
            }
        }
        self.hub.fetch(progress)?;
        parse()
    }
}
