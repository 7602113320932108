//! The steps of an erasure: marker, ledger, tombstone, purge. Each can be done again, so whoever
//! finds the marker after a crash finishes from the ledger.

use std::collections::HashMap;

use mnemolog_events::{Kind, RecordKind, Seq};
use mnemolog_wal::{MarkerDir, PartitionId};

use super::plan::{FETCH_BATCH, Plan};
use crate::base::{Result, unless_gone};
use crate::partition::{Author, Locked, Logs, Reader};
use crate::storage::ledger::{self, Erasure, Request};

/// In a bucket, a marker this old (an hour, in microseconds) with no ledger entry is abandoned.
const ABANDONED_AFTER: i64 = 3_600_000_000;

/// Makes the erasure certain to happen. With no plan, it is of the whole user.
pub(super) fn begin(
    locked: &Locked<'_>,
    plan: Option<&Plan>,
    request: Request,
    counts: impl IntoIterator<Item = (Kind, u64)>,
) -> Result<Erasure> {
    let storage = locked.storage;
    let erasure = Erasure {
        request: Some(request),
        id: storage.random_name()?,
        at: storage.now().as_microsecond(),
        partition: locked.id().0.to_be_bytes().into(),
        records: plan.map(|plan| plan.reached.iter().map(|&(seq, it)| (seq, it.into())).collect()),
        barred: plan.map(|plan| plan.barred.clone()).unwrap_or_default(),
        counts: counts.into_iter().map(|(kind, n)| (RecordKind::from(kind) as u8, n)).collect(),
    };
    storage
        .with_reserve(|| Ok(storage.backend().mark(MarkerDir::Erasing, &erasure.marker())?))?;
    storage.with_reserve(|| erasure.append(storage))?;
    Ok(erasure)
}

/// Commits the tombstone, after which no read returns the records.
///
/// The cascade is worked out again, since more may have been derived between a crash and now.
/// The ledger has neither writer nor reason, so after a crash the tombstone has none.
pub(super) fn write_tombstone(
    locked: &Locked<'_>,
    erasure: &Erasure,
    author: &Author,
) -> Result<Vec<Seq>> {
    locked.storage.with_reserve(|| {
        locked.write(|txn| {
            let roots = present(txn, erasure)?;
            if roots.iter().any(|&seq| txn.view.is_live(seq)) {
                txn.author = author.clone();
                Plan::from_roots(txn, roots.clone(), erasure.barred.clone())?
                    .push_tombstone(txn)?;
                txn.push_reason()?;
            }
            Ok(roots)
        })
    })
}

/// Does whatever is left of an erasure that the ledger holds.
pub(super) fn complete(
    locked: &Locked<'_>,
    erasure: &Erasure,
    user: Option<&str>,
    author: &Author,
) -> Result<()> {
    let (storage, partition) = (locked.storage, locked.id());
    let _span = tracing::info_span!("erase", %partition, receipt = erasure.id).entered();
    if erasure.records.is_some() {
        let ended = write_tombstone(locked, erasure, author);
        unless_gone(ended.and_then(|records| locked.purge(&records)))?;
    } else {
        storage.with_reserve(|| Ok(storage.backend().drop_partition(partition, user)?))?;
        locked.close();
        storage.backend().unmark(MarkerDir::Inbox, &partition.to_string())?;
    }
    Ok(storage.backend().unmark(MarkerDir::Erasing, &erasure.marker())?)
}

/// The records of an erasure that this log has.
fn present(reader: &Reader<'_>, erasure: &Erasure) -> Result<Vec<Seq>> {
    let mut present = Vec::new();
    let named = erasure.records.as_deref().unwrap_or_default();
    let within = named.partition_point(|(seq, _)| *seq <= reader.view.last_seq());
    for batch in named[..within].chunks(FETCH_BATCH) {
        let seqs: Vec<Seq> = batch.iter().map(|(seq, _)| *seq).collect();
        let pairs = batch.iter().zip(reader.records(&seqs)?);
        let same = pairs.filter(|((_, commitment), record)| record.commitment == **commitment);
        present.extend(same.map(|((seq, _), _)| *seq));
    }
    Ok(present)
}

/// Finishes this partition's erasures that a crash interrupted, or whose purge was put off.
pub(super) fn finish(locked: &Locked<'_>) -> Result<()> {
    let mut markers = locked.storage.backend().markers(MarkerDir::Erasing)?;
    markers.retain(|marker| partition_of(marker) == Some(locked.id()));
    finish_marked(locked, &markers, &HashMap::new())
}

/// `known` has erasures that were already read from the ledger, by their markers.
fn finish_marked(
    locked: &Locked<'_>,
    markers: &[String],
    known: &HashMap<String, Erasure>,
) -> Result<()> {
    let storage = locked.storage;
    let found = ledger::of_markers(storage, markers.iter().filter(|it| !known.contains_key(*it)))?;
    let mut erasures = Vec::new();
    for marker in markers {
        let at = marker.rsplit('-').next().and_then(|at| at.parse().ok());
        let age = storage.now().as_microsecond().saturating_sub(at.unwrap_or(0));
        match known.get(marker).or(found.get(marker)) {
            Some(erasure) => erasures.push(erasure),
            // In a bucket, another worker may be about to write the ledger.
            None if storage.location.is_remote && age < ABANDONED_AFTER => {}
            // It never reached the ledger, so it never began.
            None => storage.backend().unmark(MarkerDir::Erasing, marker)?,
        }
    }
    erasures.sort_by_key(|erasure| erasure.at);
    // Erasing the whole user works on a damaged log, where the others would fail.
    let (whole, parts): (Vec<&Erasure>, Vec<_>) =
        erasures.into_iter().partition(|it| it.records.is_none());
    whole
        .into_iter()
        .try_for_each(|erasure| complete(locked, erasure, None, &Author::default()))?;
    if parts.is_empty() {
        return Ok(());
    }
    // A purge rewrites segments, so the erasures share one.
    let records = parts.iter().map(|erasure| write_tombstone(locked, erasure, &Author::default()));
    unless_gone(records.collect::<Result<Vec<_>>>().and_then(|it| locked.purge(&it.concat())))?;
    parts
        .iter()
        .try_for_each(|it| Ok(storage.backend().unmark(MarkerDir::Erasing, &it.marker())?))
}

fn partition_of(marker: &str) -> Option<PartitionId> {
    marker.split_once('-')?.0.parse().ok()
}

/// Carries out again, in the chosen partitions, whatever the ledger names that is still there.
/// Returns how many erasures had something left to erase.
pub(crate) fn apply_ledger(logs: &Logs, chosen: impl Fn(PartitionId) -> bool) -> Result<u64> {
    let storage = logs.storage();
    let existing = storage.backend().list()?;
    let mut erasures = ledger::select(storage, |erasure| {
        chosen(erasure.partition()) && existing.binary_search(&erasure.partition()).is_ok()
    })?;
    erasures.sort_by_key(|erasure| (erasure.partition(), erasure.records.is_some()));
    let mut applied = 0;
    for erasures in erasures.chunk_by(|a, b| a.partition() == b.partition()) {
        let outcome = logs.locked(erasures[0].partition(), "", |locked| {
            if erasures[0].records.is_none() {
                return complete(locked, &erasures[0], None, &Author::default()).map(|()| 1);
            }
            let last = || locked.read(|reader| Ok(reader.view.last_seq()));
            let mut tombstones = 0;
            for erasure in erasures {
                let before = last()?;
                write_tombstone(locked, erasure, &Author::default())?;
                tombstones += u64::from(last()? != before);
            }
            locked.purge(&[]).map(|()| tombstones)
        });
        applied += unless_gone(outcome)?.unwrap_or(0);
    }
    Ok(applied)
}

/// Whether nothing is left of what an erasure names.
pub(crate) fn is_done(logs: &Logs, erasure: &Erasure) -> Result<bool> {
    match (&erasure.records, logs.owner_of(erasure.partition())?) {
        (_, None) => Ok(true),
        (None, Some(_)) => Ok(false),
        (Some(_), Some(user)) => user.read(|reader| {
            let mut unpurged = reader.view.unpurged();
            unpurged.sort_unstable();
            let remains =
                |seq: &Seq| reader.view.is_live(*seq) || unpurged.binary_search(seq).is_ok();
            Ok(!present(reader, erasure)?.iter().any(remains))
        }),
    }
}

/// Sets the marker of each erasure that is not seen to be done, in these partitions, which are in
/// ascending order.
pub(crate) fn mark_unfinished(logs: &Logs, partitions: &[PartitionId]) -> Result<()> {
    let storage = logs.storage();
    for erasure in ledger::select(storage, |it| partitions.binary_search(&it.partition()).is_ok())?
    {
        if is_done(logs, &erasure) != Ok(true) {
            storage.backend().mark(MarkerDir::Erasing, &erasure.marker())?;
        }
    }
    Ok(())
}

/// Finishes every unfinished erasure. One that fails does not hold up the others.
pub(crate) fn finish_all(logs: &Logs) -> Result<()> {
    let backend = logs.storage().backend();
    let mut markers = backend.markers(MarkerDir::Erasing)?;
    if markers.iter().any(|it| it == MarkerDir::LOST) {
        backend.mark(MarkerDir::Erasing, MarkerDir::LOST)?;
        mark_unfinished(logs, &backend.list()?)?;
        backend.unmark(MarkerDir::Erasing, MarkerDir::LOST)?;
        markers = backend.markers(MarkerDir::Erasing)?;
    }
    let known = ledger::of_markers(logs.storage(), &markers)?;
    let of_partition = |markers: &[String]| {
        let partition = partition_of(&markers[0])?;
        Some(logs.locked(partition, "", |locked| finish_marked(locked, markers, &known)))
    };
    let groups = markers.chunk_by(|a, b| partition_of(a) == partition_of(b));
    groups.filter_map(of_partition).collect::<Vec<_>>().into_iter().collect()
}
