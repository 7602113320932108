//! What every back end promises. `suite!` runs it on one kind of place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use mnemolog_wal::{
    Error, Ledger, Links, Lock, MarkerDir, Options, PartitionId, PendingRecord, Record, Seq,
};

use crate::world::{BackendExt, Place, SEGMENT, Store, line, pending, tombstone};

macro_rules! suite {
    ($(#[$attribute:meta])? $place:ty) => {
        crate::contract::suite!(@each [$(#[$attribute])?] $place:
            a_commit_reads_back_as_it_was_returned
            each_name_has_its_own_partition
            racing_creators_get_one_partition
            an_append_on_an_old_head_is_stale
            bad_records_are_refused_and_change_nothing
            a_reader_catches_up_from_an_earlier_head
            writers_on_several_handles_lose_nothing
            a_purge_removes_bodies_and_keeps_the_chain
            a_purge_leaves_other_segments_and_their_indexes_alone
            a_reader_that_races_a_purge_never_sees_damage
            a_missing_body_that_nothing_ends_is_damage
            a_dropped_partition_leaves_nothing_and_its_name_starts_anew
            the_ledger_and_settings_start_empty_and_stay
            a_lock_has_one_holder
            markers_are_shared_and_sorted
            a_missing_store_is_gone_unless_it_may_be_made
            a_read_only_handle_changes_nothing
            tidying_changes_no_record
            a_copy_has_the_same_records_and_no_indexes
            a_ledger_travels_by_itself
        );
    };
    (@each $attributes:tt $place:ty: $($test:ident)*) => {
        $(crate::contract::suite!(@one $attributes $place, $test);)*
    };
    (@one [$($attributes:tt)*] $place:ty, $test:ident) => {
        #[test]
        $($attributes)*
        fn $test() {
            crate::contract::$test(<$place as crate::world::Place>::new());
        }
    };
}
pub(crate) use suite;

fn places(records: &[Record]) -> Vec<(Seq, mnemolog_wal::Location)> {
    records.iter().map(|record| (record.seq, record.location)).collect()
}

pub fn a_commit_reads_back_as_it_was_returned(place: impl Place) {
    let store = place.open();
    let id = store.with_lines("ana", 9);
    let links =
        Links { cites: vec![Seq(2), Seq(9), Seq(10)], saw: vec![Seq(3)], ends: vec![Seq(4)] };
    let large = PendingRecord { kind: 7, links: links.clone(), payload: vec![0xa5; 100_000] };
    let (head, written) = store.commit(id, &[pending(""), large]).unwrap();
    assert_eq!((head.seq, &written[1].links, written[1].kind), (Seq(11), &links, 7));

    let other = place.open();
    assert_eq!(other.head(id).unwrap(), head);
    let mut all = other.records_at(&head).unwrap();
    assert_eq!(all[9..], written);
    assert_eq!(all[0].payload.as_deref(), Some(&b"ana"[..]));
    let segments = other.segments(&head).unwrap();
    assert!(segments.len() > 2);
    for segment in segments {
        assert_eq!(other.read(&head, segment.number, None).unwrap()[0].seq, segment.first);
    }
    all.reverse();
    assert_eq!(other.fetch(&head, &places(&all)).unwrap(), all);
    other.assert_intact(id);
}

pub fn each_name_has_its_own_partition(place: impl Place) {
    let store = place.open();
    let names = ["a_b", "a-b", "a%", "A_B", "../a_b", "京都\0", &"x".repeat(1024)];
    let mut ids = names.map(|name| store.create(name).unwrap());
    for (name, id) in names.iter().zip(ids) {
        assert_eq!((store.find(name).unwrap(), store.create(name).unwrap()), (Some(id), id));
        assert_eq!(store.name_of(id).unwrap(), *name);
    }
    assert_eq!(store.find("a").unwrap(), None);
    ids.sort_unstable();
    assert_eq!(store.list().unwrap(), ids);
}

pub fn racing_creators_get_one_partition(place: impl Place) {
    let ids = thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(|| place.open().create("ana").unwrap()))
            .map(|racer| racer.join().unwrap())
    });
    assert_eq!(ids, [ids[0]; 3]);
    assert_eq!(place.open().list().unwrap(), [ids[0]]);
}

pub fn an_append_on_an_old_head_is_stale(place: impl Place) {
    let (store, other) = (place.open(), place.open());
    let id = store.create("ana").unwrap();
    let old = store.head(id).unwrap();
    other.say(id, "first");
    assert!(matches!(store.append(&old, vec![pending("late")]), Err(Error::Stale)));
    assert!(matches!(store.purge(&old, &[]), Err(Error::Stale)));
    assert_eq!(store.texts(id).unwrap(), ["first"]);
}

pub fn bad_records_are_refused_and_change_nothing(place: impl Place) {
    let store = place.open();
    let id = store.with_lines("ana", 3);
    let kinds = [0, 255].map(|kind| PendingRecord { kind, ..pending("x") });
    let links = [&[Seq(0)][..], &[Seq(5)], &[Seq(3), Seq(2)], &[Seq(2), Seq(2)]].map(tombstone);
    for bad in kinds.into_iter().chain(links) {
        assert!(matches!(store.commit(id, &[pending("good"), bad]), Err(Error::Invalid(_))));
    }
    for seq in [0, 1, 4] {
        assert!(matches!(
            store.change(id, |head| store.purge(head, &[Seq(seq)])),
            Err(Error::Invalid(_))
        ));
    }
    assert_eq!(store.texts(id).unwrap(), [line(2), line(3)]);
}

pub fn a_reader_catches_up_from_an_earlier_head(place: impl Place) {
    let (writer, reader) = (place.open(), place.open());
    let id = writer.create("ana").unwrap();
    let mut seen = reader.head(id).unwrap();
    for number in 0..10 {
        let written =
            [0, 1].map(|_| writer.commit(id, &[pending(&line(number))]).unwrap().1).concat();
        let head = reader.head(id).unwrap();
        let mut news = reader.read(&head, seen.segment, Some(&seen)).unwrap();
        news.extend(
            (seen.segment + 1..=head.segment)
                .flat_map(|number| reader.read(&head, number, None).unwrap()),
        );
        assert_eq!(news, written);
        assert_eq!(reader.records_at(&seen).unwrap().len(), seen.seq.0 as usize);
        assert_eq!(reader.chain_at(&head, seen.seq).unwrap(), Some(seen.chain));
        assert_eq!(reader.chain_at(&seen, head.seq).unwrap(), None);
        seen = head;
    }
}

pub fn writers_on_several_handles_lose_nothing(place: impl Place) {
    let id = place.open().create("ana").unwrap();
    let write = |writer: u32| {
        let store = place.open();
        (0..8)
            .map(|turn| line(writer * 8 + turn))
            .map(|text| (store.say(id, &text), text))
            .collect::<Vec<_>>()
    };
    let mut acknowledged = thread::scope(|scope| {
        [0, 1, 2]
            .map(|writer| scope.spawn(move || write(writer)))
            .map(|writer| writer.join().unwrap())
    })
    .concat();
    acknowledged.sort_unstable();
    let texts: Vec<_> = acknowledged.into_iter().map(|(_, text)| text).collect();
    assert_eq!(place.open().texts(id).unwrap(), texts);
}

pub fn a_purge_removes_bodies_and_keeps_the_chain(place: impl Place) {
    let (store, other) = (place.open(), place.open());
    let id = store.with_lines("ana", 12);
    let to_erase = [2, 3, 8, 12].map(Seq);
    let (old, _) = store.commit(id, &[tombstone(&to_erase)]).unwrap();
    let before = other.records_at(&old).unwrap();
    assert_eq!(place.holds(&line(8)), place.is_plain());

    let head = store.change(id, |head| store.purge(head, &to_erase)).unwrap();

    assert_eq!((head.seq, head.chain), (old.seq, old.chain));
    assert!(to_erase.iter().all(|seq| !place.holds(&line(seq.0))));
    assert_eq!(other.head(id).unwrap(), head);
    for (now, was) in other.records_at(&head).unwrap().into_iter().zip(before.clone()) {
        let payload = was.payload.clone().filter(|_| !to_erase.contains(&was.seq));
        assert_eq!(now, Record { payload, location: now.location, ..was });
    }
    assert!(matches!(other.read(&old, 1, None), Err(Error::Stale)));
    assert!(matches!(other.segments(&old), Err(Error::Stale)));
    assert!(matches!(other.fetch(&old, &places(&before[1..2])), Err(Error::Stale)));
    let again = store.change(id, |head| store.purge(head, &to_erase)).unwrap();
    assert_eq!(store.segments(&again).unwrap().len(), head.segment as usize);
    assert_eq!(other.say(id, "more"), Seq(14));
    store.assert_intact(id);
}

pub fn a_purge_leaves_other_segments_and_their_indexes_alone(place: impl Place) {
    let store = place.open();
    let id = store.with_lines("ana", 16);
    let old = store.head(id).unwrap();
    let before = store.segments(&old).unwrap();
    for segment in &before[..3] {
        store
            .change(id, |head| {
                store.publish_index(
                    head,
                    segment,
                    format!("words of {}", segment.number).as_bytes(),
                )
            })
            .unwrap();
    }
    let index =
        |segment| store.open_index(id, segment).unwrap().map(|bytes| (*bytes).as_ref().to_vec());
    assert_eq!(index(&before[1]).unwrap(), b"words of 2");
    assert!(store.usage(id).unwrap().index >= 30 && store.usage(id).unwrap().log > 1500);

    let head = store.erase(id, &[before[1].first]).unwrap();

    let after = store.segments(&head).unwrap();
    assert_eq!((after[0], after[2]), (before[0], before[2]));
    assert_ne!(after[1].version, before[1].version);
    assert_eq!((index(&after[0]).unwrap(), index(&after[1])), (b"words of 1".to_vec(), None));
    assert!(matches!(store.publish_index(&old, &before[1], b"words of 2"), Err(Error::Stale)));
    assert!(!place.holds("words of 2"));
    store.change(id, |_| store.drop_indexes(id)).unwrap();
    assert_eq!((index(&after[0]), store.usage(id).unwrap().index), (None, 0));
}

pub fn a_reader_that_races_a_purge_never_sees_damage(place: impl Place) {
    let (store, reader) = (place.open(), place.open());
    let id = store.with_lines("ana", 14);
    let done = AtomicBool::new(false);
    let read = || {
        let head = reader.head(id)?;
        let records = reader.records_at(&head)?;
        reader.fetch(&head, &places(&records))
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            let erased = (2..=14).try_for_each(|seq| store.erase(id, &[Seq(seq)]).map(drop));
            done.store(true, Ordering::SeqCst);
            erased.unwrap();
        });
        while !done.load(Ordering::SeqCst) {
            match read() {
                Ok(records) => assert!(records[1..14].iter().all(|record| {
                    record
                        .payload
                        .as_ref()
                        .is_none_or(|text| *text == line(record.seq.0).as_bytes())
                })),
                Err(error) => assert!(matches!(error, Error::Stale), "{error}"),
            }
        }
    });
    assert_eq!(reader.texts(id).unwrap(), [""; 0]);
}

pub fn a_missing_body_that_nothing_ends_is_damage(place: impl Place) {
    let store = place.open();
    let id = store.with_lines("ana", 4);
    store.change(id, |head| store.purge(head, &[Seq(3)])).unwrap();
    let findings = store.verify(id).unwrap();
    assert!(
        findings.len() == 1
            && findings[0].damage
            && findings[0].message.contains("a body is missing"),
        "{findings:?}"
    );

    assert_eq!(store.change(id, |_| store.salvage(id, None)).unwrap().lost, [Seq(3)]);
    store.commit(id, &[tombstone(&[Seq(3)])]).unwrap();
    store.assert_intact(id);
}

pub fn a_dropped_partition_leaves_nothing_and_its_name_starts_anew(place: impl Place) {
    let (store, other) = (place.open(), place.open());
    let (id, bo) = (store.with_lines("ana@example", 8), store.create("bo").unwrap());
    let head = other.head(id).unwrap();
    let records = other.records_at(&head).unwrap();
    store.publish_index(&head, &store.segments(&head).unwrap()[0], b"her words").unwrap();

    store.drop_partition(id, None).unwrap();

    for trace in ["ana@example", &line(2), "her words", &id.to_string()] {
        assert!(!place.holds(trace), "{trace}");
    }
    assert!(matches!(other.head(id), Err(Error::Gone)));
    assert!(matches!(other.read(&head, 1, None), Err(Error::Gone)));
    assert!(matches!(other.fetch(&head, &places(&records)), Err(Error::Gone)));
    assert!(matches!(other.append(&head, vec![pending("late")]), Err(Error::Gone)));
    assert_eq!((other.find("ana@example").unwrap(), other.list().unwrap()), (None, vec![bo]));
    let successor = other.create("ana@example").unwrap();
    assert_ne!(successor, id);
    store.drop_partition(id, Some("ana@example")).unwrap();
    assert_eq!(store.find("ana@example").unwrap(), Some(successor));
}

pub fn the_ledger_and_settings_start_empty_and_stay(place: impl Place) {
    let store = place.open();
    for id in [PartitionId::LEDGER, PartitionId::SETTINGS] {
        assert_eq!((store.head(id).unwrap().seq, store.records(id).unwrap()), (Seq(0), vec![]));
        assert_eq!(store.say(id, "entry"), Seq(1));
        assert!(matches!(store.drop_partition(id, None), Err(Error::Invalid(_))));
        store.assert_intact(id);
    }
    assert_eq!(store.list().unwrap(), []);
}

pub fn markers_are_shared_and_sorted(place: impl Place) {
    let (store, other) = (place.open(), place.open());
    ["b-2", "a-1", "c", "a-1"].iter().for_each(|label| store.mark(MarkerDir::Due, label).unwrap());
    ["c", "never"].iter().for_each(|label| other.unmark(MarkerDir::Due, label).unwrap());
    assert_eq!(store.markers(MarkerDir::Due).unwrap(), ["a-1", "b-2"]);
    assert_eq!(store.markers(MarkerDir::Inbox).unwrap(), [""; 0]);
    assert!(matches!(store.mark(MarkerDir::Due, "../FORMAT"), Err(Error::Invalid(_))));
}

pub fn a_lock_has_one_holder(place: impl Place) {
    let store = place.open();
    let guard = store.lock(Lock::Compactor, Duration::ZERO).unwrap();
    assert!(matches!(store.lock(Lock::Compactor, Duration::from_millis(5)), Err(Error::Busy(_))));
    drop(guard);
    assert!(store.lock(Lock::Compactor, Duration::from_secs(5)).is_ok());
}

pub fn a_missing_store_is_gone_unless_it_may_be_made(place: impl Place) {
    let existing = || place.open_with(Options { create: false, ..Options::default() });
    assert!(matches!(existing(), Err(Error::Gone)));
    assert!(place.contents().is_empty());
    assert_eq!(place.open().identity(), existing().unwrap().identity());
}

pub fn a_read_only_handle_changes_nothing(place: impl Place) {
    let id = place.open().with_lines("ana", 3);
    let before = place.contents();
    let store = place.open_with(Options { read_only: true, ..Options::default() }).unwrap();
    assert_eq!(store.texts(id).unwrap(), [line(2), line(3)]);
    store.assert_intact(PartitionId::LEDGER);
    let head = store.head(id).unwrap();
    let attempts = [
        store.create("bo").map(drop),
        store.append(&head, vec![pending("x")]).map(drop),
        store.purge(&head, &[Seq(2)]).map(drop),
        store.drop_partition(id, None),
        store.mark(MarkerDir::Inbox, "x"),
        store.sweep().map(drop),
    ];
    assert!(attempts.iter().all(|attempt| matches!(attempt, Err(Error::Invalid(_)))));
    assert!(place.contents() == before);
}

pub fn tidying_changes_no_record(place: impl Place) {
    let (store, other) = (place.open(), place.open());
    let id = store.with_lines("ana", 12);
    let before = other.records(id).unwrap();
    store.change(id, |_| store.tidy(id)).unwrap();
    assert_eq!(store.sweep().unwrap(), []);
    assert_eq!(store.change(id, |_| store.salvage(id, None)).unwrap().rewritten, 0);
    assert_eq!(other.records(id).unwrap(), before);
    assert_eq!(place.open().records(id).unwrap(), before);
}

pub fn open_copy(of: &Store, place: &impl Place) -> Store {
    place
        .open_with(Options {
            copy_of: Some(of.identity().clone()),
            segment_bytes: SEGMENT,
            ..Options::default()
        })
        .unwrap()
}

pub fn a_copy_has_the_same_records_and_no_indexes(place: impl Place) {
    let (store, backup) = (place.open(), place.sibling());
    let ids = [store.with_lines("ana", 12), store.with_lines("bo", 2), PartitionId::SETTINGS];
    store.say(PartitionId::SETTINGS, "a setting");
    store.mark(MarkerDir::Due, "soon").unwrap();
    let head = store.erase(ids[0], &[Seq(3)]).unwrap();
    store.publish_index(&head, &store.segments(&head).unwrap()[0], b"her words").unwrap();

    let copy = open_copy(&store, &backup);
    let copied = mnemolog_wal::copy(&*store, &*copy).unwrap();
    assert!(matches!(backup.open_with(Options::default()), Err(Error::Invalid(_))));
    copy.finish_copy().unwrap();

    let copy = backup.open();
    assert_eq!((copied.partitions, copied.records), (2, 15));
    assert_eq!(
        (copy.find("ana").unwrap(), copy.markers(MarkerDir::Due).unwrap()),
        (Some(ids[0]), vec!["soon".into()])
    );
    assert_eq!(copy.usage(ids[0]).unwrap().index, 0);
    for id in ids {
        assert_eq!(copy.records(id).unwrap(), store.records(id).unwrap());
        copy.say(id, "life goes on");
        copy.assert_intact(id);
    }
    let over_a_store =
        place.open_with(Options { copy_of: Some(store.identity().clone()), ..Options::default() });
    assert!(matches!(over_a_store, Err(Error::Invalid(_))));
}

pub fn a_ledger_travels_by_itself(place: impl Place) {
    const LEDGER: PartitionId = PartitionId::LEDGER;
    let (store, restored, elsewhere) = (place.open(), place.sibling(), place.sibling());
    store.say(LEDGER, "early");
    let old = Ledger::of(&*store).unwrap();
    let copy = open_copy(&store, &restored);
    mnemolog_wal::copy(&*store, &*copy).unwrap();
    (0..8).for_each(|number| _ = store.say(LEDGER, &line(number)));

    let file = Ledger::of(&*store).unwrap().to_bytes();
    let ledger = Ledger::from_bytes(&file).unwrap();
    ledger.install(&*copy).unwrap();
    old.install(&*copy).unwrap();

    assert_eq!(ledger.records().unwrap(), store.records(LEDGER).unwrap());
    assert_eq!(copy.records(LEDGER).unwrap(), store.records(LEDGER).unwrap());
    assert!(matches!(Ledger::from_bytes(&file[..file.len() - 1]), Err(Error::Corrupt { .. })));
    assert!(matches!(ledger.install(&*elsewhere.open()), Err(Error::Invalid(_))));
    store.say(LEDGER, "one way");
    copy.say(LEDGER, "another way");
    assert!(matches!(Ledger::of(&*store).unwrap().install(&*copy), Err(Error::Invalid(_))));
}
