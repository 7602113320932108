//! What was fixed at launch. No argument of any tool can widen it.

use mnemolog::{Id, Memory, Name, Store, Trust, User, Writer};
use serde_json::{Value, json};

use super::tool::Refusal;

/// How many waiting rules a reply names.
const RULES_NAMED: usize = 5;

pub struct Seat {
    pub store: Store,
    pub store_path: String,
    pub user: User,
    pub scope: Option<String>,
    pub shared: Vec<String>,
    /// How far the user's words are believed, as the model relays them.
    pub relayed_trust: Trust,
    pub has_chat_model: bool,
}

impl Seat {
    /// Puts a query or a write in the scope: `seat.scoped(query, Query::scope)`.
    pub(super) fn scoped<T>(&self, value: T, set: impl FnMut(T, String) -> T) -> T {
        self.scope.iter().cloned().fold(value, set)
    }

    pub(super) fn name(&self, name: String) -> Name {
        self.scoped(Name::new(name), Name::scope)
    }

    /// The model as a writer, who is believed no more than what it relays of the user.
    pub(super) fn writer(&self, claimed: Trust) -> Writer {
        Writer::new(claimed.min(self.relayed_trust)).name("mcp")
    }

    /// A memory that the model may know of. One of another scope looks like none at all.
    pub(super) fn visible(&self, id: Id) -> Result<Memory, Refusal> {
        let memory = self.user.get(id)?;
        if !self.sees(&memory) {
            return Err(Refusal(format!("the user has no memory {id}")));
        }
        Ok(memory)
    }

    fn sees(&self, memory: &Memory) -> bool {
        memory.labels.scope.is_none() || memory.labels.scope == self.scope
    }

    /// The rules that wait for approval, each with the command that gives it.
    pub(super) fn pending_rules(&self) -> Result<Option<Value>, Refusal> {
        let mut proposed = self.user.proposed_rules()?;
        proposed.retain(|memory| self.sees(memory));
        let named = proposed.iter().rev().take(RULES_NAMED).filter_map(|memory| {
            let rule = memory.rule()?;
            let version = rule.version.to_string();
            let store = format!("--store={}", self.store_path);
            let user = format!("--user={}", self.user.id());
            let scope = memory.labels.scope.as_ref().map(|scope| format!("--scope={scope}"));
            let words = ["mnemolog", &store, &user].into_iter().chain(scope.as_deref());
            let guard = rule.name.starts_with('-').then_some("--");
            let words =
                words.chain(["rule", "approve"]).chain(guard).chain([&*rule.name, &version]);
            let command = words.map(shell_word).collect::<Vec<_>>().join(" ");
            Some(json!({"name": rule.name, "version": rule.version, "user_approves_with": command}))
        });
        let named: Vec<Value> = named.collect();
        Ok((!named.is_empty()).then(|| json!({"pending_rules": named, "total": proposed.len()})))
    }
}

/// A person will paste this into a shell, and the model chose part of it.
fn shell_word(word: &str) -> String {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=@".contains(&byte)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
