//! Extractive summaries.

use mnemolog_compactor::summarize;
use mnemolog_events::{Episode, Event, Id, Memory, Seq, Timestamp};

fn memories(episodes: &[Episode]) -> Vec<Memory> {
    let memory = |episode: &Episode| {
        Memory::from_event(
            Id::new(0, Seq(1)),
            Timestamp::UNIX_EPOCH,
            Event::Episode(episode.clone()),
        )
    };
    episodes.iter().filter_map(memory).collect()
}

#[test]
fn a_summary_keeps_what_is_new_in_order_and_drops_chatter_and_code() {
    let turns = memories(&[
        Episode::user("Hi! The kitchen refit starts in May.").speaker("Ana"),
        Episode::assistant("Sure, thanks!\n```\nrefit --budget 9000\n```"),
        Episode::user("The kitchen refit starts in May. Dr. Haddad lends us a stove."),
    ]);
    let summary = summarize(&turns, 200);
    assert_eq!(summary.matches("kitchen").count(), 1);
    assert!(summary.ends_with("Dr. Haddad lends us a stove."), "{summary}");
    assert!(!["Hi!", "thanks", "9000"].iter().any(|word| summary.contains(word)), "{summary}");
}

#[test]
fn a_summary_fits_any_budget() {
    let turns = memories(&[
        Episode::user("来週京都へ行きます。".repeat(40)),
        Episode::tool("word ".repeat(300)),
    ]);
    for budget in 0..400 {
        let summary = summarize(&turns, budget);
        assert!(summary.len() <= budget && (budget < 20 || !summary.is_empty()), "{budget}");
    }
}
