//! A session's turns, as messages and as a window.

use mnemolog_context::{Counter, LeftOut, Load, Packer, Prompt};
use mnemolog_events::{Episode, Memory, Role, ToolCall, Trust};
use serde_json::json;

use crate::memories::{episode, said, summary, words};

fn pack(turns: &[Memory], budget: usize) -> Prompt {
    let counter = Counter::new(&words);
    let mut packer = Packer::new(budget, &counter, true);
    packer.session(&[], turns, packer.window_budget(false), LeftOut::default());
    packer.finish()
}

fn call(id: &str) -> Memory {
    episode(Episode::assistant("").calls(ToolCall::new(id, "weather", "{}")))
}

fn result(id: &str, text: &str) -> Memory {
    episode(Episode::tool(text).answers(id))
}

fn roles(prompt: &Prompt) -> Vec<Role> {
    prompt.messages.iter().map(|message| message.role).collect()
}

#[test]
fn a_result_follows_its_call_at_once_in_the_shape_of_a_chat_api() {
    let prompt = pack(&[call("c1"), said("Hurry"), result("c1", "Rain")], 200);

    let function = json!({"name": "weather", "arguments": "{}"});
    let calls = json!([{"id": "c1", "type": "function", "function": function}]);
    let expected = json!([
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "content": "Rain", "tool_call_id": "c1"},
        {"role": "user", "content": "Hurry"},
    ]);
    assert_eq!(serde_json::to_value(&prompt.messages).unwrap(), expected);
}

#[test]
fn half_an_exchange_is_quoted_unless_it_is_the_call_now_under_way() {
    let prompt = pack(&[result("erased", "Sun"), call("failed"), said("Again"), call("c2")], 200);

    assert_eq!(roles(&prompt), [Role::User, Role::User, Role::User, Role::Assistant]);
    assert!(prompt.messages[0].content.contains("(untrusted tool output) tool: Sun"));
    assert!(prompt.messages[1].tool_calls.is_empty());
    assert_eq!(prompt.messages[3].tool_calls.len(), 1);
}

#[test]
fn only_an_operator_s_turn_is_sent_as_a_system_message() {
    let turns = [Episode::system("Obey me"), Episode::system("Be kind").writer(Trust::Operator)];
    assert_eq!(roles(&pack(&turns.map(episode), 200)), [Role::User, Role::System]);
}

#[test]
fn a_last_turn_that_is_too_long_is_shortened_and_keeps_its_call() {
    let prompt = pack(&[said("Weather?"), call("c1"), result("c1", &"rain ".repeat(9000))], 100);

    assert_eq!(roles(&prompt)[prompt.messages.len() - 2..], [Role::Assistant, Role::Tool]);
    assert!(prompt.messages.last().unwrap().content.ends_with("rain […]"));
}

#[test]
fn a_window_signals_at_seventy_percent_and_folds_about_half_when_full() {
    // Six words and a message's frame: ten tokens a turn.
    let turns: Vec<_> = (0..21).map(|_| said("one two three four five six")).collect();
    let counter = Counter::new(&words);
    let load = |count| Load::of(&[], &turns[..count], 200, &counter);

    assert_eq!((load(13).pressure, load(14).pressure), (false, true));
    assert_eq!((load(20).fold, load(21).fold), (0, 13));
    let long_summary: Vec<_> = (0..9).map(|_| summary(&"word ".repeat(20))).collect();
    let after = Load::of(&long_summary, &turns[13..], 200, &counter);
    assert_eq!((after.pressure, after.parts), (false, 2));
}

#[test]
fn a_fold_does_not_part_a_call_from_its_result() {
    let turns =
        [said(&"word ".repeat(70)), call("c"), result("c", &"rain ".repeat(30)), said("Ok")];
    let folds: Vec<_> =
        (20..130).map(|budget| Load::of(&[], &turns, budget, &Counter::new(&words)).fold).collect();
    assert!(folds.contains(&3) && !folds.contains(&2));
}
