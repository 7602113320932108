//! Relaxed durability: what a kill and a power cut leave, and what stays durable all the same.

use std::sync::Arc;
use std::time::Duration;

use mnemolog::wal::{Options, SimFs};
use mnemolog::{Builder, ErrorKind, Fact, Listing, Note, Reminder, Result, Store, User};

use crate::world::{World, eventually, listed, quiet, time};

const HOUR: Duration = Duration::from_secs(3600);

fn on(disk: &Arc<SimFs>) -> Builder {
    quiet().simulate(Options { fs: disk.clone(), ..Options::default() })
}

fn relaxed(disk: &Arc<SimFs>) -> (Store, User) {
    let store = on(disk).relaxed_durability(true).open("/store").unwrap();
    (store.clone(), store.user("ana").unwrap())
}

fn strict(disk: &Arc<SimFs>) -> Store {
    on(disk).open("/store").unwrap()
}

fn texts(store: &Store) -> Vec<String> {
    listed(&store.user("ana").unwrap(), Listing::default())
}

#[track_caller]
fn assert_verifies(store: &Store) {
    let report = store.verify().unwrap();
    assert!(!report.findings.iter().any(|it| it.damage), "{report:?}");
}

/// The store as each of several power cuts would leave it.
fn after_power_cuts(disk: &SimFs) -> impl Iterator<Item = Store> {
    (0..8).map(|seed| strict(&disk.snapshot(seed).power_cut())).inspect(assert_verifies)
}

#[test]
fn writes_do_not_sync_are_seen_at_once_and_survive_a_kill() {
    let disk = SimFs::new(0);
    let (_, ana) = relaxed(&disk);
    ana.remember("one").unwrap();
    let other = strict(&disk.process());
    assert_eq!(texts(&other), ["one"]);

    let before = disk.syncs();
    ana.remember("two").unwrap();
    ana.set_fact(Fact::new("city", "Oslo")).unwrap();
    ana.set_note(Note::text("plan", "go")).unwrap();
    ana.remember("three").unwrap();
    assert_eq!(texts(&other), ["one", "two", "three"]);
    assert_eq!(disk.syncs(), before);

    let left: Vec<_> = after_power_cuts(&disk).map(|store| texts(&store)).collect();
    assert!(left.iter().all(|it| texts(&other).starts_with(it) && !it.is_empty()));
    assert!(left.iter().any(|it| it.len() < 3));
    disk.kill();
    assert_eq!(texts(&strict(&disk.process())), ["one", "two", "three"]);
}

#[test]
fn each_of_these_makes_the_writes_before_it_durable() {
    type Act<'a> = &'a dyn Fn(&Arc<SimFs>, &Store) -> Result<()>;
    let acts: [Act<'_>; 7] = [
        &|_, store| store.flush(),
        &|_, store| store.clone().close(HOUR),
        &|_, store| store.anchor().map(drop),
        &|_, store| store.backup("/backup").map(drop),
        &|_, store| store.upkeep(),
        &|disk, _| on(&disk.process()).read_only(true).open("/store")?.anchor().map(drop),
        &|disk, _| strict(&disk.process()).user("ana")?.set_note(Note::text("a", "b")).map(drop),
    ];
    for (place, act) in acts.iter().enumerate() {
        let disk = SimFs::new(0);
        let (store, ana) = relaxed(&disk);
        ["one", "two"].into_iter().try_for_each(|text| ana.remember(text).map(drop)).unwrap();
        act(&disk, &store).unwrap();
        assert!(after_power_cuts(&disk).all(|it| texts(&it) == ["one", "two"]), "act {place}");
    }
}

#[test]
fn a_flush_that_damage_stops_fails_every_time() {
    let disk = SimFs::new(0);
    let (store, ana) = relaxed(&disk);
    ana.remember("walnuts").unwrap();
    store.flush().unwrap();
    ana.remember("two").unwrap();
    let [path] = disk.files_containing(b"walnuts").try_into().unwrap();
    let mut bytes = disk.files()[&path].clone();
    let at = bytes.windows(7).position(|it| it == b"walnuts").unwrap();
    bytes[at] ^= 1;
    disk.overwrite(&path, &bytes).unwrap();

    for _ in 0..2 {
        assert_eq!(store.flush().unwrap_err().kind(), ErrorKind::Corrupt);
    }
}

#[test]
fn a_read_only_anchor_outlives_a_power_cut_wherever_a_writer_was_killed() {
    for calls in 0.. {
        let disk = SimFs::new(calls);
        let ana = strict(&disk).user("ana").unwrap();
        ana.remember("one").unwrap();
        disk.crash_after(calls);
        let written = ana.remember("two");

        let reader = on(&disk.process()).read_only(true).open("/store").unwrap();
        reader.anchor().unwrap();
        assert!(after_power_cuts(&disk).all(|it| texts(&it) == texts(&reader)), "call {calls}");
        if written.is_ok() {
            break;
        }
    }
}

#[test]
fn dropping_the_store_makes_its_writes_durable() {
    let disk = SimFs::new(0);
    relaxed(&disk).1.remember("one").unwrap();
    assert!(after_power_cuts(&disk).all(|it| texts(&it) == ["one"]));
}

#[test]
fn the_ledger_names_no_record_that_a_power_cut_can_take() {
    for calls in 0.. {
        let disk = SimFs::new(calls);
        let (_, ana) = relaxed(&disk);
        let ids = ["kept", "walnuts", "last"].map(|text| ana.remember(text).unwrap());
        disk.crash_after(calls);
        let receipt = ana.forget(ids[1]);

        let disk = disk.power_cut();
        let store = strict(&disk);
        assert_verifies(&store);
        if store.user("ana").unwrap().receipts().unwrap().is_empty() {
            assert!(receipt.is_err());
            assert!(["kept", "walnuts", "last"].map(String::from).starts_with(&texts(&store)));
        } else {
            assert_eq!(texts(&store), ["kept", "last"]);
            assert!(disk.files_containing(b"walnuts").is_empty());
        }
        if receipt.is_ok() {
            break;
        }
    }
}

#[test]
fn a_reminder_that_survives_a_power_cut_keeps_its_marker() {
    for calls in 0.. {
        let disk = SimFs::new(calls);
        let (store, ana) = relaxed(&disk);
        let id = ana.remind(Reminder::at(time("2020-01-01T12:00Z"), "Now")).unwrap().id;
        store.flush().unwrap();
        disk.crash_after(calls);
        let done = ana.cancel_reminder(id);
        for store in after_power_cuts(&disk).take(3) {
            let left = store.user("ana").unwrap().reminders(None).unwrap().len();
            assert_eq!(store.take_reminders(HOUR, 9).unwrap().len(), left);
        }
        if done.is_ok() && !disk.is_dead() {
            break;
        }
    }
}

#[test]
fn a_write_becomes_durable_by_itself_without_the_compaction_thread() {
    let world = World::with(quiet().relaxed_durability(true));
    world.user("ana").remember("one").unwrap();
    let [log] = world.files("log").try_into().unwrap();
    let length = u32::try_from(log.metadata().unwrap().len()).unwrap().to_le_bytes();

    // Either of the first two slots says where the durable part of the log ends.
    eventually(|| {
        let head = std::fs::read(log.with_file_name("HEAD")).unwrap();
        [16, 512 + 16].iter().any(|&offset| head[offset..][..4] == length)
    });
}
