//! The kinds of memory.

use serde::{Deserialize, Serialize};

use crate::enum_names::enum_names;

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A message or a run.
    Episode,
    /// What holds of a subject.
    Fact,
    /// A summary of several episodes.
    Summary,
    /// An instruction, procedure or lesson.
    Rule,
    /// Something to do at a time or after an event.
    Reminder,
    /// A named document.
    Note,
}
enum_names!(
    Kind,
    "kind",
    Episode = "episode",
    Fact = "fact",
    Summary = "summary",
    Rule = "rule",
    Reminder = "reminder",
    Note = "note",
);
