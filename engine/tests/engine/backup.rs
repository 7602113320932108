use mnemolog::{Episode, ErrorKind, Forget, Ledger, Listing};

use crate::world::{World, any_file_contains, listed, quiet};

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
