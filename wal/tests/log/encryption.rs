//! Encrypted stores, and the keyring.

use std::io;
use std::path::Path;
use std::sync::Arc;

use mnemolog_wal::{Error, Key, KeyStore, Keyring, Options, Result, Seq, SimFs};

use crate::contract::open_copy;
use crate::world::{BackendExt, Folder, Place, SEGMENT, Store, line, simulated};

crate::contract::suite!(Encrypted);

const MASTER: u8 = 1;

pub struct Encrypted {
    folder: Folder,
    keys: Arc<Folder>,
}

impl Encrypted {
    fn keyring(&self, masters: &[u8]) -> Keyring {
        let masters = masters.iter().map(|byte| Key::from([*byte; 32])).collect();
        Keyring::in_folder(&self.keys.path(), masters, &Options::default()).unwrap()
    }

    fn open_by(&self, keys: impl KeyStore + 'static) -> Result<Store> {
        self.folder.open_with(Options {
            keys: Some(Arc::new(keys)),
            segment_bytes: SEGMENT,
            ..Options::default()
        })
    }

    fn open_without_keys(&self) -> Store {
        self.folder.open_with(Options { read_only: true, ..Options::default() }).unwrap()
    }
}

impl Place for Encrypted {
    fn new() -> Self {
        Self { folder: Folder::new(), keys: Arc::new(Folder::new()) }
    }

    fn sibling(&self) -> Self {
        Self { folder: Folder::new(), keys: Arc::clone(&self.keys) }
    }

    fn open_with(&self, options: Options) -> Result<Store> {
        self.folder.open_with(Options { keys: Some(Arc::new(self.keyring(&[MASTER]))), ..options })
    }

    fn contents(&self) -> Vec<u8> {
        [self.folder.contents(), self.keys.contents()].concat()
    }

    fn is_plain(&self) -> bool {
        false
    }
}

#[test]
fn no_name_body_or_index_reaches_the_disk_in_plain_text() {
    let place = Encrypted::new();
    let store = place.open();
    let head = store.head(store.with_lines("ana@example", 6)).unwrap();
    store.publish_index(&head, &store.segments(&head).unwrap()[0], b"her words").unwrap();
    assert!(["ana@example", "dull", "her words"].iter().all(|text| !place.holds(text)));
}

#[test]
fn an_encrypted_index_opens_only_for_its_own_segment() {
    let place = Encrypted::new();
    let store = place.open();
    let id = store.with_lines("ana", 9);
    let head = store.head(id).unwrap();
    let segments = store.segments(&head).unwrap();
    store.publish_index(&head, &segments[0], b"words").unwrap();
    let (path, mut bytes) = crate::world::files_under(&place.folder.path())
        .into_iter()
        .find(|(path, _)| path.ends_with("000001.idx"))
        .unwrap();
    bytes.splice(bytes.len() - 8.., segments[1].version.to_le_bytes());
    std::fs::write(path.with_file_name("000002.idx"), bytes).unwrap();
    assert!(store.open_index(id, &segments[0]).unwrap().is_some());
    assert!(store.open_index(id, &segments[1]).unwrap().is_none());
}

#[test]
fn a_wrong_or_missing_key_is_refused_and_changes_nothing() {
    let (place, stranger, plain) = (Encrypted::new(), Encrypted::new(), Encrypted::new());
    place.open().with_lines("ana", 2);
    stranger.open();
    plain.folder.open();
    let before = place.contents();
    let attempts = [
        (place.folder.open_with(Options::default()), "is encrypted"),
        (place.open_by(place.keyring(&[9])), "master key does not open"),
        (place.open_by(stranger.keyring(&[MASTER])), "not this store's"),
        (place.open_by(plain.keyring(&[MASTER])), "holds no keyring"),
        (plain.open_by(place.keyring(&[MASTER])), "without encryption"),
        (Encrypted::new().open_by(place.keyring(&[9])), "master key does not open"),
    ];
    for (attempt, cause) in attempts {
        assert!(
            matches!(attempt, Err(Error::Invalid(message)) if message.contains(cause)),
            "{cause}"
        );
    }
    assert!(place.contents() == before);
}

#[test]
fn the_chain_verifies_without_any_key() {
    let place = Encrypted::new();
    let id = place.open().with_lines("ana", 6);
    let locked = place.open_without_keys();
    assert_eq!((locked.list().unwrap(), locked.verify(id).unwrap()), (vec![id], vec![]));
    assert!(
        matches!(locked.find("ana"), Err(Error::Invalid(_)))
            && matches!(locked.records(id), Err(Error::Invalid(_)))
    );

    let files = crate::world::files_under(&place.folder.path().join("partitions"));
    let (path, mut bytes) =
        files.into_iter().find(|(path, _)| path.ends_with("000001.log")).unwrap();
    bytes[300] ^= 1;
    std::fs::write(path, bytes).unwrap();
    assert!(locked.verify(id).unwrap()[0].damage);
}

#[test]
fn dropping_a_partition_makes_its_backups_unreadable() {
    let place = Encrypted::new();
    let (store, backup) = (place.open(), place.sibling());
    let (ana, bo) = (store.with_lines("ana", 3), store.with_lines("bo", 2));
    let copy = open_copy(&store, &backup.folder);
    mnemolog_wal::copy(&*place.open_without_keys(), &*copy).unwrap();
    copy.finish_copy().unwrap();
    assert_eq!(backup.open().texts(ana).unwrap().len(), 2);

    store.drop_partition(ana, None).unwrap();

    assert!(backup.open().texts(ana).unwrap_err().to_string().contains("has no key"));
    assert_eq!(backup.open().texts(bo).unwrap(), [line(2)]);
    backup.open_without_keys().assert_intact(ana);
}

#[test]
fn dropping_from_an_unfinished_copy_leaves_the_original_its_key() {
    let place = Encrypted::new();
    let (store, backup) = (place.open(), place.sibling());
    let id = store.with_lines("ana", 2);
    let copy = open_copy(&store, &backup);
    mnemolog_wal::copy(&*store, &*copy).unwrap();
    copy.drop_partition(id, None).unwrap();
    assert_eq!(place.open().texts(id).unwrap(), [line(2)]);
}

#[test]
fn rotation_touches_no_log_and_locks_the_old_master_key_out() {
    let place = Encrypted::new();
    let running = place.open_by(place.keyring(&[MASTER, 2])).unwrap();
    let id = running.with_lines("ana", 3);
    let (logs, ring) = (place.folder.contents(), place.keys.path().join("KEYRING"));
    let old_ring = std::fs::read(&ring).unwrap();

    assert_eq!(place.keyring(&[MASTER]).rotate(&[2; 32].into()).unwrap(), 2);

    assert!(place.folder.contents() == logs);
    let bo = running.with_lines("bo", 2);
    let reopened = place.open_by(place.keyring(&[2])).unwrap();
    assert_eq!((reopened.texts(id).unwrap().len(), reopened.texts(bo).unwrap().len()), (2, 1));
    assert!(matches!(place.open_by(place.keyring(&[MASTER])), Err(Error::Invalid(_))));
    std::fs::write(ring, old_ring).unwrap();
    assert!(place.keyring(&[MASTER]).get(&id.to_string()).is_err());
}

#[test]
fn rotation_can_be_finished_wherever_it_crashes() {
    let keyring = |fs: &Arc<SimFs>, masters: &[u8], seed| {
        Keyring::in_folder(
            Path::new("/keys"),
            masters.iter().map(|byte| [*byte; 32].into()).collect(),
            &simulated(fs, seed),
        )
        .unwrap()
    };
    let open = |fs: &Arc<SimFs>, masters: &[u8], seed| {
        let keys = Arc::new(keyring(fs, masters, seed));
        mnemolog_wal::open(
            Path::new("/store"),
            Options { keys: Some(keys), ..simulated(fs, seed + 100) },
        )
        .unwrap()
    };
    let disk = SimFs::new(0);
    let id = open(&disk, &[1], 0).with_lines("ana", 2);
    for call in 0.. {
        let fs = disk.snapshot(call);
        fs.crash_after(call);
        let done = keyring(&fs, &[1], 1).rotate(&[2; 32].into()).is_ok();
        let fs = fs.power_cut();
        assert_eq!(open(&fs, if done { &[2] } else { &[1, 2] }, 2).texts(id).unwrap(), [line(2)]);
        keyring(&fs, &[1], 3).rotate(&[2; 32].into()).unwrap();
        assert_eq!(open(&fs, &[2], 4).texts(id).unwrap(), [line(2)]);
        if done {
            break;
        }
    }
}

#[test]
fn users_made_during_rotations_keep_their_keys() {
    let place = Encrypted::new();
    let store = place.open_by(place.keyring(&[MASTER, 2])).unwrap();
    let ids = std::thread::scope(|scope| {
        let maker = scope
            .spawn(|| (0..15).map(|number| store.with_lines(&line(number), 2)).collect::<Vec<_>>());
        while !maker.is_finished() {
            place.keyring(&[MASTER]).rotate(&[2; 32].into()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(3));
        }
        maker.join().unwrap()
    });
    let reopened = place.open_by(place.keyring(&[MASTER, 2])).unwrap();
    assert!(ids.into_iter().all(|id| reopened.texts(id).unwrap() == [line(2)]));
}

#[test]
fn salvage_keeps_what_only_a_wrong_key_hides() {
    /// Gives a wrong key for one id.
    struct WrongKeyStore(Keyring, String);
    impl KeyStore for WrongKeyStore {
        fn create(&self, id: &str) -> io::Result<Key> {
            self.0.create(id)
        }
        fn get(&self, id: &str) -> io::Result<Option<Key>> {
            if id == self.1 { Ok(Some([7; 32].into())) } else { self.0.get(id) }
        }
        fn destroy(&self, id: &str) -> io::Result<()> {
            self.0.destroy(id)
        }
    }
    let place = Encrypted::new();
    let id = place.open().with_lines("ana", 2);
    let confused = place.open_by(WrongKeyStore(place.keyring(&[MASTER]), id.to_string())).unwrap();
    assert!(matches!(confused.salvage(id, Some("ana")), Err(Error::Invalid(_))));
    assert_eq!(place.open().say(id, "next"), Seq(3));
    place.open().assert_intact(id);
}
