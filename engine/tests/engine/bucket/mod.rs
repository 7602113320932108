//! Workers that share a store in a bucket, on a real server.

#[path = "../../../../wal/tests/log/proxy.rs"]
mod proxy;
mod workers;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{RwLock, RwLockReadGuard};
use std::time::Duration;

use mnemolog::{
    Builder, Episode, ErrorKind, Forget, Note, ObjectStorage, Query, Reminder, Store, Timestamp,
    User,
};

use self::proxy::{Action, Proxy, is_head_write, server};
use crate::world::{eventually, fill_segment, minilm, quiet};

/// Held for writing by the test that restarts the server.
static SERVER: RwLock<()> = RwLock::new(());

struct Prefix {
    url: String,
    _running: RwLockReadGuard<'static, ()>,
}

fn new_url() -> String {
    format!("s3://test/engine/{:x}", fastrand::u64(..))
}

fn storage(endpoint: &str) -> ObjectStorage {
    ObjectStorage::new().endpoint(endpoint).region("us-east-1").credentials("test", "test-secret")
}

impl Prefix {
    fn new() -> Self {
        Self {
            url: new_url(),
            _running: SERVER.read().unwrap_or_else(|poisoned| poisoned.into_inner()),
        }
    }

    fn open(&self, builder: Builder, storage: ObjectStorage) -> Store {
        builder.object_storage(storage).open(&self.url).unwrap()
    }

    /// Ana's memory, on a worker of its own.
    fn ana(&self) -> User {
        self.open(quiet(), storage(&server())).user("ana").unwrap()
    }
}

fn finds(user: &User, word: &str) -> bool {
    user.recall(Query::new(word)).unwrap().iter().any(|hit| hit.memory.text.contains(word))
}

#[test]
fn a_url_of_another_kind_is_not_taken_for_a_folder() {
    assert_eq!(quiet().open("gs://bucket/prefix").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn a_warm_write_makes_two_requests_and_a_warm_recall_one() {
    let (prefix, proxy) = (Prefix::new(), Proxy::start());
    let ana = prefix.open(quiet().embedder(minilm()), storage(&proxy.url)).user("ana").unwrap();
    let say = |key: &str| {
        _ = ana
            .remember(Episode::user("I'm allergic to walnuts").key(key).session("monday"))
            .unwrap()
    };
    say("first");
    assert_eq!(proxy.methods(|| say("second")), ["PUT", "PUT"]);
    assert_eq!(proxy.methods(|| assert!(finds(&ana, "walnuts"))), ["GET"]);
    assert_eq!(proxy.methods(|| say("second")), ["GET"]);
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn a_worker_decides_on_what_others_wrote_since_it_last_looked() {
    let prefix = Prefix::new();
    let (here, there) = (prefix.ana(), prefix.ana());
    here.set_note(Note::text("plan", "one")).unwrap();
    there.set_note(Note::text("plan", "two").if_version(1)).unwrap();
    assert_eq!(
        here.set_note(Note::text("plan", "lost update").if_version(1)).unwrap_err().kind(),
        ErrorKind::Conflict
    );
    there.set_note(Note::text("plan", "three")).unwrap();
    here.set_note(Note::text("plan", "four").if_version(3)).unwrap();

    let id = there.remember(Episode::user("walnuts").key("w")).unwrap();
    assert_eq!(here.remember(Episode::user("walnuts").key("w")).unwrap(), id);
    there.forget(id).unwrap();
    assert_ne!(here.remember(Episode::user("walnuts").key("w")).unwrap(), id);
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn threads_that_share_commits_on_racing_workers_each_get_a_version_of_their_own() {
    let prefix = Prefix::new();
    let relaxed = prefix.open(quiet().relaxed_durability(true), storage(&server()));
    let workers = [prefix.ana(), relaxed.user("ana").unwrap()];
    let write =
        |ana: &User| ana.set_note(Note::text("plan", "next")).unwrap().note().unwrap().version;
    let mut versions: Vec<_> = std::thread::scope(|scope| {
        let start = |nth: usize| {
            let ana = &workers[nth % 2];
            scope.spawn(move || [(); 5].map(|()| write(ana)))
        };
        let threads: Vec<_> = (0..8).map(start).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    versions.sort_unstable();
    assert_eq!(versions, Vec::from_iter(1..=40));
    assert!(relaxed.verify().unwrap().is_intact());
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn no_worker_returns_the_erased_after_the_receipt() {
    let prefix = Prefix::new();
    let (here, store) = (prefix.ana(), prefix.open(quiet(), storage(&server())));
    let id = here.remember(Episode::user("walnuts")).unwrap();
    here.remember(Episode::user("pecans")).unwrap();
    fill_segment(&here);
    here.upkeep().unwrap();
    let there = store.user("ana").unwrap();
    assert!(finds(&there, "walnuts"));

    here.forget(id).unwrap();
    assert!(!finds(&there, "walnuts") && finds(&there, "pecans"));
    here.forget(Forget::all()).unwrap();

    assert!(there.remember(Episode::user("late")).is_err());
    assert!(!finds(&there, "pecans"));
    store.user("ana").unwrap().remember(Episode::user("almonds")).unwrap();
    assert!(finds(&prefix.ana(), "almonds") && store.verify().unwrap().is_intact());
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn an_erasure_survives_another_worker_starting_in_the_middle_of_it_and_its_own_dying() {
    let (prefix, proxy) = (Prefix::new(), Proxy::start());
    let ana = prefix.open(quiet(), storage(&proxy.url)).user("ana").unwrap();
    let id = ana.remember(Episode::user("walnuts")).unwrap();
    let (url, recorded) = (prefix.url.clone(), AtomicBool::new(false));
    proxy.set_rule(move |request| {
        if recorded.load(Ordering::SeqCst) {
            return Action::Refuse;
        }
        if is_head_write(request) && request.contains("/ledger/") {
            quiet().object_storage(storage(&server())).open(&url).unwrap();
            recorded.store(true, Ordering::SeqCst);
        }
        Action::Pass
    });
    assert_eq!(ana.forget(id).unwrap_err().kind(), ErrorKind::OutcomeUnknown);
    assert!(!finds(&prefix.ana(), "walnuts"));
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn a_worker_takes_over_the_upkeep_that_another_left() {
    let prefix = Prefix::new();
    let soon = || storage(&server()).handover(Duration::from_millis(300));
    let gone = prefix.open(quiet(), soon()).user("ana").unwrap();
    for text in ["one", "two"] {
        gone.set_note(Note::text("plan", text)).unwrap();
    }
    gone.remember(Episode::user("brief").expires(Timestamp::now() + Duration::from_secs(2)))
        .unwrap();
    assert_eq!(gone.stats().unwrap().pending.purge, 1);

    let _worker = prefix.open(quiet().background(true), soon());

    eventually(|| {
        gone.stats().is_ok_and(|stats| {
            stats.pending.purge == 0
                && !stats
                    .memories
                    .iter()
                    .any(|(kind, n)| *kind == mnemolog::Kind::Episode && *n > 0)
        })
    });
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn a_due_reminder_goes_to_one_worker() {
    let prefix = Prefix::new();
    prefix.ana().remind(Reminder::at(Timestamp::UNIX_EPOCH, "water the plants")).unwrap();
    let workers = [(); 3].map(|()| prefix.open(quiet(), storage(&server())));
    let taken = std::thread::scope(|scope| {
        let takers = workers.each_ref().map(|worker| {
            scope.spawn(|| worker.take_reminders(Duration::from_secs(600), 10).unwrap())
        });
        takers.map(|taker| taker.join().unwrap()).concat()
    });
    assert_eq!(taken.len(), 1);
    prefix.ana().acknowledge(taken[0].id).unwrap();
}

#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn a_store_in_a_bucket_can_be_used_and_dropped_inside_a_runtime() {
    let prefix = Prefix::new();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        prefix.ana().remember(Episode::user("walnuts")).unwrap();
        assert!(finds(&prefix.ana(), "walnuts"));
    });
}

#[cfg(feature = "encryption")]
#[test]
#[ignore = "needs wal/scripts/with-s3"]
fn a_plain_store_is_encrypted_into_another_prefix() {
    let (plain, locked, keys) = (Prefix::new(), new_url(), new_url());
    let ana = plain.ana();
    let ids = ana.remember_all(["walnuts", "pecans"]).unwrap();
    let receipt = ana.forget(ids[1]).unwrap();
    let anchor = plain.open(quiet(), storage(&server())).anchor().unwrap();
    let keyed = quiet().object_storage(storage(&server())).keyring(keys, [1; 32].into());

    assert_eq!(keyed.clone().encrypt(&plain.url, &locked).unwrap().users, 1);

    let store = keyed.open(&locked).unwrap();
    assert!(finds(&store.user("ana").unwrap(), "walnuts"));
    assert!(store.verify_anchor(&anchor).unwrap().is_intact());
    assert!(store.check_receipt(&receipt).unwrap().is_intact());
}
