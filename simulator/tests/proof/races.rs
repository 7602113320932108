//! Erasure while other work on the same memories is under way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering};
use std::thread;

use mnemolog::models::{ChatModel, ChatRequest, Embedder, ModelError};
use mnemolog::{Episode, ErrorKind, Forget, Kind, Note, Query, User};
use mnemolog_simulator::{LeakyChatModel, MemorySpec, Word, WordEmbedder};

use crate::folder::{all_of, assert_gone, eventually, small_segments};

const SECRET: Word = Word(102);

/// A model that erases in the middle of its nth call that is given the secret. That could not
/// return if a lock were held across the call.
struct ErasingModel {
    calls_left: AtomicI32,
    user: User,
    forget: Forget,
}

impl ErasingModel {
    fn on_call(&self, text: &str) {
        let has_secret = Word::all_in(text).contains(&SECRET);
        if has_secret && self.calls_left.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.user.forget(self.forget.clone()).unwrap();
        }
    }
}

impl Embedder for ErasingModel {
    fn name(&self) -> &str {
        WordEmbedder.name()
    }

    fn dimensions(&self) -> usize {
        WordEmbedder.dimensions()
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        self.on_call(&texts.concat());
        WordEmbedder.embed(texts)
    }
}

impl ChatModel for ErasingModel {
    fn name(&self) -> &str {
        LeakyChatModel.name()
    }

    fn complete(&self, request: &ChatRequest) -> Result<String, ModelError> {
        self.on_call(&request.prompt);
        LeakyChatModel.complete(request)
    }
}

#[test]
fn what_a_model_was_working_on_during_an_erasure_is_never_stored() {
    for whole_user in [false, true] {
        for call in 1.. {
            let folder = tempfile::tempdir().unwrap();
            let store = small_segments().no_embedder().open(&folder).unwrap();
            let mut policy = store.policy().unwrap();
            policy.reflect_at = 10;
            store.set_policy(policy).unwrap();
            let user = store.user("ana").unwrap();
            let turn = |word| MemorySpec::new(word).episode().session("monday");
            let ids = user.remember_all([Word(99), SECRET].map(turn)).unwrap();
            let forget = if whole_user { Forget::all() } else { ids[1].into() };
            let model = Arc::new(ErasingModel { calls_left: call.into(), user, forget });
            let options = small_segments().embedder(Arc::clone(&model));
            let worker = options.chat_model(Arc::clone(&model)).open(&folder).unwrap();

            worker.upkeep().unwrap();
            worker.consolidate().unwrap();

            if model.calls_left.load(Ordering::SeqCst) > 0 {
                // Vectors, facts, verdicts, a summary and an insight.
                assert!(call > 5, "the models heard the secret only {} times", call - 1);
                break;
            }
            assert_gone(folder.path(), SECRET);
        }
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
            let id = user.remember(MemorySpec::new(word).episode()).unwrap();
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
