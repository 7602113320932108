//! The back end that keeps a store in an S3-compatible bucket.
//!
//! `docs/internals/bucket.md` has the layout. The service orders the commits. The locks here only
//! keep the threads of one process from racing each other.

mod cache;
pub(crate) mod client;
mod commit;
mod leases;
mod manifest;
mod names;
pub(crate) mod open;
mod snapshot;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use self::cache::Cache;
use self::client::Client;
pub use self::client::Service;
pub use self::leases::{Lease, OverdueMarker};
use crate::backend::Findings;
use crate::cipher::Cipher;
use crate::source::SegmentSource;
use crate::vault::Vault;
use crate::{
    Backend, Bytes, Draft, Durability, Error, Finding, Guard, Hash, Head, Identity, Location, Lock,
    MarkerDir, Options, PartitionId, Record, Result, Salvage, Segment, Seq, Usage, verify,
};

/// How often a conditional write is tried while other workers keep coming first.
const ATTEMPTS: usize = 32;

/// How one worker uses a bucket.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most memory that cached objects take.
    pub cache_bytes: usize,
    /// How old a cached head may be for `head` and `find` to use it without a request.
    pub staleness: Duration,
    /// How long after a commit other workers check that its background work was done.
    pub handover: Duration,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            cache_bytes: 256 << 20,
            staleness: Duration::ZERO,
            handover: Duration::from_secs(300),
        }
    }
}

/// A store in a bucket, as one worker sees it.
///
/// Its locks and its inbox are this worker's own. Work passes between workers by
/// [`overdue`](Self::overdue) and [`lease`](Self::lease).
pub struct Bucket {
    client: Client,
    vault: Vault,
    tuning: Tuning,
    options: Options,
    cache: Mutex<Cache>,
    findings: Findings,
    locks: Arc<Locks>,
    inbox: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
struct Locks {
    held: Mutex<HashSet<Lock>>,
    freed: Condvar,
}

struct LockGuard(Arc<Locks>, Lock);

impl Drop for LockGuard {
    fn drop(&mut self) {
        self.0.held.lock().remove(&self.1);
        self.0.freed.notify_all();
    }
}

/// Caps the in-memory inbox, which a worker with no compaction thread never empties. The markers in
/// the bucket cover what is left out.
const INBOX_LIMIT: usize = 100_000;

/// Feeds `data`, with a valid checksum, to the parsers of the bucket's own objects.
#[cfg(feature = "simulation")]
pub(crate) fn fuzz(data: &[u8]) {
    use crate::bytes::with_checksum;
    let id = PartitionId::LEDGER;
    let slot = crate::head::encode_slot(&crate::segment::empty(id));
    manifest::Manifest::parse(id, &with_checksum(id, [&manifest::LIVE, &slot[..], data].concat()));
    names::parse(&with_checksum(names::NO_PARTITION, data.into()));
}

impl Bucket {
    fn new(client: Client, vault: Vault, tuning: Tuning, options: Options) -> Self {
        let cache = Mutex::new(Cache::new(tuning.cache_bytes));
        Self {
            client,
            vault,
            tuning,
            options,
            cache,
            findings: Findings::default(),
            locks: Arc::default(),
            inbox: Mutex::default(),
        }
    }

    /// The memory that cached objects take now.
    pub fn cached_bytes(&self) -> usize {
        self.cache.lock().bytes()
    }

    fn cipher(&self, partition: PartitionId) -> Result<Cipher> {
        self.vault.cipher(partition).or_else(|error| self.fetch_manifest(partition).and(Err(error)))
    }

    fn verify_once(&self, partition: PartitionId) -> Result<Vec<Finding>> {
        let tagged = match self.fetch_manifest(partition) {
            Err(Error::Gone) => {
                let lost = self
                    .search_alias(partition)?
                    .map(|alias| self.lost_head(partition, &alias))
                    .transpose()?;
                return lost.flatten().map(|finding| vec![finding]).ok_or(Error::Gone);
            }
            other => other?,
        };
        // Drop cached segments, so that the bucket's own bytes are verified.
        self.cache.lock().drop_segments(partition, |_, _| true);
        let (manifest, cipher) = (&tagged.manifest, self.vault.cipher_if_available(partition)?);
        let mut findings =
            verify::verify(&self.snapshot(manifest), &manifest.head, cipher.as_ref())?;
        if !self.name_points_to(manifest)? {
            findings.push(Finding::damage(
                partition,
                "the partition's name does not lead to it; salvage restores it",
            ));
        }
        if !findings.is_empty() && self.fetch_manifest(partition)?.manifest.epoch != manifest.epoch
        {
            return Err(Error::Stale);
        }
        Ok(findings)
    }
}

impl Backend for Bucket {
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
        self.manifest_within(partition, self.tuning.staleness)?;
        self.read_latest(partition, |log| log.name(&self.cipher(partition)?))
    }

    fn list(&self) -> Result<Vec<PartitionId>> {
        let mut ids = Vec::new();
        self.each_name(|_, id| ids.push(id))?;
        ids.sort_unstable();
        Ok(ids)
    }

    fn lock(&self, lock: Lock, wait: Duration) -> Result<Guard> {
        let (start, mut held) = (Instant::now(), self.locks.held.lock());
        while !held.insert(lock) {
            let left = wait.saturating_sub(start.elapsed());
            if left.is_zero() {
                return Err(Error::Busy(format!(
                    "another thread of this process held a lock for {wait:?}"
                )));
            }
            self.locks.freed.wait_for(&mut held, left);
        }
        Ok(Box::new(LockGuard(Arc::clone(&self.locks), lock)))
    }

    fn head(&self, partition: PartitionId) -> Result<Head> {
        Ok(self.manifest_within(partition, self.tuning.staleness)?.manifest.head)
    }

    fn recover(&self, partition: PartitionId) -> Result<Head> {
        Ok(self.manifest_within(partition, Duration::ZERO)?.manifest.head)
    }

    fn cached_head(&self, partition: PartitionId) -> Option<Head> {
        self.cache.lock().head(partition).map(|(tagged, _)| tagged.manifest.head)
    }

    fn segments(&self, head: &Head) -> Result<Vec<Segment>> {
        self.read_checked(head, |log| log.segments(head))
    }

    fn read(&self, head: &Head, segment: u32, after: Option<&Head>) -> Result<Vec<Record>> {
        self.read_checked(head, |log| log.read(head, segment, after, &self.cipher(head.partition)?))
    }

    fn fetch(&self, head: &Head, wanted: &[(Seq, Location)]) -> Result<Vec<Record>> {
        self.read_checked(head, |log| {
            log.fetch(head, wanted, &self.cipher(head.partition)?, || Ok(()))
        })
    }

    fn draft(&self, expected: &Head) -> Result<Draft> {
        self.options.check_writable()?;
        Ok(Draft::new(expected, self.cipher(expected.partition)?, &self.options))
    }

    fn append_draft(&self, draft: &Draft, _: Durability) -> Result<Head> {
        self.options.check_writable()?;
        self.commit(draft)?;
        self.merge_if_fragmented(draft.end.partition);
        Ok(draft.end)
    }

    fn purge(&self, expected: &Head, records: &[Seq]) -> Result<Head> {
        self.options.check_writable()?;
        self.purge_bodies(expected, records)
    }

    fn drop_partition(&self, partition: PartitionId, name: Option<&str>) -> Result<()> {
        self.options.check_writable()?;
        self.drop_named(partition, name)
    }

    fn with_reserve(&self, erase: &mut dyn FnMut()) {
        erase();
    }

    fn open_index(&self, partition: PartitionId, segment: &Segment) -> Result<Option<Bytes>> {
        let manifest = &self.manifest_within(partition, Duration::MAX)?.manifest;
        let current =
            manifest.header(segment.number).is_some_and(|header| header.segment() == *segment);
        let Some(part) =
            manifest.segment(segment.number).and_then(|stored| stored.index).filter(|_| current)
        else {
            return Ok(None);
        };
        let Some(object) = self.client.get(&self.part_name(partition, &part))? else {
            return Ok(None);
        };
        Ok(self.cipher(partition)?.open_index(segment, Arc::new(object.bytes)))
    }

    fn publish_index(&self, head: &Head, segment: &Segment, bytes: &[u8]) -> Result<()> {
        self.options.check_writable()?;
        self.store_index(head, segment, bytes)
    }

    fn drop_indexes(&self, partition: PartitionId) -> Result<()> {
        self.options.check_writable()?;
        let dropped = self.update(self.fetch_manifest(partition)?, |next| {
            next.segments.iter_mut().for_each(|stored| stored.index = None);
            next.epoch += 1;
            Ok(())
        })?;
        self.collect_garbage(&dropped.manifest)
    }

    fn mark(&self, marker_dir: MarkerDir, label: &str) -> Result<()> {
        self.options.check_writable()?;
        let label = MarkerDir::label(label)?;
        if marker_dir != MarkerDir::Inbox {
            return self.client.put(&format!("{}/{label}", marker_dir.folder()), Vec::new());
        }
        let mut inbox = self.inbox.lock();
        if inbox.len() < INBOX_LIMIT {
            inbox.insert(label.into());
        }
        Ok(())
    }

    fn unmark(&self, marker_dir: MarkerDir, label: &str) -> Result<()> {
        self.options.check_writable()?;
        let label = MarkerDir::label(label)?;
        if marker_dir != MarkerDir::Inbox {
            return self.client.delete([format!("{}/{label}", marker_dir.folder())]);
        }
        self.inbox.lock().remove(label);
        Ok(())
    }

    fn markers(&self, marker_dir: MarkerDir) -> Result<Vec<String>> {
        match marker_dir {
            MarkerDir::Inbox => Ok(self.inbox.lock().iter().cloned().collect()),
            _ => self.client.list(marker_dir.folder()),
        }
    }

    fn markers_up_to(&self, marker_dir: MarkerDir, last: &str) -> Result<Vec<String>> {
        match marker_dir {
            MarkerDir::Inbox => Ok(self.inbox.lock().range(..=last.to_owned()).cloned().collect()),
            _ => self.client.list_some(marker_dir.folder(), usize::MAX, Some(last)),
        }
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
        let segments = &self.manifest_within(partition, self.tuning.staleness)?.manifest.segments;
        let log = segments.iter().map(|stored| u64::from(stored.len())).sum();
        Ok(Usage {
            log,
            index: segments
                .iter()
                .filter_map(|stored| stored.index)
                .map(|part| u64::from(part.len))
                .sum(),
        })
    }

    fn tidy(&self, partition: PartitionId) -> Result<()> {
        self.options.check_writable()?;
        match self.merge(partition) {
            // Another worker merged or purged first.
            Err(Error::Stale) => Ok(()),
            other => other,
        }
    }

    fn salvage(&self, partition: PartitionId, name: Option<&str>) -> Result<Salvage> {
        self.options.check_writable()?;
        let salvage = self.salvage_log(partition, name)?;
        self.findings.add(self.restore_name(&self.fetch_manifest(partition)?.manifest)?);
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
        let mut aliases = HashMap::new();
        self.each_name(|alias, id| drop(aliases.insert(id, alias)))?;
        Ok(aliases)
    }

    fn install(
        &self,
        head: &Head,
        alias: Option<&str>,
        segments: &mut dyn FnMut(u32) -> Result<Vec<u8>>,
    ) -> Result<()> {
        self.options.check_copying()?;
        self.install_log(head, alias, segments)
    }

    fn finish_copy(&self) -> Result<()> {
        self.options.check_copying()?;
        self.client.delete([open::INCOMPLETE.into()])
    }
}
