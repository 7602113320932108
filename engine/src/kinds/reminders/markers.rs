//! Markers that say when a log has a reminder due, so that finding them opens no other log.
//!
//! A log with a reminder to deliver always has a marker at that time or earlier. To keep that so
//! through a crash, a marker is set before the commit that needs it, and removed only after the
//! next one is set. A marker too many costs one wasted look, and lost ones are set again from the
//! logs.

use std::collections::HashMap;
use std::time::Duration;

use mnemolog_events::Timestamp;
use mnemolog_index::tables::ReminderTable;
use mnemolog_wal::{MarkerDir, PartitionId};

use crate::base::{Result, unless_gone};
use crate::partition::group::Round;
use crate::partition::{Locked, Logs, Reader, Txn, UserLog};
use crate::storage::Storage;

/// Labels sort by time. A time before 1970 is as due as any other that is past.
fn label(partition: PartitionId, at: Timestamp) -> String {
    format!("{:021}-{partition}", at.as_nanosecond().max(0))
}

fn parse(label: &str) -> Option<(PartitionId, Timestamp)> {
    let (nanoseconds, partition) = label.split_once('-')?;
    Some((partition.parse().ok()?, Timestamp::from_nanosecond(nanoseconds.parse().ok()?).ok()?))
}

/// Has a marker set before the transaction commits.
pub(super) fn mark(txn: &mut Txn<'_>, at: Option<Timestamp>) {
    // With no log yet, the write runs again once there is one.
    if let (Some(at), Ok(head)) = (at, txn.reader().head()) {
        txn.mark_due(label(head.partition, at));
    }
}

fn mark_now(reader: &Reader<'_>, at: Option<Timestamp>) -> Result<()> {
    if let (Some(at), Ok(head)) = (at, reader.head()) {
        reader.storage.backend().mark(MarkerDir::Due, &label(head.partition, at))?;
    }
    Ok(())
}

/// The logs with markers that are due, the longest due first, and those markers' times.
pub(crate) fn due(logs: &Logs) -> Result<Vec<(PartitionId, Vec<Timestamp>)>> {
    let (backend, last) = (logs.storage().backend(), PartitionId(u128::MAX));
    let list = || backend.markers_up_to(MarkerDir::Due, &label(last, logs.storage().now()));
    let mut labels = list()?;
    if labels.iter().any(|it| it == MarkerDir::LOST) {
        rebuild(logs)?;
        labels = list()?;
    }
    let (mut due, mut places) = (Vec::new(), HashMap::new());
    for (partition, at) in labels.iter().filter_map(|it| parse(it)) {
        let place = *places.entry(partition).or_insert(due.len());
        if place == due.len() {
            due.push((partition, Vec::new()));
        }
        due[place].1.push(at);
    }
    Ok(due)
}

/// Sets every user's marker from their log. A crash leaves that to the next look.
pub(crate) fn rebuild(logs: &Logs) -> Result<()> {
    let backend = logs.storage().backend();
    backend.mark(MarkerDir::Due, MarkerDir::LOST)?;
    logs.each_user(refresh_due_marker)?;
    Ok(backend.unmark(MarkerDir::Due, MarkerDir::LOST)?)
}

/// Those of these logs that have a reminder which no marker would lead a worker to in time.
pub(crate) fn unmarked(logs: &Logs, partitions: &[PartitionId]) -> Result<Vec<PartitionId>> {
    let storage = logs.storage();
    let earliest = || -> Result<Option<HashMap<PartitionId, Timestamp>>> {
        let labels = storage.backend().markers(MarkerDir::Due)?;
        let will_be_rebuilt = labels.iter().any(|it| it == MarkerDir::LOST);
        Ok((!will_be_rebuilt).then(|| labels.iter().rev().filter_map(|it| parse(it)).collect()))
    };
    let (listed, mut unmarked) = (earliest()?, Vec::new());
    for &partition in partitions {
        let is_unmarked = logs.locked(partition, "", |locked| {
            let wake =
                locked.read(|it| Ok(it.view.table::<ReminderTable>().next_available(it.now)))?;
            let lacks = |marked: &HashMap<PartitionId, Timestamp>| {
                let is_later = |at: &Timestamp| Some(*at) > wake.max(Some(Timestamp::UNIX_EPOCH));
                wake.is_some() && marked.get(&partition).is_none_or(is_later)
            };
            // A marker that was set since the first listing shows in one under the lock.
            Ok(listed.as_ref().is_some_and(lacks) && earliest()?.as_ref().is_some_and(lacks))
        });
        if unless_gone(is_unmarked)? == Some(true) {
            unmarked.push(partition);
        }
    }
    Ok(unmarked)
}

/// Removes markers of a log that no longer exists.
pub(super) fn remove(storage: &Storage, partition: PartitionId, times: &[Timestamp]) -> Result<()> {
    Ok(times
        .iter()
        .try_for_each(|&at| storage.backend().unmark(MarkerDir::Due, &label(partition, at)))?)
}

/// Sets a user's marker from their log alone.
pub(crate) fn refresh_due_marker(user: &UserLog<'_>) -> Result<()> {
    user.locked(|locked| replace(locked, Vec::new())).map(drop)
}

/// Sets the marker again if a reminder is due within a minute. In a bucket, another worker may
/// have found the marker before the commit that needed it, and removed it as stale.
pub(crate) fn refresh_due_marker_if_near(user: &UserLog<'_>) -> Result<()> {
    user.read(|reader| {
        let wake = reader.view.table::<ReminderTable>().next_available(reader.now);
        mark_now(reader, wake.filter(|at| at.duration_since(reader.now).as_secs() < 60))
    })
}

/// Replaces the markers for these times with the one that is now needed. The commit before it
/// stands even if this fails, so a failure is only a warning.
pub(super) fn tidy(user: &UserLog<'_>, times: &[Timestamp]) {
    if !times.is_empty()
        && let Err(error) = replace_together(user, times)
        && !error.is_gone()
    {
        user.storage().warn(format!("a reminder's marker was left behind: {error}"));
    }
}

/// Threads that wait for the lock share one replacement, and so its sync.
fn replace_together(user: &UserLog<'_>, times: &[Timestamp]) -> Result<()> {
    let Some(partition) = user.partition()? else { return Ok(()) };
    let serve = |round: &Round<'_, Vec<Timestamp>, ()>, _: Duration| {
        user.locked(|locked| replace(locked, round.requests().concat()))?;
        Ok(vec![Ok(()); round.requests().len()])
    };
    let timeout = user.storage().config.lock_timeout;
    user.logs.cache.open(partition).stale_markers.submit(times.to_vec(), timeout, serve)
}

/// The read syncs any relaxed commits, so a power cut cannot undo what made a marker stale.
fn replace(locked: &Locked<'_>, mut stale: Vec<Timestamp>) -> Result<()> {
    let mark_next = || {
        locked.read(|reader| {
            let wake = reader.view.table::<ReminderTable>().next_available(reader.now);
            mark_now(reader, wake).map(|()| wake.map(|at| label(locked.id(), at)))
        })
    };
    let needed = mark_next()?;
    stale.retain(|&at| Some(label(locked.id(), at)) != needed);
    remove(locked.storage, locked.id(), &stale)?;
    // In a bucket, the lock has not kept another machine from committing meanwhile.
    if !stale.is_empty() && locked.storage.location.is_remote {
        mark_next()?;
    }
    Ok(())
}
