//! Filters and listings.

use mnemolog_events::{Episode, Event, Fact, Kind, Role, Run, Seq};
use mnemolog_index::{Filter, View};
use serde_json::{Value, json};

use crate::log::{Log, ask, at, now};

fn passing(view: &View, change: impl FnOnce(&mut Filter)) -> Vec<Seq> {
    let mut filter = Filter::default();
    change(&mut filter);
    view.select(&filter, now()).iter().map(Seq).collect()
}

#[test]
fn a_filter_applies_before_the_best_are_cut() {
    let mut log = Log::default();
    for _ in 0..1000 {
        log.say(Episode::user("the report").metadata("tag", "work").vector([1.0, 0.0]));
    }
    let distant = || Episode::user("a garden").metadata("tag", "home").vector([-1.0, 1.0]);
    let home: Vec<Seq> = (0..4).map(|_| log.say(distant())).collect();

    let mut ask = ask("the report").near(&[1.0, 0.0]);
    ask.filter.metadata.push(("tag".into(), "home".into()));
    let mut found = ask.of(&log.reopened(300));
    found.sort();
    assert_eq!(found, home);
}

#[test]
fn each_field_of_a_filter_narrows() {
    let mut log = Log::default();
    log.push(Event::Session("monday".into()));
    let ana = log.say(Episode::user("hi").session("monday").speaker("Ana").at(at("2026-01-01")));
    let reply = log.say(Episode::assistant("hello").at(at("2026-01-01T00:00:00.000000001Z")));
    let run = log.say(Run::new("deploy").outcome("failure"));
    let fact = log.push(Event::Fact(Fact::new("city", "Lima").text("Lima"))).seq;
    let shop = log.say(Episode::user("pnpm").scope("shop"));
    let blog = log.say(Episode::user("yarn").scope("blog"));
    log.say(Episode::user("gone").expires(now()));

    let instant = Some(at("2026-01-01T00:00:00.000000001Z"));
    for view in &[log.view(), log.reopened(3)] {
        assert_eq!(passing(view, |_| ()), [ana, reply, run, fact]);
        assert_eq!(passing(view, |it| it.kinds = vec![Kind::Fact]), [fact]);
        assert_eq!(passing(view, |it| it.session = Some("monday".into())), [ana]);
        assert_eq!(passing(view, |it| it.speaker = Some("Ana".into())), [ana]);
        assert_eq!(passing(view, |it| it.role = Some(Role::Assistant)), [reply]);
        assert_eq!(passing(view, |it| it.task = Some("deploy".into())), [run]);
        assert_eq!(passing(view, |it| it.outcome = Some("failure".into())), [run]);
        assert_eq!(passing(view, |it| it.outcome = Some("deploy".into())), []);
        assert_eq!(passing(view, |it| it.until = instant), [ana]);
        assert_eq!(passing(view, |it| it.since = instant), [reply, run, fact]);
        assert_eq!(
            passing(view, |it| it.scope = Some("shop".into())),
            [ana, reply, run, fact, shop]
        );
        assert_eq!(passing(view, |it| it.all_scopes = true), [ana, reply, run, fact, shop, blog]);
    }
}

#[test]
fn metadata_matches_nested_fields_and_elements_of_arrays() {
    let mut log = Log::default();
    let repo = json!({"name": "shop", "stars": 3.0, "owners": [{"id": "ana"}, {"id": "bo"}]});
    log.say(
        Episode::user("x").metadata("repo", repo).metadata("flags", json!({"a": 1, "b": null})),
    );
    let view = log.view();
    let matches = |path: &str, value: Value| {
        !passing(&view, |filter| filter.metadata.push((path.into(), value))).is_empty()
    };

    assert!(matches("repo.name", json!("shop")));
    assert!(matches("repo.stars", json!(3)));
    assert!(matches("repo.owners.id", json!("bo")));
    assert!(matches("flags", json!({"b": null, "a": 1})));
    assert!(!matches("repo.stars", json!("3")));
    assert!(!matches("name", json!("shop")));
    assert!(!matches("repo.name", json!("Shop")));
}

#[test]
fn pages_give_every_memory_once_in_order_of_time() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut log = Log::default();
    let mut expected = Vec::new();
    for turn in 0..120 {
        let time = at(&format!("19{}-01-01", 60 + turn / 8 + rng.u8(..4)));
        expected.push((time, log.say(Episode::user("x").at(time))));
    }
    expected.sort();
    let mut expected: Vec<Seq> = expected.into_iter().map(|(_, seq)| seq).collect();

    let view = log.reopened(9);
    for newest_first in [false, true] {
        for size in [1, 7, 500] {
            let mut listed = Vec::new();
            while listed.len() < expected.len() {
                let after = listed.last().copied();
                let page = view.list(&Filter::default(), now(), newest_first, after, size);
                assert_eq!(page.len(), size.min(expected.len() - listed.len()));
                listed.extend(page);
            }
            assert_eq!(listed, expected);
        }
        expected.reverse();
    }
    assert_eq!(view.list(&Filter::default(), now(), true, None, 0), []);
}
