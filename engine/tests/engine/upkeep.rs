use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mnemolog::models::{Embedder, ModelError};
use mnemolog::{Episode, ErrorKind, Forget, Listing, Timestamp};

use crate::world::{World, eventually, files_in, fill_segment, listed, quiet, recalled};

#[test]
fn the_thread_writes_index_files_and_finishes_erasures_for_other_handles() {
    let world = World::new();
    let _compactor = world.open(quiet().background(true));
    let ana = world.user("ana");
    let id = ana.remember("walnuts").unwrap();
    fill_segment(&ana);
    eventually(|| world.files("idx").len() == 1);

    ana.forget(Forget::memory(id).defer_purge()).unwrap();

    eventually(|| ana.receipts().unwrap()[0].purged);
    assert!(!world.any_file_contains("walnuts"));
}

#[test]
fn one_large_batch_gets_its_index_file_with_no_later_write() {
    let world = World::new();
    let padding = Episode::tool("padding").metadata("blank", " ".repeat(60_000));
    world.user("ana").remember_all(vec![padding; 72]).unwrap();

    world.store.upkeep().unwrap();

    assert_eq!(world.files("idx").len(), 1);
}

#[test]
fn an_expired_memory_is_hidden_at_once_and_purged_by_upkeep() {
    let world = World::new();
    let ana = world.user("ana");
    let fleeting = Episode::user("walnuts").key("k").session("brief").expires(Timestamp::now());
    let id = ana.remember(fleeting).unwrap();
    ana.remember("lasting").unwrap();

    assert!(recalled(&ana, "walnuts").is_empty());
    assert_eq!(ana.get(id).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(ana.export().count(), 1);
    assert!(world.any_file_contains("walnuts"));

    ana.upkeep().unwrap();

    assert!(!world.any_file_contains("walnuts") && !world.any_file_contains("brief"));
    assert!(ana.stats().unwrap().pending.is_empty());
    assert_eq!(listed(&ana, Listing::new()), ["lasting"]);
}

#[test]
fn a_sweep_finds_work_whose_marker_was_lost_though_the_agenda_is_junk() {
    let world = World::new();
    let ana = world.user("ana");
    let soon = Timestamp::now() + Duration::from_millis(800);
    ana.remember(Episode::user("fleeting").expires(soon)).unwrap();
    files_in(&world.path().join("inbox")).iter().for_each(|it| fs::remove_file(it).unwrap());
    fs::create_dir(world.path().join("agenda")).unwrap();
    for name in ["conf", "db"] {
        fs::write(world.path().join("agenda").join(name), [0xab; 9000]).unwrap();
    }

    let _compactor = world.open(quiet().background(true));

    eventually(|| ana.log().any(|record| record.unwrap().reason == Some("expired")));
}

/// An embedder that hangs until it is let go, and then panics.
#[derive(Default)]
struct Stuck {
    entered: AtomicBool,
    released: AtomicBool,
}

impl Embedder for Stuck {
    fn name(&self) -> &str {
        "stuck"
    }

    fn dimensions(&self) -> usize {
        2
    }

    fn embed(&self, _: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        self.entered.store(true, Ordering::SeqCst);
        eventually(|| self.released.load(Ordering::SeqCst));
        panic!("a bug in the caller's embedder");
    }
}

#[test]
fn a_stuck_model_holds_up_no_writer_and_close_keeps_its_deadline() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember("needs a vector").unwrap();
    let model = Arc::new(Stuck::default());
    let store = world.open(quiet().background(true).embedder(Arc::clone(&model)));
    eventually(|| model.entered.load(Ordering::SeqCst));

    ana.remember("no lock is held").unwrap();
    let late = store.clone().close(Duration::from_millis(10));
    assert_eq!(late.unwrap_err().kind(), ErrorKind::Busy);

    model.released.store(true, Ordering::SeqCst);
    store.close(Duration::from_secs(60)).unwrap();
    assert_eq!(ana.stats().unwrap().last_failure.unwrap().message, "it panicked");
}

#[cfg(unix)]
#[test]
fn every_file_is_private_to_its_owner_and_the_agenda_names_no_user() {
    use std::os::unix::fs::PermissionsExt;

    let world = World::with(quiet().background(true));
    world.user("ana-7731").remember("walnuts").unwrap();
    eventually(|| files_in(&world.path().join("inbox")).is_empty());
    world.store.clone().close(Duration::from_secs(60)).unwrap();

    let agenda = world.path().join("agenda");
    assert!(!files_in(&agenda).is_empty());
    assert!(!crate::world::any_file_contains(&agenda, "ana-7731"));
    for file in files_in(&world.path()) {
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o077, 0, "{file:?}");
    }
}

#[test]
fn an_index_file_that_another_handle_wrote_is_not_pending() {
    let world = World::new();
    let ana = world.user("ana");
    fill_segment(&ana);
    assert_eq!(ana.stats().unwrap().pending.index, 1);

    // It writes the file as it reads, and commits nothing that the first handle would notice.
    world.open(quiet()).user("ana").unwrap().stats().unwrap();

    assert_eq!((world.files("idx").len(), ana.stats().unwrap().pending.index), (1, 0));
}
