//! Places to keep a store in, and shorthand for driving one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mnemolog_wal::{
    Backend, Error, Head, Links, Lock, Options, PartitionId, PendingRecord, Record, Result, Seq,
    SimClock, SimFs, SimRandom,
};

pub const WAIT: Duration = Duration::from_secs(30);

/// Small enough that a few commits fill a segment.
pub const SEGMENT: u32 = 512;

pub type Store = Arc<dyn Backend>;

/// Somewhere that one store can be opened any number of times.
pub trait Place: Sized + Sync {
    /// A new and empty one.
    fn new() -> Self;
    /// Another, where this one's store can be copied to.
    fn sibling(&self) -> Self {
        Self::new()
    }
    fn open_with(&self, options: Options) -> Result<Store>;
    /// Every name and every byte that the store has written.
    fn contents(&self) -> Vec<u8>;
    /// Whether what is written can be read in `contents`.
    fn is_plain(&self) -> bool {
        true
    }

    fn open(&self) -> Store {
        self.open_with(Options { segment_bytes: SEGMENT, ..Options::default() }).unwrap()
    }

    fn holds(&self, text: &str) -> bool {
        self.contents().windows(text.len()).any(|window| window == text.as_bytes())
    }
}

pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn path(&self) -> PathBuf {
        self.0.path().join("store")
    }
}

impl Place for Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn open_with(&self, options: Options) -> Result<Store> {
        mnemolog_wal::open(&self.path(), options)
    }

    fn contents(&self) -> Vec<u8> {
        names_and_bytes(files_under(self.0.path()))
    }
}

pub fn names_and_bytes(files: BTreeMap<PathBuf, Vec<u8>>) -> Vec<u8> {
    files
        .into_iter()
        .flat_map(|(path, bytes)| [path.into_os_string().into_encoded_bytes(), bytes])
        .collect::<Vec<_>>()
        .concat()
}

pub fn files_under(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    if path.is_file() {
        return [(path.into(), std::fs::read(path).unwrap())].into();
    }
    std::fs::read_dir(path).unwrap().flat_map(|entry| files_under(&entry.unwrap().path())).collect()
}

pub fn simulated(fs: &Arc<SimFs>, seed: u64) -> Options {
    let (fs, clock, random) = (fs.for_store(), SimClock::new(), SimRandom::new(seed));
    Options { fs, clock, random, segment_bytes: SEGMENT, ..Options::default() }
}

/// Each opening of one disk needs its own seed, or ids repeat.
pub fn open_simulated(fs: &Arc<SimFs>, seed: u64) -> Result<Store> {
    mnemolog_wal::open(Path::new("/store"), simulated(fs, seed))
}

pub fn pending(text: &str) -> PendingRecord {
    PendingRecord { kind: 1, links: Links::default(), payload: text.into() }
}

pub fn tombstone(ends: &[Seq]) -> PendingRecord {
    PendingRecord {
        kind: 2,
        links: Links { ends: ends.into(), ..Links::default() },
        payload: Vec::new(),
    }
}

pub fn line(number: u32) -> String {
    format!("<line {number} of a long and rather dull conversation>")
}

/// Drives a back end as the engine does: lock, recover, change, and retry if another was first.
pub trait BackendExt {
    fn change<T>(&self, id: PartitionId, change: impl Fn(&Head) -> Result<T>) -> Result<T>;
    fn commit(&self, id: PartitionId, batch: &[PendingRecord]) -> Result<(Head, Vec<Record>)>;
    fn say(&self, id: PartitionId, text: &str) -> Seq;
    /// A partition whose records 2 to `last` hold their `line`, one a commit.
    fn with_lines(&self, name: &str, last: u32) -> PartitionId;
    fn erase(&self, id: PartitionId, records: &[Seq]) -> Result<Head>;
    fn records_at(&self, head: &Head) -> Result<Vec<Record>>;
    fn records(&self, id: PartitionId) -> Result<Vec<Record>>;
    /// Every payload but the name and the tombstones.
    fn texts(&self, id: PartitionId) -> Result<Vec<String>>;
    fn assert_intact(&self, id: PartitionId);
}

impl BackendExt for Store {
    fn change<T>(&self, id: PartitionId, change: impl Fn(&Head) -> Result<T>) -> Result<T> {
        let _guard = self.lock(Lock::Partition(id), WAIT)?;
        let mut attempts = (0..1000).map(|_| change(&self.recover(id)?));
        attempts.find(|result| !matches!(result, Err(Error::Stale))).unwrap()
    }

    fn commit(&self, id: PartitionId, batch: &[PendingRecord]) -> Result<(Head, Vec<Record>)> {
        self.change(id, |head| self.append(head, batch.into()))
    }

    fn say(&self, id: PartitionId, text: &str) -> Seq {
        self.commit(id, &[pending(text)]).unwrap().0.seq
    }

    fn with_lines(&self, name: &str, last: u32) -> PartitionId {
        let id = self.create(name).unwrap();
        (2..=last).for_each(|number| assert_eq!(self.say(id, &line(number)), Seq(number)));
        id
    }

    fn erase(&self, id: PartitionId, records: &[Seq]) -> Result<Head> {
        self.commit(id, &[tombstone(records)])?;
        self.change(id, |head| self.purge(head, records))
    }

    fn records_at(&self, head: &Head) -> Result<Vec<Record>> {
        let segments: Result<Vec<_>> =
            (1..=head.segment).map(|number| self.read(head, number, None)).collect();
        Ok(segments?.concat())
    }

    fn records(&self, id: PartitionId) -> Result<Vec<Record>> {
        self.change(id, |head| self.records_at(head))
    }

    fn texts(&self, id: PartitionId) -> Result<Vec<String>> {
        let payloads = self
            .records(id)?
            .into_iter()
            .filter(|record| record.kind == 1)
            .filter_map(|record| record.payload);
        Ok(payloads.map(|payload| String::from_utf8(payload).unwrap()).collect())
    }

    #[track_caller]
    fn assert_intact(&self, id: PartitionId) {
        let damage: Vec<_> =
            self.verify(id).unwrap().into_iter().filter(|finding| finding.damage).collect();
        assert_eq!(damage, []);
    }
}
