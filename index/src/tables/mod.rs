//! The tables that the engine reads facts, rules, reminders and notes from.

mod notes;
mod reminders;
mod rules;
mod windows;

pub use notes::{NoteRow, NoteTable};
pub use reminders::{Lease, Occasion, ReminderRow, ReminderTable};
pub use rules::{RuleRow, RuleTable};
pub use windows::WindowTable;

mod challenges;
mod facts;
mod progress;
mod standing;

pub use challenges::Challenges;
pub use facts::{Facts, fold_name};
pub use progress::{Consolidated, Failures};
pub use standing::{Held, Objection, Standing, Statement, Supersession};
