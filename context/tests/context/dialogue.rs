//! The turns that are shown with a recalled one.

use mnemolog_context::{Counter, Found, Packer, with_neighbours};
use mnemolog_events::{Episode, Memory, Role};

use crate::memories::{episode, words};

/// The prompt's turns when these of a chat are recalled. The assistant speaks first.
fn shown(chat: &[&str], recalled: &[usize]) -> Vec<String> {
    let roles = [Role::Assistant, Role::User].into_iter().cycle();
    let turns: Vec<Memory> =
        chat.iter().zip(roles).map(|(text, role)| episode(Episode::new(role, *text))).collect();
    let found = recalled.iter().map(|&at| {
        let before: Vec<_> = turns[..at].iter().rev().take(2).collect();
        let after: Vec<_> = turns[at + 1..].iter().take(2).collect();
        let memories = with_neighbours(&turns[at], &before, &after, |it| it.contains("I meant"));
        Found { memories, labels: Vec::new(), outdated: Vec::new() }
    });
    let counter = Counter::new(&words);
    let mut packer = Packer::new(1000, &counter, true);
    packer.recalled("", found);
    let text = packer.finish().text;
    text.lines().filter_map(|line| Some(line.split_once(": ")?.1.to_owned())).collect()
}

#[test]
fn each_answer_stands_under_its_own_question() {
    let chat =
        ["Any pets?", "nope", "Any allergies?", "kiwi. you?", "None!", "ok", "Any kids?", "nope"];
    let expected =
        ["Any pets?", "nope", "Any allergies?", "kiwi. you?", "None!", "Any kids?", "nope"];
    assert_eq!(shown(&chat, &[7, 2, 4, 1, 3]), expected);
}

#[test]
fn a_long_turn_above_its_answer_is_cut_to_its_question() {
    let long = format!(
        "{}\nShall I book the 9:40?",
        "The trains are frequent, and most are on time, ".repeat(40)
    );
    assert_eq!(shown(&[&long, "yes"], &[1]), ["[…] Shall I book the 9:40?", "yes"]);
}

#[test]
fn a_statement_and_its_correction_come_together() {
    let chat = ["Hi.", "The viewing is on the 8th", "Noted.", "sorry, I meant the 9th"];
    for recalled in [1, 3] {
        assert_eq!(shown(&chat, &[recalled]), [chat[1], chat[3]]);
    }
}

#[test]
fn filler_takes_no_room() {
    let chat =
        ["Got it.", "thx", "You're welcome! Anything else?", "nope", "Sure, on Friday.", "👍"];
    assert_eq!(shown(&chat, &[0, 1, 2, 3, 4, 5]), ["Sure, on Friday."]);
}
