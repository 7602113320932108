//! Reminders: things to do at a time or after an event.

use jiff::Timestamp;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::labels::label_builders;
use crate::{Episode, Id, Invalid, Labels, Metadata, Role, Schedule, Seq, limits};

/// What makes a reminder due.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize, Deserialize)]
#[cbor(map)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trigger {
    /// A time, once.
    #[n(0)]
    At(#[cbor(n(0), with = "crate::codec::time")] Timestamp),
    /// Every time on a schedule.
    #[n(1)]
    Cron {
        /// A cron expression, such as `0 9 * * MON`.
        #[n(0)]
        schedule: String,
        /// The IANA time zone that it is read in, such as `Europe/Oslo`.
        #[n(1)]
        zone: String,
    },
    /// A signal with this name.
    #[n(2)]
    Signal(#[n(0)] String),
    /// A new episode that matches.
    #[n(3)]
    Episode(#[n(0)] Watch),
}

/// Conditions that an episode must all meet to make a reminder due. With none, any episode does.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode, Serialize, Deserialize)]
#[cbor(map)]
#[serde(default)]
#[non_exhaustive]
pub struct Watch {
    /// Its text contains this, in any letter case.
    #[n(0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub containing: Option<String>,
    /// It has this role.
    #[n(1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// It is of this session.
    #[n(2)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// This speaker said it.
    #[n(3)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// It is a run of this task.
    #[n(4)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// It is a run with this outcome.
    #[n(5)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// Its metadata has these fields.
    #[cbor(n(6), with = "crate::codec::metadata", has_nil)]
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
}

impl Watch {
    /// Matches any episode.
    pub fn new() -> Self {
        Self::default()
    }

    /// Requires that its text contain this, in any letter case.
    pub fn containing(self, text: impl Into<String>) -> Self {
        Self { containing: Some(text.into()), ..self }
    }

    /// Requires this role.
    pub fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Requires this session.
    pub fn session(self, session: impl Into<String>) -> Self {
        Self { session: Some(session.into()), ..self }
    }

    /// Requires this speaker.
    pub fn speaker(self, speaker: impl Into<String>) -> Self {
        Self { speaker: Some(speaker.into()), ..self }
    }

    /// Requires a run of this task.
    pub fn task(self, task: impl Into<String>) -> Self {
        Self { task: Some(task.into()), ..self }
    }

    /// Requires a run with this outcome.
    pub fn outcome(self, outcome: impl Into<String>) -> Self {
        Self { outcome: Some(outcome.into()), ..self }
    }

    /// Requires a field of metadata.
    pub fn metadata(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.metadata.insert(name.into(), value.into());
        self
    }

    /// Whether an episode meets every condition.
    #[doc(hidden)]
    pub fn matches(&self, episode: &Episode) -> bool {
        let has = |wanted: &Option<String>, actual: Option<&String>| {
            wanted.as_ref().is_none_or(|wanted| actual == Some(wanted))
        };
        let run = episode.run.as_ref();
        self.role.is_none_or(|role| role == episode.role.unwrap_or_default())
            && has(&self.session, episode.session.as_ref())
            && has(&self.speaker, episode.speaker.as_ref())
            && has(&self.task, run.and_then(|run| run.task.as_ref()))
            && has(&self.outcome, run.and_then(|run| run.outcome.as_ref()))
            && self.metadata.iter().all(|(name, it)| episode.labels.metadata.get(name) == Some(it))
            && (self.containing.as_ref())
                .is_none_or(|text| episode.content().to_lowercase().contains(&text.to_lowercase()))
    }

    fn validate(&self) -> Result<(), Invalid> {
        limits::check_optional_name("text to watch for", self.containing.as_deref())?;
        limits::check_optional_name("session", self.session.as_deref())?;
        limits::check_optional_name("speaker", self.speaker.as_deref())?;
        limits::check_optional_name("task", self.task.as_deref())?;
        limits::check_optional_name("outcome", self.outcome.as_deref())?;
        limits::check_depth("metadata", self.metadata.values(), 1)?;
        limits::check_size("metadata", limits::json_len(&self.metadata), limits::METADATA_BYTES)
    }
}

/// Something to do at a time, on a schedule or after an event.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(map)]
#[non_exhaustive]
pub struct Reminder {
    /// What to do.
    #[n(0)]
    pub text: String,
    /// When.
    #[n(1)]
    pub trigger: Trigger,
    /// Its key, scope, metadata and so on.
    #[n(2)]
    pub labels: Labels,
    /// Whether it waits for its signal or episode again after each delivery.
    #[n(3)]
    pub repeating: bool,
    /// When it is first due. The store works that out, so that a replay needs no time zones.
    #[doc(hidden)]
    #[cbor(n(4), with = "crate::codec::optional_time", has_nil)]
    pub due: Option<Timestamp>,
    /// When it was first stored, if it was imported since.
    #[doc(hidden)]
    #[cbor(n(5), with = "crate::codec::optional_time", has_nil)]
    pub at: Option<Timestamp>,
    /// The memories that it comes from. Forgetting one of them forgets the reminder.
    #[cbor(skip)]
    pub sources: Vec<Id>,
}
label_builders!(Reminder);

impl Reminder {
    /// A reminder with any trigger.
    pub fn new(trigger: Trigger, text: impl Into<String>) -> Self {
        let (labels, sources) = (Labels::default(), Vec::new());
        Self { text: text.into(), trigger, labels, repeating: false, due: None, at: None, sources }
    }

    /// A reminder for one time.
    pub fn at(at: Timestamp, text: impl Into<String>) -> Self {
        Self::new(Trigger::At(at), text)
    }

    /// A reminder on a cron schedule such as `0 9 * * MON`, in a time zone such as `Europe/Oslo`.
    pub fn cron(
        schedule: impl Into<String>,
        zone: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self::new(Trigger::Cron { schedule: schedule.into(), zone: zone.into() }, text)
    }

    /// A reminder that waits for a named signal.
    pub fn on_signal(signal: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(Trigger::Signal(signal.into()), text)
    }

    /// A reminder that waits for a matching episode.
    pub fn on_episode(watch: Watch, text: impl Into<String>) -> Self {
        Self::new(Trigger::Episode(watch), text)
    }

    /// Makes it wait for its signal or episode again after each delivery.
    pub fn repeating(self) -> Self {
        Self { repeating: true, ..self }
    }

    /// Cites a memory that it comes from.
    pub fn source(mut self, source: Id) -> Self {
        self.sources.push(source);
        self
    }

    /// Whether a keyed write repeats a stored one.
    #[doc(hidden)]
    pub fn repeats(&self, stored: &Self) -> bool {
        (&self.text, &self.trigger, self.repeating)
            == (&stored.text, &stored.trigger, stored.repeating)
            && self.labels.repeats(&stored.labels)
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_text("reminder's text", &self.text)?;
        match &self.trigger {
            Trigger::At(_) if self.repeating => {
                return Err(Invalid::new("a reminder for one time cannot repeat; use a schedule"));
            }
            Trigger::At(_) => {}
            Trigger::Cron { schedule, zone } => {
                limits::check_name("schedule", schedule)?;
                limits::check_name("time zone", zone)?;
                Schedule::parse(schedule, zone)?;
            }
            Trigger::Signal(signal) => limits::check_name("signal's name", signal)?,
            Trigger::Episode(watch) => watch.validate()?,
        }
        self.labels.validate()
    }
}

/// A step in a reminder's delivery. Its record cites the reminder.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(map)]
pub enum ReminderChange {
    /// A worker finished with it.
    #[n(0)]
    Acknowledged {
        /// The reminder.
        #[n(0)]
        reminder: Seq,
        /// The next time on its schedule.
        #[cbor(n(1), with = "crate::codec::optional_time", has_nil)]
        next: Option<Timestamp>,
    },
    /// A worker took it. The record's id names the delivery.
    #[n(1)]
    Taken {
        /// The reminder.
        #[n(0)]
        reminder: Seq,
        /// When the lease runs out.
        #[cbor(n(1), with = "crate::codec::time")]
        until: Timestamp,
    },
    /// What it waited for happened.
    #[n(2)]
    Fired {
        /// The reminder.
        #[n(0)]
        reminder: Seq,
        /// The episode that matched, which the record also cites.
        #[n(1)]
        cause: Option<Seq>,
        /// When. It equals the time in the due marker that was set before the commit.
        #[cbor(n(2), with = "crate::codec::time")]
        at: Timestamp,
    },
}

impl ReminderChange {
    /// The reminder that it concerns.
    pub fn reminder(&self) -> Seq {
        let (Self::Acknowledged { reminder, .. }
        | Self::Taken { reminder, .. }
        | Self::Fired { reminder, .. }) = self;
        *reminder
    }
}

/// What a reminder has beyond the fields of every memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReminderDetail {
    /// What makes it due.
    pub trigger: Trigger,
    /// Whether it waits for its signal or episode again after each delivery.
    #[serde(default)]
    pub repeating: bool,
    /// When it became due or next will, unless it is done or waits for an event.
    pub due: Option<Timestamp>,
    /// Until when a worker has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease_until: Option<Timestamp>,
    /// Whether it was acknowledged, and will not be due again.
    #[serde(default)]
    pub done: bool,
}

impl ReminderDetail {
    /// The details of a newly stored reminder.
    pub(crate) fn new(reminder: &Reminder) -> Self {
        let (trigger, repeating) = (reminder.trigger.clone(), reminder.repeating);
        Self { trigger, repeating, due: reminder.due, lease_until: None, done: false }
    }
}
