//! A file system in memory, as one simulated process sees it.

mod handles;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use parking_lot::{Condvar, Mutex};

use self::handles::{Held, SimFile, SimLock, SimMapping};
use super::disk::{Disk, Inode};
use super::sharing::{Holder, Sharing};
use crate::fs::if_present;
use crate::{Access, Bytes, File, Fs, Guard, WindowsFs};

#[derive(Clone, Default)]
struct Process {
    dead: bool,
    calls: u64,
    dies_at: Option<u64>,
}

struct State {
    disk: Disk,
    rng: Rng,
    processes: Vec<Process>,
    /// Which process holds each locked file.
    locks: BTreeMap<Inode, usize>,
    sharing: Sharing,
    capacity: Option<u64>,
    syncs: u64,
    sync_failure_rate: f64,
    ignored_syncs: Option<String>,
}

struct Machine {
    state: Mutex<State>,
    unlocked: Condvar,
}

/// One process's view of a simulated disk. Once the process is dead, all of its calls fail.
#[derive(Clone)]
pub struct SimFs {
    machine: Arc<Machine>,
    process: usize,
}

impl SimFs {
    /// An empty disk, and a first process.
    pub fn new(seed: u64) -> Arc<Self> {
        Self::boot(Disk::new(), seed)
    }

    fn boot(disk: Disk, seed: u64) -> Arc<Self> {
        let state = State {
            disk,
            rng: Rng::with_seed(seed),
            processes: vec![Process::default()],
            locks: BTreeMap::new(),
            sharing: Sharing::default(),
            capacity: None,
            syncs: 0,
            sync_failure_rate: 0.0,
            ignored_syncs: None,
        };
        Arc::new(Self {
            machine: Arc::new(Machine { state: Mutex::new(state), unlocked: Condvar::new() }),
            process: 0,
        })
    }

    /// Another process on the same disk.
    pub fn process(&self) -> Arc<Self> {
        let mut state = self.machine.state.lock();
        state.processes.push(Process::default());
        Arc::new(Self { machine: Arc::clone(&self.machine), process: state.processes.len() - 1 })
    }

    /// A separate disk in the same state, unsynced changes included, with no faults set.
    pub fn snapshot(&self, seed: u64) -> Arc<Self> {
        let state = self.machine.state.lock();
        let copy = Self::boot(state.disk.clone(), seed);
        copy.machine.state.lock().sharing.is_windows = state.sharing.is_windows;
        copy
    }

    /// Makes the disk follow Windows' rules for files in use, and adds a virus scanner.
    pub fn follow_windows_rules(&self) {
        self.machine.state.lock().sharing.is_windows = true;
    }

    /// This process's view, wrapped as a store wraps the real file system that has its rules.
    pub fn for_store(self: &Arc<Self>) -> Arc<dyn Fs> {
        let fs = Arc::clone(self);
        let is_windows = self.machine.state.lock().sharing.is_windows;
        if is_windows { WindowsFs::new(fs, WindowsFs::WAIT) } else { fs }
    }

    /// Kills this process. Its locks are freed, and what it wrote stays as it is, synced or not.
    pub fn kill(&self) {
        self.die(&mut self.machine.state.lock());
    }

    /// Lets this process make so many more calls, and kills it during the next.
    pub fn crash_after(&self, calls: u64) {
        let process = &mut self.machine.state.lock().processes[self.process];
        process.dies_at = Some(process.calls + calls);
    }

    /// Calls off a crash that has not happened.
    pub fn disarm(&self) {
        self.machine.state.lock().processes[self.process].dies_at = None;
    }

    /// Whether this process has been killed, has crashed or has lost power.
    pub fn is_dead(&self) -> bool {
        self.machine.state.lock().processes[self.process].dead
    }

    /// How many calls this process has made.
    pub fn calls(&self) -> u64 {
        self.machine.state.lock().processes[self.process].calls
    }

    /// How many syncs of files and folders the disk has been asked for.
    pub fn syncs(&self) -> u64 {
        self.machine.state.lock().syncs
    }

    /// Kills every process, and loses, reorders and tears what was not synced. Returns a new process.
    pub fn power_cut(&self) -> Arc<Self> {
        {
            let state = &mut *self.machine.state.lock();
            state.processes.iter_mut().for_each(|process| process.dead = true);
            state.locks.clear();
            state.sharing.power_cut();
            state.disk.power_cut(&mut state.rng);
        }
        self.machine.unlocked.notify_all();
        self.process()
    }

    /// Makes this share of syncs fail, from 0 to 1.
    pub fn fail_syncs(&self, rate: f64) {
        self.machine.state.lock().sync_failure_rate = rate;
    }

    /// Makes syncs of paths that end like this (`".log"`, or `""` for all) succeed and do nothing,
    /// to show that a test would notice.
    pub fn ignore_syncs(&self, ending: Option<&str>) {
        self.machine.state.lock().ignored_syncs = ending.map(String::from);
    }

    /// Lets files grow by only so many bytes more than they are now, or by any amount.
    pub fn set_free_space(&self, bytes: Option<u64>) {
        let mut state = self.machine.state.lock();
        state.capacity = bytes.map(|bytes| state.disk.used(0) + bytes);
    }

    /// Lets no file or folder be made, except in the place of one that is removed.
    pub fn use_up_inodes(&self) {
        let disk = &mut self.machine.state.lock().disk;
        disk.most_inodes = Some(disk.count(0));
    }

    /// Every file's path and contents.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        self.machine
            .state
            .lock()
            .disk
            .walk(0, "/".into(), &mut |path, bytes| drop(files.insert(path, bytes.to_vec())));
        files
    }

    /// The files whose path or contents hold these bytes.
    pub fn files_containing(&self, needle: &[u8]) -> Vec<PathBuf> {
        let holds = |bytes: &[u8]| {
            needle.first().is_none_or(|first| {
                (0..bytes.len()).any(|at| bytes[at] == *first && bytes[at..].starts_with(needle))
            })
        };
        let mut found = Vec::new();
        self.machine.state.lock().disk.walk(0, "/".into(), &mut |path, bytes| {
            if holds(bytes) || holds(path.as_os_str().as_encoded_bytes()) {
                found.push(path);
            }
        });
        found
    }

    /// Gives a file these contents, durably and whatever the faults, as damage or tampering would.
    pub fn overwrite(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let disk = &mut self.machine.state.lock().disk;
        let inode = disk.find(path).or_else(|_| disk.create(path, false))?;
        disk.truncate(inode, 0);
        disk.write(inode, 0, bytes);
        disk.sync(inode);
        disk.sync(disk.place(path)?.0);
        Ok(())
    }

    fn die(&self, state: &mut State) {
        state.processes[self.process].dead = true;
        state.locks.retain(|_, holder| *holder != self.process);
        state.sharing.end_process(&mut state.disk, self.process);
        self.machine.unlocked.notify_all();
    }

    /// Counts a call. If the process dies in it, `dying` happens instead of `call`.
    fn call_or<T>(
        &self,
        call: impl FnOnce(&mut State) -> io::Result<T>,
        dying: impl FnOnce(&mut State),
    ) -> io::Result<T> {
        let state = &mut *self.machine.state.lock();
        let process = &mut state.processes[self.process];
        if process.dead {
            return Err(dead());
        }
        if process.dies_at == Some(process.calls) {
            dying(state);
            self.die(state);
            return Err(dead());
        }
        process.calls += 1;
        state.sharing.count_call(&mut state.disk);
        call(state)
    }

    fn call<T>(&self, call: impl FnOnce(&mut State) -> io::Result<T>) -> io::Result<T> {
        self.call_or(call, |_| ())
    }

    fn hold(&self, path: &Path, access: Access, holder: Holder) -> io::Result<Held> {
        let inode = self.call(|State { disk, sharing, .. }| {
            let inode = match disk.find(path) {
                Err(error) if error.kind() == ErrorKind::NotFound && access == Access::Create => {
                    disk.create(path, false)
                }
                found => found.and_then(|inode| disk.bytes(inode).map(|_| inode)),
            }?;
            sharing.hold(inode, holder).map(|()| inode)
        })?;
        Ok(Held { fs: self.clone(), inode, holder })
    }
}

fn dead() -> io::Error {
    io::Error::other("the simulated process is dead")
}

impl State {
    fn sync(&mut self, inode: Inode, path: &Path) -> io::Result<()> {
        self.syncs += 1;
        if self.sync_failure_rate > 0.0 && self.rng.f64() < self.sync_failure_rate {
            self.disk.fail_sync(inode, &mut self.rng);
            return Err(io::Error::other("a simulated sync failed"));
        }
        if !self
            .ignored_syncs
            .as_ref()
            .is_some_and(|ending| path.to_string_lossy().ends_with(ending))
        {
            self.disk.sync(inode);
        }
        Ok(())
    }

    fn write(&mut self, inode: Inode, offset: usize, bytes: &[u8]) -> io::Result<()> {
        let free =
            self.capacity.map_or(u64::MAX, |capacity| capacity.saturating_sub(self.disk.used(0)));
        let limit = (self.disk.bytes(inode)?.len() as u64).saturating_add(free);
        let fits = limit.saturating_sub(offset as u64).min(bytes.len() as u64) as usize;
        self.disk.write(inode, offset, &bytes[..fits]);
        if fits < bytes.len() { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
    }
}

impl Fs for SimFs {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        Ok(Box::new(SimFile {
            held: self.hold(path, access, Holder::Handle(self.process))?,
            path: path.into(),
            access,
        }))
    }

    fn size(&self, path: &Path) -> io::Result<Option<u64>> {
        self.call(|State { disk, .. }| {
            Ok(if_present(disk.find(path))?
                .map(|inode| disk.bytes(inode).map_or(0, <[u8]>::len) as u64))
        })
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.call(|State { disk, .. }| match disk.find(path) {
            Ok(inode) => disk.entries(inode).map(drop),
            Err(_) => disk.create(path, true).map(drop),
        })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.call(|State { disk, .. }| {
            Ok(disk.entries(disk.find(path)?)?.keys().rev().cloned().collect())
        })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.call(|State { disk, sharing, rng, .. }| {
            let (inode, (dir, old), (other, new)) =
                (disk.find(from)?, disk.place(from)?, disk.place(to)?);
            if dir != other {
                return Err(ErrorKind::CrossesDevices.into());
            }
            let replaced = disk.find(to).ok();
            sharing.maybe_scan(disk, replaced.unwrap_or(inode), rng);
            sharing.check_rename(disk, inode, replaced)?;
            disk.relink(dir, vec![(old, None), (new, Some(inode))]);
            Ok(())
        })
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.call(|State { disk, sharing, rng, .. }| {
            let Some(inode) = if_present(disk.find(path))? else { return Ok(()) };
            sharing.maybe_scan(disk, inode, rng);
            let place = disk.place(path)?;
            sharing.remove(disk, inode, place)
        })
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        // One call an entry, so that a crash can come halfway.
        match self.list(path) {
            Ok(names) => names.iter().try_for_each(|name| self.remove_dir(&path.join(name)))?,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => return Err(error),
        }
        self.remove_file(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.call(|state| state.sync(state.disk.find(path)?, path))
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        let held = self.hold(path, Access::Read, Holder::Mapping(self.process))?;
        let bytes = self.machine.state.lock().disk.bytes(held.inode)?.to_vec();
        Ok(Arc::new(SimMapping { bytes, _held: held }))
    }

    fn lock(&self, path: &Path, access: Access, wait: Duration) -> io::Result<Option<Guard>> {
        let held = self.hold(path, access, Holder::Handle(self.process))?;
        let (inode, start) = (held.inode, Instant::now());
        let mut state = self.machine.state.lock();
        while state.locks.contains_key(&inode) && !state.processes[self.process].dead {
            let Some(left) = wait.checked_sub(start.elapsed()).filter(|left| !left.is_zero())
            else {
                return Ok(None);
            };
            self.machine.unlocked.wait_for(&mut state, left);
        }
        if state.processes[self.process].dead {
            return Err(dead());
        }
        state.locks.insert(inode, self.process);
        Ok(Some(Box::new(SimLock(held))))
    }
}
