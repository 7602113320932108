//! After each kind of erasure, every byte of a real folder is searched.

use std::path::Path;

use mnemolog::{Episode, Fact, Forget, Id, Kind, Note, Reminder, Rule, Run, Store, User};
use mnemolog_simulator::Word;

use crate::folder::{Files, all_of, assert_gone, small_segments};

const SECRET: Word = Word(100);
const KEPT: Word = Word(101);
const USER: &str = "acme:wilhelmina";

/// What the secret's episode alone holds, besides its word. "Happiness" is indexed by its stem.
const LABELS: [&str; 6] = ["key-7731", "therapy-9", "Marguerite", "ward-44", "repo-52", "happi"];

/// Stores the secret with every field of an episode, and something derived of every kind.
fn fill(user: &User) -> Id {
    let episode = Episode::user(format!("I'm allergic to {SECRET}. So much for happiness"));
    let episode = episode.key("key-7731").session("therapy-9").speaker("Marguerite");
    let id = user.remember(episode.metadata("room", "ward-44").scope("repo-52")).unwrap();
    user.remember(format!("I'm allergic to {KEPT}")).unwrap();
    user.set_fact(Fact::new("avoids", SECRET.to_string()).source(id)).unwrap();
    user.set_note(Note::text("plan", format!("No {SECRET}")).searchable().source(id)).unwrap();
    for step in ["Asked about", "Heard of"] {
        user.set_note(Note::text("state", format!("{step} {SECRET}")).session("therapy-9"))
            .unwrap();
    }
    user.set_rule(Rule::new("menu", format!("Never offer {SECRET}")).source(id)).unwrap();
    user.remind(Reminder::on_signal("dinner", format!("Check for {SECRET}")).source(id)).unwrap();
    user.mark_used([id]).unwrap();
    user.upkeep().unwrap();
    seal(user);
    id
}

fn seal(user: &User) {
    for _ in 0..2 {
        user.remember(Episode::tool("padding").metadata("blank", " ".repeat(2000))).unwrap();
    }
    user.upkeep().unwrap();
}

/// The search must be able to find each thing while it is there.
fn assert_present(folder: &Path) {
    let files = Files::of(folder);
    let traces = files.traces_of(SECRET);
    for trace in ["word in log", "word in idx", "f16 vector in log", "quantized vector in idx"] {
        assert!(traces.iter().any(|it| it == trace), "no {trace} among {traces:?}");
    }
    for label in LABELS.into_iter().chain([USER]) {
        assert!(!files.holding(label).is_empty(), "{label} is in no file");
    }
}

fn assert_absent(folder: &Path) {
    assert_gone(folder, SECRET);
    let files = Files::of(folder);
    for label in LABELS {
        assert_eq!(files.holding(label), [""; 0], "{label} was erased");
    }
}

fn erase_the_secret(erase: impl FnOnce(&Store, &User, Id) -> String) {
    let folder = tempfile::tempdir().unwrap();
    let store = small_segments().open(&folder).unwrap();
    let user = store.user(USER).unwrap();
    let id = fill(&user);
    assert_present(folder.path());

    let receipt = erase(&store, &user, id);

    assert_absent(folder.path());
    let reopened = small_segments().open(&folder).unwrap();
    reopened.upkeep().unwrap();
    assert_absent(folder.path());
    assert!(reopened.verify_receipt(&receipt).unwrap().is_intact());
    assert!(reopened.verify().unwrap().is_intact());
    let kept = all_of(&reopened.user(USER).unwrap());
    let kept = kept.iter().filter(|memory| memory.text.contains(&KEPT.to_string()));
    assert_eq!(kept.map(|memory| memory.kind()).collect::<Vec<_>>(), [Kind::Episode, Kind::Fact]);
}

#[test]
fn forgetting_by_id_leaves_no_trace() {
    erase_the_secret(|_, user, id| user.forget(id).unwrap().id);
}

#[test]
fn forgetting_by_key_leaves_no_trace() {
    erase_the_secret(|_, user, _| user.forget(Forget::key("key-7731")).unwrap().id);
}

#[test]
fn forgetting_a_session_leaves_no_trace() {
    erase_the_secret(|_, user, _| user.forget(Forget::session("therapy-9")).unwrap().id);
}

#[test]
fn forgetting_a_match_leaves_no_trace() {
    erase_the_secret(|_, user, _| user.forget(Forget::matching("WARD-44")).unwrap().id);
}

#[test]
fn a_purge_that_was_put_off_leaves_no_trace() {
    erase_the_secret(|store, user, id| {
        let receipt = user.forget(Forget::memory(id).defer_purge()).unwrap();
        store.upkeep().unwrap();
        receipt.id
    });
}

#[test]
fn forgetting_a_user_or_a_tenant_leaves_not_even_the_id() {
    let ways: [fn(&Store); 2] = [
        |store| drop(store.user(USER).unwrap().forget(Forget::all()).unwrap()),
        |store| drop(store.forget_users("acme:").unwrap()),
    ];
    for erase in ways {
        let folder = tempfile::tempdir().unwrap();
        let store = small_segments().open(&folder).unwrap();
        fill(&store.user(USER).unwrap());
        store.user("bo").unwrap().remember("I stay").unwrap();
        assert_present(folder.path());

        erase(&store);

        assert_absent(folder.path());
        assert_gone(folder.path(), KEPT);
        assert_eq!(Files::of(folder.path()).holding("wilhelmina"), [""; 0]);
        assert_eq!(store.users("").unwrap(), ["bo"]);
        assert!(store.verify().unwrap().is_intact());
    }
}

#[test]
fn a_callers_own_vector_and_a_runs_fields_leave_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let user = small_segments().open(&folder).unwrap().user(USER).unwrap();
    let [task, inputs, notes] = [110, 111, 112].map(Word);
    let run = Run::new(task.to_string()).inputs(inputs.to_string()).notes(notes.to_string());
    let id = user.remember(Episode::run(run.outcome("failed")).vector(SECRET.vector())).unwrap();
    seal(&user);
    let traces = Files::of(folder.path()).traces_of(SECRET);
    assert!(traces.contains(&"quantized vector in idx".into()), "{traces:?}");

    user.forget(id).unwrap();

    [SECRET, task, inputs, notes].into_iter().for_each(|word| assert_gone(folder.path(), word));
}

#[test]
fn erasing_an_edges_only_source_leaves_no_node() {
    let folder = tempfile::tempdir().unwrap();
    let user = small_segments().open(&folder).unwrap().user("ana").unwrap();
    let id = user.remember("We met at the fair").unwrap();
    user.set_fact(Fact::new("knows", "Bonifacio").subject("Anastasia").source(id)).unwrap();
    seal(&user);
    let graph = || user.graph(mnemolog::Facts::new()).unwrap();
    assert_eq!((graph().nodes.len(), graph().edges.len()), (2, 1));

    user.forget(id).unwrap();

    assert_eq!((graph().nodes.len(), graph().edges.len()), (0, 0));
    let files = Files::of(folder.path());
    assert!(files.holding("onifaci").is_empty() && files.holding("nastasi").is_empty());
}
