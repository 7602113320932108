//! The storage interface that the engine uses. A folder and a bucket each implement it.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{
    Bytes, Draft, Error, Guard, Hash, Head, Identity, Location, PartitionId, PendingRecord, Record,
    Result, Salvage, Segment, Seq,
};

/// What can be locked. A thread holds one partition at a time, and takes them in this order:
/// the compactor, a partition, then the ledger or the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lock {
    /// The right to run the store's background jobs.
    Compactor,
    /// The right to change one log.
    Partition(PartitionId),
}

/// Whether a commit waits for the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It is durable when it returns, and so is every commit before it.
    Strict,
    /// It survives a kill, and is seen at once. Until the next [`recover`](Backend::recover) or
    /// strict commit, a power cut may take it with all that follow it. A bucket is always strict.
    Relaxed,
}

/// A marker folder. A marker is an empty file, whose name is ASCII letters, digits and `-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerDir {
    /// Partitions with work for the compaction thread. A power cut may lose these.
    Inbox,
    /// Partitions with an unfinished erasure. Durable once marked.
    Erasing,
    /// When partitions have a reminder due. Durable once marked.
    Due,
}

impl MarkerDir {
    /// The marker which says that others may be missing, and must be set again from the logs. A
    /// folder of durable markers that was deleted is taken to hold it. It sorts before any number.
    pub const LOST: &str = "0-lost";

    pub(crate) fn folder(self) -> &'static str {
        match self {
            Self::Inbox => "inbox",
            Self::Erasing => "erasing",
            Self::Due => "due",
        }
    }

    pub(crate) fn label(label: &str) -> Result<&str> {
        let plain = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if plain && (1..=200).contains(&label.len()) {
            return Ok(label);
        }
        Err(Error::Invalid("a marker is 1 to 200 ASCII letters, digits and hyphens".into()))
    }
}

/// Something that verification or recovery found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The log that it concerns, if one.
    pub partition: Option<PartitionId>,
    /// Whether it is damage, and not just something that recovery dealt with.
    pub damage: bool,
    /// What was found, with the file and offset.
    pub message: String,
}

impl Finding {
    pub(crate) fn damage(partition: PartitionId, message: impl ToString) -> Self {
        Self { partition: Some(partition), damage: true, message: message.to_string() }
    }

    pub(crate) fn note(partition: PartitionId, message: impl ToString) -> Self {
        Self { damage: false, ..Self::damage(partition, message) }
    }
}

/// The findings that nobody has taken yet. All are logged, and the first thousand are kept.
#[derive(Default)]
pub(crate) struct Findings(Mutex<Vec<Finding>>);

impl Findings {
    pub fn add(&self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            tracing::warn!("{}", finding.message);
            let mut kept = self.0.lock();
            if kept.len() < 1000 && !kept.contains(&finding) {
                kept.push(finding);
            }
        }
    }

    pub fn take(&self) -> Vec<Finding> {
        std::mem::take(&mut self.0.lock())
    }
}

/// The bytes that one partition takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// In its log.
    pub log: u64,
    /// In its index files.
    pub index: u64,
}

/// A store of logs, shared by any number of threads and processes.
///
/// A call on a dropped partition fails with `Gone`. A call that is given a `Head` fails with
/// `Stale` if the log was rewritten since in a way that matters to it. Calls marked *locked*
/// need the partition's lock. A back end whose locks only exclude this process stays correct,
/// because every change is conditional on the head.
pub trait Backend: Send + Sync {
    /// The store's identity, from its FORMAT file.
    fn identity(&self) -> &Identity;

    /// Whether the store is encrypted and was opened without its keys.
    fn lacks_keys(&self) -> bool;

    /// The partition that has this name. A drop removes the name first, so if a name still leads to
    /// a partition that was found `Gone`, that partition is missing by damage.
    fn find(&self, name: &str) -> Result<Option<PartitionId>>;

    /// Finds or makes the partition with this name. Its record 1, of kind 0, holds the name.
    fn create(&self, name: &str) -> Result<PartitionId>;

    /// The name in a partition's first record.
    fn name_of(&self, partition: PartitionId) -> Result<String>;

    /// Every partition but the ledger and the settings, in ascending order.
    fn list(&self) -> Result<Vec<PartitionId>>;

    /// The partitions that no name leads to, as after a name's file was deleted. One that is being
    /// made may be among them. A bucket gives none, since looking costs a request for each user.
    fn unnamed(&self) -> Result<Vec<PartitionId>> {
        Ok(Vec::new())
    }

    /// The partitions that a name leads to but that are not there, as after a folder was deleted.
    /// It reads every name. A bucket gives none: it lists them, and `verify` finds them out.
    fn missing(&self) -> Result<Vec<PartitionId>> {
        Ok(Vec::new())
    }

    /// Removes the names of those of these partitions, in ascending order, that are
    /// [`missing`](Self::missing). Their keys stay, for a backup may still hold them.
    fn give_up(&self, _partitions: &[PartitionId]) -> Result<()> {
        Ok(())
    }

    /// Takes a lock, or fails with `Busy` after `wait`. It does not read the partition, so it works
    /// on a damaged or dropped one.
    fn lock(&self, lock: Lock, wait: Duration) -> Result<Guard>;

    /// The last acknowledged record. It is cheap and takes no lock. After a power cut it may lag,
    /// or name a relaxed commit that was lost, until `recover` has run; and if it is `Corrupt`,
    /// `recover` may rebuild it.
    fn head(&self, partition: PartitionId) -> Result<Head>;

    /// *Locked.* The head, after dealing with whatever a crash left and syncing any relaxed
    /// commits. It is cheap when there is nothing to do, and runs before every commit. A read-only
    /// back end recovers in memory.
    fn recover(&self, partition: PartitionId) -> Result<Head>;

    /// *Locked.* Like `recover`, but relaxed commits stay unsynced and unchecked. A power cut may
    /// have torn them, so this process must have called `recover` on the log before.
    fn resume(&self, partition: PartitionId) -> Result<Head> {
        self.recover(partition)
    }

    /// The cached head, for a back end where reading it costs a request. It may be out of date, so
    /// use it only as `append`'s `expected`.
    fn cached_head(&self, _partition: PartitionId) -> Option<Head> {
        None
    }

    /// The segments up to and including `head.segment`, in order.
    fn segments(&self, head: &Head) -> Result<Vec<Segment>>;

    /// The records of one segment up to `head`, checked against their frames and the chain.
    /// With `after`, an earlier head of this generation in this segment, only those past it.
    fn read(&self, head: &Head, segment: u32, after: Option<&Head>) -> Result<Vec<Record>>;

    /// Single records, in the order asked, each checked against its commitment.
    fn fetch(&self, head: &Head, wanted: &[(Seq, Location)]) -> Result<Vec<Record>>;

    /// *Locked.* Commits the records atomically, as one frame, if the head is still `expected`. The
    /// frame may start a new segment. Returns the new head and the records as a read would.
    fn append(&self, expected: &Head, pending: Vec<PendingRecord>) -> Result<(Head, Vec<Record>)> {
        let mut draft = self.draft(expected)?;
        let records = draft.push(pending)?;
        Ok((self.append_draft(&draft, Durability::Strict)?, records))
    }

    /// An empty frame to follow `expected`.
    fn draft(&self, expected: &Head) -> Result<Draft>;

    /// *Locked.* Commits a frame, if the head is still the one that it follows.
    fn append_draft(&self, draft: &Draft, durability: Durability) -> Result<Head>;

    /// *Locked.* Removes the bodies of these records, the index files of their segments, and any
    /// temporary files. It is idempotent, and works on a full disk. Returns the new head.
    fn purge(&self, expected: &Head, records: &[Seq]) -> Result<Head>;

    /// *Locked.* Removes the partition, its name and its key. It is idempotent, and
    /// works on a damaged partition. Without `name`, the back end finds it.
    fn drop_partition(&self, partition: PartitionId, name: Option<&str>) -> Result<()>;

    /// Runs `erase` once. If a call that it makes on this thread finds the disk full, the call
    /// frees the reserve, which is disk space kept for erasures. Other commits refill the reserve
    /// first.
    fn with_reserve(&self, erase: &mut dyn FnMut());

    /// The index file that was published for this version of a sealed segment, unvalidated.
    fn open_index(&self, partition: PartitionId, segment: &Segment) -> Result<Option<Bytes>>;

    /// Whether [`open_index`](Self::open_index) maps a file, rather than reading it into memory.
    fn maps_indexes(&self) -> bool {
        false
    }

    /// *Locked.* Stores a sealed segment's index file, if the generation is still `head`'s.
    fn publish_index(&self, head: &Head, segment: &Segment, bytes: &[u8]) -> Result<()>;

    /// *Locked.* Removes every index file of a partition.
    fn drop_indexes(&self, partition: PartitionId) -> Result<()>;

    /// Sets a marker. It is cheap if the marker is already there.
    fn mark(&self, marker_dir: MarkerDir, label: &str) -> Result<()>;

    /// Sets several markers, which in a folder share one sync.
    fn mark_all(&self, marker_dir: MarkerDir, labels: &[&str]) -> Result<()> {
        labels.iter().try_for_each(|label| self.mark(marker_dir, label))
    }

    /// Removes a marker, if it is there.
    fn unmark(&self, marker_dir: MarkerDir, label: &str) -> Result<()>;

    /// A folder's markers, in ascending order.
    fn markers(&self, marker_dir: MarkerDir) -> Result<Vec<String>>;

    /// A folder's markers that sort no later than `last`, in ascending order.
    fn markers_up_to(&self, marker_dir: MarkerDir, last: &str) -> Result<Vec<String>> {
        Ok(self
            .markers(marker_dir)?
            .into_iter()
            .take_while(|label| label.as_str() <= last)
            .collect())
    }

    /// The chain hash as it stood after `seq`, if the log is that long.
    fn chain_at(&self, head: &Head, seq: Seq) -> Result<Option<Hash>>;

    /// Checks a whole log: frames, chain, commitments, its name, and that every missing body is
    /// ended by a later record. Damage is a finding, not an error. It changes nothing, and takes
    /// the partition's lock for a moment, so the caller must not hold that.
    fn verify(&self, partition: PartitionId) -> Result<Vec<Finding>>;

    /// What recovery has done in this process since the last call.
    fn take_findings(&self) -> Vec<Finding>;

    /// The bytes that a partition takes.
    fn usage(&self, partition: PartitionId) -> Result<Usage>;

    /// *Locked.* Housekeeping that changes no record, such as merging small objects.
    fn tidy(&self, partition: PartitionId) -> Result<()>;

    /// *Locked.* Rewrites a damaged log with all that can be read of it, and restores its name.
    /// Sequence numbers stay; the chain changes from the first lost skeleton on. `name` is needed
    /// only if record 1 is lost. It is idempotent, and leaves an undamaged log as it is.
    fn salvage(&self, partition: PartitionId, name: Option<&str>) -> Result<Salvage>;

    /// Removes half-made and half-dropped partitions, restores lost names, and reports missing
    /// partitions. It reads every name, and takes partitions' locks.
    fn sweep(&self) -> Result<Vec<Finding>>;

    /// A segment up to `head` as it is stored, checked against its frames and the chain.
    fn segment_bytes(&self, head: &Head, segment: u32) -> Result<Vec<u8>>;

    /// Each partition's alias: the keyed hash of its name. It needs no key.
    fn aliases(&self) -> Result<HashMap<PartitionId, String>>;

    /// Stores a whole log, from another back end's `segment_bytes`, in a store opened with
    /// `copy_of`. It replaces any log of that alias, or without one the ledger or the settings.
    fn install(
        &self,
        head: &Head,
        alias: Option<&str>,
        segments: &mut dyn FnMut(u32) -> Result<Vec<u8>>,
    ) -> Result<()>;

    /// Lets others open a store that was opened with `copy_of`.
    fn finish_copy(&self) -> Result<()>;
}
