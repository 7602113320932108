//! The design's limits, in processes that are short of memory or descriptors.

use mnemolog::{
    Context, Episode, ErrorKind, Fact, Forget, Listing, Note, Notes, Query, Reminder, Rule, Run,
    Store, User,
};
use serde_json::{Value, json};

use crate::child::with_ulimit;
use crate::folder::all_of;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// What is limited, the most that is allowed, a size far beyond that, and a call of some size.
type Limit = (&'static str, usize, usize, fn(&User, usize) -> mnemolog::Result<()>);

fn text(len: usize) -> String {
    "x".repeat(len)
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::Null, |inner, _| Value::Array(vec![inner]))
}

fn remember(user: &User, episode: Episode) -> mnemolog::Result<()> {
    user.remember(episode).map(drop)
}

/// Forgets, and treats finding nothing as success.
fn forget(user: &User, forget: Forget) -> mnemolog::Result<()> {
    match user.preview(forget) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

const LARGE: usize = 4 * MIB;
/// Four copies of this would not fit under the cap.
const HUGE: usize = 256 * MIB;

const LIMITS: &[Limit] = &[
    ("key", KIB, LARGE, |user, n| remember(user, Episode::user("hi").key(text(n)))),
    ("session", KIB, LARGE, |user, n| remember(user, Episode::user("hi").session(text(n)))),
    ("speaker", KIB, LARGE, |user, n| remember(user, Episode::user("hi").speaker(text(n)))),
    ("scope", KIB, LARGE, |user, n| remember(user, Episode::user("hi").scope(text(n)))),
    ("name", KIB, LARGE, |user, n| user.set_note(Note::text(text(n), "hi")).map(drop)),
    ("name", KIB, LARGE, |user, n| user.set_rule(Rule::new(text(n), "hi")).map(drop)),
    ("attribute", KIB, LARGE, |user, n| user.set_fact(Fact::new(text(n), "hi")).map(drop)),
    ("key", KIB, LARGE, |user, n| forget(user, Forget::key(text(n)))),
    ("text", MIB, HUGE, |user, n| remember(user, Episode::user(text(n)))),
    ("run", MIB - r#"{"task":"","notes":""}"#.len(), LARGE, |user, n| {
        remember(user, Episode::run(Run::new("").notes(text(n))))
    }),
    ("text", MIB, LARGE, |user, n| user.set_fact(Fact::new("a", "b").text(text(n))).map(drop)),
    ("text", MIB, LARGE, |user, n| user.set_rule(Rule::new("a", text(n))).map(drop)),
    ("text", MIB, LARGE, |user, n| user.remind(Reminder::on_signal("a", text(n))).map(drop)),
    ("query", MIB, HUGE, |user, n| user.recall(Query::new(text(n))).map(drop)),
    ("query", MIB, HUGE, |user, n| user.context(Context::new(text(n))).map(drop)),
    ("text", MIB, LARGE, |user, n| forget(user, Forget::matching(text(n)))),
    ("metadata", 64 * KIB - r#"{"a":""}"#.len(), LARGE, |user, n| {
        remember(user, Episode::user("hi").metadata("a", text(n)))
    }),
    ("levels", 31, 1000, |user, n| remember(user, Episode::user("hi").metadata("a", nested(n)))),
    ("levels", 32, 1000, |user, n| user.set_note(Note::json("a", nested(n))).map(drop)),
    ("vector", 4096, LARGE, |user, n| remember(user, Episode::user("hi").vector(vec![1.0; n]))),
    ("vector", 4096, LARGE, |user, n| user.recall(Query::new("").vector(vec![1.0; n])).map(drop)),
    ("results", 10_000, usize::MAX, |user, n| user.recall(Query::new("hi").limit(n)).map(drop)),
    ("results", 10_000, usize::MAX, |user, n| user.list(Listing::new().limit(n)).map(drop)),
    ("results", 10_000, usize::MAX, |user, n| user.notes(Notes::prefix("").limit(n)).map(drop)),
    ("note", 64 * MIB, HUGE, |user, n| user.set_note(Note::bytes("a", vec![7; n])).map(drop)),
];

fn open(folder: &tempfile::TempDir) -> Store {
    Store::builder().background(false).no_embedder().open(folder).unwrap()
}

#[test]
fn past_each_limit_a_call_is_refused_by_name_and_changes_nothing_within_a_gibibyte() {
    with_ulimit("-v 1048576", || {
        let folder = tempfile::tempdir().unwrap();
        let store = open(&folder);
        let user = store.user("ana").unwrap();
        for (row, &(what, most, far_beyond, call)) in LIMITS.iter().enumerate() {
            for size in [most + 1, far_beyond] {
                let Err(error) = call(&user, size) else { panic!("row {row} allows {size}") };
                let message = error.to_string();
                assert_eq!(error.kind(), ErrorKind::Invalid, "row {row}: {message}");
                assert!(message.contains(what) && message.contains("limit"), "{row}: {message}");
                assert!(message.len() < 200, "row {row} quotes its input");
            }
        }
        for id in [String::new(), text(KIB + 1), text(LARGE)] {
            assert!(store.user(id).unwrap_err().to_string().contains("user id"));
        }
        for value in [f32::NAN, f32::INFINITY] {
            let error = remember(&user, Episode::user("hi").vector([value])).unwrap_err();
            assert!(error.to_string().contains("not finite"));
        }
        assert_eq!(json!(store.stats().unwrap()), json!(mnemolog::Stats::default()));
    });
}

#[test]
fn at_each_limit_a_call_succeeds_within_a_gibibyte() {
    with_ulimit("-v 1048576", || {
        let folder = tempfile::tempdir().unwrap();
        let store = open(&folder);
        for (row, &(_, most, _, call)) in LIMITS.iter().enumerate() {
            let user = store.user(format!("{row:x>1024}")).unwrap();
            call(&user, most).unwrap_or_else(|error| panic!("row {row}: {error}"));
        }
        let largest = open(&folder).user(format!("{:x>1024}", LIMITS.len() - 1)).unwrap();
        assert_eq!(all_of(&largest)[0].note().unwrap().bytes.len(), 64 * MIB);
    });
}

fn write_and_read(users: usize) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::builder().no_embedder().open(&folder).unwrap();
    // Every handle is kept, as a server would keep them.
    let handles: Vec<User> = (0..users).map(|n| store.user(format!("u{n}")).unwrap()).collect();
    std::thread::scope(|scope| {
        for share in handles.chunks(users / 8) {
            let write = |user: &User| {
                user.remember(format!("Seat {}", user.id())).unwrap();
            };
            scope.spawn(move || share.iter().for_each(write));
        }
    });

    let other = open(&folder);
    for user in &handles {
        let hits = other.user(user.id()).unwrap().recall("seat").unwrap();
        let texts: Vec<_> = hits.into_iter().map(|hit| hit.memory.text).collect();
        assert_eq!(texts, [format!("Seat {}", user.id())]);
    }
    let stats = store.stats().unwrap();
    assert_eq!((stats.users, stats.last_failure), (users as u64, None));
}

#[test]
fn more_users_than_descriptors_are_written_and_read() {
    with_ulimit("-n 64", || write_and_read(160));
}

#[test]
#[ignore = "takes a minute"]
fn twenty_thousand_users_are_written_and_read_with_256_descriptors() {
    with_ulimit("-n 256", || write_and_read(20_000));
}
