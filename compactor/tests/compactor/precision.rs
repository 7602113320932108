//! Facts are true and well worded, and replace only what they should.

use crate::log::{Log, check};

const HOME: &str = "I live in Ghent";

#[test]
fn a_move_replaces_what_was_moved_from() {
    check(&[
        (&[HOME, "I moved from Ghent to Seville"], &["User lives in Seville"]),
        (&[HOME, "we moved to Seville from Ghent in May"], &["User lives in Seville"]),
        (&[HOME, "I moved from Ghent to Kortrijk"], &["User lives in Kortrijk"]),
        (&[HOME, "I moved to Phoenix"], &["User lives in Phoenix"]),
        (&["I live in Tromsø", "I moved from Tromsø to Bodø"], &["User lives in Bodø"]),
        (&["I work at Acme", "I moved from Acme to Initech"], &["User works at Initech"]),
        (&["We use Jira", "We moved from Jira to Shortcut"], &["User's issue tracker is Shortcut"]),
        (&["I went from Gatwick to Faro"], &[]),
    ]);
}

#[test]
fn a_move_within_a_firm_is_no_move_of_house() {
    check(&[
        (
            &[HOME, "I moved to Procurement last month"],
            &["User lives in Ghent", "User is on the Procurement team"],
        ),
        (&[HOME, "I moved to Building C"], &["User lives in Ghent"]),
        (&[HOME, "I moved to Diagnostics in May"], &["User lives in Ghent"]),
        (&[HOME, "I moved to Orion at work"], &["User lives in Ghent"]),
    ]);
}

#[test]
fn joining_something_replaces_an_employer_only_if_it_is_a_job() {
    let acme = "I work at Acme";
    check(&[
        (&[acme, "I joined Anytime Fitness last week"], &["User works at Acme"]),
        (&[acme, "I joined Discord yesterday"], &["User works at Acme"]),
        (&[acme, "I joined Oxfam as a volunteer"], &["User works at Acme"]),
        (&[acme, "I joined the data team at Initech"], &["User works at Initech"]),
        (
            &[acme, "I joined Initech as a tester"],
            &["User works at Initech", "User works as a tester"],
        ),
    ]);
    let unsure = Log::of(&[acme, "I joined Parkrun last week"]);
    let first = unsure.facts.iter().next().unwrap();
    assert!(first.state.end.is_none() && !first.state.objections.is_empty());
}

#[test]
fn two_relatives_of_one_kind_are_two_people() {
    let porto = "My sister lives in Porto";
    let first = "User's sister lives in Porto";
    check(&[
        (
            &[porto, "My other sister, Bea, lives in Graz"],
            &[first, "User's sister Bea lives in Graz", "User has a sister named Bea"],
        ),
        (&[porto, "My other sister moved to Graz"], &[first, "User's other sister lives in Graz"]),
        (
            &["My friend works at Acme", "My friend works at Initech"],
            &["User's friend works at Acme", "User's friend works at Initech"],
        ),
        (&[porto, "My sister moved to Graz"], &["User's sister lives in Graz"]),
        (&["My dad lives in Porto", "My dad lives in Graz"], &["User's dad lives in Graz"]),
    ]);
}

#[test]
fn code_and_words_that_qualify_another_are_no_values() {
    check(&[
        (&["using System.Collections;\nusing UnityEngine;"], &[]),
        (&["use Illuminate\\Support\\Str;"], &[]),
        (&["I am an Android developer"], &["User works as an Android developer"]),
        (&["I'm a Toyota mechanic"], &["User works as a Toyota mechanic"]),
        (&["my Android app crashes on launch"], &[]),
        (&["I bought a Tesla charger"], &[]),
        (&["I own a mini van"], &["User owns a mini van"]),
        (&[HOME, "I rented a van in Lisbon"], &["User lives in Ghent"]),
        (&["I'm looking at my cousin's baby registry"], &[]),
        (&["my dog leash snapped before my dentist checkup"], &[]),
        (&["My boss is rude"], &[]),
        (&["my sister bea is visiting"], &["User has a sister named bea"]),
    ]);
}

#[test]
fn one_statement_is_one_fact_in_good_english() {
    check(&[
        (&["I have a dog named George"], &["User has a dog named George"]),
        (&["we adopted a golden retriever called Max"], &["User has a golden retriever named Max"]),
        (&["I have an older brother named Tim"], &["User has an older brother named Tim"]),
        (&["I drive a Skoda"], &["User's vehicle is a Skoda"]),
        (&["My parents are from India"], &["User's parents are from India"]),
        (&["my kids love sushi"], &["User's kids like sushi"]),
        (&["I work as an underwriter"], &["User works as an underwriter"]),
        (&["I hate staying in one place"], &[]),
        (&["I love cooking for them"], &["User likes cooking"]),
    ]);
}

#[test]
fn a_reversal_leaves_only_the_later_statement() {
    let never = "User's standing instruction: Never rebase before merging";
    check(&[
        (&["Always rebase before merging", "Never rebase before merging"], &[never]),
        (
            &["Always add comments", "Don't add comments anymore"],
            &["User's standing instruction: Don't add comments"],
        ),
        (
            &["Always answer in French", "From now on, answer in German"],
            &["User's standing instruction: answer in German"],
        ),
        (&["Never use yarn", "We use yarn"], &["User's package manager is yarn"]),
        (&["We use yarn", "Never use yarn"], &["User's standing instruction: Never use yarn"]),
        (&["I love ramen", "I don't like ramen"], &["User dislikes ramen"]),
        (
            &["Always rebase after merging", "Never rebase before merging"],
            &["User's standing instruction: Always rebase after merging", never],
        ),
    ]);
}
