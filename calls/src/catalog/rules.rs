//! Rules: instructions, procedures and lessons.

use mnemolog::{Contradiction, Drift, Id, Memory, Rule, RuleForm};
use schemars::JsonSchema;
use serde::Deserialize;

use super::options::{Labels, With};
use crate::call::{Call, Entry};
use crate::error::Result;
use crate::schema::Of;
use crate::session::{Effect, Reach, Session};

pub(super) const CALLS: &[Entry] = &[
    Entry::of::<SetRule>(),
    Entry::of::<ProposeRule>(),
    Entry::of::<ApproveRule>(),
    Entry::of::<RejectRule>(),
    Entry::of::<RetireRule>(),
    Entry::of::<RollbackRule>(),
    Entry::of::<GetRule>(),
    Entry::of::<ListRules>(),
    Entry::of::<ProposedRules>(),
    Entry::of::<FindRules>(),
    Entry::of::<RuleHistory>(),
    Entry::of::<DiffRule>(),
    Entry::of::<CheckDrift>(),
];

/// A rule's next version.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRule {
    pub name: String,
    pub text: String,
    /// These make it a procedure.
    pub steps: Option<Vec<String>>,
    #[schemars(with = "Option<Of<RuleForm>>")]
    pub form: Option<RuleForm>,
    #[serde(default)]
    #[schemars(with = "Vec<Of<Id>>")]
    pub sources: Vec<Id>,
    #[serde(flatten)]
    pub labels: Labels,
}

impl NewRule {
    fn limited_to(mut self, session: &Session) -> Result<Rule> {
        self.labels.limit_to(session)?;
        session.check_visible(&self.sources)?;
        Ok(self.into_rule())
    }

    fn into_rule(self) -> Rule {
        let mut rule = match self.steps {
            Some(steps) => Rule::procedure(self.name, self.text, steps),
            None => Rule::new(self.name, self.text),
        };
        (rule.form, rule.sources) = (self.form.unwrap_or(rule.form), self.sources);
        rule.labels = self.labels.into();
        rule
    }
}

/// Stores a new version, and approves it.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct SetRule(pub NewRule);

impl Call for SetRule {
    const NAME: &str = "set_rule";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn validate(&self) -> Result<()> {
        Ok(self.0.clone().into_rule().validate()?)
    }

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.set_rule(self.0.limited_to(session)?)?)
    }
}

/// Stores a new version, which has no effect until it is approved.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct ProposeRule(pub NewRule);

impl Call for ProposeRule {
    const NAME: &str = "propose_rule";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn validate(&self) -> Result<()> {
        Ok(self.0.clone().into_rule().validate()?)
    }

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.propose_rule(self.0.limited_to(session)?)?)
    }
}

/// Puts a version in force; by default, the one proposed.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApproveRule {
    pub name: String,
    pub version: Option<u32>,
    pub scope: Option<String>,
}

impl Call for ApproveRule {
    const NAME: &str = "approve_rule";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.approve_rule(session.name(self.name, self.scope)?, self.version)?)
    }
}

/// Turns a proposal down.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RejectRule {
    pub name: String,
    pub version: Option<u32>,
    pub scope: Option<String>,
}

impl Call for RejectRule {
    const NAME: &str = "reject_rule";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.reject_rule(session.name(self.name, self.scope)?, self.version)?)
    }
}

/// Withdraws the version in force.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetireRule {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for RetireRule {
    const NAME: &str = "retire_rule";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.retire_rule(session.name(self.name, self.scope)?)?)
    }
}

/// Puts the version that was in force before back in force.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RollbackRule {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for RollbackRule {
    const NAME: &str = "rollback_rule";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Scope;
    type Reply = Memory;

    fn run(self, session: &Session) -> Result<Memory> {
        Ok(session.user()?.rollback_rule(session.name(self.name, self.scope)?)?)
    }
}

/// The version in force, if there is one.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetRule {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for GetRule {
    const NAME: &str = "rule";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Option<Memory>;

    fn run(self, session: &Session) -> Result<Option<Memory>> {
        Ok(session.user()?.rule(session.name(self.name, self.scope)?)?)
    }
}

/// The rules in force.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRules {
    pub scope: Option<String>,
}

impl Call for ListRules {
    const NAME: &str = "rules";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        Ok(session.user()?.rules(session.scope(self.scope)?.as_deref())?)
    }
}

/// The versions that wait for an operator, in every scope that the session sees.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposedRules {}

impl Call for ProposedRules {
    const NAME: &str = "proposed_rules";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        let mut proposed = session.user()?.proposed_rules()?;
        proposed.retain(|memory| session.sees(memory));
        Ok(proposed)
    }
}

/// The rules in force that best fit what the agent is about to do.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRules {
    pub intent: String,
    pub limit: usize,
    pub scope: Option<String>,
}

impl Call for FindRules {
    const NAME: &str = "find_rules";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        let scope = session.scope(self.scope)?;
        Ok(session.user()?.find_rules(&self.intent, scope.as_deref(), self.limit)?)
    }
}

/// Every version of a rule, oldest first.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleHistory {
    pub name: String,
    pub scope: Option<String>,
}

impl Call for RuleHistory {
    const NAME: &str = "rule_history";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Memory>;

    fn run(self, session: &Session) -> Result<Vec<Memory>> {
        Ok(session.user()?.rule_history(session.name(self.name, self.scope)?)?)
    }
}

/// What changed between two versions, as a unified diff.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffRule {
    pub name: String,
    pub old: u32,
    pub new: u32,
    pub scope: Option<String>,
}

impl Call for DiffRule {
    const NAME: &str = "diff_rule";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = String;

    fn run(self, session: &Session) -> Result<String> {
        Ok(session.user()?.diff_rule(session.name(self.name, self.scope)?, self.old, self.new)?)
    }
}

/// Asks the store's chat model where the latest sessions contradict the rules in force.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckDrift {
    pub sessions: usize,
    pub scope: Option<String>,
    #[serde(default)]
    pub shared: Vec<String>,
}

impl Call for CheckDrift {
    const NAME: &str = "check_drift";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Vec<Contradiction>;

    fn run(self, session: &Session) -> Result<Vec<Contradiction>> {
        let drift = Drift::sessions(self.sessions)
            .with(session.scope(self.scope)?, Drift::scope)
            .with(session.shared(self.shared)?, Drift::shared);
        Ok(session.user()?.check_drift(drift)?)
    }
}
