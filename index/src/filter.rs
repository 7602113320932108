//! Which memories a read may return.

use mnemolog_events::{Kind, Role, Timestamp};
use serde_json::Value;

/// Conditions that a memory must all meet. The default passes every unscoped memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Any of these kinds, or any kind if there are none.
    pub kinds: Vec<Kind>,
    /// At or after this time.
    pub since: Option<Timestamp>,
    /// Before this time.
    pub until: Option<Timestamp>,
    /// Of this session.
    pub session: Option<String>,
    /// A run of this task.
    pub task: Option<String>,
    /// A run with this outcome.
    pub outcome: Option<String>,
    /// Said by this speaker.
    pub speaker: Option<String>,
    /// An episode with this role.
    pub role: Option<Role>,
    /// The scope that is seen beside the unscoped memories.
    pub scope: Option<String>,
    /// Whether every scope is seen.
    pub all_scopes: bool,
    /// Fields that must be equal. A dotted name reaches into objects, and an array matches any
    /// of its elements.
    pub metadata: Vec<(String, Value)>,
}
