//! Erasure while other work on the same memories is under way.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

use mnemolog::models::{Embedder, ModelError};
use mnemolog::{Episode, ErrorKind, Forget, Kind, Note, Query};
use mnemolog_simulator::{Draft, Word, WordEmbedder};

use crate::folder::{all_of, assert_gone, eventually, small_segments};

const SECRET: Word = Word(102);

/// Stops in its nth call that is given the secret, between two meetings at the barrier.
struct Stalling {
    calls_left: AtomicU32,
    barrier: Arc<Barrier>,
}

impl Embedder for Stalling {
    fn name(&self) -> &str {
        WordEmbedder.name()
    }

    fn dimensions(&self) -> usize {
        WordEmbedder.dimensions()
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let has_secret = texts.iter().any(|text| Word::all_in(text).contains(&SECRET));
        if has_secret && self.calls_left.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.barrier.wait();
            self.barrier.wait();
        }
        WordEmbedder.embed(texts)
    }
}

#[test]
fn what_a_model_was_working_on_during_an_erasure_is_never_stored() {
    // The first call is for the episode's vector, and the second for the fact learned from it.
    for (call, whole_user) in [(1, false), (2, false), (1, true), (2, true)] {
        let folder = tempfile::tempdir().unwrap();
        let user = small_segments().no_embedder().open(&folder).unwrap().user("ana").unwrap();
        let id = user.remember(Draft::new(SECRET).episode()).unwrap();
        let barrier = Arc::new(Barrier::new(2));
        let stalling = Stalling { calls_left: call.into(), barrier: Arc::clone(&barrier) };
        let worker = small_segments().embedder(stalling).open(&folder).unwrap();

        let upkeep = thread::spawn(move || worker.upkeep());
        barrier.wait();
        user.forget(if whole_user { Forget::all() } else { id.into() }).unwrap();
        barrier.wait();

        upkeep.join().unwrap().unwrap();
        assert_gone(folder.path(), SECRET);
    }
}

/// Sets the flag when dropped, so that a failed assertion does not leave threads running.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[test]
fn erasure_wins_against_consolidating_indexing_replaying_and_reading() {
    let folder = tempfile::tempdir().unwrap();
    let open = || small_segments().open(&folder).unwrap();
    let (store, is_done, erased_to) = (open(), AtomicBool::new(false), AtomicU32::new(0));
    let user = store.user("ana").unwrap();
    let read = |store: &mnemolog::Store| {
        let (user, erased_to) = (store.user("ana").unwrap(), erased_to.load(Ordering::SeqCst));
        let hits = user.recall(Query::new("allergic")).unwrap().into_iter().map(|hit| hit.memory);
        for word in hits.chain(all_of(&user)).flat_map(|memory| Word::all_in(&memory.text)) {
            assert!(word.0 > erased_to, "{word:?} is read after its receipt");
        }
    };
    let chores: [&(dyn Fn(&mnemolog::Store) + Sync); 4] = [
        &|store| store.upkeep().unwrap(),
        &|store| drop(store.replay().unwrap()),
        &|store| assert_eq!(store.verify().unwrap().findings.iter().find(|it| it.damage), None),
        &read,
    ];

    thread::scope(|scope| {
        let _stop = Stop(&is_done);
        for chore in chores {
            let (store, is_done) = (open(), &is_done);
            scope.spawn(move || {
                while !is_done.load(Ordering::SeqCst) {
                    chore(&store);
                    thread::sleep(std::time::Duration::from_millis(5));
                }
            });
        }
        for round in 1..=20 {
            let word = Word(3 * round);
            let id = user.remember(Draft::new(word).episode()).unwrap();
            user.remember(Episode::tool("padding").metadata("blank", " ".repeat(700))).unwrap();
            if round % 4 == 0 {
                eventually(|| all_of(&user).iter().any(|memory| memory.kind() == Kind::Fact));
            }
            user.forget(id).unwrap();
            erased_to.store(word.0, Ordering::SeqCst);
            assert_gone(folder.path(), word);
        }
    });

    (1..=20).for_each(|round| assert_gone(folder.path(), Word(3 * round)));
    assert!(store.verify().unwrap().is_intact());
}

#[test]
fn a_run_under_way_cannot_undo_its_users_erasure() {
    let folder = tempfile::tempdir().unwrap();
    let agent = small_segments().open(&folder).unwrap().user("ana").unwrap();
    let checkpoint = || agent.set_note(Note::text("checkpoint", SECRET.to_string()).session("run"));
    checkpoint().unwrap();
    let store = small_segments().open(&folder).unwrap();

    let refusal = thread::scope(|scope| {
        let run = scope.spawn(|| {
            let turn = || agent.remember(SECRET.to_string()).and_then(|_| checkpoint());
            (0..10_000).find_map(|_| turn().err())
        });
        eventually(|| all_of(&store.user("ana").unwrap()).len() > 3);
        store.user("ana").unwrap().forget(Forget::all()).unwrap();
        run.join().unwrap()
    });

    assert_eq!(refusal.unwrap().kind(), ErrorKind::NotFound);
    store.user("ana").unwrap().remember("A new start").unwrap();
    assert_eq!(checkpoint().unwrap_err().kind(), ErrorKind::NotFound);
    assert_gone(folder.path(), SECRET);
}
