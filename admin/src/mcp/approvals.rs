//! Telling the model which rules wait for approval, and how the user gives it.

use mnemolog_calls::{ProposedRules, Result, Session};
use serde_json::{Value, json};

/// How many waiting rules a reply names.
const RULES_NAMED: usize = 5;

/// The rules that wait for approval, each with the command that gives it.
pub fn pending_rules(session: &Session, store_path: &str) -> Result<Option<Value>> {
    let proposed = session.call(ProposedRules {})?;
    let (store, user) =
        (format!("--store={store_path}"), format!("--user={}", session.user()?.id()));
    let named = proposed.iter().rev().take(RULES_NAMED).filter_map(|memory| {
        let rule = memory.rule()?;
        let version = rule.version.to_string();
        let scope = memory.labels.scope.as_ref().map(|scope| format!("--scope={scope}"));
        let words = ["mnemolog", &store, &user].into_iter().chain(scope.as_deref());
        let guard = rule.name.starts_with('-').then_some("--");
        let words = words.chain(["rule", "approve"]).chain(guard).chain([&*rule.name, &version]);
        let command = words.map(shell_word).collect::<Vec<_>>().join(" ");
        Some(json!({"name": rule.name, "version": rule.version, "user_approves_with": command}))
    });
    let named: Vec<Value> = named.collect();
    Ok((!named.is_empty()).then(|| json!({"pending_rules": named, "total": proposed.len()})))
}

/// A person will paste this into a shell, and the model chose part of it.
fn shell_word(word: &str) -> String {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=@".contains(&byte)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
