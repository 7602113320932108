//! What only a real folder can show.

use std::fs;
use std::time::Duration;

use mnemolog_wal::{Error, Lock, Options, Seq};

use crate::world::{BackendExt, Folder, Place, Store, WAIT, line, pending};

crate::contract::suite!(Folder);

#[test]
fn a_folder_that_holds_something_else_is_refused_untouched() {
    for stranger in ["thesis.txt", "FORMAT", "users"] {
        let place = Folder::new();
        fs::create_dir(place.path()).unwrap();
        fs::write(place.path().join(stranger), "mine").unwrap();
        assert!(matches!(place.open_with(Options::default()), Err(Error::Invalid(_))));
        assert!(matches!(
            mnemolog_wal::open(&place.path().join(stranger), Options::default()),
            Err(Error::Invalid(_))
        ));
        assert_eq!(fs::read_dir(place.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_newer_or_damaged_format_is_refused_untouched() {
    let place = Folder::new();
    place.open();
    let path = place.path().join("FORMAT");
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace("mnemolog 1", "mnemolog 2")).unwrap();
    let before = place.contents();
    assert!(matches!(
        place.open_with(Options::default()),
        Err(Error::NewerFormat { found: 2, supported: 1 })
    ));
    assert!(place.contents() == before);
    fs::write(&path, text.replace("names ", "names 0")).unwrap();
    assert!(matches!(place.open_with(Options::default()), Err(Error::Corrupt { .. })));
}

#[test]
fn a_store_survives_a_copy_that_leaves_out_empty_folders() {
    let place = Folder::new();
    place.open();
    for name in ["users", "partitions", "locks", "inbox", "erasing", "due"] {
        fs::remove_dir_all(place.path().join(name)).unwrap();
    }
    let store = place.open();
    store.mark(mnemolog_wal::MarkerDir::Inbox, "work").unwrap();
    assert_eq!(store.texts(store.with_lines("ana", 2)).unwrap(), [line(2)]);
}

#[test]
fn an_unfinished_copy_starts_over_once_its_maker_is_gone() {
    let (place, backup, other) = (Folder::new(), Folder::new(), Folder::new());
    let store = place.open();
    store.with_lines("ana", 2);
    let open_copy = |of: &Store| {
        backup.open_with(Options { copy_of: Some(of.identity().clone()), ..Options::default() })
    };
    let first = open_copy(&store).unwrap();
    mnemolog_wal::copy(&*store, &*first).unwrap();

    assert!(matches!(open_copy(&store), Err(Error::Busy(_))));
    drop(first);
    assert!(matches!(open_copy(&other.open()), Err(Error::Invalid(_))));
    assert!(backup.holds(&line(2)));

    open_copy(&store).unwrap();
    assert!(!backup.holds(&line(2)));
}

#[test]
fn a_partition_lock_excludes_other_handles_until_it_is_dropped() {
    let place = Folder::new();
    let store = place.open();
    let lock = Lock::Partition(store.create("ana").unwrap());
    let guard = store.lock(lock, WAIT).unwrap();
    assert!(matches!(place.open().lock(lock, Duration::from_millis(5)), Err(Error::Busy(_))));
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| store.lock(lock, WAIT).is_ok());
        drop(guard);
        assert!(waiter.join().unwrap());
    });
}

#[cfg(unix)]
#[test]
fn files_and_folders_are_private_to_their_owner() {
    use std::os::unix::fs::PermissionsExt;
    let place = Folder::new();
    let store = place.open();
    store.erase(store.with_lines("ana", 8), &[Seq(2)]).unwrap();
    for file in crate::world::files_under(&place.path()).keys() {
        for path in file.ancestors().take_while(|path| path.starts_with(place.path())) {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_descriptor_outlives_a_call() {
    let place = Folder::new();
    let store = place.open();
    let id = store.with_lines("ana", 8);
    let head = store.head(id).unwrap();
    let segment = store.segments(&head).unwrap()[0];
    store.publish_index(&head, &segment, b"words").unwrap();
    let _mapped = store.open_index(id, &segment).unwrap().unwrap();
    let open_here = || {
        let targets = fs::read_dir("/proc/self/fd")
            .unwrap()
            .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
        targets.filter(|target| target.starts_with(place.path())).count()
    };
    assert_eq!(open_here(), 0);
    let _guard = store.lock(Lock::Compactor, WAIT).unwrap();
    assert_eq!(open_here(), 1);
}

#[test]
fn a_purged_record_that_its_successor_ends_takes_under_70_bytes() {
    let place = Folder::new();
    let store = place.open_with(Options::default()).unwrap();
    let id = store.with_lines("ana", 2);
    for seq in 2..202 {
        store
            .commit(
                id,
                &[mnemolog_wal::PendingRecord {
                    links: crate::world::tombstone(&[Seq(seq)]).links,
                    ..pending(&line(seq))
                }],
            )
            .unwrap();
    }
    store.change(id, |head| store.purge(head, &(2..202).map(Seq).collect::<Vec<_>>())).unwrap();
    assert!(store.usage(id).unwrap().log < 200 * 70);
    store.assert_intact(id);
}

#[cfg(target_os = "linux")]
#[test]
fn released_pages_of_an_index_file_leave_memory_and_read_the_same() {
    let place = Folder::new();
    let store = place.open();
    let id = store.with_lines("ana", 8);
    let head = store.head(id).unwrap();
    let segment = store.segments(&head).unwrap()[0];
    let words = b"words".repeat(10_000);
    store.publish_index(&head, &segment, &words).unwrap();
    let mapped = store.open_index(id, &segment).unwrap().unwrap();
    let resident_kib = || -> usize {
        let maps = fs::read_to_string("/proc/self/smaps").unwrap();
        let own = maps.split_once(&format!("{id}/000001.idx")).unwrap().1;
        own.split_once("Rss:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    assert!((*mapped).as_ref() == words);
    assert!(resident_kib() > 0);

    mapped.release_pages();

    assert_eq!(resident_kib(), 0);
    assert!((*mapped).as_ref() == words);
}
