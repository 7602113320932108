//! Writes that arrive during a sync share the next, and still go one after another.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, RwLock};
use std::thread;
use std::time::Duration;

use mnemolog::wal::{Fs, Options, Random, SimClock, SimFs, SimRandom};
use mnemolog::{
    Context, Episode, ErrorKind, Fact, Id, Note, NoteBatch, Reminder, Result, Rule, Store, User,
};

use crate::disk::{Synced, before_each_sync};
use crate::world::{eventually, quiet, time};

const WRITERS: usize = 6;
const HOUR: Duration = Duration::from_secs(3600);

/// A disk whose syncs of logs are slow, and wait at a gate. It is also the source of salts, which shows the order
/// in which threads' records go into the log.
struct Slow {
    disk: Arc<SimFs>,
    gate: Arc<Gate>,
    random: Arc<SimRandom>,
    order: Mutex<Vec<usize>>,
    /// The writer that panics when it comes to its salt.
    panics: Option<usize>,
}

#[derive(Default)]
struct Gate {
    shut: RwLock<()>,
    /// How many syncs of logs have come to the gate.
    syncs: AtomicUsize,
    fails_second: AtomicBool,
}

impl Gate {
    fn pass(&self) -> io::Result<()> {
        let nth = self.syncs.fetch_add(1, SeqCst);
        drop(self.shut.read());
        thread::sleep(Duration::from_millis(2));
        if nth == 1 && self.fails_second.load(SeqCst) {
            return Err(io::Error::other("the sync failed"));
        }
        Ok(())
    }
}

impl Slow {
    fn fs(&self) -> Arc<dyn Fs> {
        let gate = Arc::clone(&self.gate);
        before_each_sync(Arc::clone(&self.disk), move |synced| match synced {
            Synced::File(path) if path.extension().is_some_and(|it| it == "log") => gate.pass(),
            _ => Ok(()),
        })
    }
}

impl Random for Slow {
    fn fill(&self, buffer: &mut [u8]) -> io::Result<()> {
        let writer = thread::current().name().and_then(|name| name.parse().ok());
        assert!(writer.is_none() || writer != self.panics, "this writer was told to panic");
        self.order.lock().unwrap().extend(writer);
        self.random.fill(buffer)
    }
}

fn open(fs: Arc<dyn Fs>, random: Arc<dyn Random>) -> Store {
    let options = Options { fs, random, clock: SimClock::new(), ..Options::default() };
    quiet().simulate(options).open("/store").unwrap()
}

fn ana_on(disk: &Arc<SimFs>) -> User {
    open(disk.clone(), SimRandom::new(2)).user("ana").unwrap()
}

/// A disk on which Ana has something of each kind, one for each writer where that matters.
struct Start {
    disk: Arc<SimFs>,
    city: Id,
    facts: Vec<Id>,
    deliveries: Vec<Id>,
}

impl Start {
    fn new() -> Self {
        let disk = SimFs::new(0);
        let store = open(disk.clone(), SimRandom::new(0));
        let mut policy = store.policy().unwrap();
        policy.record_prompts = true;
        store.set_policy(policy).unwrap();
        let ana = store.user("ana").unwrap();
        ana.remember("My cat is called Miso").unwrap();
        ana.set_note(Note::text("plan", "first")).unwrap();
        let city = ana.set_fact(Fact::new("city", "Oslo")).unwrap().id;
        let fact = |nth| ana.set_fact(Fact::new(format!("colour {nth}"), "red")).unwrap().id;
        for nth in 0..WRITERS + 3 {
            ana.remind(Reminder::at(time("2025-01-01T12:00Z"), format!("due {nth}"))).unwrap();
        }
        let deliveries = ana.take_reminders(HOUR, WRITERS).unwrap();
        let deliveries = deliveries.into_iter().map(|it| it.id).collect();
        Self { facts: (0..WRITERS).map(fact).collect(), disk, city, deliveries }
    }

    fn slow(&self, panics: Option<usize>) -> Arc<Slow> {
        let (disk, random) = (self.disk.snapshot(1), SimRandom::new(1));
        Arc::new(Slow { disk, gate: Arc::default(), random, order: Mutex::default(), panics })
    }
}

/// What the writer with this number does, and what it is told.
type Write<'a> = &'a (dyn Fn(&User, usize) -> Result<String> + Sync);

fn told(result: Result<impl std::fmt::Debug>) -> Result<String> {
    result.map(|it| format!("{it:?}"))
}

/// Starts the writers while another write is held in its sync. `None` is a panic.
fn during_a_sync(slow: &Arc<Slow>, write: Write<'_>) -> (User, Vec<Option<Result<String>>>) {
    let ana = open(slow.fs(), slow.clone()).user("ana").unwrap();
    let told = thread::scope(|scope| {
        let (ana, shut) = (&ana, slow.gate.shut.write());
        scope.spawn(|| ana.remember("held up").unwrap());
        eventually(|| slow.gate.syncs.load(SeqCst) == 1);
        let start = |nth: usize| {
            let named = thread::Builder::new().name(nth.to_string());
            let writer = named.spawn_scoped(scope, move || write(ana, nth)).unwrap();
            thread::sleep(Duration::from_millis(5));
            writer
        };
        let writers: Vec<_> = (0..WRITERS).map(start).collect();
        thread::sleep(Duration::from_millis(20));
        assert!(!writers.iter().any(|it| it.is_finished()), "a write did not wait for the sync");
        drop(shut);
        writers.into_iter().map(|it| it.join().ok()).collect()
    });
    (ana, told)
}

fn contents(user: &User) -> String {
    let log = user.log().map(Result::unwrap).map(|it| (it.kind, it.cites, it.ends, it.text));
    format!("{:?} {:?}", Vec::from_iter(log), Vec::from_iter(user.export()))
}

/// Checks that the writers share one frame, take at most so many syncs of any kind, and do what
/// they would one after another. A thread may be late, so it tries until none is.
fn assert_shared(start: &Start, most_syncs: u64, write: Write<'_>) {
    eventually(|| {
        let slow = start.slow(None);
        let (ana, told) = during_a_sync(&slow, write);
        let (frames, syncs) = (slow.gate.syncs.load(SeqCst), slow.disk.syncs());

        let (serial, mut order) = (ana_on(&start.disk.snapshot(0)), slow.order.lock().unwrap());
        serial.remember("held up").unwrap();
        // Those that added nothing were refused, or repeated an earlier write.
        let idle: Vec<_> = (0..WRITERS).filter(|nth| !order.contains(nth)).collect();
        order.extend(idle);
        for &nth in order.iter() {
            assert_eq!(told[nth], Some(write(&serial, nth)), "writer {nth} of {order:?}");
        }
        assert_eq!(contents(&ana), contents(&serial));
        assert_eq!(contents(&ana_on(&slow.disk.power_cut())), contents(&serial));
        // The open and the write that was held up take a sync each.
        frames == 2 && syncs - 2 <= most_syncs
    });
}

#[test]
fn facts_and_corrections_share_a_sync() {
    let start = Start::new();
    let city = |nth| Fact::new("city", format!("City {nth}"));
    assert_shared(&start, 1, &|ana, nth| told(ana.set_fact(city(nth))));
    assert_shared(&start, 1, &|ana, _| told(ana.set_fact(city(0).key("moved"))));
    assert_shared(&start, 1, &|ana, nth| told(ana.set_fact_if(city(nth), Some(start.city))));
    assert_shared(&start, 1, &|ana, nth| told(ana.retract(start.facts[nth])));
    assert_shared(&start, 1, &|ana, nth| told(ana.end_fact(start.facts[nth], None)));
}

#[test]
fn notes_and_rules_share_a_sync() {
    let start = Start::new();
    let plan = |nth| Note::text("plan", format!("Plan {nth}"));
    assert_shared(&start, 1, &|ana, nth| told(ana.set_note(plan(nth))));
    assert_shared(&start, 1, &|ana, nth| told(ana.set_note(plan(nth).if_version(1))));
    assert_shared(&start, 1, &|ana, _| told(ana.delete_note("plan")));
    assert_shared(&start, 1, &|ana, nth| {
        let checkpoint = Note::text(format!("checkpoint {nth}"), "state");
        told(ana.edit_notes(NoteBatch::default().set(checkpoint).set(plan(nth))))
    });
    assert_shared(&start, 1, &|ana, nth| told(ana.set_rule(Rule::new("tone", format!("{nth}")))));
}

#[test]
fn reminders_share_their_syncs_and_each_is_claimed_once() {
    let start = Start::new();
    let at = |nth| time(&format!("2027-01-01T1{nth}:00Z"));
    assert_shared(&start, 2, &|ana, nth| told(ana.remind(Reminder::at(at(nth), "later"))));
    // The markers are replaced after the commit, by as many threads at once as have come.
    assert_shared(&start, 3, &|ana, _| told(ana.take_reminders(HOUR, 1)));
    assert_shared(&start, 4, &|ana, nth| told(ana.acknowledge(start.deliveries[nth])));
}

#[test]
fn feedback_and_records_of_prompts_share_a_sync() {
    let start = Start::new();
    assert_shared(&start, 1, &|ana, nth| told(ana.mark_used([start.facts[nth]])));
    assert_shared(&start, 1, &|ana, _| told(ana.context(Context::new("Miso")).map(|_| ())));
}

#[test]
fn writes_of_different_kinds_share_a_sync() {
    let start = Start::new();
    // One of the notes repeats a key that only the frame has, with other content.
    assert_shared(&start, 1, &|ana, nth| match nth {
        0 => told(ana.set_fact(Fact::new("city", "Bonn"))),
        1 => told(ana.remember(Episode::user("Hello").session("today"))),
        2 | 3 => told(ana.set_note(Note::text("list", format!("{nth}")).key("once"))),
        4 => told(ana.set_rule(Rule::new("tone", "Be brief"))),
        _ => told(ana.mark_used([start.city])),
    });
}

#[test]
fn episodes_share_a_sync() {
    let start = Start::new();
    eventually(|| {
        let slow = start.slow(None);
        let (ana, told) = during_a_sync(&slow, &|ana, nth| told(ana.remember(format!("{nth}"))));
        for (nth, id) in told.into_iter().enumerate() {
            let mut stored = ana.export().map(Result::unwrap);
            let stored = stored.find(|it| it.text == nth.to_string()).unwrap();
            assert_eq!(id, Some(Ok(format!("{:?}", stored.id))));
        }
        slow.gate.syncs.load(SeqCst) == 2
    });
}

fn own_note(ana: &User, nth: usize) -> Result<String> {
    ana.set_note(Note::text(nth.to_string(), "mine")).map(|note| note.text)
}

fn notes_of(ana: &User) -> Vec<bool> {
    (0..WRITERS).map(|nth| ana.note(nth.to_string().as_str()).unwrap().is_some()).collect()
}

#[test]
fn a_write_that_panics_takes_no_other_with_it() {
    let start = Start::new();
    for panics in [0, 3] {
        eventually(|| {
            let slow = start.slow(Some(panics));
            let (ana, told) = during_a_sync(&slow, &own_note);
            let others = Vec::from_iter((0..WRITERS).map(|nth| nth != panics));
            assert_eq!(Vec::from_iter(told.iter().map(|it| matches!(it, Some(Ok(_))))), others);
            assert_eq!(notes_of(&ana), others);
            assert_eq!(notes_of(&ana_on(&slow.disk.power_cut())), others);
            slow.gate.syncs.load(SeqCst) == 2
        });
    }
}

#[test]
fn a_write_that_fills_the_disk_takes_no_other_with_it() {
    let slow = Start::new().slow(None);
    slow.disk.set_free_space(Some(20_000));
    let (ana, told) = during_a_sync(&slow, &|ana, nth| match nth {
        3 => told(ana.set_note(Note::text("3", "big ".repeat(10_000)))),
        _ => own_note(ana, nth),
    });
    for (nth, told) in told.into_iter().enumerate() {
        let refusal = told.unwrap().err().map(|it| it.kind());
        assert_eq!(refusal, (nth == 3).then_some(ErrorKind::StorageFull));
    }
    assert_eq!(notes_of(&ana), [true, true, true, false, true, true]);
}

#[test]
fn an_episode_that_fills_the_disk_takes_no_other_with_it() {
    let slow = Start::new().slow(None);
    slow.disk.set_free_space(Some(20_000));
    let (_, told) = during_a_sync(&slow, &|ana, nth| {
        told(ana.remember("word ".repeat(if nth == 3 { 10_000 } else { 1 })))
    });
    for (nth, told) in told.into_iter().enumerate() {
        let refusal = told.unwrap().err().map(|it| it.kind());
        assert_eq!(refusal, (nth == 3).then_some(ErrorKind::StorageFull));
    }
}

#[test]
fn no_write_is_decided_on_a_join_of_scopes_that_may_yet_fail() {
    let start = Start::new();
    eventually(|| {
        let slow = start.slow(None);
        slow.gate.fails_second.store(true, SeqCst);
        let (_, told) = during_a_sync(&slow, &|ana, nth| match nth {
            0 => told(ana.join_scopes("draft", "shop")),
            _ => own_note(ana, nth),
        });
        told.iter().flatten().map(Result::is_ok).eq((0..WRITERS).map(|nth| nth > 0))
    });
}

#[test]
fn no_write_is_acknowledged_if_the_sync_that_it_shares_fails() {
    let start = Start::new();
    eventually(|| {
        let slow = start.slow(None);
        slow.gate.fails_second.store(true, SeqCst);
        let (ana, told) = during_a_sync(&slow, &own_note);
        ana.remember("after").unwrap();
        let seen = contents(&ana);
        assert_eq!(seen, contents(&ana_on(&slow.disk.power_cut())));
        let is_unknown = |it: &Result<String>| {
            it.as_ref().is_err_and(|it| it.kind() == ErrorKind::OutcomeUnknown)
        };
        told.iter().flatten().all(is_unknown)
    });
}

#[test]
fn a_reader_sees_no_write_before_its_sync() {
    let slow = Start::new().slow(None);
    let ana = &open(slow.fs(), slow.clone()).user("ana").unwrap();
    let plan = |user: &User| user.note("plan").unwrap().unwrap().id.seq();
    thread::scope(|scope| {
        let write = || (0..20).try_for_each(|_| ana.set_note(Note::text("plan", "next")).map(drop));
        let writers: Vec<_> = (0..WRITERS).map(|_| scope.spawn(write)).collect();
        for seed in (0..).take_while(|_| !writers.iter().all(|it| it.is_finished())) {
            let seen = plan(ana);
            assert!(plan(&ana_on(&slow.disk.snapshot(seed).power_cut())) >= seen);
        }
        writers.into_iter().for_each(|it| it.join().unwrap().unwrap());
    });
}
