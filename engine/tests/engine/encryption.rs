//! Encrypted stores.

use mnemolog::{Builder, Episode, ErrorKind, Forget, Key, Ledger, Query, Store};

use crate::world::{World, any_file_contains, fill_segment, quiet};

fn key(byte: u8) -> Key {
    [byte; 32].into()
}

fn encrypted(keys: &tempfile::TempDir, master: u8) -> Builder {
    quiet().keyring(keys, key(master))
}

fn finds(store: &Store, user: &str, word: &str) -> mnemolog::Result<bool> {
    Ok(store.user(user)?.recall(Query::new(word))?.iter().any(|hit| hit.memory.text.contains(word)))
}

#[test]
fn no_file_holds_plain_text_and_recall_still_works() {
    let keys = tempfile::tempdir().unwrap();
    let world = World::with(encrypted(&keys, 1));
    let ana = world.user("ana@example");
    ana.remember(Episode::user("I'm allergic to walnuts").key("allergy").session("monday"))
        .unwrap();
    fill_segment(&ana);
    ana.upkeep().unwrap();

    assert!(!world.files("idx").is_empty());
    for text in ["walnut", "allerg", "monday", "ana@example"] {
        assert!(!world.any_file_contains(text) && !any_file_contains(keys.path(), text), "{text}");
    }
    let reopened = world.open(encrypted(&keys, 1));
    assert!(finds(&reopened, "ana@example", "walnuts").unwrap());
    assert_eq!(reopened.stats().unwrap().pending.index, 0);
}

#[test]
fn erasing_a_user_makes_them_unreadable_in_every_backup() {
    let keys = tempfile::tempdir().unwrap();
    let world = World::with(encrypted(&keys, 1));
    for user in ["ana", "bo"] {
        world.user(user).remember(Episode::user("walnuts")).unwrap();
    }
    let backup = world.beside("backup");
    world.store.backup(&backup).unwrap();
    let open_backup = || encrypted(&keys, 1).read_only(true).open(&backup).unwrap();
    assert!(finds(&open_backup(), "ana", "walnuts").unwrap());

    world.user("ana").forget(Forget::all()).unwrap();

    assert_eq!(finds(&open_backup(), "ana", "walnuts").unwrap_err().kind(), ErrorKind::Corrupt);
    for (name, ledger) in [("with", world.store.ledger().unwrap()), ("without", Ledger::waived())] {
        encrypted(&keys, 1).restore(&backup, world.beside(name), &ledger).unwrap();
        let restored = encrypted(&keys, 1).open(world.beside(name)).unwrap();
        assert_eq!(restored.users("").unwrap(), ["bo"]);
        assert!(finds(&restored, "bo", "walnuts").unwrap());
        assert_eq!(restored.verify().unwrap().is_intact(), name == "with");
        if name == "without" {
            restored.user("ana").unwrap().forget(Forget::all()).unwrap();
            assert!(restored.verify().unwrap().is_intact());
        }
    }
}

#[test]
fn an_auditor_with_no_key_verifies_chains_and_reads_nothing() {
    let keys = tempfile::tempdir().unwrap();
    let world = World::with(encrypted(&keys, 1));
    let ids =
        ["ana", "bo"].map(|user| world.user(user).remember(Episode::user("walnuts")).unwrap());
    let auditor = world.open(quiet().read_only(true));
    let anchor = auditor.anchor().unwrap();
    world.user("ana").forget(ids[0]).unwrap();
    let receipt = world.user("bo").forget(Forget::all()).unwrap();

    let report = auditor.verify_anchor(&anchor).unwrap();
    assert!(report.is_intact() && (report.users, report.erasures) == (1, 2), "{report:?}");
    assert!(auditor.verify_receipt(&receipt.id).unwrap().is_intact());
    assert_eq!(finds(&auditor, "ana", "walnuts").unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(quiet().open(world.path()).unwrap_err().kind(), ErrorKind::Invalid);

    let log = world.files("log").remove(0);
    let mut bytes = std::fs::read(&log).unwrap();
    bytes[150] ^= 1;
    std::fs::write(log, bytes).unwrap();
    assert!(!auditor.verify().unwrap().is_intact());
}

#[test]
fn a_store_with_both_master_keys_runs_through_a_rotation() {
    let keys = tempfile::tempdir().unwrap();
    let world = World::with(encrypted(&keys, 1).other_master_key(key(2)));
    world.user("ana").remember(Episode::user("walnuts")).unwrap();
    assert_eq!(encrypted(&keys, 1).rotate_master_key(&key(2)).unwrap(), 2);
    world.user("bo").remember(Episode::user("walnuts")).unwrap();

    let reopened = world.open(encrypted(&keys, 2));
    assert!(["ana", "bo"].iter().all(|user| finds(&reopened, user, "walnuts").unwrap()));
    assert_eq!(encrypted(&keys, 1).open(world.path()).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_keyring_inside_the_store_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refused = quiet().keyring(folder.path().join("keys"), key(1)).open(&folder).unwrap_err();
    assert!(refused.to_string().contains("apart"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}
