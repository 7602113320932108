use std::time::Duration;

use mnemolog::wal::SimFs;
use mnemolog::{Builder, Episode, ErrorKind, Forget, Ledger, Listing, Reminder, Store, User};

use crate::disk::{Interrupted, on};
use crate::world::{World, any_file_contains, listed, quiet, time};

#[test]
fn a_restore_keeps_the_erased_erased() {
    let world = World::new();
    let ana = world.user("ana");
    let ids = ana.remember_all(["walnuts", "tea"]).unwrap();
    ana.remember(Episode::user("hazelnuts").session("s")).unwrap();
    world.user("bo-7731").remember("almonds").unwrap();
    let (backup, restored) = (world.beside("backup"), world.beside("restored"));
    assert_eq!(world.store.backup(&backup).unwrap().users, 2);
    ana.forget(ids[0]).unwrap();
    ana.forget(Forget::session("s")).unwrap();
    world.user("bo-7731").forget(Forget::all()).unwrap();
    let ledger = Ledger::from_bytes(&world.store.ledger().unwrap().to_bytes()).unwrap();

    assert_eq!(quiet().restore(&backup, &restored, &ledger).unwrap().erasures, 3);

    for trace in ["walnuts", "hazelnuts", "almonds", "bo-7731"] {
        assert!(any_file_contains(&backup, trace) && !any_file_contains(&restored, trace));
    }
    let store = quiet().open(&restored).unwrap();
    assert_eq!(store.user("ana").unwrap().get(ids[1]).unwrap().text, "tea");
    assert!(store.verify().unwrap().is_intact());
}

#[test]
fn a_later_record_that_takes_an_erased_ones_number_is_spared() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember("first").unwrap();
    world.store.backup(world.beside("one")).unwrap();
    ana.forget(ana.remember("erased").unwrap()).unwrap();
    let ledger = world.store.ledger().unwrap();
    quiet().restore(world.beside("one"), world.beside("two"), &ledger).unwrap();
    quiet().open(world.beside("two")).unwrap().user("ana").unwrap().remember("innocent").unwrap();

    quiet().restore(world.beside("two"), world.beside("three"), &ledger).unwrap();

    let store = quiet().open(world.beside("three")).unwrap();
    assert_eq!(listed(&store.user("ana").unwrap(), Listing::new()), ["first", "innocent"]);
    assert!(store.verify().unwrap().is_intact());
}

#[test]
fn a_restore_needs_its_own_ledger_or_a_waiver_and_a_new_place() {
    let (world, other) = (World::new(), World::new());
    world.user("ana").remember("kept").unwrap();
    let (backup, restored) = (world.beside("backup"), world.beside("restored"));
    world.store.backup(&backup).unwrap();

    let foreign = quiet().restore(&backup, &restored, &other.store.ledger().unwrap());
    assert_eq!(foreign.unwrap_err().kind(), ErrorKind::Invalid);
    let over_a_store = quiet().restore(&backup, world.path(), &Ledger::waived());
    assert_eq!(over_a_store.unwrap_err().kind(), ErrorKind::Invalid);

    assert_eq!(quiet().restore(&backup, &restored, &Ledger::waived()).unwrap().users, 1);
}

const HOUR: Duration = Duration::from_secs(3600);

/// Backs a store up again and again, with one change at each point of the backup in turn.
/// `writer` adds the store's keys, and `copier` those that the backup is made with.
fn check_racing_backups(writer: fn(Builder) -> Builder, copier: fn(Builder) -> Builder) {
    type Change = fn(&Store, &User);
    let changes: [Change; 5] = [
        |_, ana| _ = ana.forget(Forget::all()).unwrap(),
        |_, ana| _ = ana.forget(Forget::matching("walnuts")).unwrap(),
        |_, ana| _ = ana.forget(Forget::matching("walnuts").defer_purge()).unwrap(),
        |store, ana| ana.acknowledge(store.take_reminders(HOUR, 1).unwrap()[0].id).unwrap(),
        |store, ana| {
            ana.forget(Forget::all()).unwrap();
            store.user("ana").unwrap().remember("back again").unwrap();
        },
    ];
    let start = SimFs::new(0);
    let store = writer(on(start.clone())).open("/store").unwrap();
    store.user("bo").unwrap().remember("tea").unwrap();
    store.user("ana").unwrap().remember("walnuts").unwrap();
    store.user("ana").unwrap().remind(Reminder::at(time("2020-01-01"), "Late")).unwrap();
    for (number, change) in changes.into_iter().enumerate() {
        for at in 0.. {
            let disk = start.snapshot(0);
            let store = writer(on(disk.clone())).open("/store").unwrap();
            let other = store.clone();
            let racing =
                Interrupted::new(&disk, at, move || change(&other, &other.user("ana").unwrap()));
            let reading = |path| copier(on(racing.fs.clone())).read_only(true).open(path).unwrap();

            reading("/store").backup("/backup").unwrap();

            if !racing.has_acted() {
                assert!(at > 10);
                break;
            }
            let report = reading("/backup").verify().unwrap();
            assert!(report.is_intact(), "change {number} at {at}: {report:?}");
            let backup = writer(on(disk.clone())).open("/backup").unwrap();
            if report.erasures > 0 {
                assert!(backup.verify().unwrap().findings.is_empty(), "change {number} at {at}");
                let ana = backup.user("ana").unwrap();
                assert!(!listed(&ana, Listing::new()).contains(&"walnuts".into()));
            } else if number == 3 {
                let due = backup.user("ana").unwrap().due_reminders(None).unwrap();
                assert_eq!(backup.take_reminders(HOUR, 9).unwrap().len(), due.len(), "at {at}");
            }
        }
    }
}

#[test]
fn a_backup_verifies_whatever_changes_while_it_is_made() {
    check_racing_backups(|it| it, |it| it);
}

#[cfg(feature = "encryption")]
#[test]
fn so_does_one_of_an_encrypted_store_that_is_made_without_keys() {
    check_racing_backups(|it| it.keyring("/keys", [1; 32].into()), |it| it);
}
