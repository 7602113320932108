//! Delivering reminders at least once: a worker takes one on a lease, and acknowledges it.

use std::time::Duration;

use mnemolog_events::{
    Detail, Event, Id, Memory, RecordKind, ReminderChange, Schedule, Seq, Timestamp, Trigger,
};
use mnemolog_index::tables::{ReminderRow, ReminderTable};
use mnemolog_wal::PartitionId;
use serde::Serialize;

use super::{log, markers};
use crate::base::{Error, ErrorKind, Result, check_limit, unless_gone};
use crate::partition::{Logs, Reader, Txn, UserLog};

/// A due reminder that a worker has taken. Nobody else gets it until the lease runs out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Delivery {
    /// What to [`acknowledge`](crate::User::acknowledge) when the work is done.
    pub id: Id,
    /// Whose reminder it is.
    pub user: String,
    /// The reminder.
    pub reminder: Memory,
    /// When it became due. With the reminder's id, this is the same in every attempt.
    pub due: Timestamp,
    /// 1, and one more each time that a lease runs out.
    pub attempt: u32,
    /// When it can be taken again, unless it is acknowledged.
    pub lease_until: Timestamp,
    /// The episode that made it due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Id>,
}

pub(crate) fn take_reminders_all(
    logs: &Logs,
    lease: Duration,
    limit: usize,
) -> Result<Vec<Delivery>> {
    check_limit(limit)?;
    let storage = logs.storage();
    storage.check_writable()?;
    lease_end(storage.now(), lease)?;
    let mut taken = Vec::new();
    for (partition, marked) in markers::due(logs)? {
        if taken.len() == limit {
            break;
        }
        match take_from(logs, partition, &marked, lease, limit - taken.len()) {
            Ok(more) => taken.extend(more),
            Err(error) => {
                let affects_one_user = matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Busy);
                if !affects_one_user && taken.is_empty() {
                    return Err(error);
                }
                storage.warn(format!("a user's reminders were passed over: {error}"));
            }
        }
    }
    Ok(taken)
}

/// Takes due reminders from the log that these markers point to.
pub(crate) fn take_from(
    logs: &Logs,
    partition: PartitionId,
    marked: &[Timestamp],
    lease: Duration,
    limit: usize,
) -> Result<Vec<Delivery>> {
    let user = logs.owner_of(partition)?;
    // Erasing a user takes their name first, and may stop there for a while. The markers stay until
    // the log goes, since a name that was only lost comes back.
    let find = |user: &UserLog<'_>| logs.storage().backend().find(user.id());
    if user.as_ref().is_some_and(|user| find(user).is_ok_and(|it| it != Some(partition))) {
        return Ok(Vec::new());
    }
    let taken = user.map(|user| unless_gone(take(&user, lease, limit, marked)));
    match taken.transpose()?.flatten() {
        Some(taken) => Ok(taken),
        None => markers::remove(logs.storage(), partition, marked).map(|()| Vec::new()),
    }
}

pub(crate) fn take_reminders(
    user: &UserLog<'_>,
    lease: Duration,
    limit: usize,
) -> Result<Vec<Delivery>> {
    check_limit(limit)?;
    take(user, lease, limit, &[])
}

pub(crate) fn acknowledge(user: &UserLog<'_>, id: Id) -> Result<()> {
    let marked = user.write(|txn| {
        let Some(row) = unacknowledged(txn, id)? else { return Ok(None) };
        let next = match &row.reminder.trigger {
            Trigger::Cron { schedule, zone } => {
                // Every time that was missed before the worker took it is covered by this one.
                let lease = row.lease.filter(|lease| lease.seq == id.seq());
                let covered = lease.map_or(txn.now, |lease| lease.since);
                let due = row.due.map_or(covered, |occasion| occasion.at);
                Schedule::parse(schedule, zone)?.after(covered.max(due))
            }
            _ => None,
        };
        markers::mark(txn, next.or(row.again.map(|occasion| occasion.at)));
        log(txn, ReminderChange::Acknowledged { reminder: row.seq, next })?;
        Ok(row.available(txn.now))
    })?;
    markers::tidy(user, marked.as_slice());
    Ok(())
}

fn take(
    user: &UserLog<'_>,
    lease: Duration,
    limit: usize,
    marked: &[Timestamp],
) -> Result<Vec<Delivery>> {
    let (taken, mut times) = user.write(|txn| {
        let (table, until) = (txn.view.table::<ReminderTable>(), lease_end(txn.now, lease)?);
        let (mut taken, mut times) = (Vec::new(), Vec::new());
        for row in table.due(txn.now).take(limit) {
            taken.push(deliver(txn, row, until)?);
            times.extend(row.available(txn.now));
        }
        Ok((taken, times))
    })?;
    times.extend(marked);
    times.sort_unstable();
    times.dedup();
    markers::tidy(user, &times);
    Ok(taken)
}

pub(crate) fn lease_end(now: Timestamp, lease: Duration) -> Result<Timestamp> {
    let end = now.checked_add(lease).ok().filter(|_| !lease.is_zero());
    end.ok_or_else(|| {
        Error::invalid("a lease must be longer than zero, and end before the year 9999")
    })
}

fn deliver(txn: &mut Txn<'_>, row: &ReminderRow, until: Timestamp) -> Result<Delivery> {
    let mut reminder = txn.memory(row.seq)?;
    if let Detail::Reminder(detail) = &mut reminder.detail {
        detail.lease_until = Some(until);
    }
    let lease = log(txn, ReminderChange::Taken { reminder: row.seq, until })?;
    Ok(Delivery {
        id: txn.id(lease),
        user: txn.user.into(),
        reminder,
        due: row.due.map_or(txn.now, |occasion| occasion.at),
        attempt: row.lease.map_or(1, |lease| lease.attempt.saturating_add(1)),
        lease_until: until,
        cause: row.due.and_then(|occasion| occasion.cause).map(|seq| txn.id(seq)),
    })
}

/// The reminder that a delivery's or its own id acknowledges, unless nothing is left to do.
fn unacknowledged(reader: &Reader<'_>, id: Id) -> Result<Option<ReminderRow>> {
    let seq = id.seq();
    let is_step = reader.view.kind(seq) == Some(RecordKind::ReminderChange);
    if !is_step || reader.id(seq) != id {
        let row = super::row(reader, reader.live(id)?)?;
        return match row.due {
            Some(occasion) if occasion.at <= reader.now => Ok(Some(row)),
            _ if row.done => Ok(None),
            _ => Err(Error::conflict(format!("the reminder {id} is not due; cancel it instead"))),
        };
    }
    // A reminder may be cancelled or forgotten while a worker has it.
    let Some(row) = taken_by(reader, seq) else { return Ok(None) };
    match row.lease {
        Some(lease) if lease.seq == seq => Ok(Some(row)),
        Some(_) if row.acknowledged < Some(seq) => {
            Err(Error::conflict("the lease ran out, and another worker has taken the reminder"))
        }
        _ => Ok(None),
    }
}

fn taken_by(reader: &Reader<'_>, lease: Seq) -> Option<ReminderRow> {
    match reader.view.outline(lease)?.event? {
        Event::ReminderChange(ReminderChange::Taken { reminder, .. }) => {
            super::row(reader, reminder).ok()
        }
        _ => None,
    }
}
