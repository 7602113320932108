//! Forgetting: what a caller can ask for, and what they get as proof.

mod plan;
mod steps;

use std::collections::BTreeMap;

use mnemolog_events::{Id, Kind, RecordKind, Seq, Timestamp, limits, time};
use mnemolog_wal::{self as wal, MarkerDir};
use serde::{Deserialize, Serialize};

use crate::base::{Error, ErrorKind, Result};
use crate::partition::{Locked, Logs, Reader, UserLog};
use crate::storage::ledger::{self, Erasure};
use plan::Plan;
use steps::complete;
pub(crate) use steps::{apply_ledger, finish_all, present};

/// What to forget. Everything derived from it goes too.
#[derive(Clone, Debug)]
#[must_use]
pub struct Forget {
    target: Target,
    defer_purge: bool,
}

#[derive(Clone, Debug)]
enum Target {
    Memories(Vec<Id>),
    Key(String),
    Session(String),
    Matching(String),
    All,
}

impl Forget {
    fn new(target: Target) -> Self {
        Self { target, defer_purge: false }
    }

    /// One memory. A fact goes with its whole history, and an episode with its session's notes.
    pub fn memory(id: Id) -> Self {
        Self::memories([id])
    }

    /// Several memories, in one erasure.
    pub fn memories(ids: impl IntoIterator<Item = Id>) -> Self {
        Self::new(Target::Memories(ids.into_iter().collect()))
    }

    /// The memory that was written with this key.
    pub fn key(key: impl Into<String>) -> Self {
        Self::new(Target::Key(key.into()))
    }

    /// Everything of one session.
    pub fn session(session: impl Into<String>) -> Self {
        Self::new(Target::Session(session.into()))
    }

    /// Every memory, in any scope, whose content or metadata holds this text, in any letter case.
    pub fn matching(text: impl Into<String>) -> Self {
        Self::new(Target::Matching(text.into()))
    }

    /// The whole user, with their id. This works even if their log is damaged.
    pub fn all() -> Self {
        Self::new(Target::All)
    }

    /// Returns as soon as no read can see the memories, and leaves the removal of their bytes to
    /// the compaction thread or the next process to open the store.
    pub fn defer_purge(self) -> Self {
        Self { defer_purge: true, ..self }
    }

    fn validate(&self) -> Result<()> {
        Ok(match &self.target {
            Target::Key(key) => limits::check_name("key", key),
            Target::Session(session) => limits::check_name("session", session),
            Target::Matching(text) => limits::check_text("text to match", text),
            Target::Memories(ids) if ids.is_empty() => {
                return Err(Error::invalid("no memory to forget was named"));
            }
            Target::Memories(_) | Target::All => Ok(()),
        }?)
    }
}

impl From<Id> for Forget {
    fn from(id: Id) -> Self {
        Self::memory(id)
    }
}

/// Proof of an erasure, which [`Store::verify_receipt`](crate::Store::verify_receipt) checks. It says nothing of whom or what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// Names the erasure in the store's ledger.
    pub id: String,
    /// When it was asked for.
    pub at: Timestamp,
    /// How many memories went, by kind, derived ones included.
    pub counts: BTreeMap<Kind, u64>,
    /// Whether their bytes are gone from the store's files.
    pub purged: bool,
    /// Episodes that still say what a forgotten fact did. No fact is learned from them again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub still_stated_by: Vec<Id>,
}

impl Receipt {
    fn of(erasure: &Erasure, purged: bool) -> Receipt {
        let kind =
            |&(code, count): &(u8, u64)| Some((RecordKind::from_code(code)?.memory()?, count));
        Self {
            id: erasure.id.clone(),
            at: time::from_micros(erasure.at),
            counts: erasure.counts.iter().filter_map(kind).collect(),
            purged,
            still_stated_by: Vec::new(),
        }
    }
}

/// What an erasure would take.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Preview {
    /// How many memories, by kind.
    pub counts: BTreeMap<Kind, u64>,
    /// The memories, derived ones included.
    pub ids: Vec<Id>,
    /// Episodes that would still say what a forgotten fact did.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_stated_by: Vec<Id>,
}

pub(crate) fn forget(user: &UserLog<'_>, forget: Forget) -> Result<Receipt> {
    forget.validate()?;
    let receipt = user.locked(|locked| match forget.target {
        Target::All => erase_user(locked, user.id()),
        _ => erase_records(locked, &forget),
    })?;
    receipt.ok_or_else(Error::no_memories)
}

pub(crate) fn preview(user: &UserLog<'_>, forget: Forget) -> Result<Preview> {
    forget.validate()?;
    user.read(|reader| match forget.target {
        Target::All => {
            reader.head()?;
            let all = reader.live_memories().into_iter().flat_map(|(_, live)| live);
            let ids = all.map(|seq| reader.id(Seq(seq))).collect();
            Ok(Preview { counts: count_live(reader), ids, still_stated_by: Vec::new() })
        }
        _ => Ok(Plan::of(reader, &forget.target)?.preview(reader)),
    })
}

pub(crate) fn receipts(user: &UserLog<'_>) -> Result<Vec<Receipt>> {
    let Some(partition) = user.partition()? else { return Ok(Vec::new()) };
    let storage = user.storage();
    let erasures = ledger::select(storage, |erasure| erasure.partition() == partition)?;
    let unfinished = storage.backend().markers(MarkerDir::Erasing)?;
    Ok(erasures.iter().map(|it| Receipt::of(it, !unfinished.contains(&it.marker()))).collect())
}

pub(crate) fn forget_users(logs: &Logs, prefix: &str) -> Result<Vec<(String, Receipt)>> {
    limits::check_name("prefix", prefix)?;
    logs.storage().check_writable()?;
    let mut receipts = Vec::new();
    logs.each_user(|user| {
        if user.id().starts_with(prefix) {
            receipts.push((user.id().to_owned(), forget(user, Forget::all())?));
        }
        Ok(())
    })?;
    if receipts.is_empty() {
        return Err(Error::not_found("no user's id starts with that prefix"));
    }
    receipts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(receipts)
}

/// How many live memories there are of each kind that has any.
fn count_live(reader: &Reader<'_>) -> BTreeMap<Kind, u64> {
    let counts = reader.live_memories().into_iter().map(|(kind, live)| (kind, live.len()));
    counts.filter(|&(_, count)| count > 0).collect()
}

fn erase_records(locked: &Locked<'_>, forget: &Forget) -> Result<Receipt> {
    if !forget.defer_purge {
        // Finish earlier erasures first. Otherwise a retry after a failed purge would find
        // nothing to forget, and leave the bytes.
        steps::finish(locked)?;
    }
    let (plan, preview) = locked.read(|reader| {
        let plan = Plan::of(reader, &forget.target)?;
        let preview = plan.preview(reader);
        Ok((plan, preview))
    })?;
    let erasure = steps::begin(locked, Some(&plan), preview.counts)?;
    if forget.defer_purge {
        steps::write_tombstone(locked, &erasure).map_err(unfinished)?;
    } else {
        complete(locked, &erasure, None).map_err(unfinished)?;
    }
    let receipt = Receipt::of(&erasure, !forget.defer_purge);
    Ok(Receipt { still_stated_by: preview.still_stated_by, ..receipt })
}

fn erase_user(locked: &Locked<'_>, user: &str) -> Result<Receipt> {
    let counts = match locked.read(|reader| Ok(count_live(reader))) {
        Err(error) if error.is_gone() => {
            steps::finish(locked)?;
            return Err(wal::Error::Gone.into());
        }
        // What cannot be read can still be erased.
        counts => counts.unwrap_or_default(),
    };
    let erasure = steps::begin(locked, None, counts)?;
    complete(locked, &erasure, Some(user)).map_err(unfinished)?;
    // Any earlier erasure of this user now has nothing left to do.
    steps::finish(locked).map_err(unfinished)?;
    Ok(Receipt::of(&erasure, true))
}

/// Once the ledger has the erasure it will happen, so an error must not say that nothing changed.
fn unfinished(error: Error) -> Error {
    let kind = match error.kind() {
        ErrorKind::Corrupt => ErrorKind::Corrupt,
        _ => ErrorKind::OutcomeUnknown,
    };
    Error::wrap(kind, "the erasure is recorded but not finished, and will be retried", error)
}
