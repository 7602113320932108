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
mod fact_state;
mod facts;
mod progress;

pub use challenges::Challenges;
pub use fact_state::{FactRow, FactState, Objection, Statement, Supersession};
pub use facts::{Facts, fold_name};
pub use progress::{Consolidated, Failures};
