//! The simulated computer: a disk, a clock, and the processes that have the store open.

mod queue;
mod tap;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use memchr::memmem::Finder;
use mnemolog::stepped::SteppedThread;
use mnemolog::wal::{self, Clock, Fs, Options, SimClock, SimFs, SimRandom};
use mnemolog::{Builder, Store, Timestamp};

use self::queue::{QueueFile, QueueOfProcess};
use self::tap::{Overheard, Tapped};
use crate::{Checked, Fault, LeakyChatModel, Word, WordEmbedder, ensure};

pub const PROCESSES: usize = 3;

struct Process {
    fs: Arc<SimFs>,
    store: Option<Store>,
    thread: Option<SteppedThread>,
}

impl Process {
    fn new(disk: &Arc<SimFs>) -> Self {
        Self { fs: disk.process(), store: None, thread: None }
    }
}

pub struct Machine {
    /// Belongs to no process that does any work, and so dies only in a power cut.
    pub disk: Arc<SimFs>,
    pub clock: Arc<SimClock>,
    /// The store's folder, which a restore changes.
    pub root: PathBuf,
    segment_bytes: u32,
    pub is_encrypted: bool,
    /// Whether all processes but the last have relaxed durability.
    pub has_relaxed: bool,
    /// The store's job queue, as last flushed.
    queue: QueueFile,
    /// The secrets that the models were sent.
    pub overheard: Overheard,
    random: Arc<SimRandom>,
    processes: [Process; PROCESSES],
}

impl Machine {
    pub fn new(seed: u64, segment_bytes: u32) -> Self {
        Self::boot(SimFs::new(seed), seed, "/store".into(), segment_bytes)
    }

    /// A copy of the disk as it is, unsynced changes included, with no process running.
    pub fn fork(&self, seed: u64) -> Self {
        let fork =
            Self::boot(self.disk.snapshot(seed), seed, self.root.clone(), self.segment_bytes);
        fork.clock.set(self.clock.now());
        Self { is_encrypted: self.is_encrypted, ..fork }
    }

    fn boot(disk: Arc<SimFs>, seed: u64, root: PathBuf, segment_bytes: u32) -> Self {
        let processes = std::array::from_fn(|_| Process::new(&disk));
        let random = SimRandom::new(Rng::with_seed(seed).u64(..));
        Self {
            disk,
            clock: SimClock::new(),
            root,
            segment_bytes,
            is_encrypted: false,
            has_relaxed: false,
            queue: QueueFile::default(),
            overheard: Overheard::default(),
            random,
            processes,
        }
    }

    pub fn now(&self) -> Timestamp {
        mnemolog_events::time::from_micros(self.clock.now())
    }

    /// Only the first process has a chat model. The last has no embedder and no cache, so that
    /// others must fill in its vectors, and it loads a view whenever it turns to another user.
    pub fn builder(&self, process: usize) -> Builder {
        let builder = Store::builder().background(false).lock_timeout(Duration::ZERO);
        let mut builder = builder.token_counter(str::len).simulate(Options {
            fs: self.processes[process].fs.for_store(),
            clock: Arc::clone(&self.clock) as _,
            random: Arc::clone(&self.random) as _,
            segment_bytes: self.segment_bytes,
            ..Options::default()
        });
        if self.is_encrypted {
            builder = builder.keyring("/keys", [7; 32].into());
        }
        builder = builder.relaxed_durability(self.is_relaxed(process));
        let embedder = Tapped(WordEmbedder, self.overheard.clone());
        let chat = Tapped(LeakyChatModel, self.overheard.clone());
        match process {
            0 => builder.embedder(embedder).chat_model(chat),
            1 => builder.embedder(embedder),
            _ => builder.no_embedder().cache_bytes(0),
        }
    }

    pub fn is_relaxed(&self, process: usize) -> bool {
        self.has_relaxed && process < PROCESSES - 1
    }

    /// Syncs every log, as the threads that flush them would have.
    pub fn flush_logs(&self) -> wal::Result<()> {
        let (fs, clock) = (self.disk.process().for_store(), Arc::clone(&self.clock));
        let options = Options { fs, clock, create: false, ..Options::default() };
        let backend = match wal::open(&self.root, options) {
            Err(wal::Error::Gone) => return Ok(()),
            backend => backend?,
        };
        backend.list()?.into_iter().try_for_each(|log| backend.recover(log).map(drop))
    }

    pub fn is_open(&self, process: usize) -> bool {
        self.processes[process].store.is_some()
    }

    pub fn open(&mut self, process: usize) -> mnemolog::Result<Store> {
        if let Some(store) = &self.processes[process].store {
            return Ok(store.clone());
        }
        let store = self.builder(process).open(&self.root)?;
        Ok(self.processes[process].store.insert(store).clone())
    }

    /// The process's compaction thread and workers.
    pub fn thread(&mut self, process: usize, store: &Store) -> &mut SteppedThread {
        let Process { fs, thread, .. } = &mut self.processes[process];
        thread.get_or_insert_with(|| {
            store.stepped_thread(Arc::new(QueueOfProcess(self.queue.clone(), Arc::clone(fs))))
        })
    }

    /// Has every compaction thread end its run.
    pub fn end_runs(&mut self) -> mnemolog::Result<()> {
        let mut threads = self.processes.iter_mut().filter_map(|it| it.thread.as_mut());
        threads.try_for_each(SteppedThread::end_run)
    }

    pub fn close(&mut self, process: usize) {
        self.processes[process] = Process::new(&self.disk);
    }

    /// Goes on with a restored store, which has no job queue yet.
    pub fn move_to(&mut self, root: PathBuf) {
        (self.root, self.queue) = (root, QueueFile::default());
        self.close_all();
    }

    pub fn close_all(&mut self) {
        (0..PROCESSES).for_each(|process| self.close(process));
    }

    pub fn is_dead(&self, process: usize) -> bool {
        self.processes[process].fs.is_dead()
    }

    pub fn start_fault(&self, process: usize, fault: Fault) {
        let fs = &self.processes[process].fs;
        match fault {
            Fault::Kill(calls) | Fault::PowerCut(calls) => fs.crash_after(calls),
            Fault::FailingSyncs(rate) => fs.fail_syncs(rate),
            Fault::FullDisk(free) => fs.set_free_space(Some(free)),
        }
    }

    /// Ends a fault. A crash that did not come during the step comes now.
    pub fn end_fault(&mut self, process: usize, fault: Fault) {
        match fault {
            Fault::Kill(_) => {
                // Or dropping its store would flush it.
                self.processes[process].fs.kill();
                self.close(process);
            }
            Fault::PowerCut(_) => {
                self.disk = self.disk.power_cut();
                self.close_all();
            }
            Fault::FailingSyncs(_) => self.disk.fail_syncs(0.0),
            Fault::FullDisk(_) => self.disk.set_free_space(None),
        }
    }

    /// Whether the room that the store keeps for erasures is all there.
    pub fn has_reserve(&self) -> bool {
        self.disk.size(&self.root.join("RESERVE")).is_ok_and(|size| size >= Some(4 << 10))
    }

    /// The store's files, end to end, each after its path.
    pub fn contents(&self) -> Contents {
        let (mut bytes, mut ends) = (Vec::new(), Vec::new());
        for (path, content) in self.disk.files() {
            if path.starts_with(&self.root) {
                bytes.extend_from_slice(path.as_os_str().as_encoded_bytes());
                bytes.extend_from_slice(&content);
                ends.push((bytes.len(), path));
            }
        }
        Contents { bytes, ends }
    }
}

pub struct Contents {
    bytes: Vec<u8>,
    ends: Vec<(usize, PathBuf)>,
}

impl Contents {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.ends.iter().map(|(_, path)| path)
    }

    pub fn check_free_of(&self, word: Word) -> Checked {
        for (form, trace) in word.traces() {
            let at = Finder::new(&trace).find(&self.bytes);
            let file = at.and_then(|at| self.ends.iter().find(|(end, _)| at < *end));
            ensure!(
                file.is_none(),
                "the {form} of {word:?} is still in {:?}",
                file.map(|it| &it.1)
            );
        }
        Ok(())
    }
}
