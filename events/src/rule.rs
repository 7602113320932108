//! Rules: how an agent is to behave.

use jiff::Timestamp;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::enum_names::enum_names;
use crate::labels::label_builders;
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
enum_names!(
    RuleForm,
    "form",
    Instruction = "instruction",
    Procedure = "procedure",
    Lesson = "lesson"
);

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
    /// When it was first stored, if it was imported since.
    #[doc(hidden)]
    #[cbor(n(6), with = "crate::codec::optional_time", has_nil)]
    pub at: Option<Timestamp>,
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

    /// The steps of a task, with a text that says what they are for.
    pub fn procedure(
        name: impl Into<String>,
        text: impl Into<String>,
        steps: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let steps = steps.into_iter().map(Into::into).collect();
        Self { form: RuleForm::Procedure, steps, ..Self::new(name, text) }
    }

    /// What earlier failures teach.
    pub fn lesson(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { form: RuleForm::Lesson, ..Self::new(name, text) }
    }

    /// Cites a memory that it comes from.
    pub fn source(mut self, source: Id) -> Self {
        self.sources.push(source);
        self
    }

    /// Whether it has the same content as a stored version.
    #[doc(hidden)]
    pub fn repeats(&self, stored: &Self) -> bool {
        (&self.name, &self.text, self.form, &self.steps)
            == (&stored.name, &stored.text, stored.form, &stored.steps)
            && self.labels.repeats(&stored.labels)
    }

    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        limits::check_name("rule's name", &self.name)?;
        limits::check_text("rule's text", &self.text)?;
        let steps = self.steps.iter().map(|step| step.len() + 1).sum();
        limits::check_size("list of steps", steps, limits::TEXT_BYTES)?;
        self.steps.iter().try_for_each(|step| limits::check_text("step", step))?;
        self.labels.validate()
    }
}

/// An operator's decision on a version of a rule.
///
/// Its record cites that version alone, so that erasing a version does not revive the one that it
/// replaced.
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
    /// This version is no longer in force.
    #[n(1)]
    Retired {
        /// The version.
        #[n(0)]
        rule: Seq,
    },
    /// This proposal was turned down.
    #[n(2)]
    Rejected {
        /// The version.
        #[n(0)]
        rule: Seq,
    },
}

impl RuleChange {
    /// The version that it decides on, and that version's new status.
    pub fn outcome(&self) -> (Seq, RuleStatus) {
        match *self {
            Self::Approved { rule } => (rule, RuleStatus::Approved),
            Self::Retired { rule } => (rule, RuleStatus::Retired),
            Self::Rejected { rule } => (rule, RuleStatus::Rejected),
        }
    }
}

/// Whether a version of a rule is in force.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleStatus {
    /// It waits for an operator.
    #[default]
    Proposed,
    /// It is in force.
    Approved,
    /// It was in force, and was withdrawn or replaced.
    Retired,
    /// It was turned down.
    Rejected,
}
enum_names!(
    RuleStatus,
    "status",
    Proposed = "proposed",
    Approved = "approved",
    Retired = "retired",
    Rejected = "rejected"
);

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
    /// Whether this version is in force.
    pub status: RuleStatus,
    /// A procedure's steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
}
