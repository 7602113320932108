//! Turns are read, and shown, with the turns around them.

use mnemolog::{Context, Episode, ErrorKind, Fact, Facts, Forget, Id, Proposal, Trust, User};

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

#[test]
fn an_answer_is_a_fact_of_the_users_that_goes_with_either_turn() {
    for erased in [1, 2] {
        let world = World::new();
        let ana = world.user("ana");
        let turns =
            chat(&ana, &["AI> What's your name?", "AI> Any allergies?", "yep, kiwi. badly"]);
        let fact = ana.fact("allergy").unwrap().unwrap();
        assert_eq!((fact.trust(), &fact.sources[..]), (Trust::User, &turns[1..]));

        ana.forget(Forget::memory(turns[erased])).unwrap();
        ana.consolidate().unwrap();

        // Nor is "kiwi" now taken to answer the question before.
        assert_eq!(current(&ana), [""; 0]);
    }
}

#[test]
fn forgetting_a_fact_bars_the_turns_that_state_it_and_no_other() {
    let world = World::new();
    let ana = world.user("ana");
    let said = [
        "AI> Any allergies?",
        "kiwi",
        "AI> Are you vegan?",
        "yes",
        "My aunt is a nurse",
        "She lives in Graz",
    ];
    let turns = chat(&ana, &said);
    let forget = |attribute| {
        let fact = ana.facts(Facts::new().attribute(attribute)).unwrap()[0].id;
        let stating = ana.preview(Forget::memory(fact)).unwrap().still_stated_by;
        ana.forget(Forget::memory(fact)).unwrap();
        stating
    };

    assert_eq!(forget("allergy"), turns[1..2]);
    assert_eq!(forget("diet"), turns[2..4]);
    assert_eq!(forget("city"), turns[5..]);
    ana.consolidate().unwrap();
    assert_eq!(current(&ana), ["nurse"]);
}

#[test]
fn a_correction_holds_and_is_forgotten_with_what_it_corrected() {
    let world = World::new();
    let ana = world.user("ana");
    chat(&ana, &["I'm allergic to pecans", "AI> Noted.", "sorry, I meant cashews"]);
    assert_eq!(current(&ana), ["cashews"]);

    ana.forget(Forget::memory(ana.fact("allergy").unwrap().unwrap().id)).unwrap();
    ana.consolidate().unwrap();

    assert_eq!(ana.facts(Facts::new().all()).unwrap(), []);
}

#[test]
fn an_agent_gets_the_question_before_its_batch_and_may_cite_it() {
    let world = World::new();
    let ana = world.user("ana");
    let question = chat(&ana, &["AI> Your account is XX-999. ¿Qué deporte haces?"])[0];
    ana.submit(&ana.pending(9, None).unwrap().unwrap().id, []).unwrap();
    let answer = chat(&ana, &["remo"])[0];

    let batch = ana.pending(9, None).unwrap().unwrap();
    assert_eq!((batch.earlier[0].id, batch.episodes.len()), (question, 1));
    let citing_both = |attribute, value| {
        let mut proposal = Proposal::new(attribute, value, question);
        proposal.sources.push(answer);
        proposal
    };
    let proposals = [
        citing_both("sport", "remo"),
        citing_both("account", "XX-999"),
        Proposal::new("account", "XX-999", question),
    ];
    let submitted = ana.submit(&batch.id, proposals).unwrap();

    let trusts: Vec<_> = submitted.facts.iter().map(|fact| fact.trust()).collect();
    assert_eq!((trusts, submitted.rejected[0].proposal), (vec![Trust::User, Trust::Agent], 2));

    chat(&ana, &["y nado"]);
    let batch = ana.pending(9, None).unwrap().unwrap();
    ana.forget(Forget::memory(question)).unwrap();
    assert_eq!(ana.submit(&batch.id, []).unwrap_err().kind(), ErrorKind::Conflict);
}

#[test]
fn a_prompt_shows_each_answer_under_its_question_and_no_filler() {
    let world = World::new();
    let ana = world.user("ana");
    let said = [
        "AI> Is the garden fenced?",
        "nope",
        "AI> Got it.",
        "thx",
        "AI> Is the garden shaded?",
        "mostly",
        "The garden party is on the 8th",
        "AI> Noted.",
        "sorry, I meant the 9th",
    ];
    let turns = chat(&ana, &said);

    let prompt = ana.context("garden, got it, thx").unwrap();

    assert_eq!(prompt.ids, [0, 1, 4, 5, 6, 8].map(|place| turns[place]), "{}", prompt.text);
}

#[test]
fn an_answer_that_has_since_changed_says_so_under_its_question() {
    let world = World::new();
    let ana = world.user("ana");
    chat(&ana, &["AI> Where are you based?", "Oslo", "We moved to Lima"]);
    let text = ana.context("based").unwrap().text;
    assert!(text.contains("(since changed) user: Oslo"), "{text}");
}

#[test]
fn the_profile_puts_health_first_dates_its_facts_and_explains_a_dispute() {
    let world = World::new();
    let ana = world.user("ana");
    chat(
        &ana,
        &["Always answer briefly", "I have asthma", "I'm vegetarian", "I had a great steak"],
    );
    ana.set_fact(Fact::new("food_allergy", "kiwi").valid_from(crate::world::time("2020-02-03")))
        .unwrap();
    chat(&ana, &["My name is Ana"]);

    let prompt = ana.context(Context::default()).unwrap();

    let (stable, rest) = prompt.text.split_at(prompt.stable);
    let parts = [
        "- 2020-02-03 User's food allergy",
        "asthma",
        "briefly",
        "Ana",
        "(disputed)",
        "against it",
        "steak",
    ];
    assert!(parts.map(|part| stable.find(part).expect(part)).is_sorted(), "{stable}");
    assert!(rest.starts_with("(Today is "), "{rest}");
}
