use std::thread;

use mnemolog::{Episode, ErrorKind, Listing, Query, Role, Run};

use crate::world::{World, fill_segment, listed, quiet, recalled, time};

#[test]
fn a_write_is_seen_at_once_by_another_handle() {
    let world = World::new();
    let reader = world.open(quiet()).user("ana").unwrap();
    assert!(recalled(&reader, "bees").is_empty());

    world.user("ana").remember("Ivo keeps bees").unwrap();
    assert_eq!(recalled(&reader, "bee"), ["Ivo keeps bees"]);

    fill_segment(&world.user("ana"));
    world.user("ana").remember("the bees swarmed").unwrap();
    let hits = recalled(&reader, "bee");
    assert_eq!(hits.iter().filter(|text| text.contains("bees")).count(), 2);
}

#[test]
fn a_key_lands_once_and_other_content_is_a_conflict() {
    let world = World::new();
    let ana = world.user("ana");
    let id = ana.remember(Episode::user("hello").key("m1").at(time("2026-01-01"))).unwrap();

    assert_eq!(ana.remember(Episode::from("hello").key("m1")).unwrap(), id);
    let conflict = ana.remember(Episode::user("goodbye").key("m1")).unwrap_err();

    assert_eq!(conflict.kind(), ErrorKind::Conflict);
    assert!(!conflict.to_string().contains("goodbye"));
    assert_eq!(ana.get_by_key("m1").unwrap().unwrap().id, id);
    assert_eq!(listed(&ana, Listing::new()), ["hello"]);
}

#[test]
fn a_batch_is_whole_or_absent() {
    let world = World::new();
    let ana = world.user("ana");
    let clashing = [Episode::user("one").key("k").session("s"), Episode::user("two").key("k")];
    assert_eq!(ana.remember_all(clashing.clone()).unwrap_err().kind(), ErrorKind::Conflict);
    assert!(world.store.users("").unwrap().is_empty());

    ana.remember("first").unwrap();
    assert_eq!(ana.remember_all(clashing).unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(ana.remember_all(["fine", " "]).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(listed(&ana, Listing::new()), ["first"]);
}

#[test]
fn threads_that_share_a_commit_keep_their_own_outcomes() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember(Episode::user("original").key("taken")).unwrap();

    thread::scope(|scope| {
        for writer in 0..8 {
            let ana = &ana;
            scope.spawn(move || {
                for turn in 0..20 {
                    let text = format!("writer {writer} turn {turn}");
                    let id = ana.remember(Episode::user(&text).session("shared")).unwrap();
                    assert_eq!(ana.get(id).unwrap().text, text);
                    let clash = [Episode::user("lost"), Episode::user("other").key("taken")];
                    assert_eq!(ana.remember_all(clash).unwrap_err().kind(), ErrorKind::Conflict);
                }
            });
        }
    });

    assert_eq!(listed(&ana, Listing::new().limit(1000)).len(), 161);
    assert!(world.store.verify().unwrap().is_intact());
}

#[test]
fn episodes_are_listed_by_time_session_task_and_outcome() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember_all([
        Episode::user("march").at(time("2026-03-01")).session("b"),
        Episode::assistant("january").at(time("2026-01-01")).session("a"),
        Episode::user("february").at(time("2026-02-01")).session("a"),
        Episode::run(Run::new("deploy").outcome("failure")),
        Episode::run(Run::new("deploy").outcome("success")),
    ])
    .unwrap();

    let range = Listing::new().since(time("2026-01-01")).until(time("2026-03-01"));
    assert_eq!(listed(&ana, range), ["january", "february"]);
    assert_eq!(listed(&ana, Listing::new().session("a").newest_first()), ["february", "january"]);
    assert_eq!(listed(&ana, Listing::new().role(Role::Assistant)), ["january"]);
    let failed = Listing::new().task("deploy").outcome("failure");
    assert_eq!(listed(&ana, failed), ["Task: deploy\nOutcome: failure"]);

    let first_page = ana.episodes(Listing::new().limit(2)).unwrap();
    assert_eq!(listed(&ana, Listing::new().after(first_page[1].id).limit(1)), ["march"]);
}

#[test]
fn a_read_in_a_scope_sees_that_scope_and_the_unscoped() {
    let world = World::new();
    let ana = world.user("ana");
    let scoped = |scope: &str| Episode::user(format!("build {scope}")).scope(scope);
    ana.remember_all([scoped("shop"), scoped("blog"), Episode::user("build anywhere")]).unwrap();

    assert_eq!(listed(&ana, Listing::new().scope("shop")), ["build shop", "build anywhere"]);
    assert_eq!(recalled(&ana, Query::new("build")), ["build anywhere"]);
    assert_eq!(recalled(&ana, Query::new("build").all_scopes()).len(), 3);
}

#[test]
fn an_id_never_names_another_users_memory() {
    let world = World::new();
    let id = world.user("ana").remember("ana's").unwrap();
    world.user("bo").remember("bo's").unwrap();

    assert_eq!(world.user("bo").get(id).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(world.user("bo").forget(id).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(world.user("cy").mark_used([id]).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(world.store.users("").unwrap(), ["ana", "bo"]);
}

#[test]
fn the_cache_keeps_to_its_cap_and_closed_users_open_again() {
    let world = World::with(quiet().cache_bytes(64 << 10));
    for user in 0..60 {
        world.user(&user.to_string()).remember(format!("token{user}")).unwrap();
    }

    assert_eq!(recalled(&world.user("0"), "token0"), ["token0"]);
    let stats = world.store.stats().unwrap();
    assert_eq!(stats.users, 60);
    assert!((1..=64 << 10).contains(&stats.cache_bytes));
}

#[test]
#[cfg_attr(windows, ignore = "Windows maps no index files")]
fn mapped_index_files_do_not_push_their_user_out_of_the_cache() {
    let world = World::with(quiet().cache_bytes(256 << 10));
    let ana = world.user("ana");
    let wide = Episode::user("bees").vector(vec![1.0; 4096]);
    ana.remember_all(vec![wide; 600]).unwrap();
    // This seals the segment, whose index file stays in memory until upkeep writes it.
    ana.remember("kayak").unwrap();
    let cached = || world.store.stats().unwrap().cache_bytes;
    assert!(cached() > 2 << 20);

    ana.upkeep().unwrap();
    assert!(cached() < 128 << 10);
    world.user("bo").remember("paddle").unwrap();

    // Opening the user again would have to write the index file again.
    std::fs::remove_file(&world.files("idx")[0]).unwrap();
    assert_eq!(recalled(&ana, "bees").len(), 10);
    assert!(world.files("idx").is_empty());
}

#[test]
fn a_read_only_store_reads_and_refuses_writes() {
    let world = World::new();
    let id = world.user("ana").remember("kept").unwrap();
    let ana = world.open(quiet().read_only(true)).user("ana").unwrap();

    assert_eq!(recalled(&ana, "kept"), ["kept"]);
    assert_eq!(ana.remember("more").unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(ana.forget(id).unwrap_err().kind(), ErrorKind::Invalid);
    let missing = quiet().read_only(true).open(world.beside("absent"));
    assert_eq!(missing.unwrap_err().kind(), ErrorKind::NotFound);
    assert!(!world.beside("absent").exists());
}
