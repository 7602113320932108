//! Turns are read, and shown, with the turns around them.

use mnemolog::{Episode, Id, User};

use crate::facts::current;
use crate::world::World;

/// Adds turns to one session, a batch each. A text that starts with `AI> ` is the assistant's.
pub fn chat(user: &User, texts: &[&str]) -> Vec<Id> {
    let say = |text: &&str| {
        let turn = text.strip_prefix("AI> ").map_or(Episode::user(*text), Episode::assistant);
        let id = user.remember(turn.session("s")).unwrap();
        user.consolidate().unwrap();
        id
    };
    texts.iter().map(say).collect()
}

#[test]
fn a_role_play_lasts_across_batches_and_only_in_its_session() {
    let world = World::new();
    let ana = world.user("ana");
    chat(
        &ana,
        &["I live in Ghent", "Let's role-play a check-in", "AI> Welcome!", "I live in Turin"],
    );
    ana.remember(Episode::user("I work at Acme").session("other")).unwrap();
    ana.consolidate().unwrap();
    assert_eq!(current(&ana), ["Ghent", "Acme"]);
}

#[test]
fn a_prompt_that_is_stored_as_a_turn_teaches_nothing_and_does_not_multiply() {
    let world = World::new();
    let ana = world.user("ana");
    chat(&ana, &["Hello. I live in Oslo", "We moved to Lima"]);
    for _ in 0..5 {
        let prompt = ana.context("Where do I live, Oslo?").unwrap().text;
        assert_eq!(prompt.matches("I live in Oslo").count(), 1, "{prompt}");
        chat(&ana, &[&format!("{prompt}Where do I live?")]);
    }
    assert_eq!(current(&ana), ["Lima"]);
}
