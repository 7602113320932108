//! One user's call never reads another user's partition.

use std::fs;
use std::path::Path;

use mnemolog::{Context, Episode, ErrorKind, Facts, Forget, Note, Query};
use mnemolog_simulator::{MemorySpec, Word};

use crate::folder::{all_of, small_segments};

#[test]
fn users_whose_ids_look_alike_each_see_only_their_own() {
    let long = "a".repeat(1023);
    let ids = ["a_b", "a-b", "a%", "A_B", "../a_b", "a_b ", "a_b\0", "a/b", ".", "é", "e\u{301}"];
    let ids = ids.map(String::from).into_iter().chain([format!("{long}x"), format!("{long}y")]);
    let folder = tempfile::tempdir().unwrap();
    let store = small_segments().open(folder.path().join("store")).unwrap();
    let users: Vec<_> =
        ids.zip(1..).map(|(id, n)| (store.user(id).unwrap(), Word(3 * n))).collect();
    for (user, word) in &users {
        user.remember(MemorySpec::new(*word).episode().key("same").session("same")).unwrap();
        user.set_note(Note::text("same", word.to_string()).pinned()).unwrap();
    }
    store.upkeep().unwrap();

    for (user, word) in &users {
        let shown = format!(
            "{:?}",
            (
                all_of(user),
                user.recall("allergic").unwrap(),
                user.facts(Facts::new()).unwrap(),
                user.get_by_key("same").unwrap(),
                user.context(Context::new("allergic").session("same")).unwrap().text,
            )
        );
        let mut words = Word::all_in(&shown);
        words.dedup();
        assert_eq!(words, [*word]);
    }
    users[0].0.forget(Forget::all()).unwrap();
    assert_eq!(store.users("").unwrap().len(), users.len() - 1);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "an id led out of the store");
}

#[test]
fn every_call_works_with_all_other_users_files_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let store = small_segments().open(&folder).unwrap();
    let others = store.user("bo").unwrap().remember("I'm allergic to walnuts").unwrap();
    damage(&folder.path().join("partitions"));
    let store = small_segments().on_warning(|warning| panic!("{warning}")).open(&folder).unwrap();
    let ana = store.user("ana").unwrap();

    let id = ana.remember(Episode::user("I'm allergic to shellfish")).unwrap();
    ana.upkeep().unwrap();
    assert!(!ana.recall(Query::new("allergic")).unwrap().is_empty());
    assert_eq!(ana.replay().unwrap().users, 1);
    assert_eq!(ana.get(others).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(ana.forget(others).unwrap_err().kind(), ErrorKind::NotFound);
    ana.forget(id).unwrap();
    ana.forget(Forget::all()).unwrap();

    assert_eq!(store.user("bo").unwrap().recall("x").unwrap_err().kind(), ErrorKind::Corrupt);
}

fn damage(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() { damage(&path) } else { fs::write(path, [0xa5; 300]).unwrap() }
    }
}
