//! What group commit and relaxed durability gain, for each kind of write to one user.
//!
//! `commits NEW_FOLDER [WRITES]` prints a table. Each rate is the median of three rounds, in which
//! the three settings take turns, each on a new store with no model and no compaction thread.

use std::path::Path;
use std::time::{Duration, Instant};

use mnemolog::{Context, Fact, Id, Note, NoteBatch, Reminder, Rule, Store, Timestamp, User};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Makes the write with this number. The id is that of a fact.
type Write = fn(&User, usize, Id) -> mnemolog::Result<()>;

const THREADS: usize = 8;
const ROUNDS: usize = 3;

/// Threads, and whether durability is relaxed.
const SETTINGS: [(usize, bool); 3] = [(1, false), (THREADS, false), (1, true)];

const KINDS: [(&str, Write); 9] = [
    ("Episode", |user, nth, _| user.remember(format!("This is turn {nth}")).map(drop)),
    ("Fact", |user, nth, _| user.set_fact(Fact::new(format!("thing {nth}"), "blue")).map(drop)),
    ("Correction", |user, nth, _| {
        user.set_fact(Fact::new(format!("thing {}", nth % 50), format!("value {nth}"))).map(drop)
    }),
    ("Rule", |user, nth, _| user.set_rule(Rule::new(format!("rule {nth}"), "Be brief")).map(drop)),
    ("Note", |user, nth, _| user.set_note(Note::text(format!("note {nth}"), "To do")).map(drop)),
    ("Checkpoint", |user, nth, _| {
        let state = Note::text(format!("state {nth}"), "x".repeat(1000));
        let latest = Note::text("latest", nth.to_string());
        user.edit_notes(NoteBatch::default().set(state).set(latest)).map(drop)
    }),
    ("Reminder", |user, nth, _| {
        let at = Timestamp::UNIX_EPOCH + Duration::from_secs(4_000_000_000 + nth as u64);
        user.remind(Reminder::at(at, "Call back")).map(drop)
    }),
    ("Feedback", |user, _, fact| user.mark_used([fact])),
    ("Recorded prompt", |user, _, _| user.context(Context::new("city")).map(drop)),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folder, writes) = match arguments.as_slice() {
        [folder] => (Path::new(folder), 800),
        [folder, writes] => (Path::new(folder), writes.parse()?),
        _ => return Err("usage: commits NEW_FOLDER [WRITES]".into()),
    };
    if folder.exists() {
        return Err(format!("{} exists already; name a new folder", folder.display()).into());
    }
    println!(
        "| Write | A second, 1 thread | {THREADS} threads against 1 | Relaxed against strict |"
    );
    println!("|---|---|---|---|");
    for (kind, write) in KINDS {
        let mut rates = SETTINGS.map(|_| Vec::new());
        for round in 0..ROUNDS {
            for (place, setting) in SETTINGS.into_iter().enumerate() {
                let path = folder.join(format!("{kind} {round} {place}"));
                rates[place].push(rate(&path, setting, writes, write)?);
            }
        }
        let [one, many, relaxed] = rates.map(|mut rates| {
            rates.sort_by(f64::total_cmp);
            rates[ROUNDS / 2]
        });
        println!("| {kind} | {one:.0} | {:.1}× | {:.1}× |", many / one, relaxed / one);
    }
    Ok(())
}

/// Writes a second, with the last flush counted.
fn rate(
    path: &Path,
    (threads, relaxed): (usize, bool),
    writes: usize,
    write: Write,
) -> Result<f64> {
    let builder = Store::builder().background(false).no_embedder().relaxed_durability(relaxed);
    let store = builder.open(path)?;
    let mut policy = store.policy()?;
    policy.record_prompts = true;
    store.set_policy(policy)?;
    let user = &store.user("bench")?;
    let fact = user.set_fact(Fact::new("city", "Oslo"))?.id;
    write(user, writes, fact)?;

    let start = Instant::now();
    std::thread::scope(|scope| {
        let share =
            move |first| (first..writes).step_by(threads).try_for_each(|it| write(user, it, fact));
        let writers: Vec<_> = (0..threads).map(|first| scope.spawn(move || share(first))).collect();
        writers.into_iter().try_for_each(|writer| -> Result<()> {
            Ok(writer.join().map_err(|_| "a writer panicked")??)
        })
    })?;
    store.flush()?;
    Ok(writes as f64 / start.elapsed().as_secs_f64())
}
