use std::fs;

use mnemolog::{Episode, ErrorKind, Forget, Listing, RecordState};

use crate::world::{World, damage, fill_segment, listed, quiet, recalled};

#[test]
fn replay_and_a_damaged_index_file_change_no_hit() {
    let world = World::new();
    let ana = world.user("ana");
    let ids = ana.remember_all(["red fox", "red panda", "red kite", "blue whale"]).unwrap();
    fill_segment(&ana);
    ana.remember("red squirrel").unwrap();
    ana.forget(ids[1]).unwrap();
    let before = ana.recall("red fox").unwrap();

    assert_eq!(world.store.replay().unwrap().users, 1);
    assert_eq!(ana.recall("red fox").unwrap(), before);

    damage(&world.files("idx")[0], "whale");
    let report = world.store.verify().unwrap();
    assert!(report.is_intact() && report.findings[0].message.contains("rebuilt"));
    assert_eq!(world.open(quiet()).user("ana").unwrap().recall("red fox").unwrap(), before);
    assert!(world.store.verify().unwrap().findings.is_empty());
}

#[test]
fn the_past_is_as_it_stood_less_what_was_erased_since() {
    let world = World::new();
    let ana = world.user("ana");
    let ids = ana.remember_all(["kept", "regretted"]).unwrap();
    let then = ana.as_of(ana.get(ids[1]).unwrap().recorded);
    ana.remember("afterwards").unwrap();
    assert_eq!(listed(&then, Listing::new()), ["kept", "regretted"]);

    ana.forget(Forget::memory(ids[1]).defer_purge()).unwrap();

    assert_eq!(listed(&then, Listing::new()), ["kept"]);
    assert_eq!(then.remember("no").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn the_log_keeps_an_erased_records_skeleton() {
    let world = World::new();
    let ana = world.user("ana");
    let id = ana.remember(Episode::user("walnuts").session("s")).unwrap();
    ana.forget(id).unwrap();

    let log: Vec<_> = ana.log().map(Result::unwrap).collect();

    let kinds: Vec<_> = log.iter().map(|record| record.kind).collect();
    assert_eq!(kinds, ["owner", "session", "episode", "tombstone", "purged"]);
    assert_eq!((log[2].id, log[2].state, &log[2].text), (Some(id), RecordState::Purged, &None));
    assert_eq!((&log[3].ends, log[3].reason), (&vec![2, 3], Some("erased")));
}

#[test]
fn damage_stops_one_user_and_salvage_lists_what_was_lost() {
    let world = World::new();
    for text in ["before", "spoiled", "after"] {
        world.user("ana").remember(text).unwrap();
    }
    let file = world.files("log").remove(0);
    world.user("bo").remember("unharmed").unwrap();
    damage(&file, "spoiled");
    let store = world.open(quiet());
    let ana = store.user("ana").unwrap();

    assert_eq!(ana.recall("before").unwrap_err().kind(), ErrorKind::Corrupt);
    assert_eq!(recalled(&store.user("bo").unwrap(), "unharmed"), ["unharmed"]);
    assert_eq!(store.stats().unwrap().damaged_users, 1);
    let report = store.verify().unwrap();
    assert!(!report.is_intact());
    assert_eq!(report.findings[0].user.as_deref(), Some("ana"));

    let salvaged = store.salvage().unwrap();

    assert_eq!(salvaged.iter().map(|it| &it.lost).collect::<Vec<_>>(), [&[3]]);
    assert_eq!(listed(&ana, Listing::new()), ["before", "after"]);
    assert_eq!(listed(&world.user("ana"), Listing::new()), ["before", "after"]);
    assert!(store.verify().unwrap().is_intact());
}

#[test]
fn damaged_settings_stop_no_user() {
    let world = World::new();
    world.user("ana").remember(Episode::user("east").vector([1.0, 0.0])).unwrap();
    damage(&world.path().join("settings/000001.log"), "supplied");
    let store = world.open(quiet().default_embedder(crate::world::minilm()));
    let ana = store.user("ana").unwrap();

    ana.remember("west").unwrap();

    assert_eq!(recalled(&ana, "west"), ["west"]);
    assert!(world.warnings().contains("salvage"));
    assert_eq!(store.salvage().unwrap().len(), 1);
    assert!(store.verify().unwrap().is_intact() && store.stats().is_ok());
}

#[test]
fn an_anchor_allows_growth_and_erasure_but_not_a_rollback() {
    let world = World::new();
    let ana = world.user("ana");
    let first = ana.remember("first").unwrap();
    world.user("bo").remember("soon erased").unwrap();
    world.store.backup(world.beside("earlier")).unwrap();
    ana.remember("second").unwrap();
    let json = serde_json::to_string(&world.store.anchor().unwrap()).unwrap();
    let anchor = serde_json::from_str(&json).unwrap();

    ana.forget(first).unwrap();
    world.user("bo").forget(Forget::all()).unwrap();
    assert!(world.store.verify_anchor(&anchor).unwrap().is_intact());

    let rolled_back = quiet().open(world.beside("earlier")).unwrap();
    assert!(rolled_back.verify().unwrap().is_intact());
    assert!(!rolled_back.verify_anchor(&anchor).unwrap().is_intact());
    rolled_back.user("ana").unwrap().remember("forged").unwrap();
    assert!(!rolled_back.verify_anchor(&anchor).unwrap().is_intact());

    fs::remove_dir_all(world.files("log")[0].parent().unwrap()).unwrap();
    assert!(!world.open(quiet()).verify_anchor(&anchor).unwrap().is_intact());
}
