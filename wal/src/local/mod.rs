//! The back end that keeps a store in a folder. `docs/internals/format.md` has the layout.

mod format;
mod head_file;
mod log;
mod names;
mod open;
mod recovery;
mod reserve;
mod rewrite;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;

pub use self::format::mend_format;
use self::log::Log;
pub use self::open::open;
use crate::backend::Findings;
use crate::cipher::{Cipher, Position};
use crate::error::At;
use crate::fs::{Access, Fs, if_present};
use crate::head::Stored;
use crate::source::SegmentSource;
use crate::vault::Vault;
use crate::{
    Backend, Bytes, Contents, Draft, Durability, Error, Finding, Guard, Hash, Head, Identity,
    Location, Lock, MarkerDir, Options, PartitionId, Record, Result, Salvage, Segment, Seq, Usage,
    head, verify,
};

/// How long the back end waits for a lock that it takes by itself.
const WAIT: Duration = Duration::from_secs(60);

struct Folder {
    root: PathBuf,
    vault: Vault,
    options: Options,
    findings: Findings,
    /// Whether this process has seen the reserve's spare files, which older stores lack.
    has_spares: AtomicBool,
    /// The subfolders of `users` and `partitions` that this process has synced.
    synced_subfolders: [[AtomicBool; 256]; 2],
    /// For a read-only open: what HEAD said, and what recovery would have made it say.
    recovered: Mutex<HashMap<PartitionId, (Option<Stored>, Head)>>,
    /// Held while this receives a copy.
    _copy_lock: Option<Guard>,
}

impl Folder {
    fn new(root: PathBuf, vault: Vault, options: Options) -> Self {
        let synced_subfolders = [const { [const { AtomicBool::new(false) }; 256] }; 2];
        Self {
            root,
            vault,
            options,
            findings: Findings::default(),
            has_spares: AtomicBool::new(false),
            synced_subfolders,
            recovered: Mutex::default(),
            _copy_lock: None,
        }
    }

    fn fs(&self) -> &dyn Fs {
        &*self.options.fs
    }

    fn log(&self, partition: PartitionId) -> Log<'_> {
        let dir = match partition {
            PartitionId::LEDGER => self.root.join("ledger"),
            PartitionId::SETTINGS => self.root.join("settings"),
            _ => self.root.join(format!("partitions/{:02x}/{partition}", partition.0 >> 120)),
        };
        Log { options: &self.options, partition, dir }
    }

    fn cipher(&self, partition: PartitionId) -> Result<Cipher> {
        self.vault
            .cipher(partition)
            .or_else(|error| self.log(partition).stored_head().and(Err(error)))
    }

    fn report(&self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.add(findings);
    }

    /// A folder's entries. Tools that copy a store may leave out its empty folders.
    fn entries(&self, dir: &Path) -> Result<Vec<String>> {
        Ok(if_present(self.fs().list(dir)).at(dir)?.unwrap_or_default())
    }

    /// Runs `make` on a file in one of the root's folders, which is made first if need be.
    fn in_dir<T>(&self, dir: &Path, make: impl Fn() -> std::io::Result<T>) -> Result<T> {
        self.retry_with_reserve(|| match if_present(make()).at(dir)? {
            Some(made) => Ok(made),
            None => self
                .fs()
                .create_dir(dir)
                .and_then(|()| self.fs().sync_dir(&self.root))
                .and_then(|()| make())
                .at(dir),
        })
    }

    fn lock_file(&self, name: &str, wait: Duration) -> Result<Guard> {
        let dir = self.root.join("locks");
        let path = dir.join(name);
        let guard = if self.options.read_only {
            // If the file is missing, no writer has ever taken this lock.
            if_present(self.fs().lock(&path, Access::Read, wait))
                .at(&path)?
                .unwrap_or_else(|| Some(Box::new(())))
        } else {
            self.in_dir(&dir, || self.fs().lock(&path, Access::Create, wait))?
        };
        guard.ok_or_else(|| Error::Busy(format!("{} stayed locked for {wait:?}", path.display())))
    }

    /// Fails unless the log is still of `head`'s generation.
    fn check_generation(&self, head: &Head) -> Result<()> {
        let stored = self.log(head.partition).stored_head()?;
        let generation = stored.map_or(head::UNSTORED, |now| now.synced.generation);
        if generation == head.generation { Ok(()) } else { Err(Error::Stale) }
    }

    /// Reads without a lock, and then fails with `Stale` if a rewrite came in between.
    fn read_checked<T>(&self, head: &Head, read: impl FnOnce(&Log) -> Result<T>) -> Result<T> {
        let result = read(&self.log(head.partition));
        self.check_generation(head).and(result)
    }

    /// The head as recovery would leave it, and what recovery would report.
    fn recover_in_memory(&self, log: &Log, stored: Option<Stored>) -> Result<(Head, Vec<Finding>)> {
        match log.settled(stored)? {
            Some(head) => Ok((head, Vec::new())),
            None => log.scan(stored).map(|scan| (scan.end, log.findings(stored, &scan))),
        }
    }

    fn verify_once(&self, partition: PartitionId) -> Result<Vec<Finding>> {
        let log = self.log(partition);
        let guard = self.lock(Lock::Partition(partition), WAIT)?;
        let stored = log.stored_head()?;
        let (head, mut findings) = match (self.recover_in_memory(&log, stored), stored) {
            (Err(error @ Error::Corrupt { .. }), Some(stored)) => {
                (stored.synced, vec![Finding::damage(partition, error)])
            }
            (other, _) => other?,
        };
        let cipher = self.vault.cipher_if_available(partition)?;
        if let Some(Ok(name)) = cipher.as_ref().map(|cipher| log.name(cipher))
            && self.find(&name).ok().flatten() != Some(partition)
        {
            findings.push(Finding::damage(
                partition,
                "the partition's name does not lead to it; salvage restores it",
            ));
        }
        drop(guard);
        for finding in
            self.read_checked(&head, |log| verify::verify(log, &head, cipher.as_ref()))?
        {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        Ok(findings)
    }

    fn marker_path(&self, marker_dir: MarkerDir) -> PathBuf {
        self.root.join(marker_dir.folder())
    }

    fn has_lost_markers(&self, marker_dir: MarkerDir) -> Result<bool> {
        let dir = self.marker_path(marker_dir);
        Ok(marker_dir != MarkerDir::Inbox && self.fs().size(&dir).at(&dir)?.is_none())
    }
}

/// An index file without its trailer, which names the version of the segment that it is for.
struct Index(Bytes);

impl AsRef<[u8]> for Index {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref().split_last_chunk::<8>().map_or(&[], |(content, _)| content)
    }
}

impl Contents for Index {
    fn release_pages(&self) {
        self.0.release_pages();
    }
}

impl Backend for Folder {
    fn identity(&self) -> &Identity {
        &self.vault.identity
    }

    fn lacks_keys(&self) -> bool {
        self.vault.lacks_keys()
    }

    fn find(&self, name: &str) -> Result<Option<PartitionId>> {
        self.find_name(name)
    }

    fn create(&self, name: &str) -> Result<PartitionId> {
        match self.find_name(name)? {
            Some(partition) => Ok(partition),
            None => self.options.check_writable().and_then(|()| self.create_named(name)),
        }
    }

    fn name_of(&self, partition: PartitionId) -> Result<String> {
        self.log(partition).name(&self.cipher(partition)?)
    }

    fn list(&self) -> Result<Vec<PartitionId>> {
        self.list_named()
    }

    fn unnamed(&self) -> Result<Vec<PartitionId>> {
        self.list_unnamed()
    }

    fn missing(&self) -> Result<Vec<PartitionId>> {
        Ok(self.names_of_missing()?.into_keys().collect())
    }

    fn give_up(&self, partitions: &[PartitionId]) -> Result<()> {
        self.options.check_writable()?;
        self.remove_names_of_missing(partitions)
    }

    fn lock(&self, lock: Lock, wait: Duration) -> Result<Guard> {
        match lock {
            Lock::Compactor => self.lock_file("compactor", wait),
            Lock::Partition(PartitionId::LEDGER) => self.lock_file("ledger", wait),
            Lock::Partition(PartitionId::SETTINGS) => self.lock_file("settings", wait),
            Lock::Partition(partition) => {
                self.lock_file(&format!("{:02x}", partition.0 >> 120), wait)
            }
        }
    }

    fn head(&self, partition: PartitionId) -> Result<Head> {
        let log = self.log(partition);
        let stored = log.stored_head().inspect_err(|_| self.vault.forget_key(partition))?;
        if self.options.read_only
            && let Some((seen, head)) = self.recovered.lock().get(&partition)
            && *seen == stored
        {
            return Ok(*head);
        }
        let file = || log.head_path().display().to_string();
        stored.map(|stored| stored.acknowledged()).ok_or_else(|| Error::Corrupt {
            file: file(),
            offset: 0,
            cause: "it is missing, or both slots are bad".into(),
        })
    }

    fn recover(&self, partition: PartitionId) -> Result<Head> {
        let log = self.log(partition);
        let stored = log.stored_head()?;
        if let Some(head) = log.settled(stored)? {
            return Ok(head);
        }
        let scan = log.scan(stored)?;
        let head = if self.options.read_only {
            // An anchor or a backup may name what is read here.
            if stored.is_none_or(|stored| scan.end.seq > stored.synced.seq) {
                log.sync_in_place(&scan)?;
            }
            self.recovered.lock().insert(partition, (stored, scan.end));
            scan.end
        } else {
            // A new HEAD needs disk space, and without a HEAD nothing can be read or erased.
            reserve::with_reserve(|| self.retry_with_reserve(|| log.repair(&scan)))?
        };
        self.report(log.findings(stored, &scan));
        Ok(head)
    }

    fn resume(&self, partition: PartitionId) -> Result<Head> {
        let log = self.log(partition);
        match log.stored_head()?.and_then(|it| it.unsynced.filter(|tip| *tip == it.acknowledged()))
        {
            Some(tip) if log.ends_at(&tip)? => Ok(tip),
            _ => self.recover(partition),
        }
    }

    fn segments(&self, head: &Head) -> Result<Vec<Segment>> {
        self.read_checked(head, |log| log.segments(head))
    }

    fn read(&self, head: &Head, segment: u32, after: Option<&Head>) -> Result<Vec<Record>> {
        self.read_checked(head, |log| log.read(head, segment, after, &self.cipher(head.partition)?))
    }

    fn fetch(&self, head: &Head, wanted: &[(Seq, Location)]) -> Result<Vec<Record>> {
        let fetched =
            self.log(head.partition)
                .fetch(head, wanted, &self.cipher(head.partition)?, || self.check_generation(head));
        fetched.or_else(|error| self.check_generation(head).and(Err(error)))
    }

    fn draft(&self, expected: &Head) -> Result<Draft> {
        self.options.check_writable()?;
        Ok(Draft::new(expected, self.cipher(expected.partition)?, &self.options))
    }

    fn append_draft(&self, draft: &Draft, durability: Durability) -> Result<Head> {
        self.options.check_writable()?;
        self.refill_reserve()?;
        let Head { partition, seq, .. } = draft.expected;
        let log = self.log(partition);
        if partition.is_named() && seq == Seq(1) {
            // Whoever made the partition may have died before its name was durable.
            self.sync_name(&self.vault.alias(&log.name(&self.cipher(partition)?)?)?)?;
        }
        self.retry_with_reserve(|| log.append(draft, durability)).map(|()| draft.end)
    }

    fn purge(&self, expected: &Head, records: &[Seq]) -> Result<Head> {
        self.options.check_writable()?;
        let mut tried = false;
        reserve::with_reserve(|| {
            self.retry_with_reserve(|| {
                let head = if std::mem::replace(&mut tried, true) {
                    self.recover(expected.partition)?
                } else {
                    *expected
                };
                self.log(head.partition).purge(&head, records)
            })
        })
    }

    fn drop_partition(&self, partition: PartitionId, name: Option<&str>) -> Result<()> {
        self.options.check_writable()?;
        reserve::with_reserve(|| self.retry_with_reserve(|| self.drop_named(partition, name)))
    }

    fn with_reserve(&self, erase: &mut dyn FnMut()) {
        reserve::with_reserve(erase);
    }

    fn open_index(&self, partition: PartitionId, segment: &Segment) -> Result<Option<Bytes>> {
        let path = self.log(partition).index_path(segment.number);
        let mapped = if_present(self.fs().map(&path)).at(&path)?;
        let current =
            mapped.filter(|bytes| (**bytes).as_ref().ends_with(&segment.version.to_le_bytes()));
        let Some(stored) = current.map(Index) else { return Ok(None) };
        Ok(self.cipher(partition)?.open_index(segment, Arc::new(stored)))
    }

    fn maps_indexes(&self) -> bool {
        self.fs().maps_files() && !self.identity().encrypted
    }

    fn publish_index(&self, head: &Head, segment: &Segment, bytes: &[u8]) -> Result<()> {
        self.options.check_writable()?;
        self.check_generation(head)?;
        let log = self.log(head.partition);
        if head.is_rewriting() || log.header(segment.number)?.segment() != *segment {
            return Err(Error::Stale);
        }
        self.refill_reserve()?;
        let stored = self.cipher(head.partition)?.encrypt(
            Position::Index(*segment),
            bytes,
            &self.options,
        )?;
        log.replace(&log.index_path(segment.number), &[&stored, &segment.version.to_le_bytes()])?;
        // If a power cut lost the file, nothing would write it again until the log changed.
        log.sync_dir()
    }

    fn drop_indexes(&self, partition: PartitionId) -> Result<()> {
        self.options.check_writable()?;
        let log = self.log(partition);
        log.numbers(".idx")?
            .into_iter()
            .try_for_each(|number| log.remove(&log.index_path(number)))?;
        log.sync_dir()
    }

    fn mark(&self, marker_dir: MarkerDir, label: &str) -> Result<()> {
        self.mark_all(marker_dir, &[label])
    }

    fn mark_all(&self, marker_dir: MarkerDir, labels: &[&str]) -> Result<()> {
        self.options.check_writable()?;
        let dir = self.marker_path(marker_dir);
        labels.iter().try_for_each(|label| MarkerDir::label(label).map(drop))?;
        if self.has_lost_markers(marker_dir)? {
            let lost = dir.join(MarkerDir::LOST);
            self.in_dir(&dir, || self.fs().open(&lost, Access::Create).map(drop))?;
        }
        let create = |label: &&str| self.fs().open(&dir.join(label), Access::Create).map(drop);
        match self.in_dir(&dir, || labels.iter().try_for_each(create)) {
            // It must not stop an erasure, and the hourly sweep finds a log that lacks its marker.
            Err(Error::StorageFull(_))
                if marker_dir == MarkerDir::Inbox && reserve::may_use_reserve() =>
            {
                Ok(())
            }
            Ok(()) if marker_dir != MarkerDir::Inbox => self.fs().sync_dir(&dir).at(&dir),
            marked => marked,
        }
    }

    fn unmark(&self, marker_dir: MarkerDir, label: &str) -> Result<()> {
        self.options.check_writable()?;
        let path = self.marker_path(marker_dir).join(MarkerDir::label(label)?);
        self.fs().remove_file(&path).at(&path)
    }

    fn markers(&self, marker_dir: MarkerDir) -> Result<Vec<String>> {
        let dir = self.marker_path(marker_dir);
        let mut labels = match if_present(self.fs().list(&dir)).at(&dir)? {
            None if marker_dir != MarkerDir::Inbox => vec![MarkerDir::LOST.into()],
            labels => labels.unwrap_or_default(),
        };
        labels.retain(|label| MarkerDir::label(label).is_ok());
        labels.sort_unstable();
        Ok(labels)
    }

    fn chain_at(&self, head: &Head, seq: Seq) -> Result<Option<Hash>> {
        self.read_checked(head, |log| log.chain_at(head, seq))
    }

    fn verify(&self, partition: PartitionId) -> Result<Vec<Finding>> {
        verify::retry_verify(partition, || self.verify_once(partition))
    }

    fn take_findings(&self) -> Vec<Finding> {
        self.findings.take()
    }

    fn usage(&self, partition: PartitionId) -> Result<Usage> {
        let log = self.log(partition);
        let total = |extension| -> Result<u64> {
            let paths = log
                .numbers(extension)?
                .into_iter()
                .map(|number| log.dir.join(format!("{number:06}{extension}")));
            paths.map(|path| Ok(log.size(&path)?.unwrap_or(0))).sum()
        };
        Ok(Usage { log: total(".log")?, index: total(".idx")? })
    }

    fn tidy(&self, partition: PartitionId) -> Result<()> {
        self.options.check_writable()?;
        let log = self.log(partition);
        log.remove(&log.temporary_path())
    }

    fn salvage(&self, partition: PartitionId, name: Option<&str>) -> Result<Salvage> {
        self.options.check_writable()?;
        let log = self.log(partition);
        if !partition.is_named() {
            self.fs().create_dirs(&log.dir).at(&log.dir)?;
        }
        if log.stored_head().is_ok_and(|stored| stored.is_some_and(|it| it.is_relaxed)) {
            // What a power cut left of relaxed commits is to be cut, and not salvaged with gaps.
            // If there is damage as well, this fails and leaves it all to the salvage.
            let _ = self.recover(partition);
        }
        let salvage = log.salvage(name, &self.cipher(partition)?)?;
        if partition.is_named() {
            self.report(self.restore_name(partition)?);
        }
        Ok(salvage)
    }

    fn sweep(&self) -> Result<Vec<Finding>> {
        self.options.check_writable()?;
        self.sweep_names()
    }

    fn segment_bytes(&self, head: &Head, segment: u32) -> Result<Vec<u8>> {
        self.read_checked(head, |log| {
            log.with_segment(head, segment, |_, _, bytes| Ok(bytes.to_vec()))
        })
    }

    fn aliases(&self) -> Result<HashMap<PartitionId, String>> {
        self.read_aliases()
    }

    fn install(
        &self,
        head: &Head,
        alias: Option<&str>,
        segments: &mut dyn FnMut(u32) -> Result<Vec<u8>>,
    ) -> Result<()> {
        self.options.check_copying()?;
        match alias {
            Some(alias) => self.install_named(head, alias, segments),
            None => {
                let log = self.log(head.partition);
                self.fs().remove_dir(&log.dir).at(&log.dir)?;
                log.write_log(head, segments)
            }
        }
    }

    fn finish_copy(&self) -> Result<()> {
        self.options.check_copying()?;
        self.fs()
            .remove_file(&self.root.join(open::INCOMPLETE))
            .and_then(|()| self.fs().sync_dir(&self.root))
            .at(&self.root)
    }
}
