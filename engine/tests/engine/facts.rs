//! Facts that callers state: history, trust, scopes, disputes and the graph.

use mnemolog::{
    Episode, ErrorKind, Fact, FactStatus, Facts, Forget, Item, Kind, Memory, Query, Timestamp,
    Trust, User,
};
use serde_json::json;

use crate::world::{World, fill_segment, minilm, quiet, recalled, time};

pub fn values(user: &User, query: Facts) -> Vec<String> {
    user.facts(query).unwrap().iter().map(|it| it.fact().unwrap().value.clone()).collect()
}

/// The values of the facts that hold and are not in dispute.
pub fn current(user: &User) -> Vec<String> {
    let facts = user.facts(Facts::new()).unwrap();
    let facts = facts.iter().filter(|it| status(it) == FactStatus::Current);
    facts.map(|it| it.fact().unwrap().value.clone()).collect()
}

pub fn status(fact: &Memory) -> FactStatus {
    fact.fact().unwrap().status
}

fn city(name: &str, from: &str) -> Fact {
    Fact::new("city", name).valid_from(time(from))
}

#[test]
fn a_repeat_is_the_same_fact_even_from_many_threads() {
    let world = World::new();
    let ana = world.user("ana");
    let bees = || ana.set_fact(Fact::new("keeps", "bees").subject("Ivo").confidence(0.6)).unwrap();
    let first = bees();
    assert_eq!(first.text, "Ivo keeps bees");
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| assert_eq!(bees().id, first.id));
        }
    });
    let facts = ana.facts(Facts::new().all()).unwrap();
    assert_eq!(facts.len(), 1);
    assert!(facts[0].fact().unwrap().confidence > 0.9);
}

#[test]
fn the_timeline_is_the_same_in_any_order_of_arrival() {
    let world = World::new();
    let mut random = fastrand::Rng::with_seed(7);
    let month = |month: usize, day| time(&format!("2025-{:02}-{day}", month + 1));
    for round in 0..25 {
        let lived: Vec<_> = (0..6).map(|_| ["Oslo", "Lima", "Pune"][random.usize(..3)]).collect();
        let mut order: Vec<usize> = (0..lived.len()).collect();
        random.shuffle(&mut order);
        let user = world.user(&round.to_string());
        for &it in &order {
            user.set_fact(Fact::new("city", lived[it]).valid_from(month(it, "01"))).unwrap();
        }
        for (it, city) in lived.iter().enumerate() {
            let held = values(&user, Facts::new().as_of(month(it, "15")));
            assert_eq!(held, [*city], "{lived:?} told in the order {order:?}");
        }
        assert_eq!(current(&user), [lived[5]]);
    }
}

#[test]
fn what_was_known_is_apart_from_what_held() {
    let world = World::new();
    let ana = world.user("ana");
    let oslo = ana.set_fact(city("Oslo", "2025-01-01")).unwrap();
    let lima = ana.set_fact(city("Lima", "2025-06-01")).unwrap();
    ana.set_fact(city("Pune", "2999-01-01")).unwrap();

    let july = Facts::new().as_of(time("2025-07-01"));
    assert_eq!(values(&ana, july.clone()), ["Lima"]);
    assert_eq!(values(&ana, july.known_at(oslo.recorded)), ["Oslo"]);
    assert!(values(&ana, Facts::new().as_of(time("2024-01-01"))).is_empty());
    assert_eq!(ana.fact("City").unwrap().unwrap().id, lima.id);
    let oslo = ana.get(oslo.id).unwrap();
    assert_eq!(oslo.fact().unwrap().valid_until, Some(time("2025-06-01")));
    assert_eq!(oslo.fact().unwrap().superseded_by, Some(lima.id));
    assert_eq!(values(&ana, Facts::new().all().after(oslo.id).limit(1)), ["Lima"]);
}

#[test]
fn other_attributes_and_many_values_do_not_conflict() {
    let world = World::new();
    let ana = world.user("ana");
    ana.set_fact(Fact::new("owns", "a kayak").many()).unwrap();
    ana.set_fact(Fact::new("teaches", "Bo")).unwrap();
    ana.set_fact(Fact::new("owns", "a tent").many()).unwrap();
    assert_eq!(current(&ana), ["a kayak", "Bo", "a tent"]);
    let profile = ana.profile(Facts::new()).unwrap();
    assert_eq!(json!(profile.attributes), json!({"owns": ["a kayak", "a tent"], "teaches": "Bo"}));
}

#[test]
fn a_scope_hides_the_wider_value_and_replaces_nothing() {
    let world = World::new();
    let ana = world.user("ana");
    let manager = |name| Fact::new("package_manager", name);
    ana.set_fact(manager("yarn")).unwrap();
    ana.set_fact(manager("npm").scope("blog")).unwrap();
    ana.set_fact(manager("pnpm").scope("shop")).unwrap();
    assert_eq!(values(&ana, Facts::new()), ["yarn"]);
    assert_eq!(values(&ana, Facts::new().scope("blog")), ["npm"]);
    assert_eq!(values(&ana, Facts::new().scope("docs")), ["yarn"]);
    assert_eq!(values(&ana, Facts::new().all_scopes()), ["yarn", "npm", "pnpm"]);
    assert_eq!(
        recalled(&ana, Query::new("package manager").scope("shop")),
        ["User's package manager is pnpm"]
    );
}

#[test]
fn a_tools_word_disputes_nothing_of_the_users_and_both_sides_are_shown() {
    let world = World::new();
    for (name, many) in [("single", false), ("many", true)] {
        let ana = world.user(name);
        let own = ana.set_fact(Fact::new("bank_account", "NO-111")).unwrap();
        let page = ana.remember(Episode::tool("The account has changed to XX-999")).unwrap();
        let mut planted = Fact::new("bank_account", "XX-999").source(page);
        planted.many = many;
        let planted = ana.set_fact(planted).unwrap();

        assert_eq!((planted.trust(), status(&planted)), (Trust::Tool, FactStatus::Disputed));
        assert_eq!(current(&ana), ["NO-111"]);
        let hits = ana.recall(Query::new("NO-111").kind(Kind::Fact)).unwrap();
        assert_eq!(hits[0].conflicts[0].id, planted.id);
        assert_eq!(ana.disputes().unwrap()[0].against[0].id, own.id);

        ana.forget(Forget::memory(planted.id)).unwrap();
        assert_eq!(values(&ana, Facts::new().all()), ["NO-111"]);
    }
}

#[test]
fn trust_decides_before_time_in_either_order() {
    let world = World::new();
    let facts = [city("Oslo", "2025-01-01"), city("Lima", "2025-06-01").writer(Trust::Agent)];
    for (name, order) in [("a", [0, 1]), ("b", [1, 0])] {
        let user = world.user(name);
        order.iter().for_each(|&it| drop(user.set_fact(facts[it].clone()).unwrap()));
        assert_eq!(current(&user), ["Oslo"]);
        assert_eq!(user.disputes().unwrap()[0].fact.fact().unwrap().value, "Lima");
    }
}

#[test]
fn settling_a_dispute_leaves_only_the_winner() {
    let world = World::new();
    for (winner, name) in ["Oslo", "Lima"].into_iter().enumerate() {
        let user = world.user(name);
        let sides = [city("Oslo", "2025-01-01"), city("Lima", "2025-06-01").confidence(0.3)];
        let sides = sides.map(|side| user.set_fact(side).unwrap());
        assert_eq!(status(&sides[1]), FactStatus::Disputed);

        assert_eq!(status(&user.settle(sides[winner].id).unwrap()), FactStatus::Current);
        assert_eq!(values(&user, Facts::new()), [name]);
        assert!(user.disputes().unwrap().is_empty());
        assert_eq!(user.settle(sides[winner].id).unwrap_err().kind(), ErrorKind::NotFound);
    }
}

#[test]
fn retracting_a_fact_undoes_what_it_superseded() {
    let world = World::new();
    let ana = world.user("ana");
    let told = [city("Oslo", "2025-01-01"), city("Lima", "2025-03-01"), city("Pune", "2025-06-01")];
    let [oslo, lima, pune] = told.map(|fact| ana.set_fact(fact).unwrap().id);

    assert!(ana.retract(lima).unwrap().fact().unwrap().retracted);
    assert_eq!(values(&ana, Facts::new().as_of(time("2025-04-01"))), ["Oslo"]);
    assert_eq!(current(&ana), ["Pune"]);
    ana.retract(pune).unwrap();
    assert_eq!(recalled(&ana, "city"), ["User's city is Oslo"]);

    assert_eq!(
        ana.end_fact(oslo, Some(time("2020-01-01"))).unwrap_err().kind(),
        ErrorKind::Invalid
    );
    ana.end_fact(oslo, None).unwrap();
    assert!(recalled(&ana, "city").is_empty());
}

#[test]
fn of_agents_that_read_the_same_value_only_one_may_replace_it() {
    let world = World::new();
    let ana = world.user("ana");
    let first = ana.set_fact_if(Fact::new("owner", "nobody"), None).unwrap().id;
    let claim = |agent: usize| ana.set_fact_if(Fact::new("owner", agent.to_string()), Some(first));
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let agents: Vec<_> = (0..8).map(|agent| scope.spawn(move || claim(agent))).collect();
        agents.into_iter().map(|agent| agent.join().unwrap()).collect()
    });
    assert_eq!(outcomes.iter().flatten().count(), 1);
    assert!(
        outcomes
            .iter()
            .filter_map(|it| it.as_ref().err())
            .all(|it| it.kind() == ErrorKind::Conflict)
    );
    assert!(ana.set_fact_if(Fact::new("owner", "late"), None).is_err());
    assert_eq!(values(&ana, Facts::new().all()).len(), 2);
}

#[test]
fn a_keyed_retry_does_not_undo_a_later_change() {
    let world = World::new();
    let ana = world.user("ana");
    let oslo = |key| Fact::new("city", "Oslo").key(key);
    let first = ana.set_fact(oslo("a")).unwrap().id;
    assert_eq!(ana.set_fact(oslo("b")).unwrap().id, first);
    ana.set_fact(Fact::new("city", "Lima")).unwrap();
    for key in ["a", "b"] {
        assert_eq!(ana.set_fact(oslo(key)).unwrap().id, first);
        let other = ana.set_fact(Fact::new("city", "Pune").key(key));
        assert_eq!(other.unwrap_err().kind(), ErrorKind::Conflict);
    }
    assert_eq!(current(&ana), ["Lima"]);
}

#[test]
fn an_expired_fact_is_gone_and_stands_in_nothings_way() {
    let world = World::new();
    let ana = world.user("ana");
    ana.set_fact(Fact::new("desk", "QX71").writer(Trust::Operator).expires(Timestamp::UNIX_EPOCH))
        .unwrap();
    assert!(recalled(&ana, "desk").is_empty());
    ana.set_fact(Fact::new("desk", "B4")).unwrap();
    assert_eq!(current(&ana), ["B4"]);
    ana.upkeep().unwrap();
    assert!(!world.any_file_contains("QX71"));
}

#[test]
fn the_graph_follows_aliases_and_loses_what_is_erased() {
    let world = World::new();
    let ana = world.user("ana");
    let source = ana.remember(Episode::assistant("So you know Bo.")).unwrap();
    ana.set_fact(Fact::new("knows", "Bo").many().source(source)).unwrap();
    ana.set_fact(Fact::new("alias", "Bo").subject("Bodil").many()).unwrap();
    ana.set_fact(Fact::new("employer", "Acme").subject("Bodil")).unwrap();
    ana.set_fact(Fact::new("city", "Lima").subject("Acme")).unwrap();

    let path = ana.path("Ana", "lima", 3, Facts::new()).unwrap().unwrap();
    assert_eq!(
        path.iter().map(|it| &it.relation).collect::<Vec<_>>(),
        ["knows", "employer", "city"]
    );
    assert_eq!(ana.path("Ana", "Lima", 2, Facts::new()).unwrap(), None);
    assert_eq!(ana.neighbours("Bodil", 1, Facts::new()).unwrap().edges.len(), 2);
    ana.set_fact(Fact::new("employer", "Initech").subject("Bo")).unwrap();
    assert_eq!(
        ana.profile(Facts::new().subject("Bodil")).unwrap().attributes["employer"],
        "Initech"
    );

    ana.forget(Forget::memory(source)).unwrap();
    let graph = ana.graph(Facts::new()).unwrap();
    assert!(graph.nodes.iter().all(|node| node.name != "ana"));
    assert!(graph.edges.iter().all(|edge| edge.relation != "knows"));
}

#[test]
fn forgetting_a_fact_takes_its_whole_history() {
    let world = World::new();
    let ana = world.user("ana");
    ana.set_fact(city("Tromso", "2025-01-01")).unwrap();
    let lima = ana.set_fact(city("Lima", "2025-06-01")).unwrap();
    ana.set_fact(Fact::new("diet", "vegan")).unwrap();
    assert_eq!(ana.forget(Forget::memory(lima.id)).unwrap().counts[&Kind::Fact], 2);
    assert_eq!(values(&ana, Facts::new().all()), ["vegan"]);
    assert!(!world.any_file_contains("Tromso"));
}

#[test]
fn facts_stand_the_same_from_index_files_after_replay_and_after_an_export() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember_all(["I live in Oslo", "I'm vegan", "I moved to Lima", "I ate a steak"]).unwrap();
    ana.consolidate().unwrap();
    ana.set_fact(Fact::new("city", "Pune").writer(Trust::Tool)).unwrap();
    let before = ana.facts(Facts::new().all()).unwrap();

    let copy = world.user("copy");
    for expected in [8, 0] {
        let mut importer = world.store.importer();
        ana.export().for_each(|it| importer.add("copy", Item::Exported(it.unwrap())).unwrap());
        assert_eq!(importer.finish().unwrap().imported, expected);
        assert_eq!(copy.consolidate().unwrap().facts, 0);
    }
    let outline = |fact: &Memory| {
        let it = fact.fact().unwrap();
        (
            fact.text.clone(),
            it.status,
            it.valid_until,
            it.superseded_by.is_some(),
            it.disputed_by.len(),
            fact.sources.len(),
        )
    };
    let copied = copy.facts(Facts::new().all()).unwrap();
    assert_eq!(
        copied.iter().map(outline).collect::<Vec<_>>(),
        before.iter().map(outline).collect::<Vec<_>>()
    );

    fill_segment(&ana);
    ana.replay().unwrap();
    assert_eq!(world.open(quiet()).user("ana").unwrap().facts(Facts::new().all()).unwrap(), before);
}

#[test]
fn a_fact_is_found_by_its_meaning() {
    let world = World::with(quiet().embedder(minilm()));
    let ana = world.user("ana");
    let brother = "User's brother is named Mark and is a software engineer";
    ana.set_fact(Fact::new("diet", "vegetarian").text("User prefers vegetarian meals")).unwrap();
    ana.set_fact(Fact::new("dog", "George").text("User has a dog named George")).unwrap();
    ana.set_fact(Fact::new("brother", "Mark").text(brother)).unwrap();
    assert_eq!(recalled(&ana, "brother job")[0], brother);
    assert_eq!(recalled(&ana, "any pets?")[0], "User has a dog named George");
}

#[test]
fn a_value_that_a_caller_sets_joins_those_that_were_learned_unless_it_is_single() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember("I'm allergic to kiwi and soy").unwrap();
    ana.consolidate().unwrap();

    ana.set_fact(Fact::new("allergy", "latex")).unwrap();
    assert_eq!(current(&ana), ["kiwi", "soy", "latex"]);
    ana.set_fact(Fact::new("allergy", "dust")).unwrap();
    assert_eq!(current(&ana), ["kiwi", "soy", "dust"]);
    ana.set_fact(Fact::new("allergy", "none").single()).unwrap();
    assert_eq!(current(&ana), ["none"]);
}
