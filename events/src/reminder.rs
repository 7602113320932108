//! Reminders: intentions that wait for a time or an event.

use jiff::Timestamp;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::labels::label_builders;
use crate::{Invalid, Labels, Seq, limits};

/// What makes a reminder due.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize, Deserialize)]
#[cbor(map)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trigger {
    /// A time, once.
    #[n(0)]
    At(#[cbor(n(0), with = "crate::codec::time")] Timestamp),
}

/// An intention.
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
}
label_builders!(Reminder);

impl Reminder {
    /// A reminder for one time.
    pub fn at(at: Timestamp, text: impl Into<String>) -> Self {
        Self { text: text.into(), trigger: Trigger::At(at), labels: Labels::default() }
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_text("reminder's text", &self.text)?;
        self.labels.validate()
    }
}

/// A step in a reminder's delivery.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(map)]
pub enum ReminderChange {
    /// A worker finished with it.
    #[n(0)]
    Acknowledged {
        /// The reminder.
        #[n(0)]
        reminder: Seq,
    },
}

/// What a reminder has beyond the fields of every memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReminderDetail {
    /// What makes it due.
    pub trigger: Trigger,
    /// When it is next due, if that is known.
    pub due: Option<Timestamp>,
}
