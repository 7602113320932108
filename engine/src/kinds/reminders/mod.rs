//! Reminders: setting them, and the events that make them due.

pub(crate) mod delivery;
pub(crate) mod markers;

use mnemolog_events::{
    Ending, Entry, Episode, Event, Id, Memory, RecordKind, Reminder, ReminderChange, Schedule, Seq,
    Timestamp, Trigger,
};
use mnemolog_index::tables::{ReminderRow, ReminderTable};

use crate::base::{Error, Name, Result};
use crate::kinds::exported::{NewIds, sources_here};
use crate::partition::{NewRecord, Reader, Stored, Txn, UserLog};
pub use delivery::Delivery;
pub(crate) use markers::{refresh_due_marker, refresh_due_marker_if_near};

pub(crate) fn remind(user: &UserLog<'_>, mut reminder: Reminder) -> Result<Memory> {
    reminder.validate()?;
    user.storage().redact(|masker| masker.reminder(&mut reminder))?;
    reminder.due = first_due(&reminder.trigger, user.storage().now())?;
    user.write(|txn| {
        txn.view.scopes().relabel(&mut reminder.labels);
        if let Some(earlier) = keyed_repeat(txn, &reminder)? {
            return txn.memory(earlier.id.seq());
        }
        let cites = reminder.sources.iter().map(|&id| txn.live(id)).collect::<Result<Vec<_>>>()?;
        let seq = push(txn, &reminder, cites.clone())?;
        let entry = Entry::new(seq, txn.now, Event::Reminder(reminder.clone()));
        txn.memory_of(Entry { cites, ..entry })
    })
}

pub(crate) fn reminders(user: &UserLog<'_>, scope: Option<&str>) -> Result<Vec<Memory>> {
    user.read(|reader| {
        let table = reader.view.table::<ReminderTable>();
        let scope = reader.scope(scope);
        let is_seen = |row: &&ReminderRow| row.is_seen_from(scope) && row.is_current(reader.now);
        let mut rows: Vec<_> = table.open().filter(is_seen).collect();
        rows.sort_by_key(|row| row.due.map_or(Timestamp::MAX, |occasion| occasion.at));
        reader.memories(&rows.iter().map(|row| row.seq).collect::<Vec<_>>())
    })
}

pub(crate) fn due_reminders(user: &UserLog<'_>, scope: Option<&str>) -> Result<Vec<Memory>> {
    user.read(|reader| due(reader, scope))
}

pub(crate) fn cancel_reminder(user: &UserLog<'_>, id: Id) -> Result<()> {
    let marked = user.write(|txn| {
        let seq = txn.live(id)?;
        let row = row(txn, seq)?;
        let mut ended = txn.view.dependents(seq);
        ended.retain(|&it| txn.view.kind(it) == Some(RecordKind::ReminderChange));
        ended.retain(|&it| txn.view.is_live(it));
        ended.push(seq);
        txn.end(&ended, Ending::Overwritten).map(|()| row.available(txn.now))
    })?;
    markers::tidy(user, marked.as_slice());
    Ok(())
}

pub(crate) fn signal(user: &UserLog<'_>, signal: Name) -> Result<usize> {
    let signal = Name::checked(signal)?;
    user.write(|txn| {
        let scope = txn.scope(signal.within());
        fire(txn, Some(&signal.name), |row| row.is_seen_from(scope).then_some(None))
    })
}

/// Makes due the reminders that these new episodes match, in the commit that stores them.
pub(crate) fn on_episodes(txn: &mut Txn<'_>, episodes: &[(Seq, &Episode)]) -> Result<()> {
    let scopes = txn.view.scopes();
    let cause = |row: &ReminderRow| {
        let Trigger::Episode(watch) = &row.reminder.trigger else { return None };
        let seen = episodes
            .iter()
            .filter(|(_, it)| row.is_seen_from(scopes.resolve(it.labels.scope.as_deref())));
        seen.into_iter().find(|(_, episode)| watch.matches(episode)).map(|&(seq, _)| Some(seq))
    };
    fire(txn, None, cause).map(drop)
}

pub(crate) fn due(reader: &Reader<'_>, scope: Option<&str>) -> Result<Vec<Memory>> {
    let table = reader.view.table::<ReminderTable>();
    let scope = reader.scope(scope);
    let rows = table.due(reader.now).filter(|row| row.is_seen_from(scope));
    reader.memories(&rows.map(|row| row.seq).collect::<Vec<_>>())
}

/// Adds an exported reminder as it stood, less any lease, unless the user has the same one.
pub(crate) fn import_exported(user: &UserLog<'_>, memory: Memory, ids: &NewIds) -> Result<Stored> {
    let (Some(mut reminder), Some(detail)) = (Reminder::from_exported(&memory), memory.reminder())
    else {
        return Err(Error::invalid("the memory is not a reminder"));
    };
    user.storage().redact(|masker| masker.reminder(&mut reminder))?;
    reminder.due = match (detail.done, reminder.due) {
        (true, _) => None,
        (false, None) => first_due(&reminder.trigger, user.storage().now())?,
        (false, due) => due,
    };
    user.write(|txn| {
        txn.view.scopes().relabel(&mut reminder.labels);
        let finish = |txn: &mut Txn<'_>, stored: Stored| -> Result<Stored> {
            let reminder = stored.id.seq();
            if detail.done && (stored.fresh || !row(txn, reminder)?.done) {
                log(txn, ReminderChange::Acknowledged { reminder, next: None })?;
            }
            Ok(stored)
        };
        if let Some(earlier) = keyed_repeat(txn, &reminder)? {
            return finish(txn, earlier);
        }
        // One that is done here may not have been when it was exported, and must not come back.
        // An export may also hold two that are alike, and each needs its own.
        let table = txn.view.table::<ReminderTable>();
        let alike = table.all().filter(|row| reminder.repeats(&row.reminder));
        if let Some(id) =
            alike.map(|row| txn.id(row.seq)).find(|id| !ids.values().any(|it| it == id))
        {
            return finish(txn, Stored { id, fresh: false });
        }
        let seq = push(txn, &reminder, sources_here(txn, &memory, ids))?;
        let stored = txn.stored(seq);
        finish(txn, stored)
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
    markers::mark(txn, reminder.due);
    txn.push(NewRecord::new(Event::Reminder(reminder.clone())).cites(cites))
}

/// Fires each listening reminder for which `event` gives something: the episode, if it was one.
fn fire(
    txn: &mut Txn<'_>,
    signal: Option<&str>,
    event: impl Fn(&ReminderRow) -> Option<Option<Seq>>,
) -> Result<usize> {
    let (table, at) = (txn.view.table::<ReminderTable>(), txn.now);
    let mut fired = 0;
    for row in table.triggered_by(signal).filter(|row| row.is_listening() && row.is_current(at)) {
        if let Some(cause) = event(row) {
            // If the reminder is being delivered, its marker is set when that is acknowledged.
            markers::mark(txn, row.due.is_none().then_some(at));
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
