//! The tables that the engine reads facts, rules, reminders and notes from.
