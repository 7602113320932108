//! Rules and their versions.

use mnemolog_compactor::Contradiction;
use mnemolog_events::{Memory, Rule};

use super::User;
use crate::base::{Name, Result};
use crate::kinds::rules;
use crate::ops::drift::{self, Drift};

impl User {
    /// Stores a rule's next version as an operator, and puts it in force at once.
    ///
    /// If the version in force says the same, that one is returned. Give a model
    /// [`propose_rule`](Self::propose_rule) instead.
    pub fn set_rule(&self, rule: Rule) -> Result<Memory> {
        rules::set_rule(&self.user_log()?, rule)
    }

    /// Stores a rule's next version, which binds nobody until it is approved.
    ///
    /// If a proposal, or the version in force, says the same, that one is returned.
    pub fn propose_rule(&self, rule: Rule) -> Result<Memory> {
        rules::propose_rule(&self.user_log()?, rule)
    }

    /// Puts a version in force, in place of any other: by default, the latest proposal.
    ///
    /// Name the version that was reviewed, if an agent may have proposed another since.
    pub fn approve_rule(&self, name: impl Into<Name>, version: Option<u32>) -> Result<Memory> {
        rules::approve_rule(&self.user_log()?, name.into(), version)
    }

    /// Turns a proposal down: by default, the latest.
    pub fn reject_rule(&self, name: impl Into<Name>, version: Option<u32>) -> Result<Memory> {
        rules::reject_rule(&self.user_log()?, name.into(), version)
    }

    /// Takes a rule out of force. Its versions stay.
    pub fn retire_rule(&self, name: impl Into<Name>) -> Result<Memory> {
        rules::retire_rule(&self.user_log()?, name.into())
    }

    /// Goes back to the latest earlier version that was once in force.
    pub fn rollback_rule(&self, name: impl Into<Name>) -> Result<Memory> {
        rules::rollback_rule(&self.user_log()?, name.into())
    }

    /// The version in force of the rule with exactly this name. A similar name finds nothing.
    pub fn rule(&self, name: impl Into<Name>) -> Result<Option<Memory>> {
        rules::rule(&self.user_log()?, name.into())
    }

    /// The rules in force for a reader in this scope, by name.
    pub fn rules(&self, scope: Option<&str>) -> Result<Vec<Memory>> {
        rules::rules(&self.user_log()?, scope)
    }

    /// The versions that wait for an operator, in every scope, by name.
    pub fn proposed_rules(&self) -> Result<Vec<Memory>> {
        rules::proposed_rules(&self.user_log()?)
    }

    /// Every version of a rule, oldest first.
    pub fn rule_history(&self, name: impl Into<Name>) -> Result<Vec<Memory>> {
        rules::rule_history(&self.user_log()?, name.into())
    }

    /// What changed between two versions of a rule, as a unified diff. Version 0 is empty.
    pub fn diff_rule(&self, name: impl Into<Name>, from: u32, to: u32) -> Result<String> {
        rules::diff_rule(&self.user_log()?, name.into(), from, to)
    }

    /// Asks the store's chat model where recent sessions contradict the rules in force.
    ///
    /// It writes nothing. A model that fails, or whose reply cannot be read, is `Unavailable`.
    pub fn check_drift(&self, drift: Drift) -> Result<Vec<Contradiction>> {
        drift::check_drift(&self.user_log()?, drift)
    }
}
