//! A store in a temporary folder, and ways to look into it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use mnemolog::models::LocalEmbedder;
use mnemolog::{Builder, Listing, Query, Store, Timestamp, User};
use tempfile::TempDir;

pub struct World {
    pub store: Store,
    warnings: Arc<Mutex<Vec<String>>>,
    folder: TempDir,
}

/// No thread and no model, so that a test says when each thing happens.
pub fn quiet() -> Builder {
    Store::builder().background(false).no_embedder()
}

/// The real model, loaded once for all tests.
pub fn minilm() -> Arc<LocalEmbedder> {
    static MODEL: LazyLock<Arc<LocalEmbedder>> = LazyLock::new(|| LocalEmbedder::minilm().into());
    Arc::clone(&MODEL)
}

impl World {
    pub fn new() -> Self {
        Self::with(quiet())
    }

    pub fn with(options: Builder) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let warnings = Arc::default();
        let store = listening(options, &warnings).open(folder.path().join("store")).unwrap();
        Self { store, warnings, folder }
    }

    pub fn user(&self, id: &str) -> User {
        self.store.user(id).unwrap()
    }

    /// Another handle on the same folder, which shares no memory with the first.
    pub fn open(&self, options: Builder) -> Store {
        listening(options, &self.warnings).open(self.path()).unwrap()
    }

    pub fn path(&self) -> PathBuf {
        self.beside("store")
    }

    /// A path outside the store, which goes when the world does.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn warnings(&self) -> String {
        self.warnings.lock().unwrap().join("\n")
    }

    /// The users' files with this extension, in order.
    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        let mut files = files_in(&self.path().join("partitions"));
        files.retain(|file| file.extension().is_some_and(|it| it == extension));
        files
    }

    pub fn any_file_contains(&self, text: &str) -> bool {
        any_file_contains(&self.path(), text)
    }
}

fn listening(options: Builder, warnings: &Arc<Mutex<Vec<String>>>) -> Builder {
    let warnings = Arc::clone(warnings);
    options.on_warning(move |warning| warnings.lock().unwrap().push(warning.into()))
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() { files.extend(files_in(&path)) } else { files.push(path) }
    }
    files.sort();
    files
}

/// Whether any file holds the text, in any letter case.
pub fn any_file_contains(folder: &Path, text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    files_in(folder)
        .iter()
        .filter_map(|file| fs::read(file).ok())
        .any(|bytes| String::from_utf8_lossy(&bytes.to_ascii_lowercase()).contains(&text))
}

/// Changes the first byte of this text where a file holds it.
pub fn damage(file: &Path, text: &str) {
    let mut bytes = fs::read(file).unwrap();
    let place = bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap();
    bytes[place] ^= 1;
    fs::write(file, bytes).unwrap();
}

/// Waits for what another thread should soon bring about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(90), "it never came about");
        std::thread::sleep(Duration::from_millis(25));
    }
}

pub fn time(text: &str) -> Timestamp {
    mnemolog::parse_time(text).unwrap()
}

pub fn recalled(user: &User, query: impl Into<Query>) -> Vec<String> {
    user.recall(query).unwrap().into_iter().map(|hit| hit.memory.text).collect()
}

pub fn listed(user: &User, listing: Listing) -> Vec<String> {
    user.episodes(listing).unwrap().into_iter().map(|memory| memory.text).collect()
}

/// Writes enough to seal the segment that is open, so that what is in it goes into an index file.
pub fn fill_segment(user: &User) {
    let padding = mnemolog::Episode::tool("padding").metadata("blank", " ".repeat(60_000));
    user.remember_all(vec![padding.clone(); 72]).unwrap();
    user.remember(padding).unwrap();
}
