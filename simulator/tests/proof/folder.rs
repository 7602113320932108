//! A store in a real folder, and a search of all its bytes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mnemolog::wal::Options;
use mnemolog::{Builder, Memory, Store, User};
use mnemolog_simulator::{Word, WordEmbedder};

/// No thread, and segments so short that a few writes seal one.
pub fn small_segments() -> Builder {
    let log = Options { segment_bytes: 1500, ..Options::default() };
    Store::builder().simulate(log).background(false).embedder(WordEmbedder)
}

pub fn all_of(user: &User) -> Vec<Memory> {
    user.export().collect::<Result<_, _>>().unwrap()
}

/// Every file's path and contents. One that goes while this reads is left out.
pub struct Files(Vec<(PathBuf, Vec<u8>)>);

impl Files {
    pub fn of(folder: &Path) -> Self {
        let mut files = Vec::new();
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            match fs::read(&path) {
                Ok(bytes) => files.push((path, bytes)),
                Err(_) => files.extend(Self::of(&path).0),
            }
        }
        Self(files)
    }

    /// The extensions of the files whose path or contents hold these bytes.
    pub fn holding(&self, needle: impl AsRef<[u8]>) -> Vec<String> {
        let finder = memchr::memmem::Finder::new(&needle);
        let holders = self.0.iter().filter(|(path, bytes)| {
            finder.find(bytes).or(finder.find(path.as_os_str().as_encoded_bytes())).is_some()
        });
        holders.map(|(it, _)| it.extension().unwrap_or_default().display().to_string()).collect()
    }

    /// Each form in which a file holds the word or its vector, as in "word in log".
    pub fn traces_of(&self, word: Word) -> Vec<String> {
        let found = word.traces().into_iter().flat_map(|(form, bytes)| {
            self.holding(bytes).into_iter().map(move |extension| format!("{form} in {extension}"))
        });
        found.collect()
    }
}

#[track_caller]
pub fn assert_gone(folder: &Path, word: Word) {
    assert_eq!(Files::of(folder).traces_of(word), [""; 0], "{word:?} was erased");
}

/// Waits for what another thread or process should soon bring about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about");
        std::thread::sleep(Duration::from_millis(2));
    }
}
