//! The steps of an erasure: marker, ledger, tombstone, purge. Each can be done again, so whoever
//! finds the marker after a crash finishes from the ledger.

use mnemolog_events::{Kind, RecordKind, Seq};
use mnemolog_wal::{MarkerDir, PartitionId};

use super::ledger::{self, Erasure};
use super::plan::{FETCH_BATCH, Plan};
use crate::Result;
use crate::error::unless_gone;
use crate::partition::{Locked, Reader};
use crate::shared::Shared;

/// An hour, in microseconds.
const ABANDONED_AFTER: i64 = 3_600_000_000;

impl Shared {
    /// Does a step of an erasure, with the store's reserve if the disk is full.
    pub(crate) fn even_if_full<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let mut outcome = None;
        self.backend().with_reserve(&mut || outcome = Some(step()));
        outcome.unwrap_or_else(step)
    }
}

/// Makes the erasure certain to happen. With no plan, it is of the whole user.
pub(super) fn begin(
    locked: &Locked<'_>,
    plan: Option<&Plan>,
    counts: impl IntoIterator<Item = (Kind, u64)>,
) -> Result<Erasure> {
    let shared = locked.shared;
    let erasure = Erasure {
        id: shared.random_name()?,
        at: shared.now().as_microsecond(),
        partition: locked.id().0.to_be_bytes().into(),
        records: plan.map(|plan| plan.reached.iter().map(|&(seq, it)| (seq, it.into())).collect()),
        barred: plan.map(|plan| plan.barred.clone()).unwrap_or_default(),
        counts: counts.into_iter().map(|(kind, n)| (RecordKind::from(kind) as u8, n)).collect(),
    };
    shared.even_if_full(|| Ok(shared.backend().mark(MarkerDir::Erasing, &erasure.marker())?))?;
    shared.even_if_full(|| erasure.log(shared))?;
    Ok(erasure)
}

/// Commits the tombstone, after which no read returns the records.
///
/// The cascade is worked out again, since more may have been derived between a crash and now.
pub(super) fn entomb(locked: &Locked<'_>, erasure: &Erasure) -> Result<Vec<Seq>> {
    locked.shared.even_if_full(|| {
        locked.write(|txn| {
            let roots = present(txn, erasure)?;
            if roots.iter().any(|&seq| txn.view.is_live(seq)) {
                Plan::from_roots(txn, roots.clone(), erasure.barred.clone())?
                    .push_tombstone(txn)?;
            }
            Ok(roots)
        })
    })
}

/// Does whatever is left of an erasure that the ledger holds.
pub(super) fn complete(locked: &Locked<'_>, erasure: &Erasure, user: Option<&str>) -> Result<()> {
    let (shared, partition) = (locked.shared, locked.id());
    let _span = tracing::info_span!("erase", %partition, receipt = erasure.id).entered();
    if erasure.records.is_some() {
        unless_gone(entomb(locked, erasure).and_then(|records| locked.purge(&records)))?;
    } else {
        shared.even_if_full(|| Ok(shared.backend().drop_partition(partition, user)?))?;
        shared.cache.close(partition);
        shared.backend().unmark(MarkerDir::Inbox, &partition.to_string())?;
    }
    Ok(shared.backend().unmark(MarkerDir::Erasing, &erasure.marker())?)
}

/// The records of an erasure that this log has.
pub(crate) fn present(reader: &Reader<'_>, erasure: &Erasure) -> Result<Vec<Seq>> {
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
    let shared = locked.shared;
    let prefix = format!("{}-", locked.id());
    let mut erasures = Vec::new();
    for marker in shared.backend().marks(MarkerDir::Erasing)? {
        let Some(rest) = marker.strip_prefix(&prefix) else { continue };
        let (id, at) = rest.split_once('-').unwrap_or((rest, ""));
        let age = shared.now().as_microsecond().saturating_sub(at.parse().unwrap_or(0));
        match ledger::find(shared, id)? {
            Some(erasure) => erasures.push(erasure),
            // In a bucket, another worker may be about to write the ledger.
            None if shared.location.is_remote && age < ABANDONED_AFTER => {}
            // It never reached the ledger, so it never began.
            None => shared.backend().unmark(MarkerDir::Erasing, &marker)?,
        }
    }
    // Erasing the whole user works on a damaged log, where the others would fail.
    erasures.sort_by_key(|erasure| (erasure.records.is_some(), erasure.at));
    erasures.iter().try_for_each(|erasure| complete(locked, erasure, None))
}

/// Carries out again, in the chosen partitions, whatever the ledger names that is still there.
/// Says for how many erasures there was any.
pub(crate) fn apply_ledger(shared: &Shared, chosen: impl Fn(PartitionId) -> bool) -> Result<u64> {
    let existing = shared.backend().list()?;
    let mut erasures = ledger::select(shared, |erasure| {
        chosen(erasure.partition()) && existing.binary_search(&erasure.partition()).is_ok()
    })?;
    erasures.sort_by_key(|erasure| (erasure.partition(), erasure.records.is_some()));
    let mut applied = 0;
    for erasures in erasures.chunk_by(|a, b| a.partition() == b.partition()) {
        applied += shared.locked(erasures[0].partition(), "", |locked| {
            if erasures[0].records.is_none() {
                return complete(locked, &erasures[0], None).map(|()| 1);
            }
            let last = || locked.read(|reader| Ok(reader.view.last_seq()));
            let mut tombstones = 0;
            for erasure in erasures {
                let before = last()?;
                entomb(locked, erasure)?;
                tombstones += u64::from(last()? != before);
            }
            locked.purge(&[]).map(|()| tombstones)
        })?;
    }
    Ok(applied)
}

/// Finishes every unfinished erasure. One that fails does not hold up the others.
pub(crate) fn finish_all(shared: &Shared) -> Result<()> {
    let markers = shared.backend().marks(MarkerDir::Erasing)?;
    let partition = |marker: &String| marker.split_once('-')?.0.parse::<PartitionId>().ok();
    let mut partitions: Vec<_> = markers.iter().filter_map(partition).collect();
    partitions.dedup();
    let outcomes: Vec<_> = partitions.iter().map(|&it| shared.locked(it, "", finish)).collect();
    outcomes.into_iter().collect()
}
