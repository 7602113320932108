//! Encrypting a store that was made plain.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use mnemolog::wal::{self, Fs, PartitionId, SimFs};
use mnemolog::{Builder, Episode, ErrorKind, Forget, Listing, Reminder, Store};
use serde_json::{Value, json};

use crate::disk::{Interrupted, on};
use crate::old_stores::{contents, copy, fixture};
use crate::world::{World, any_file_contains, damage, files_in, listed, quiet, recalled, time};

fn with_keys(builder: Builder, place: impl AsRef<Path>) -> Builder {
    builder.keyring(place, [1; 32].into())
}

fn keyed(fs: Arc<dyn Fs>) -> Builder {
    with_keys(on(fs), "/keys")
}

fn history(store: &Store, user: &str) -> Value {
    json!(store.user(user).unwrap().log().map(Result::unwrap).collect::<Vec<_>>())
}

/// A plain store with sealed segments, an erased memory and an erased user.
fn plain_store(disk: &Arc<SimFs>) -> Store {
    let store = on(disk.clone()).open("/plain").unwrap();
    let ana = store.user("ana@example").unwrap();
    for text in ["walnuts", "pecans", "hazelnuts"] {
        ana.remember(Episode::user(text).key(format!("chat:{}", text.len()))).unwrap();
        ana.remember(Episode::tool("padding ".repeat(100))).unwrap();
    }
    ana.forget(Forget::matching("pecans")).unwrap();
    ana.upkeep().unwrap();
    for user in ["bo@example", "cy@example"] {
        store.user(user).unwrap().remember("almonds").unwrap();
    }
    store.forget_users("cy").unwrap();
    store
}

#[track_caller]
fn assert_only_the_plain_store_holds_text(disk: &SimFs) {
    for text in ["walnut", "almond", "padding", "@example", "chat:"] {
        let mut files = disk.files_containing(text.as_bytes());
        files.retain(|file| !file.starts_with("/plain"));
        assert!(files.is_empty(), "{text} is in {files:?}");
    }
}

#[test]
fn the_released_store_keeps_its_history_anchors_and_receipts() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, locked, keys] = ["plain", "locked", "keys"].map(|it| folder.path().join(it));
    copy(&fixture(1).join("store"), &plain);
    let files = || -> Vec<_> {
        files_in(&plain).into_iter().map(|it| (std::fs::read(&it).unwrap(), it)).collect()
    };
    let (before, original) = (files(), quiet().read_only(true).open(&plain).unwrap());

    assert_eq!(with_keys(quiet(), &keys).encrypt(&plain, &locked).unwrap().users, 1);

    assert!(files() == before);
    let store = with_keys(quiet(), &keys).open(&locked).unwrap();
    assert_eq!(contents(&store), contents(&original));
    assert_eq!(history(&store, "ana"), history(&original, "ana"));
    assert!(store.verify_anchor(&original.anchor().unwrap()).unwrap().is_intact());
    let released = std::fs::read(fixture(1).join("contents.json")).unwrap();
    let receipt = serde_json::from_slice::<Value>(&released).unwrap()["receipts"][0].take();
    assert!(store.check_receipt(&serde_json::from_value(receipt).unwrap()).unwrap().is_intact());
    store.user("ana").unwrap().remember("I moved to Ghent").unwrap();
    store.upkeep().unwrap();
    for text in ["Lima", "Oslo", "Ghent", "monday", "umbrella"] {
        assert!(!any_file_contains(&locked, text) && !any_file_contains(&keys, text), "{text}");
    }
}

#[test]
fn the_erased_stay_erased_and_pending_work_goes_on() {
    let disk = SimFs::new(0);
    let plain = plain_store(&disk);
    let ana = plain.user("ana@example").unwrap();
    ana.remind(Reminder::at(time("2020-01-01"), "Late")).unwrap();
    let deferred = ana.forget(Forget::matching("hazelnuts").defer_purge()).unwrap();
    let anchor = plain.anchor().unwrap();

    keyed(disk.clone()).encrypt("/plain", "/locked").unwrap();

    let store = keyed(disk.clone()).open("/locked").unwrap();
    let ana = store.user("ana@example").unwrap();
    assert_eq!(store.users("").unwrap(), ["ana@example", "bo@example"]);
    assert_eq!(ana.erased_keys(["chat:6", "chat:7", "chat:9"]).unwrap(), ["chat:6", "chat:9"]);
    let mut hits = recalled(&ana, "walnuts pecans hazelnuts");
    hits.retain(|text| !text.starts_with("padding"));
    assert_eq!(hits, ["walnuts"]);
    assert!(store.check_receipt(&deferred).unwrap().receipts[0].purged);
    assert_eq!(store.take_reminders(Duration::from_secs(60), 9).unwrap().len(), 1);
    store.upkeep().unwrap();
    assert!(store.verify_anchor(&anchor).unwrap().findings.is_empty());
    assert_only_the_plain_store_holds_text(&disk);

    // The plain store stands for a backup from before the encryption.
    store.forget_users("bo").unwrap();
    on(disk.clone()).restore("/plain", "/restored", &store.ledger().unwrap()).unwrap();
    assert_eq!(on(disk).open("/restored").unwrap().users("").unwrap(), ["ana@example"]);
}

#[cfg(feature = "signing")]
#[test]
fn a_signed_receipt_still_verifies() {
    let disk = SimFs::new(0);
    let (plain, key) = (plain_store(&disk), "7".repeat(64).parse().unwrap());
    let id = plain.user("ana@example").unwrap().receipts().unwrap().remove(0).id;
    let signed = plain.sign_receipt(&id, &key).unwrap();

    keyed(disk.clone()).encrypt("/plain", "/locked").unwrap();

    let store = keyed(disk).open("/locked").unwrap();
    assert!(store.check_receipt(&signed).unwrap().is_intact());
    assert_eq!(store.sign_receipt(&id, &key).unwrap(), signed);
}

#[test]
fn a_crash_at_any_call_leaves_no_store_or_a_whole_one_and_it_can_be_run_again() {
    let start = SimFs::new(0);
    let plain = plain_store(&start);
    let (anchor, expected) = (plain.anchor().unwrap(), history(&plain, "ana@example"));
    for calls in 0.. {
        let disk = start.snapshot(calls);
        let dying = disk.process();
        dying.crash_after(calls);
        let is_done = keyed(dying).encrypt("/plain", "/locked").is_ok();
        assert_only_the_plain_store_holds_text(&disk);
        let disk = if is_done || calls % 2 == 0 { disk.power_cut() } else { disk };

        let open = || keyed(disk.clone()).create(false).open("/locked");
        let store = open().unwrap_or_else(|error| {
            assert!(!is_done, "{error}");
            keyed(disk.clone()).encrypt("/plain", "/locked").unwrap();
            open().unwrap()
        });

        assert!(store.verify_anchor(&anchor).unwrap().findings.is_empty(), "{calls}");
        assert_eq!(history(&store, "ana@example"), expected);
        if is_done {
            assert!(calls > 100);
            break;
        }
    }
}

#[test]
fn a_change_during_the_copy_is_refused_and_the_next_run_has_it() {
    type Change = fn(&Store);
    let changes: [Change; 3] = [
        |store| _ = store.user("bo@example").unwrap().remember("figs").unwrap(),
        |store| _ = store.user("dee").unwrap().remember("figs").unwrap(),
        |store| _ = store.forget_users("bo").unwrap(),
    ];
    let start = SimFs::new(0);
    drop(plain_store(&start));
    for change in changes {
        let mut refusals = 0;
        for at in 0.. {
            let disk = start.snapshot(0);
            let plain = on(disk.clone()).open("/plain").unwrap();
            let writer = plain.clone();
            let racing = Interrupted::new(&disk, at, move || change(&writer));
            let outcome = keyed(racing.fs.clone()).encrypt("/plain", "/locked");
            if let Err(error) = outcome {
                assert_eq!(error.kind(), ErrorKind::Conflict);
                refusals += 1;
                keyed(disk.clone()).encrypt("/plain", "/locked").unwrap();
            } else if refusals > 0 || !racing.has_acted() {
                // The change came after the copy was done.
                break;
            }
            let store = keyed(disk).open("/locked").unwrap();
            assert_eq!(store.users("").unwrap(), plain.users("").unwrap());
            assert!(store.verify_anchor(&plain.anchor().unwrap()).unwrap().is_intact());
        }
        assert!(refusals > 0);
    }
}

#[test]
fn a_models_message_that_the_first_release_stored_is_left_behind() {
    let world = World::new();
    world.user("ana").remember(Episode::user("east").vector([1.0, 0.0])).unwrap();
    let log = wal::open(&world.path(), wal::Options::default()).unwrap();
    let failure = json!({"at": "2026-01-01T00:00:00Z", "job": "chat", "message": "no walnuts"});
    let payload = failure.to_string().into_bytes();
    let record = wal::PendingRecord { kind: 2, links: wal::Links::default(), payload };
    log.append(&log.recover(PartitionId::SETTINGS).unwrap(), vec![record]).unwrap();
    assert!(world.store.stats().unwrap().last_failure.is_some());
    let (keyed, locked) = (with_keys(quiet(), world.beside("keys")), world.beside("locked"));

    keyed.clone().encrypt(world.path(), &locked).unwrap();

    assert!(!any_file_contains(&locked, "walnuts"));
    let store = keyed.open(&locked).unwrap();
    assert!(store.verify_anchor(&world.store.anchor().unwrap()).unwrap().is_intact());
    let stats = store.stats().unwrap();
    assert_eq!((stats.last_failure, stats.embedder), (None, world.store.stats().unwrap().embedder));
}

#[cfg(unix)]
#[test]
fn nothing_is_put_where_deleting_the_plain_store_would_take_it() {
    let world = World::new();
    std::os::unix::fs::symlink(world.path(), world.beside("link")).unwrap();
    let encrypt =
        |keys, to| with_keys(quiet(), world.beside(keys)).encrypt(world.path(), world.beside(to));

    for (keys, to) in [("keys", "store/locked"), ("keys", "link/locked"), ("link/keys", "locked")] {
        assert!(encrypt(keys, to).unwrap_err().to_string().contains("apart"), "{keys} {to}");
    }
    encrypt("keys", "store/../locked").unwrap();
}

#[test]
fn a_damaged_store_is_refused_until_it_is_salvaged() {
    let world = World::new();
    for text in ["kept", "spoiled", "last"] {
        world.user("ana").remember(text).unwrap();
    }
    damage(&world.files("log")[0], "spoiled");
    let (keyed, locked) = (with_keys(quiet(), world.beside("keys")), world.beside("locked"));

    let refused = keyed.clone().encrypt(world.path(), &locked).unwrap_err();

    assert_eq!(refused.kind(), ErrorKind::Corrupt);
    assert!(keyed.clone().open(&locked).unwrap_err().to_string().contains("did not finish"));
    world.store.salvage().unwrap();
    keyed.clone().encrypt(world.path(), &locked).unwrap();
    let ana = keyed.open(&locked).unwrap().user("ana").unwrap();
    assert_eq!(listed(&ana, Listing::new()), ["kept", "last"]);
}
