//! `mnemolog reminder`

use std::time::Duration;

use clap::ArgGroup;
use jiff::{Span, SpanRelativeTo};
use mnemolog::{Id, Memory, Role, Timestamp, Trigger, Watch};
use mnemolog_calls::{
    Acknowledge, CancelReminder, DueReminders, Labels, ListReminders, Remind, Seconds, SendSignal,
    TakeReminders,
};
use serde_json::{Value, json};

use crate::app::{App, tidy_up};
use crate::arguments;
use crate::failure::{Failure, Result};
use crate::output::{count, time};

const EXAMPLES: &str = "\
Examples:
  mnemolog reminder set \"Renew the certificate\" --at 2027-03-01T09:00Z
  mnemolog reminder take --all-users --lease 5m --json";

const SET_EXAMPLES: &str = "\
Examples:
  mnemolog reminder set \"Check the build\" --in 20m
  mnemolog reminder set \"Send the report\" --cron \"0 9 * * MON\" --zone Europe/Oslo
  mnemolog reminder set \"Announce it\" --on-signal released
  mnemolog reminder set \"Mention the visa\" --on-text Japan --on-role user";

/// Set reminders for a time, a schedule or an event, and take those that are due
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set a reminder
    #[command(after_help = SET_EXAMPLES)]
    Set(Box<NewReminder>),
    /// List the reminders that are not done, the soonest first
    #[command(after_help = "Example:\n  mnemolog reminder list --due")]
    List {
        /// Only those that are due and that no worker has
        #[arg(long)]
        due: bool,
    },
    /// Take due reminders. Each is delivered again unless it is acknowledged within the lease
    #[command(after_help = "Example:\n  mnemolog reminder take --all-users --lease 10m --json")]
    Take {
        /// How long nobody else gets them, such as 30s or 5m
        #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "5m")]
        lease: Duration,
        /// The most reminders
        #[arg(short = 'k', long, value_name = "N", default_value_t = 100)]
        limit: usize,
        /// Take those of every user
        #[arg(long)]
        all_users: bool,
    },
    /// Say that a due reminder has been dealt with
    #[command(after_help = "Example:\n  mnemolog reminder ack 9f3a61c07be24d15-43 --user ana")]
    Ack {
        /// The id of the delivery, or of the reminder
        id: Id,
    },
    /// Delete a reminder
    #[command(after_help = "Example:\n  mnemolog reminder cancel 9f3a61c07be24d15-42")]
    Cancel { id: Id },
    /// Make the reminders that wait for a signal due
    #[command(after_help = "Example:\n  mnemolog reminder signal released")]
    Signal { name: String },
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("trigger").conflicts_with("Conditions"))]
struct NewReminder {
    /// What to do; `-` reads it from standard input
    text: String,
    /// Once, at this time. A time with no zone is UTC
    #[arg(long, group = "trigger", value_name = "T", value_parser = arguments::time)]
    at: Option<Timestamp>,
    /// Once, after this long, such as 20m or 3d
    #[arg(long = "in", group = "trigger", value_name = "DURATION", value_parser = duration)]
    after: Option<Duration>,
    /// On a schedule: minute, hour, day, month and weekday
    #[arg(long, group = "trigger", value_name = "SCHEDULE")]
    cron: Option<String>,
    /// The schedule's time zone, such as Europe/Oslo; by default, UTC
    #[arg(long, requires = "cron", conflicts_with_all = ["at", "after", "on_signal"])]
    zone: Option<String>,
    /// When this signal is sent
    #[arg(long, group = "trigger", value_name = "NAME")]
    on_signal: Option<String>,
    #[command(flatten)]
    conditions: Option<Conditions>,
    /// Wait for the signal or episode again after each delivery
    #[arg(long)]
    repeat: bool,
    /// Makes the write idempotent: the same key and content lands once
    #[arg(long, value_name = "K", conflicts_with = "after")]
    key: Option<String>,
    /// A field for the worker that takes it; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = arguments::field)]
    metadata: Vec<(String, Value)>,
    /// When it lapses, delivered or not
    #[arg(long, value_name = "T", value_parser = arguments::time)]
    expires: Option<Timestamp>,
}

#[derive(clap::Args)]
struct Conditions {
    /// When a new episode contains this text, in any letter case
    #[arg(long, value_name = "TEXT")]
    on_text: Option<String>,
    /// When a new episode has this role
    #[arg(long, value_name = "R")]
    on_role: Option<Role>,
    /// When a new episode is of this session
    #[arg(long, value_name = "S")]
    on_session: Option<String>,
    /// When a new episode is a run of this task
    #[arg(long, value_name = "TASK")]
    on_task: Option<String>,
    /// When a new episode is a run with this outcome
    #[arg(long, value_name = "OUTCOME")]
    on_outcome: Option<String>,
    /// When a new episode has this metadata. An episode must meet all of these conditions
    #[arg(long, value_name = "NAME=VALUE", value_parser = arguments::field)]
    on_metadata: Vec<(String, Value)>,
}

pub fn run(args: Args, app: &App) -> Result {
    match args.action {
        Action::Set(new) => set(*new, app),
        Action::List { due } => {
            let user = app.user(&app.store_to_read()?)?;
            let reminders = if due {
                user.call(DueReminders::default())
            } else {
                user.call(ListReminders::default())
            }?;
            app.out.list(&reminders, &["ID", "DUE", "TEXT"], |memory| {
                let due = memory.reminder().and_then(|it| it.due).map_or("-".into(), time);
                let remarks = remarks(memory).map(|remark| format!(" ({remark})"));
                vec![memory.id.to_string(), due, memory.text.clone() + &String::from_iter(remarks)]
            })
        }
        Action::Take { lease, limit, all_users } => {
            let store = app.store_to_read()?;
            let session = if all_users { store } else { app.user(&store)? };
            let taken = session.call(TakeReminders { lease: Seconds(lease), limit })?;
            app.out.list(&taken, &["DELIVERY", "USER", "DUE", "ATTEMPT", "TEXT"], |it| {
                let (id, attempt) = (it.id.to_string(), it.attempt.to_string());
                vec![id, it.user.clone(), time(it.due), attempt, it.reminder.text.clone()]
            })
        }
        Action::Ack { id } => {
            app.user(&app.existing_store()?)?.call(Acknowledge { delivery: id })?;
            app.out.one(&json!({"acknowledged": id}), |_| format!("Acknowledged {id}"))
        }
        Action::Cancel { id } => {
            let user = app.user(&app.existing_store()?)?;
            user.call(CancelReminder { reminder: id })?;
            tidy_up(&[user]);
            app.out.one(&json!({"cancelled": id}), |_| format!("Cancelled {id}"))
        }
        Action::Signal { name } => {
            let signal = SendSignal { name, scope: None };
            let fired = app.user(&app.store_to_read()?)?.call(signal)? as u64;
            app.out.one(&json!({"fired": fired}), |_| format!("Fired {}", count(fired, "reminder")))
        }
    }
}

fn set(new: NewReminder, app: &App) -> Result {
    #[expect(clippy::disallowed_methods, reason = "the caller means the real clock")]
    let later = new.after.map(|after| Timestamp::now().checked_add(after)).transpose();
    let at = new.at.or(later.map_err(|_| Failure::wrong_input("that is past the year 9999"))?);
    if at.is_none() && new.cron.is_none() && new.on_signal.is_none() && new.conditions.is_none() {
        return Err(Failure::wrong_input("say when, with --at, --in, --cron or an --on- option"));
    }
    let metadata = new.metadata.into_iter().collect();
    let (_, memory) = app.write(Remind {
        text: arguments::text(new.text)?,
        at,
        zone: new.zone.filter(|_| new.cron.is_some()),
        cron: new.cron,
        on_signal: new.on_signal,
        on_episode: new.conditions.map(Watch::from),
        repeating: new.repeat,
        sources: Vec::new(),
        labels: Labels { key: new.key, metadata, expires: new.expires, ..Labels::default() },
    })?;
    app.out.one(&memory, |memory| format!("Set {} for {}", memory.id, when(memory)))
}

impl From<Conditions> for Watch {
    fn from(conditions: Conditions) -> Self {
        let mut watch = Self::new();
        (watch.containing, watch.role) = (conditions.on_text, conditions.on_role);
        (watch.task, watch.outcome) = (conditions.on_task, conditions.on_outcome);
        watch.session = conditions.on_session;
        watch.metadata.extend(conditions.on_metadata);
        watch
    }
}

fn when(memory: &Memory) -> String {
    let due = memory.reminder().and_then(|reminder| reminder.due).map(time);
    due.into_iter().chain(remarks(memory)).collect::<Vec<_>>().join(", ")
}

/// What its due time does not say: its schedule or event, and whether a worker has it.
fn remarks(memory: &Memory) -> impl Iterator<Item = String> {
    let trigger = memory.reminder().and_then(|reminder| match &reminder.trigger {
        Trigger::Cron { schedule, zone } => Some(format!("{schedule} in {zone}")),
        Trigger::Signal(signal) => Some(format!("signal {signal}")),
        Trigger::Episode(watch) => Some(format!("an episode like {}", json!(watch))),
        _ => None,
    });
    let lease = memory.reminder().and_then(|reminder| reminder.lease_until);
    trigger.into_iter().chain(lease.map(|until| format!("taken until {}", time(until))))
}

fn duration(text: &str) -> Result<Duration, String> {
    let span =
        text.parse::<Span>().and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = span.ok().filter(|it| it.is_positive()).map(|it| it.unsigned_abs());
    duration.ok_or_else(|| "write it as 30s, 5m, 2h or 3d".into())
}
