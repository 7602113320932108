//! Reminders: intentions that wait for a time or an event.

use mnemolog::{Delivery, Id, Memory, Reminder, Timestamp, Trigger, Watch};
use schemars::JsonSchema;
use serde::Deserialize;

use super::options::{Labels, one_of};
use crate::arguments::Seconds;
use crate::call::{Call, Entry};
use crate::error::{Error, Result};
use crate::schema::{Deadline, Of};
use crate::session::{Effect, Reach, Session};

pub(super) const CALLS: &[Entry] = &[
    Entry::of::<Remind>(),
    Entry::of::<ListReminders>(),
    Entry::of::<DueReminders>(),
    Entry::of::<CancelReminder>(),
    Entry::of::<SendSignal>(),
    Entry::of::<TakeReminders>(),
    Entry::of::<Acknowledge>(),
];

/// Sets a reminder with one trigger: a time, a schedule, a signal or a matching episode.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remind {
    pub text: String,
    #[schemars(with = "Option<Of<Deadline>>")]
    pub at: Option<Timestamp>,
    pub cron: Option<String>,
    /// The time zone of `cron`; by default, UTC.
    pub zone: Option<String>,
    pub on_signal: Option<String>,
    #[schemars(with = "Option<Of<Watch>>")]
    pub on_episode: Option<Watch>,
    /// Waits for the signal or the episode again after each delivery.
    #[serde(default)]
    pub repeating: bool,
    #[serde(default)]
    #[schemars(with = "Vec<Of<Id>>")]
    pub sources: Vec<Id>,
    #[serde(flatten)]
    pub labels: Labels,
}

impl Call for Remind {
    const NAME: &str = "remind";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn validate(&self) -> Result<()> {
        Ok(self.clone().into_reminder()?.validate()?)
    }

    fn run(mut self, session: &Session) -> Result<Memory> {
        self.labels.limit_to(session)?;
        session.check_visible(&self.sources)?;
        Ok(session.user()?.remind(self.into_reminder()?)?)
    }
}

impl Remind {
    fn into_reminder(self) -> Result<Reminder> {
        if self.cron.is_none() && self.zone.is_some() {
            return Err(Error::invalid("a zone goes with cron; give at a datetime that has one"));
        }
        let zone = self.zone.unwrap_or_else(|| "UTC".into());
        let triggers = [
            self.at.map(Trigger::At),
            self.cron.map(|schedule| Trigger::Cron { schedule, zone }),
            self.on_signal.map(Trigger::Signal),
            self.on_episode.map(Trigger::Episode),
        ];
        let trigger = one_of(triggers, "at, cron, on_signal and on_episode")?;
        let mut reminder = Reminder::new(trigger, self.text);
        (reminder.repeating, reminder.sources) = (self.repeating, self.sources);
        reminder.labels = self.labels.into();
        Ok(reminder)
    }
}

/// The reminders that are not done.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListReminders {
    pub scope: Option<String>,
}

impl Call for ListReminders {
    const NAME: &str = "reminders";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        Ok(session.user()?.reminders(session.scope(self.scope)?.as_deref())?)
    }
}

/// The reminders that are due. This takes none of them.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DueReminders {
    pub scope: Option<String>,
}

impl Call for DueReminders {
    const NAME: &str = "due_reminders";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        Ok(session.user()?.due_reminders(session.scope(self.scope)?.as_deref())?)
    }
}

/// Deletes a reminder.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelReminder {
    #[schemars(with = "Of<Id>")]
    pub reminder: Id,
}

impl Call for CancelReminder {
    const NAME: &str = "cancel_reminder";
    const EFFECT: Effect = Effect::Erases;
    const REACH: Reach = Reach::Scope;
    type Reply = ();

    fn run(self, session: &Session) -> Result<()> {
        session.check_may_end(self.reminder, "an operator set that reminder")?;
        Ok(session.user()?.cancel_reminder(self.reminder)?)
    }
}

/// Makes the reminders that wait for this signal due, and says how many there are.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendSignal {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for SendSignal {
    const NAME: &str = "signal";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::Scope;
    type Reply = usize;

    fn run(self, session: &Session) -> Result<usize> {
        Ok(session.user()?.signal(session.name(self.name, self.scope)?)?)
    }
}

/// Takes due reminders. Nobody else gets them until the lease runs out.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TakeReminders {
    #[schemars(with = "Of<Seconds>")]
    pub lease: Seconds,
    pub limit: usize,
}

impl Call for TakeReminders {
    const NAME: &str = "take_reminders";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::UserOrStore;
    type Reply = Vec<Delivery>;

    fn run(self, session: &Session) -> Result<Vec<Delivery>> {
        Ok(match session.user_if_any() {
            Some(user) => user.take_reminders(self.lease.0, self.limit)?,
            None => session.store().take_reminders(self.lease.0, self.limit)?,
        })
    }
}

/// Says that the work of a delivery, or of a due reminder, is done.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acknowledge {
    #[schemars(with = "Of<Id>")]
    pub delivery: Id,
}

impl Call for Acknowledge {
    const NAME: &str = "acknowledge";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::Scope;
    type Reply = ();

    fn run(self, session: &Session) -> Result<()> {
        session.check_visible(&[self.delivery])?;
        Ok(session.user()?.acknowledge(self.delivery)?)
    }
}
