//! Windows' rules for files in use, on the simulated disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mnemolog_wal::{Access, Bytes, Error, Fs, Options, PartitionId, Result, Seq, SimFs, WindowsFs};

use crate::world::{BackendExt, Place, Store, line, names_and_bytes, open_simulated, simulated};

struct Windows(Arc<SimFs>);

impl Place for Windows {
    fn new() -> Self {
        let disk = SimFs::new(0);
        disk.follow_windows_rules();
        Self(disk)
    }

    fn open_with(&self, options: Options) -> Result<Store> {
        let fs = self.0.process().for_store();
        mnemolog_wal::open(Path::new("/store"), Options { fs, ..options })
    }

    fn contents(&self) -> Vec<u8> {
        names_and_bytes(self.0.files())
    }
}

crate::contract::suite!(Windows);

/// A disk whose user has line 2 in a segment and in its index file.
fn indexed_disk(seed: u64) -> (Arc<SimFs>, PartitionId) {
    let disk = SimFs::new(seed);
    disk.follow_windows_rules();
    let store = open_simulated(&disk, 0).unwrap();
    let id = store.with_lines("ana", 8);
    let head = store.head(id).unwrap();
    store.publish_index(&head, &store.segments(&head).unwrap()[0], line(2).as_bytes()).unwrap();
    (disk, id)
}

fn open_index(store: &Store, id: PartitionId) -> Bytes {
    let segment = store.segments(&store.head(id).unwrap()).unwrap()[0];
    store.open_index(id, &segment).unwrap().unwrap()
}

fn open_on(fs: Arc<dyn Fs>, disk: &Arc<SimFs>) -> Store {
    mnemolog_wal::open(Path::new("/store"), Options { fs, ..simulated(disk, 1) }).unwrap()
}

fn open_impatient(disk: &Arc<SimFs>) -> Store {
    open_on(WindowsFs::new(disk.process(), Duration::from_millis(100)), disk)
}

fn traces(disk: &SimFs) -> Vec<PathBuf> {
    disk.files_containing(line(2).as_bytes())
}

#[test]
fn a_mapped_index_file_would_stop_an_erasure() {
    let (disk, id) = indexed_disk(0);
    let _mapped = open_index(&open_on(disk.process(), &disk), id);
    let store = open_impatient(&disk);
    assert!(matches!(store.erase(id, &[Seq(2)]), Err(Error::Unavailable(_))));
    assert!(matches!(store.drop_partition(id, None), Err(Error::Unavailable(_))));
}

#[test]
fn an_erasure_is_durable_while_another_process_has_the_index_and_a_scanner_opens_files() {
    for seed in 0..40 {
        let (disk, id) = indexed_disk(seed);
        let idle = open_simulated(&disk.process(), 1).unwrap();
        let index = open_index(&idle, id);
        let store = open_simulated(&disk, 2).unwrap();
        if seed % 2 == 0 {
            store.erase(id, &[Seq(2)]).unwrap();
        } else {
            store.drop_partition(id, None).unwrap();
        }
        assert_eq!(traces(&disk.power_cut()), [] as [PathBuf; 0], "seed {seed}");
        assert!((*index).as_ref() == line(2).as_bytes() && !idle.maps_indexes());
    }
}

#[test]
fn a_file_that_stays_open_fails_the_erasure_by_name_until_it_is_closed() {
    for extension in ["log", "idx"] {
        let (disk, id) = indexed_disk(0);
        let path = traces(&disk).into_iter().find(|it| it.extension().unwrap() == extension);
        let held = disk.process().open(&path.unwrap(), Access::Read).unwrap();

        let message = open_impatient(&disk).erase(id, &[Seq(2)]).unwrap_err().to_string();
        let expected = format!("000001.{extension}: another program has it open");
        assert!(message.contains(&expected), "{message}");

        drop(held);
        let store = open_simulated(&disk, 2).unwrap();
        store.change(id, |head| store.purge(head, &[Seq(2)])).unwrap();
        store.assert_intact(id);
        assert!(traces(&disk.power_cut()).is_empty());
    }
}
