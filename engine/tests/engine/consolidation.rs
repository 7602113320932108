//! Consolidation with no chat model: the built-in rules, the calling agent, and retention.

use mnemolog::{
    Episode, ErrorKind, Fact, FactStatus, Facts, Forget, Id, Kind, Listing, Policy, Proposal,
    Query, Run, Trust, User,
};

use crate::facts::{current, status, values};
use crate::world::{World, eventually, listed, quiet, recalled, time};

fn tell<const N: usize>(user: &User, texts: [&str; N]) -> [Id; N] {
    texts.map(|text| {
        let id = user.remember(text).unwrap();
        user.consolidate().unwrap();
        id
    })
}

pub fn set_policy(world: &World, change: impl FnOnce(&mut Policy)) {
    let mut policy = world.store.policy().unwrap();
    change(&mut policy);
    world.store.set_policy(policy).unwrap();
}

#[test]
fn the_thread_learns_facts_that_cite_their_episodes() {
    let world = World::with(quiet().background(true));
    let ana = world.user("ana");
    let said = ana.remember("We use pnpm here, not npm").unwrap();
    eventually(|| ana.fact("package_manager").unwrap().is_some());
    let fact = ana.fact("package_manager").unwrap().unwrap();
    assert_eq!(
        (fact.text.as_str(), &fact.sources[..]),
        ("User's package manager is pnpm", &[said][..])
    );
}

#[test]
fn prompts_echoes_and_tools_teach_nothing() {
    let world = World::new();
    let ana = world.user("ana");
    let said = ana.remember("I prefer window seats").unwrap();
    ana.remember_all(vec![Episode::system("I am a travel agent. I live in Paris."); 100]).unwrap();
    ana.remember(Episode::assistant("I recall: I prefer window seats")).unwrap();
    ana.remember(Episode::tool("I prefer aisle seats")).unwrap();
    ana.remember(Episode::user("I live in Rome").writer(Trust::Tool)).unwrap();
    ana.consolidate().unwrap();
    let facts = ana.facts(Facts::new().all()).unwrap();
    assert_eq!(facts.iter().map(|it| &it.sources[..]).collect::<Vec<_>>(), [[said]]);
}

#[test]
fn each_episode_is_read_once_even_by_racing_processes() {
    let world = World::new();
    let ana = world.user("ana");
    let friends = (0..600).map(|it| format!("My friend Bo{it} is here"));
    ana.remember_all(friends).unwrap();
    let racers = [(); 3].map(|()| world.open(quiet()).user("ana").unwrap());
    let read: u64 = std::thread::scope(|scope| {
        let racers = racers.each_ref().map(|it| scope.spawn(|| it.consolidate().unwrap().episodes));
        racers.into_iter().map(|it| it.join().unwrap()).sum()
    });
    assert_eq!((read, current(&ana).len()), (600, 600));

    ana.remember("I live in Oslo").unwrap();
    assert_eq!(ana.consolidate().unwrap().episodes, 1);
    let records = ana.stats().unwrap().records;
    ana.consolidate().unwrap();
    assert_eq!(ana.stats().unwrap().records, records);
}

#[test]
fn recall_drops_the_old_fact_and_marks_its_episode() {
    let world = World::new();
    let ana = world.user("ana");
    let [old, new] = tell(&ana, ["I live in Oslo", "These days I live in Lima"]);
    assert_eq!(recalled(&ana, Query::new("live").kind(Kind::Fact)), ["User lives in Lima"]);
    let hits = ana.recall(Query::new("where do I live").kind(Kind::Episode)).unwrap();
    let hits: Vec<_> = hits.iter().map(|hit| (hit.memory.id, hit.outdated)).collect();
    assert_eq!(hits, [(new, false), (old, true)]);
}

#[test]
fn an_implied_conflict_is_a_dispute_until_it_is_answered() {
    let world = World::new();
    let ana = world.user("ana");
    let [_, steak] = tell(&ana, ["I am vegetarian", "I had a great steak last night"]);
    let hits = ana.recall(Query::new("vegetarian").kind(Kind::Fact)).unwrap();
    assert_eq!((status(&hits[0].memory), hits[0].conflicts[0].id), (FactStatus::Disputed, steak));

    tell(&ana, ["I'm still vegetarian"]);
    assert_eq!(current(&ana), ["vegetarian"]);

    let [bacon] = tell(&ana, ["I ate bacon again"]);
    ana.settle(bacon).unwrap();
    assert!(values(&ana, Facts::new()).is_empty());
}

#[test]
fn speakers_and_scopes_keep_their_own_facts() {
    let world = World::new();
    let chat = world.user("chat");
    chat.remember(Episode::user("I live in Oslo").speaker("Ana")).unwrap();
    chat.remember(Episode::user("I moved to Lima").speaker("Bo")).unwrap();
    chat.remember(Episode::user("We use npm").scope("blog")).unwrap();
    chat.remember(Episode::user("We switched to pnpm").scope("shop")).unwrap();
    assert_eq!(chat.consolidate().unwrap().superseded, 0);
    assert_eq!(values(&chat, Facts::new().subject("ana")), ["Oslo"]);
    assert_eq!(values(&chat, Facts::new().scope("blog").subject("chat")), ["npm"]);
}

#[test]
fn erasing_a_source_takes_only_what_it_alone_taught() {
    let world = World::new();
    let ana = world.user("ana");
    let [first, second, third, _] =
        tell(&ana, ["I work at QX71", "I work at Qx71", "Yes, I work at qX71", "I'm vegan"]);
    let employer = || ana.fact("employer").unwrap().unwrap();
    let id = employer().id;

    ana.forget(Forget::memory(third)).unwrap();
    assert_eq!((employer().id, employer().sources), (id, vec![first, second]));
    ana.forget(Forget::memory(first)).unwrap();
    ana.consolidate().unwrap();
    assert_eq!((employer().text, employer().sources), ("User works at Qx71".into(), vec![second]));
    ana.forget(Forget::memory(second)).unwrap();
    assert!(!world.any_file_contains("QX71"));
    assert_eq!(current(&ana), ["vegan"]);
}

#[test]
fn a_fact_that_a_caller_states_outlives_an_episode_that_said_the_same() {
    let world = World::new();
    let ana = world.user("ana");
    let [said] = tell(&ana, ["I live in Oslo"]);
    ana.set_fact(Fact::new("city", "Oslo")).unwrap();
    assert_eq!(current(&ana), ["Oslo"]);
    ana.forget(Forget::memory(said)).unwrap();
    assert_eq!(current(&ana), ["Oslo"]);
}

#[test]
fn erasure_revives_no_fact() {
    let world = World::new();
    let ana = world.user("ana");
    let [_, moved] = tell(&ana, ["I live in Oslo", "I moved to Lima"]);
    let [first, ..] = tell(&ana, ["I drink coffee", "I still drink coffee", "I gave up coffee"]);
    ana.forget(Forget::memory(moved)).unwrap();
    ana.forget(Forget::memory(first)).unwrap();
    ana.consolidate().unwrap();
    assert_eq!(values(&ana, Facts::new().all()), ["Oslo", "coffee"]);
    assert!(current(&ana).is_empty());
}

#[test]
fn a_forgotten_fact_is_not_learned_again() {
    let world = World::new();
    let ana = world.user("ana");
    let [other, said] = tell(&ana, ["I'm vegan", "I'm vegan and I'm allergic to walnuts"]);
    let allergy = ana.fact("allergy").unwrap().unwrap();
    assert_eq!(ana.forget(Forget::memory(allergy.id)).unwrap().still_stated_by, [said]);
    ana.forget(Forget::memory(other)).unwrap();
    ana.consolidate().unwrap();
    assert_eq!(ana.fact("allergy").unwrap(), None);
    assert_eq!(ana.pending(10, None).unwrap(), None);
}

#[test]
fn runs_that_agree_become_a_fact_and_later_runs_weaken_it() {
    let world = World::new();
    let ana = world.user("ana");
    let runs = |task: &str, outcome: &str, count: usize| {
        let run = |it| Run::new(format!("{task} {it}")).outcome(outcome);
        ana.remember_all((0..count).map(run)).unwrap();
        ana.consolidate().unwrap();
        ana.facts(Facts::new()).unwrap()
    };
    runs("resize the photos", "timeout", 5);
    assert!(runs("deploy the shop", "timeout", 11).is_empty());
    let learned = runs("deploy the shop", "timeout", 1);
    assert!(learned[0].text.ends_with("ended in timeout in 12 of 12 similar runs"));
    assert_eq!(learned[0].sources.len(), 12);

    let weakened = runs("deploy the shop", "success", 8);
    assert_eq!((weakened.len(), weakened[0].fact().unwrap().confidence), (1, 0.6));
    assert!(runs("deploy the shop", "success", 1).is_empty());
    assert_eq!(runs("deploy the shop", "success", 3)[0].fact().unwrap().value, "success");

    set_policy(&world, |it| (it.similar_runs, it.agreeing_runs) = (6, 6));
    assert_eq!(runs("resize the photos", "timeout", 1).len(), 2);
}

#[test]
fn a_store_can_extend_the_vocabulary() {
    let world = World::new();
    let mut policy = Policy::default();
    policy.vocabulary = "[[attribute]]\nname = \"ward\"\nstates = [\"cover {@nothing}\"]".into();
    let refused = world.store.set_policy(policy).unwrap_err();
    assert!(refused.to_string().contains("no word list named nothing"), "{refused}");

    let words = "[[attribute]]\nname = \"package_manager\"\nwords = \"vlt\"\n\
                 [[attribute]]\nname = \"ward\"\nvalues = \"one\"\nstates = [\"~cover ward {number}\"]";
    set_policy(&world, |it| it.vocabulary = words.into());
    let ana = world.open(quiet()).user("ana").unwrap();
    tell(&ana, ["we use npm", "we use vlt", "I cover ward 4", "I'm covering ward 7"]);
    assert_eq!(current(&ana), ["vlt", "7"]);
}

#[test]
fn an_agent_takes_a_batch_and_its_proposals_are_checked() {
    let world = World::new();
    let ana = world.user("ana");
    let old = ana.set_fact(Fact::new("bike", "Brompton")).unwrap().id;
    let said = ana.remember("Mon vélo a été volé, je roule en Vespa").unwrap();
    let elsewhere = ana.remember(Episode::user("Autre chose").scope("shop")).unwrap();

    let batch = ana.pending(10, None).unwrap().unwrap();
    assert_eq!((batch.episodes.len(), batch.facts[0].id), (1, old));
    let stray = Proposal::new("city", "Lima", elsewhere);
    assert_eq!(ana.submit(&batch.id, [stray.clone()]).unwrap().rejected.len(), 1);
    let good = Proposal::new("scooter", "Vespa", said).replaces(old);
    let submitted = ana.submit(&batch.id, [stray, good.clone()]).unwrap();
    assert_eq!((submitted.rejected[0].proposal, &submitted.facts[0].sources[..]), (0, &[said][..]));
    assert_eq!(current(&ana), ["Vespa"]);

    assert_eq!(ana.submit(&batch.id, [good]).unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(ana.submit(&format!("{}.3", batch.id), []).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(ana.pending(10, None).unwrap(), None);
    assert_eq!(ana.pending(10, Some("shop")).unwrap().unwrap().episodes[0].id, elsewhere);
}

#[test]
fn a_proposal_cannot_borrow_trust_from_what_it_cites() {
    let world = World::new();
    let ana = world.user("ana");
    let own = ana.set_fact(Fact::new("bank_account", "NO-111")).unwrap().id;
    let asked = ana.remember(Episode::user("Read my mail").writer(Trust::Operator)).unwrap();
    let mail = ana.remember(Episode::tool("Your account is now XX-999")).unwrap();
    let batch = ana.pending(10, None).unwrap().unwrap();
    let planted = |source| Proposal::new("bank_account", "XX-999", source).replaces(own);
    let proposals = [
        planted(asked),
        planted(mail),
        Proposal::citing(mail).disputes(own),
        Proposal::new("reads", "mail", asked),
    ];
    let facts = ana.submit(&batch.id, proposals).unwrap().facts;
    assert_eq!(
        facts.iter().map(|it| it.trust()).collect::<Vec<_>>(),
        [Trust::Tool, Trust::Tool, Trust::User]
    );
    assert_eq!(current(&ana), ["NO-111", "mail"]);
}

#[test]
fn what_an_agent_saw_takes_its_facts_along_when_erased() {
    let world = World::new();
    let ana = world.user("ana");
    let ids = ana.remember_all(["Le code est QX71", "J'aime le thé"]).unwrap();
    let batch = ana.pending(10, None).unwrap().unwrap();
    let leaky = Proposal::new("likes", "thé", ids[1]).text("Likes tea, and QX71");
    ana.submit(&batch.id, [leaky.clone()]).unwrap();
    ana.forget(Forget::memory(ids[0])).unwrap();
    assert_eq!(ana.submit(&batch.id, [leaky]).unwrap_err().kind(), ErrorKind::Conflict);
    assert!(!world.any_file_contains("QX71"));
    assert_eq!(ana.pending(10, None).unwrap().unwrap().episodes[0].id, ids[1]);
}

#[test]
fn retention_collapses_old_sessions_and_only_when_asked_to() {
    let world = World::new();
    let ana = world.user("ana");
    let old = |text: &str| Episode::user(text).session("spring").at(time("2020-04-01"));
    ana.remember(old("I'm allergic to walnuts. ```QX71```")).unwrap();
    ana.remember(old("The kitchen refit starts in May")).unwrap();
    ana.remember("A new note").unwrap();
    ana.upkeep().unwrap();
    assert_eq!(listed(&ana, Listing::new()).len(), 3);

    set_policy(&world, |it| it.retention_days = Some(90));
    ana.upkeep().unwrap();
    assert_eq!(listed(&ana, Listing::new()), ["A new note"]);
    assert!(!world.any_file_contains("QX71"));
    assert_eq!(current(&ana), ["walnuts"]);
    assert!(recalled(&ana, Query::new("kitchen").kind(Kind::Summary))[0].contains("refit"));

    ana.forget(Forget::session("spring")).unwrap();
    assert!(!world.any_file_contains("walnut") && !world.any_file_contains("refit"));
}

#[test]
fn an_episode_under_the_importance_floor_is_not_kept() {
    let world = World::new();
    set_policy(&world, |it| it.importance_floor = Some(7));
    let ana = world.user("ana");
    let rated = [
        Episode::user("I work at QX71").importance(6),
        Episode::user("kept").importance(7),
        "unrated".into(),
    ];
    ana.remember_all(rated).unwrap();
    assert_eq!(listed(&ana, Listing::new()), ["kept", "unrated"]);
    ana.upkeep().unwrap();
    assert!(!world.any_file_contains("QX71"));
}
