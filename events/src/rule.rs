//! Rules: how an agent is to behave.

use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::labels::{label_builders, named};
use crate::{Id, Invalid, Labels, Seq, limits};

/// What sort of guidance a rule is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[cbor(index_only)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleForm {
    /// Something always to do, or never to.
    #[default]
    #[n(0)]
    Instruction,
    /// The steps of a task.
    #[n(1)]
    Procedure,
    /// What earlier failures teach.
    #[n(2)]
    Lesson,
}
named!(RuleForm, "form", Instruction = "instruction", Procedure = "procedure", Lesson = "lesson");

/// One version of a named instruction, procedure or lesson.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(map)]
#[non_exhaustive]
pub struct Rule {
    /// What it is looked up by.
    #[n(0)]
    pub name: String,
    /// What it says.
    #[n(1)]
    pub text: String,
    /// What sort of guidance it is.
    #[n(2)]
    pub form: RuleForm,
    /// A procedure's steps.
    #[cbor(n(3), with = "crate::codec::list", has_nil)]
    pub steps: Vec<String>,
    /// Its key, scope, metadata and so on.
    #[n(4)]
    pub labels: Labels,
    /// Counted from 1 by the store.
    #[doc(hidden)]
    #[n(5)]
    pub version: u32,
    /// The memories that it comes from. Forgetting one of them forgets this version.
    #[cbor(skip)]
    pub sources: Vec<Id>,
}
label_builders!(Rule);

impl Rule {
    /// An instruction.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), ..Self::default() }
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_name("rule's name", &self.name)?;
        limits::check_text("rule's text", &self.text)?;
        let steps = self.steps.iter().map(|step| step.len() + 1).sum();
        limits::check_size("list of steps", steps, limits::TEXT_BYTES)?;
        self.labels.validate()
    }
}

/// An operator's decision on a version of a rule.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(map)]
pub enum RuleChange {
    /// This version is now the one in force.
    #[n(0)]
    Approved {
        /// The version.
        #[n(0)]
        rule: Seq,
    },
}

/// Where a version of a rule stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleStatus {
    /// It waits for an operator.
    #[default]
    Proposed,
    /// It is in force.
    Approved,
    /// It was turned down, withdrawn or replaced.
    Retired,
}
named!(RuleStatus, "status", Proposed = "proposed", Approved = "approved", Retired = "retired");

/// What a rule has beyond the fields of every memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleDetail {
    /// What it is looked up by.
    pub name: String,
    /// Counted from 1.
    pub version: u32,
    /// What sort of guidance it is.
    pub form: RuleForm,
    /// Where this version stands.
    pub status: RuleStatus,
    /// A procedure's steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
}
