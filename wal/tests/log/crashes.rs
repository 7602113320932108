//! A crash at every file-system call, failed syncs and a full disk, on the simulated one.

use std::sync::Arc;

use mnemolog_wal::{Error, MarkerDir, PartitionId, Result, Seq, SimFs};

use crate::world::{BackendExt, Store, line, open_simulated, pending, tombstone};

/// How many different power cuts follow each crash.
const CUTS: u64 = 6;

/// A disk with nothing unsynced, whose user `ana` has lines up to `last`.
fn disk_with_lines(last: u32) -> (Arc<SimFs>, PartitionId) {
    let fs = SimFs::new(0);
    let id = open_simulated(&fs, 0).unwrap().with_lines("ana@example", last);
    let settled = SimFs::new(0);
    for (path, bytes) in fs.files() {
        let mut dirs: Vec<_> = path.ancestors().skip(1).collect();
        dirs.reverse();
        for pair in dirs.windows(2) {
            mnemolog_wal::Fs::create_dir(&*settled, pair[1]).unwrap();
            mnemolog_wal::Fs::sync_dir(&*settled, pair[0]).unwrap();
        }
        settled.overwrite(&path, &bytes).unwrap();
    }
    (settled, id)
}

/// Crashes `act` at each of its calls in turn, and once after it. `check` gets the disk as a kill
/// and as several power cuts leave it, and whether `act` was acknowledged. All of that is then done
/// again under Windows' rules.
fn crash_everywhere(
    disk: &SimFs,
    free: Option<u64>,
    act: impl Fn(&Store) -> Result<()>,
    check: impl Fn(&Arc<SimFs>, bool),
) {
    let windows = disk.snapshot(0);
    windows.follow_windows_rules();
    for disk in [disk, &windows] {
        for call in 0.. {
            let fs = disk.snapshot(call);
            let store = open_simulated(&fs, 1).unwrap();
            fs.set_free_space(free);
            fs.crash_after(call);
            let outcome = act(&store);
            assert!(outcome.is_ok() || fs.is_dead(), "{outcome:?}");
            for cut in 0..=CUTS {
                println!("call {call}, cut {cut}");
                let left = fs.snapshot(call * 100 + cut);
                check(&if cut < 2 { left } else { left.power_cut() }, outcome.is_ok());
            }
            if !fs.is_dead() {
                assert!(call > 0);
                break;
            }
        }
    }
}

/// Writes once more, cuts the power, and checks that nothing that was readable has changed.
fn assert_still_writable(fs: &Arc<SimFs>, store: &Store, id: PartitionId) {
    let name = store.name_of(id).unwrap();
    store.say(id, "after the crash");
    let texts = store.texts(id).unwrap();
    let store = open_simulated(&fs.power_cut(), 3).unwrap();
    assert_eq!((store.find(&name).unwrap(), store.texts(id).unwrap()), (Some(id), texts));
    store.assert_intact(id);
}

fn crash_a_commit(last: u32, seals: bool) {
    let (disk, id) = disk_with_lines(last);
    let commit = |store: &Store| {
        let before = store.head(id)?.segment;
        store
            .commit(id, &[pending("one"), pending("two")])
            .map(|(head, _)| assert_eq!(head.segment > before, seals))
    };
    crash_everywhere(&disk, None, commit, |fs, acknowledged| {
        let store = open_simulated(fs, 2).unwrap();
        let mut texts = store.texts(id).unwrap();
        let added = texts.split_off(last as usize - 1);
        assert_eq!(texts, (2..=last).map(line).collect::<Vec<_>>());
        assert!(added == ["one", "two"] || added.is_empty() && !acknowledged, "{added:?}");
        assert_still_writable(fs, &store, id);
    });
}

#[test]
fn a_commit_is_whole_or_absent_wherever_it_crashes() {
    crash_a_commit(2, false);
}

#[test]
fn a_seal_is_whole_or_absent_wherever_it_crashes() {
    crash_a_commit(4, true);
}

#[test]
fn recovery_can_itself_crash_anywhere() {
    for (last, call) in [2, 4].into_iter().flat_map(|last| (14..22).map(move |call| (last, call))) {
        let (disk, id) = disk_with_lines(last);
        let store = open_simulated(&disk, 1).unwrap();
        disk.crash_after(call);
        let _ = store.commit(id, &[pending("one"), pending("two")]);
        let expected = open_simulated(&disk.snapshot(0), 1).unwrap().texts(id).unwrap();
        crash_everywhere(
            &disk,
            None,
            |store| store.change(id, |_| Ok(())),
            |fs, recovered| {
                let texts = open_simulated(fs, 2).unwrap().texts(id).unwrap();
                assert!(texts == expected || !recovered && texts == expected[..last as usize - 1]);
            },
        );
    }
}

fn crash_a_purge(free: Option<u64>) {
    let to_erase = [2, 3, 9].map(Seq);
    let (disk, id) = disk_with_lines(9);
    let store = open_simulated(&disk, 9).unwrap();
    let (head, _) = store.commit(id, &[tombstone(&to_erase)]).unwrap();
    store.publish_index(&head, &store.segments(&head).unwrap()[0], line(2).as_bytes()).unwrap();
    let purge = |store: &Store| store.change(id, |head| store.purge(head, &to_erase)).map(drop);
    let traces = |fs: &SimFs| {
        to_erase
            .iter()
            .flat_map(|seq| fs.files_containing(format!("line {} ", seq.0).as_bytes()))
            .count()
    };
    assert_eq!(traces(&disk), 4);
    crash_everywhere(&disk, free, purge, |fs, acknowledged| {
        assert!(!acknowledged || traces(fs) == 0);
        let store = open_simulated(fs, 2).unwrap();
        let head = store.head(id).or_else(|_| store.recover(id)).unwrap();
        assert_eq!(store.records_at(&head).unwrap()[4].payload, Some(line(5).into()));
        purge(&store).unwrap();
        assert_eq!(store.texts(id).unwrap(), (4..=8).map(line).collect::<Vec<_>>());
        assert_eq!(traces(&fs.snapshot(fs.calls()).power_cut()), 0);
        assert_still_writable(fs, &store, id);
    });
}

#[test]
fn a_purge_can_be_finished_wherever_it_crashes() {
    crash_a_purge(None);
}

#[test]
fn a_purge_in_place_on_a_full_disk_can_be_finished_wherever_it_crashes() {
    crash_a_purge(Some(0));
}

#[test]
fn a_drop_can_be_finished_wherever_it_crashes() {
    let (disk, id) = disk_with_lines(6);
    crash_everywhere(
        &disk,
        Some(0),
        |store| store.drop_partition(id, None),
        |fs, acknowledged| {
            let traces = |fs: &SimFs| {
                ["ana@example", "line", &id.to_string()]
                    .map(|text| fs.files_containing(text.as_bytes()))
                    .concat()
            };
            assert!(!acknowledged || traces(fs).is_empty());
            let store = open_simulated(fs, 2).unwrap();
            if store.find("ana@example").unwrap().is_some() {
                assert_eq!(store.texts(id).unwrap().len(), 5);
            } else {
                let swept = fs.snapshot(0);
                open_simulated(&swept, 3).unwrap().sweep().unwrap();
                assert_eq!((store.list().unwrap(), traces(&swept)), (vec![], vec![]));
            }
            store.drop_partition(id, None).unwrap();
            assert!(traces(&fs.power_cut()).is_empty());
        },
    );
}

#[test]
fn a_crashed_creation_leaves_nothing_that_outlives_the_user() {
    let (disk, ana) = disk_with_lines(2);
    crash_everywhere(
        &disk,
        None,
        |store| store.create("bo@example").map(drop),
        |fs, acknowledged| {
            let store = open_simulated(fs, 2).unwrap();
            let found = store.find("bo@example").unwrap();
            assert!(found.is_some() || !acknowledged);
            assert_eq!(store.list().unwrap().into_iter().find(|id| *id != ana), found);

            let swept = fs.snapshot(0);
            open_simulated(&swept, 4).unwrap().sweep().unwrap();
            assert_eq!(swept.files_containing(b"bo@example").len(), usize::from(found.is_some()));

            let id = store.create("bo@example").unwrap();
            let erased = fs.snapshot(0);
            open_simulated(&erased, 4).unwrap().drop_partition(id, Some("bo@example")).unwrap();
            assert!(erased.power_cut().files_containing(b"bo@example").is_empty());
            assert_still_writable(fs, &store, id);
        },
    );
}

#[test]
fn a_store_can_be_made_again_wherever_its_making_crashes() {
    for seed in 0.. {
        let fs = SimFs::new(seed);
        fs.crash_after(seed / 3);
        let made = open_simulated(&fs, 1).is_ok();
        let fs = if seed % 3 == 0 { fs.process() } else { fs.power_cut() };
        let store = open_simulated(&fs, 2).unwrap();
        store.say(PartitionId::LEDGER, "entry");
        assert_still_writable(&fs, &store, store.create("ana").unwrap());
        if made {
            break;
        }
    }
}

#[test]
fn a_commit_syncs_once() {
    let (fs, id) = disk_with_lines(2);
    let store = open_simulated(&fs, 1).unwrap();
    store.records(id).unwrap();
    let before = fs.syncs();
    store.commit(id, &[pending("one"), pending("two")]).unwrap();
    assert_eq!(fs.syncs() - before, 1);
}

#[test]
fn a_power_cut_is_noticed_if_the_sync_does_nothing() {
    let (disk, id) = disk_with_lines(2);
    let survives = |seed| {
        let fs = disk.snapshot(seed);
        fs.ignore_syncs(Some(".log"));
        open_simulated(&fs, 1).unwrap().say(id, "acknowledged");
        open_simulated(&fs.power_cut(), 2).unwrap().texts(id).is_ok_and(|texts| texts.len() == 2)
    };
    assert!(!(0..10).all(survives));
}

#[test]
fn a_frame_whose_sync_failed_is_written_again_before_anything_builds_on_it() {
    for seed in 0..20 {
        let (disk, id) = disk_with_lines(2 + seed as u32 % 4);
        let fs = disk.snapshot(seed);
        let store = open_simulated(&fs, 1).unwrap();
        let before = store.change(id, |head| Ok(*head)).unwrap();
        fs.fail_syncs(1.0);
        assert!(matches!(store.commit(id, &[pending("unsure")]), Err(Error::OutcomeUnknown(_))));
        assert_eq!(store.head(id).unwrap(), before);
        fs.fail_syncs(0.0);
        assert_still_writable(&fs, &store, id);
    }
}

#[test]
fn a_full_disk_refuses_commits_but_not_erasures() {
    for (last, free) in [(3, 0), (3, 40), (4, 0), (4, 100)] {
        let (fs, id) = disk_with_lines(last);
        let store = open_simulated(&fs, 1).unwrap();
        fs.set_free_space(Some(free));
        let refused =
            || matches!(store.commit(id, &[pending(&line(0))]), Err(Error::StorageFull(_)));
        assert!(refused());
        assert!(matches!(store.create("bo"), Err(Error::StorageFull(_))));
        assert_eq!(store.head(id).unwrap().seq, Seq(last));

        store.with_reserve(&mut || {
            store.mark(MarkerDir::Erasing, "ana").unwrap();
            store.say(PartitionId::LEDGER, &line(0).repeat(4));
            store.erase(id, &[Seq(2)]).unwrap();
        });

        assert!(fs.files_containing(line(2).as_bytes()).is_empty());
        assert!(refused(), "the reserve comes first");
        assert_eq!(store.take_findings(), []);
        fs.set_free_space(None);
        assert_still_writable(&fs, &store, id);
    }
}

#[test]
fn nothing_acknowledged_is_lost_under_random_faults() {
    for seed in 0..std::env::var("MNEMOLOG_TEST_SEEDS").map_or(150, |seeds| seeds.parse().unwrap())
    {
        println!("seed {seed}");
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut fs = SimFs::new(seed);
        let id = open_simulated(&fs, 0).unwrap().create("ana").unwrap();
        let (mut kept, mut purged) = (Vec::new(), Vec::new());
        for step in 1..25 {
            let store = open_simulated(&fs, step.into()).unwrap();
            fs.fail_syncs([0.0, 0.0, 0.3][rng.usize(..3)]);
            fs.crash_after(rng.u64(..100));
            fs.set_free_space((rng.u8(..5) == 0).then(|| rng.u64(..300)));
            if kept.is_empty() || rng.u8(..4) > 0 {
                kept.extend(
                    store.commit(id, &[pending(&line(step))]).map(|(head, _)| (head.seq, step)),
                );
            } else {
                let (seq, step) = kept.swap_remove(rng.usize(..kept.len()));
                store.with_reserve(&mut || purged.extend(store.erase(id, &[seq]).map(|_| step)));
            }
            fs.fail_syncs(0.0);
            fs.set_free_space(None);
            fs = if rng.u8(..3) == 0 { fs.power_cut() } else { fs.process() };
        }
        let store = open_simulated(&fs, 99).unwrap();
        let records = store.records(id).unwrap();
        assert!(
            kept.iter()
                .all(|(seq, step)| records[seq.0 as usize - 1].payload == Some(line(*step).into()))
        );
        assert!(purged.iter().all(|step| fs.files_containing(line(*step).as_bytes()).is_empty()));
        store.assert_intact(id);
    }
}

#[test]
fn an_error_keeps_the_file_systems_error_as_its_source() {
    let io_cause = |error: Error| {
        let mut chain =
            std::iter::successors(Some(&error as &dyn std::error::Error), |&it| it.source());
        let cause = chain.find_map(|it| it.downcast_ref::<std::io::Error>()).unwrap();
        assert!(error.to_string().ends_with(&format!(".log: {cause}")), "{error}");
        cause.kind()
    };
    let fs = SimFs::new(0);
    let store = open_simulated(&fs, 1).unwrap();
    let id = store.create("ana").unwrap();

    fs.set_free_space(Some(0));
    let full = store.commit(id, &[pending("no room")]).unwrap_err();
    assert_eq!(io_cause(full), std::io::ErrorKind::StorageFull);

    fs.set_free_space(None);
    store.say(id, "fits");
    fs.fail_syncs(1.0);
    let unsure = store.commit(id, &[pending("unsure")]).unwrap_err();
    assert!(matches!(unsure, Error::OutcomeUnknown(_)));
    assert_eq!(io_cause(unsure), std::io::ErrorKind::Other);
}
