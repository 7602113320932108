//! Reminders: setting them, and the events that make them due.

mod delivery;
mod markers;
mod subscription;

pub use delivery::Delivery;
pub(crate) use markers::{remark, remark_if_near};
use mnemolog_events::{
    Detail, Ending, Entry, Episode, Event, Id, Memory, RecordKind, Reminder, ReminderChange,
    Schedule, Seq, Timestamp, Trigger,
};
use mnemolog_index::tables::{ReminderRow, ReminderTable};
pub use subscription::Subscription;

use crate::import::{NewIds, sources_here};
use crate::partition::{NewRecord, Reader, Stored, Txn};
use crate::{Error, Name, Result, User};

impl User {
    /// Sets a reminder. One for a time that is past is due at once.
    pub fn remind(&self, mut reminder: Reminder) -> Result<Memory> {
        reminder.validate()?;
        reminder.due = first_due(&reminder.trigger, self.shared()?.now())?;
        self.write(|txn| {
            if let Some(earlier) = keyed_repeat(txn, &reminder)? {
                return txn.memory(earlier.id.seq());
            }
            let cites =
                reminder.sources.iter().map(|&id| txn.live(id)).collect::<Result<Vec<_>>>()?;
            let seq = push(txn, &reminder, cites.clone())?;
            let entry = Entry::new(seq, txn.now, Event::Reminder(reminder.clone()));
            txn.memory_of(Entry { cites, ..entry })
        })
    }

    /// The reminders that a reader in this scope sees and that are not done: the soonest first,
    /// and last those that wait for an event.
    pub fn reminders(&self, scope: Option<&str>) -> Result<Vec<Memory>> {
        self.read(|reader| {
            let table = reader.view.table::<ReminderTable>();
            let is_seen =
                |row: &&ReminderRow| row.is_seen_from(scope) && row.is_current(reader.now);
            let mut rows: Vec<_> = table.open().filter(is_seen).collect();
            rows.sort_by_key(|row| row.due.map_or(Timestamp::MAX, |occasion| occasion.at));
            reader.memories(&rows.iter().map(|row| row.seq).collect::<Vec<_>>())
        })
    }

    /// Those of [`reminders`](Self::reminders) that are due and that no worker has. This takes
    /// nothing: each stays due until it is acknowledged.
    pub fn due_reminders(&self, scope: Option<&str>) -> Result<Vec<Memory>> {
        self.read(|reader| due(reader, scope))
    }

    /// Deletes a reminder, due or not.
    pub fn cancel_reminder(&self, id: Id) -> Result<()> {
        let marked = self.write(|txn| {
            let seq = txn.live(id)?;
            let row = row(txn, seq)?;
            let mut ended = txn.view.dependents(seq);
            ended.retain(|&it| txn.view.kind(it) == Some(RecordKind::ReminderChange));
            ended.retain(|&it| txn.view.is_live(it));
            ended.push(seq);
            txn.end(&ended, Ending::Overwritten).map(|()| row.available(txn.now))
        })?;
        markers::tidy(self, marked.as_slice());
        Ok(())
    }

    /// Makes the reminders that wait for this signal due, and says how many there were.
    ///
    /// A signal is not kept: a reminder that is set later waits for the next one.
    pub fn signal(&self, signal: impl Into<Name>) -> Result<usize> {
        let signal = Name::checked(signal)?;
        self.write(|txn| {
            fire(txn, |row| {
                let waits =
                    matches!(&row.reminder.trigger, Trigger::Signal(it) if *it == signal.name);
                (waits && row.is_seen_from(signal.within())).then_some(None)
            })
        })
    }
}

/// Makes due the reminders that these new episodes match, in the commit that stores them.
pub(crate) fn on_episodes(txn: &mut Txn<'_>, episodes: &[(Seq, &Episode)]) -> Result<()> {
    let cause = |row: &ReminderRow| {
        let Trigger::Episode(watch) = &row.reminder.trigger else { return None };
        let seen = episodes.iter().filter(|(_, it)| row.is_seen_from(it.labels.scope.as_deref()));
        seen.into_iter().find(|(_, episode)| watch.matches(episode)).map(|&(seq, _)| Some(seq))
    };
    fire(txn, cause).map(drop)
}

/// Fills in where a reminder stands.
pub(crate) fn stand(reader: &Reader<'_>, seq: Seq, memory: &mut Memory) {
    if let (Detail::Reminder(reminder), Some(row)) =
        (&mut memory.detail, reader.view.table::<ReminderTable>().get(seq))
    {
        reminder.due = row.due.map(|occasion| occasion.at);
        reminder.lease_until = row.lease.map(|lease| lease.until).filter(|&it| it > reader.now);
        reminder.done = row.done;
    }
}

pub(crate) fn due(reader: &Reader<'_>, scope: Option<&str>) -> Result<Vec<Memory>> {
    let table = reader.view.table::<ReminderTable>();
    let rows = table.due(reader.now).into_iter().filter(|row| row.is_seen_from(scope));
    reader.memories(&rows.map(|row| row.seq).collect::<Vec<_>>())
}

/// Adds an exported reminder as it stood, less any lease, unless the user has the same one.
pub(crate) fn import_exported(user: &User, memory: Memory, ids: &NewIds) -> Result<Stored> {
    let (Some(mut reminder), Some(detail)) = (Reminder::from_exported(&memory), memory.reminder())
    else {
        return Err(Error::invalid("the memory is not a reminder"));
    };
    reminder.due = match (detail.done, reminder.due) {
        (true, _) => None,
        (false, None) => first_due(&reminder.trigger, user.shared()?.now())?,
        (false, due) => due,
    };
    user.write(|txn| {
        if let Some(earlier) = keyed_repeat(txn, &reminder)? {
            return Ok(earlier);
        }
        // One that is done here may not have been when it was exported, and must not come back.
        // An export may also hold two that are alike, and each needs its own.
        let table = txn.view.table::<ReminderTable>();
        let alike = table.all().filter(|row| reminder.repeats(&row.reminder));
        if let Some(id) =
            alike.map(|row| txn.id(row.seq)).find(|id| !ids.values().any(|it| it == id))
        {
            return Ok(Stored { id, fresh: false });
        }
        let seq = push(txn, &reminder, sources_here(txn, &memory, ids))?;
        if detail.done {
            log(txn, ReminderChange::Acknowledged { reminder: seq, next: None })?;
        }
        Ok(txn.stored(seq))
    })
}

fn first_due(trigger: &Trigger, now: Timestamp) -> Result<Option<Timestamp>> {
    match trigger {
        Trigger::At(at) => Ok(Some(*at)),
        Trigger::Cron { schedule, zone } => match Schedule::parse(schedule, zone)?.after(now) {
            None => Err(Error::invalid("the schedule names no time in the future")),
            next => Ok(next),
        },
        _ => Ok(None),
    }
}

fn keyed_repeat(txn: &mut Txn<'_>, new: &Reminder) -> Result<Option<Stored>> {
    txn.repeat_of(&new.labels, |old| matches!(old, Event::Reminder(old) if new.repeats(old)))
}

fn push(txn: &mut Txn<'_>, reminder: &Reminder, cites: Vec<Seq>) -> Result<Seq> {
    markers::mark(txn, reminder.due)?;
    txn.push(NewRecord::new(Event::Reminder(reminder.clone())).cites(cites))
}

/// Fires each listening reminder for which `event` gives something: the episode, if it was one.
fn fire(txn: &mut Txn<'_>, event: impl Fn(&ReminderRow) -> Option<Option<Seq>>) -> Result<usize> {
    let (table, at) = (txn.view.table::<ReminderTable>(), txn.now);
    let mut fired = 0;
    for row in table.open().filter(|row| row.is_listening() && row.is_current(at)) {
        if let Some(cause) = event(row) {
            // One that a worker has is marked when that worker acknowledges it.
            markers::mark(txn, row.due.is_none().then_some(at))?;
            log(txn, ReminderChange::Fired { reminder: row.seq, cause, at })?;
            fired += 1;
        }
    }
    Ok(fired)
}

fn log(txn: &mut Txn<'_>, change: ReminderChange) -> Result<Seq> {
    let cause = if let ReminderChange::Fired { cause, .. } = change { cause } else { None };
    let cites = [change.reminder()].into_iter().chain(cause);
    txn.push(NewRecord::new(Event::ReminderChange(change)).cites(cites))
}

fn row(reader: &Reader<'_>, seq: Seq) -> Result<ReminderRow> {
    let row = reader.view.table::<ReminderTable>().get(seq).cloned();
    row.ok_or_else(|| Error::not_found(format!("the user has no reminder {}", reader.id(seq))))
}
