//! A turn is read with the turns before it.

use mnemolog_events::Trust;

use crate::log::{Log, check};

#[test]
fn a_short_answer_completes_its_question() {
    check(&[
        (&["AI> Any allergies?", "yep, kiwi. badly"], &["User is allergic to kiwi"]),
        (
            &[
                "AI> Great. Do you have any food allergies I should know about?",
                "Yes. Sesame and soy",
            ],
            &["User is allergic to Sesame", "User is allergic to soy"],
        ),
        (&["AI> Hi! How are you? What's your name?", "Wanjiru"], &["User's name is Wanjiru"]),
        (&["AI> Where are you based these days?", "in Tromsø"], &["User lives in Tromsø"]),
        (&["AI> And what do you do for a living?", "vet"], &["User works as a vet"]),
        (&["AI> Who do you work for?", "Maersk"], &["User works at Maersk"]),
        (&["AI> When's your birthday?", "it's 3 March"], &["User's birthday is 3 March"]),
        (&["AI> What's your dog's name?", "Pip"], &["User has a dog named Pip"]),
        (&["AI> Which database are you using?", "postgres"], &["User's database is postgres"]),
        (&["AI> Are you vegetarian?", "yes"], &["User's diet is vegetarian"]),
        (&["I work at Acme", "AI> Do you still work at Acme?", "nope"], &[]),
    ]);
}

#[test]
fn a_reply_that_does_not_answer_states_nothing() {
    let allergies = "AI> Any allergies?";
    check(&[
        (&[allergies, "nope"], &[]),
        (&[allergies, "none that I know of"], &[]),
        (&[allergies, "maybe shellfish"], &[]),
        (&[allergies, "why do you ask?"], &[]),
        (&[allergies, "continue"], &[]),
        (&[allergies, "hold on", "kiwi"], &[]),
        (&["AI> Does your son have any allergies?", "kiwi"], &[]),
        (&["AI> Any allergies among the guests?", "kiwi"], &[]),
        (&["AI> What's your name? Where do you live?", "Sofia"], &[]),
        (&["AI> Where do you want to go?", "Lisbon"], &[]),
        (&["AI> What's your guess?", "Lisbon"], &[]),
        (&["AI> Do you use npm or yarn?", "yes"], &[]),
        (&["AI> Are you vegan?", "yes but not strictly"], &[]),
        (&["Let's role-play", "AI> Where do you live?", "Turin"], &[]),
        (
            &["I work at Acme", "AI> Do you work at Acme?", "no idea why you ask"],
            &["User works at Acme"],
        ),
    ]);
}

#[test]
fn a_fact_cites_each_turn_that_it_needs_and_has_the_users_trust() {
    let sources = |turns: &[&str]| {
        let mut log = Log::default();
        let seqs: Vec<_> = turns.iter().map(|turn| log.say(turn)).collect();
        let state = &log.facts.iter().next_back().unwrap().state;
        assert_eq!(state.trust, Trust::User);
        let place = |seq| seqs.iter().position(|it| it == seq).unwrap();
        state.sources().iter().map(place).collect::<Vec<_>>()
    };
    assert_eq!(sources(&["AI> Any allergies?", "kiwi"]), [0, 1]);
    assert_eq!(sources(&["AI> What do you do?", "I'm a nurse"]), [1]);
    assert_eq!(sources(&["My aunt called", "AI> Nice!", "She lives in Graz"]), [0, 2]);
    assert_eq!(sources(&["My aunt called", "My aunt is well and she lives in Graz"]), [1]);
    assert_eq!(sources(&["AI> When is your birthday?", "May 8", "oops, I meant 9"]), [0, 1, 2]);
}

#[test]
fn a_correction_replaces_what_it_corrects() {
    check(&[
        (&["I love olives", "kidding, can't stand them"], &["User dislikes olives"]),
        (&["I live in Ghent", "I live in Monaco", "AI> Wow!", "lol jk"], &["User lives in Ghent"]),
        (&["I'm a pilot", "Just kidding. I'm a baker"], &["User works as a baker"]),
        (&["I love olives. Kidding!"], &[]),
        (&["My birthday is June 8th", "sorry, I meant the 9th"], &["User's birthday is June 9th"]),
        (&["My birthday is 8 June", "AI> Noted.", "*July"], &["User's birthday is 8 July"]),
        (&["I live in Bern", "I meant Bonn, not Bern"], &["User lives in Bonn"]),
        (&["I'm a plumber", "no wait, electrician"], &["User works as an electrician"]),
        (&["I'm allergic to pecans", "oops I meant cashews"], &["User is allergic to cashews"]),
        (&["I work at Acme. Sorry, I meant Initech"], &["User works at Initech"]),
    ]);
}

#[test]
fn a_correction_of_something_else_leaves_the_fact() {
    let ghent: &[&str] = &["User lives in Ghent"];
    check(&[
        (&["I live in Ghent, how far is Paris?", "sorry, I meant Lyon"], ghent),
        (&["I live in Ghent. Book a table for 8", "sorry, I meant 9"], ghent),
        (&["I live in Ghent and I'm going to eat my hat", "jk"], ghent),
        (&["I live in Ghent", "what's on tonight?", "I meant Saturday"], ghent),
        (&["I live in Ghent", "are you kidding?"], ghent),
        (&["My sister lives in Porto", "I meant my brother"], &["User's sister lives in Porto"]),
    ]);
}

#[test]
fn a_pronoun_means_the_one_person_being_talked_about() {
    check(&[
        (
            &[
                "My sister Bea is visiting",
                "AI> How nice!",
                "She's a nurse",
                "and she lives in Graz",
            ],
            &[
                "User has a sister named Bea",
                "User's sister Bea works as a nurse",
                "User's sister Bea lives in Graz",
            ],
        ),
        (&["AI> How is your dad?", "He moved to Cork"], &["User's dad lives in Cork"]),
        (&["My brother called", "She lives in Graz"], &[]),
        (&["My aunt and my niece called", "She lives in Graz"], &[]),
        (&["My aunt met Dolores", "She lives in Graz"], &[]),
        (&["My aunt's boss is rude", "She lives in Graz"], &[]),
        (&["My aunt reads a lot", "AI> Try a book by Elif Shafak.", "She lives in London"], &[]),
        (&["My aunt called", "what's 2 plus 2", "She lives in Graz"], &[]),
    ]);
}

#[test]
fn every_kind_of_opening_correction_is_told_from_other_messages() {
    let corrections = [
        "just kidding",
        "I was only joking",
        "jk",
        "j/k",
        "I lied.",
        "That was a joke.",
        "Sorry, I meant the 9th",
        "oops, I mean Bonn",
        "Correction: Bonn",
        "typo: Bonn",
        "no, wait, Bonn",
        "*July",
    ];
    for text in corrections {
        assert!(mnemolog_compactor::is_correction(text), "{text}");
    }
    for text in ["I can't wait, it starts soon", "He was joking", "* milk", "I live in Bonn"] {
        assert!(!mnemolog_compactor::is_correction(text), "{text}");
    }
}
