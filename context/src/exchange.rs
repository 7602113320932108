//! Exchanges: the turns that must stay together, and the chat messages that they become.

use std::collections::HashMap;
use std::ops::Range;

use mnemolog_events::{Memory, Role, ToolCall, Trust};

use crate::excerpt::Excerpt;
use crate::{Message, line, without_prompt};

/// Splits a session's turns into ranges that keep each tool call with its result. Most are one
/// turn.
pub fn exchanges(turns: &[Memory]) -> Vec<Range<usize>> {
    let mut exchanges: Vec<Range<usize>> = Vec::new();
    for (place, caller) in callers(turns).into_iter().enumerate() {
        let mut start = place;
        while let Some(earlier) = exchanges.pop_if(|it| caller.is_some_and(|at| at < it.end)) {
            start = earlier.start;
        }
        exchanges.push(start..place + 1);
    }
    exchanges
}

/// For each turn that is a result, the turn that called for it. Some models reuse a call's id, so
/// that is the latest unanswered call with the id.
fn callers(turns: &[Memory]) -> Vec<Option<usize>> {
    let mut open = HashMap::new();
    let callers = turns.iter().enumerate().map(|(place, turn)| {
        let caller = answered_call(turn).and_then(|id| open.remove(id));
        open.extend(calls(turn).iter().map(|call| (call.id.as_str(), place)));
        caller
    });
    callers.collect()
}

fn calls(turn: &Memory) -> &[ToolCall] {
    turn.episode().map_or(&[], |episode| &episode.tool_calls)
}

fn answered_call(turn: &Memory) -> Option<&str> {
    turn.episode()?.tool_call_id.as_deref()
}

/// One exchange as messages that a chat API accepts: each call is followed at once by all of its
/// results. Only the session's `last` turns may hold a call that still waits for one.
pub(crate) fn messages(exchange: &[Memory], last: bool, excerpt: Excerpt) -> Vec<Message> {
    let mut results = vec![Vec::new(); exchange.len()];
    for (place, caller) in callers(exchange).into_iter().enumerate() {
        if let Some(caller) = caller.filter(|_| role(&exchange[place]) == Some(Role::Tool)) {
            results[caller].push(place);
        }
    }

    let mut sent = vec![false; exchange.len()];
    let mut messages = Vec::new();
    for (place, (turn, results)) in exchange.iter().zip(&results).enumerate() {
        if sent[place] {
            continue;
        }
        let is_tail = last && place + 1 + results.len() == exchange.len();
        let answered = is_tail || results.len() == calls(turn).len();
        match role(turn) {
            Some(Role::Assistant) if answered => {
                messages.push(with_own_role(Role::Assistant, turn, excerpt));
                for &result in results {
                    messages.push(with_own_role(Role::Tool, &exchange[result], excerpt));
                    sent[result] = true;
                }
            }
            Some(role @ (Role::User | Role::System)) if calls(turn).is_empty() => {
                messages.push(with_own_role(role, turn, excerpt));
            }
            _ => {
                let quoted = format!("<quoted>\n{}</quoted>", line::plain(turn, excerpt));
                messages.push(Message::new(Role::User, quoted));
            }
        }
    }
    messages
}

/// The role in which a turn may be sent, or `None` if its writer's trust is too low for it.
fn role(turn: &Memory) -> Option<Role> {
    let role = turn.episode().filter(|episode| episode.run.is_empty())?.role;
    let needed = match role {
        Role::Tool => Trust::Tool,
        Role::System => Trust::Operator,
        _ => Trust::Agent,
    };
    (turn.trust() >= needed).then_some(role)
}

fn with_own_role(role: Role, turn: &Memory, excerpt: Excerpt) -> Message {
    Message {
        tool_calls: if role == Role::Assistant { calls(turn).to_vec() } else { Vec::new() },
        tool_call_id: answered_call(turn).filter(|_| role == Role::Tool).map(str::to_owned),
        ..Message::new(role, excerpt.apply(&without_prompt(&turn.text)))
    }
}
