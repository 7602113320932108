//! Relaxed commits: a kill loses none, and a power cut leaves a prefix that shows no damage.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mnemolog_wal::{Durability, Error, Head, Lock, Options, PartitionId, Result, Seq, SimFs};

use crate::world::{BackendExt, Store, WAIT, pending, simulated, tombstone};

/// Segments hold about eight commits, so that several unsynced frames fit in one.
fn open_with(fs: &Arc<SimFs>, seed: u64, read_only: bool) -> Store {
    let options = Options { segment_bytes: 800, read_only, ..simulated(fs, seed) };
    mnemolog_wal::open(Path::new("/store"), options).unwrap()
}

fn open(fs: &Arc<SimFs>, seed: u64) -> Store {
    open_with(fs, seed, false)
}

/// A disk whose user has one durable record, "first".
fn disk() -> (Arc<SimFs>, PartitionId) {
    let fs = SimFs::new(0);
    let store = open(&fs, 0);
    let id = store.create("ana").unwrap();
    store.say(id, "first");
    (fs, id)
}

/// A relaxed commit, by a process that has recovered the log.
fn say_relaxed(store: &Store, id: PartitionId, text: &str) -> Result<Head> {
    let _guard = store.lock(Lock::Partition(id), WAIT)?;
    let mut draft = store.draft(&store.resume(id)?)?;
    draft.push(vec![pending(text)])?;
    store.append_draft(&draft, Durability::Relaxed)
}

fn flush(store: &Store, id: PartitionId) -> Result<Head> {
    store.change(id, |head| Ok(*head))
}

fn file(fs: &SimFs, id: PartitionId, name: &str) -> (PathBuf, Vec<u8>) {
    let path = PathBuf::from(format!("/store/partitions/{}/{id}/{name}", &id.to_string()[..2]));
    let bytes = fs.files()[&path].clone();
    (path, bytes)
}

#[derive(Clone, Copy)]
enum Step {
    Relaxed,
    Strict,
    /// A strict commit that did not recover first.
    StrictOnTip,
    Flush,
    /// Of the record "first".
    Erase,
}

/// What a script has been told so far.
#[derive(Default)]
struct Told {
    /// Every text that was sent, of which the last may not have been acknowledged.
    sent: Vec<String>,
    acknowledged: usize,
    durable: usize,
}

impl Told {
    fn run(&mut self, store: &Store, id: PartitionId, step: Step) -> Result<()> {
        let text = format!("text {}", self.sent.len());
        if !matches!(step, Step::Flush | Step::Erase) {
            self.sent.push(text.clone());
        }
        match step {
            Step::Relaxed => say_relaxed(store, id, &text).map(drop),
            Step::Strict => store.commit(id, &[pending(&text)]).map(drop),
            Step::StrictOnTip => store.append(&store.resume(id)?, vec![pending(&text)]).map(drop),
            Step::Flush => flush(store, id).map(drop),
            Step::Erase => store.erase(id, &[Seq(2)]).map(drop),
        }?;
        self.acknowledged = self.sent.len();
        if !matches!(step, Step::Relaxed) {
            self.durable = self.acknowledged;
        }
        Ok(())
    }
}

/// The texts after "first", which a read-only open and a verification must agree with.
fn texts_left(fs: &Arc<SimFs>, id: PartitionId) -> Vec<String> {
    let reader = open_with(fs, 5, true);
    reader.assert_intact(id);
    let (seen, store) = (reader.texts(id).unwrap(), open(fs, 6));
    assert_eq!(reader.head(id).unwrap(), flush(&reader, id).unwrap());
    let mut texts = store.texts(id).unwrap();
    assert_eq!(seen, texts);
    assert_eq!(store.head(id).unwrap(), flush(&store, id).unwrap());
    store.assert_intact(id);
    texts.retain(|text| text != "first");
    texts
}

fn crash_everywhere(script: &[Step]) {
    let (disk, id) = disk();
    crash_on(&disk, id, script);
    disk.follow_windows_rules();
    crash_on(&disk, id, script);
}

/// Crashes the script at each of its calls, and then kills the process or cuts the power.
fn crash_on(disk: &SimFs, id: PartitionId, script: &[Step]) {
    let mut losses = 0;
    for call in 0.. {
        let fs = disk.snapshot(call);
        let (store, mut told) = (open(&fs, 1), Told::default());
        fs.crash_after(call);
        let outcome = script.iter().try_for_each(|&step| told.run(&store, id, step));
        assert!(outcome.is_ok() || fs.is_dead(), "{outcome:?}");
        for cut in 0..4 {
            println!("call {call}, cut {cut}");
            let left = fs.snapshot(call * 100 + cut);
            let left = if cut == 0 { left } else { left.power_cut() };
            let mut texts = texts_left(&left, id);
            assert!(told.sent.starts_with(&texts), "{texts:?}");
            assert!(texts.len() >= if cut == 0 { told.acknowledged } else { told.durable });
            losses += usize::from(texts.len() < told.acknowledged);

            // What was recovered is durable, and nothing that was cut comes back.
            let (store, kept) = (open(&left, 2), texts.len());
            for text in ["later", "last"] {
                say_relaxed(&store, id, text).unwrap();
                texts.push(text.into());
            }
            let again = open(&left.power_cut(), 3).texts(id).unwrap();
            let again: Vec<_> = again.into_iter().filter(|text| text != "first").collect();
            assert!(texts.starts_with(&again) && again.len() >= kept, "{again:?}");
        }
        if outcome.is_ok() {
            return assert!(losses > 0, "no power cut took anything");
        }
    }
}

#[test]
fn relaxed_commits_leave_a_prefix_wherever_they_crash() {
    // They run over the end of a segment.
    crash_everywhere(&[Step::Relaxed; 11]);
}

#[test]
fn a_strict_commit_or_a_flush_makes_what_precedes_it_durable() {
    use Step::{Flush, Relaxed, Strict, StrictOnTip};
    crash_everywhere(&[Relaxed, Relaxed, Flush, Relaxed, StrictOnTip, Strict, Relaxed, Strict]);
}

#[test]
fn an_erasure_among_relaxed_commits_can_crash_anywhere() {
    crash_everywhere(&[Step::Relaxed, Step::Relaxed, Step::Erase, Step::Relaxed, Step::Relaxed]);
}

#[test]
fn a_prefix_with_all_that_is_durable_survives_random_faults() {
    for seed in 0..std::env::var("MNEMOLOG_TEST_SEEDS").map_or(150, |seeds| seeds.parse().unwrap())
    {
        println!("seed {seed}");
        let (mut rng, (disk, id)) = (fastrand::Rng::with_seed(seed), disk());
        let mut fs = disk.snapshot(seed);
        // The acknowledged records in order, and how many of them are durable.
        let (mut kept, mut durable) = (Vec::<(Seq, String)>::new(), 0);
        for life in 1..12 {
            let store = open(&fs, life);
            fs.fail_syncs([0.0, 0.0, 0.3][rng.usize(..3)]);
            fs.crash_after(rng.u64(..200));
            fs.set_free_space((rng.u8(..5) == 0).then(|| rng.u64(..2000)));
            let has_recovered = flush(&store, id).is_ok();
            for step in (0..6).filter(|_| has_recovered) {
                let (text, choice) = (format!("text {life}.{step}"), rng.u8(..8));
                let head = match choice {
                    0 => store.commit(id, &[pending(&text)]).map(|(head, _)| head),
                    1 => store.erase(id, &[Seq(2)]),
                    _ => say_relaxed(&store, id, &text),
                };
                let Ok(head) = head else { continue };
                kept.extend((choice != 1).then_some((head.seq, text)));
                if choice < 2 {
                    durable = kept.len();
                }
            }
            fs.fail_syncs(0.0);
            fs.set_free_space(None);
            fs.kill();
            let has_power = rng.bool();
            fs = if has_power { fs.process() } else { fs.power_cut() };

            // On a copy, so that the next life has to recover.
            let copy = open(&fs.snapshot(0), 99);
            let records = copy.records(id).unwrap();
            if records.iter().any(|record| !record.links.ends.is_empty()) {
                // As the engine would. Until then, a purge in place may have left a version torn.
                copy.change(id, |head| copy.purge(head, &[Seq(2)])).unwrap();
            }
            copy.assert_intact(id);
            let left = kept.partition_point(|(seq, _)| seq.0 as usize <= records.len());
            assert!(left >= if has_power { kept.len() } else { durable });
            kept.truncate(left);
            for (seq, text) in &kept {
                assert_eq!(records[seq.0 as usize - 1].payload.as_deref(), Some(text.as_bytes()));
            }
        }
    }
}

#[test]
fn a_relaxed_commit_does_not_sync_and_is_seen_at_once() {
    let (fs, id) = disk();
    let (store, other) = (open(&fs, 1), open(&fs.process(), 2));
    let syncs_of = |act: &dyn Fn()| {
        let before = fs.syncs();
        act();
        fs.syncs() - before
    };
    let relaxed = || {
        let head = say_relaxed(&store, id, "quick").unwrap();
        assert_eq!(other.head(id).unwrap(), head);
        assert_eq!(other.records_at(&head).unwrap().pop().unwrap().payload, Some("quick".into()));
    };
    let flushes = || assert!(flush(&store, id).is_ok());
    let strict = || assert!(store.commit(id, &[pending("slow")]).is_ok());

    let script: [&dyn Fn(); 8] =
        [&relaxed, &relaxed, &flushes, &flushes, &relaxed, &strict, &strict, &strict];
    assert_eq!(script.map(syncs_of), [1, 0, 2, 0, 0, 4, 2, 1]);
}

#[test]
fn damage_to_synced_frames_is_reported_though_relaxed_ones_follow() {
    for (seed, step) in (0..24).zip([Step::Flush, Step::Strict].into_iter().cycle()) {
        let (disk, id) = disk();
        let fs = disk.snapshot(seed);
        let (store, mut told) = (open(&fs, 1), Told::default());
        for step in [Step::Relaxed, Step::Relaxed, step, Step::Relaxed] {
            told.run(&store, id, step).unwrap();
        }
        let fs = fs.power_cut();
        let (path, mut bytes) = file(&fs, id, "000001.log");
        let last_synced = told.sent[told.durable - 1].as_bytes();
        let place = bytes.windows(last_synced.len()).position(|it| it == last_synced).unwrap();
        bytes[place] ^= 1;
        fs.overwrite(&path, &bytes).unwrap();

        let store = open(&fs, 2);
        assert!(matches!(store.records(id), Err(Error::Corrupt { .. })), "seed {seed}");
        assert!(store.verify(id).unwrap().iter().any(|finding| finding.damage));
    }
}

/// Three relaxed commits, of which the disk has lost the second.
fn with_a_gap() -> (Arc<SimFs>, PartitionId, Head) {
    let (fs, id) = disk();
    let store = open(&fs, 1);
    let [one, two, three] = ["1", "2", "3"].map(|text| say_relaxed(&store, id, text).unwrap());
    let (path, mut bytes) = file(&fs, id, "000001.log");
    bytes[one.offset as usize..two.offset as usize].fill(0);
    fs.overwrite(&path, &bytes).unwrap();
    (fs, id, three)
}

#[test]
fn lost_commits_are_reported_and_void_every_view() {
    let (fs, id, before) = with_a_gap();
    let store = open(&fs, 2);
    assert_eq!(store.texts(id).unwrap(), ["first", "1"]);
    let [finding] = store.take_findings().try_into().unwrap();
    assert!(!finding.damage && finding.message.contains("lost records 4 to 5"), "{finding:?}");
    assert!(matches!(store.records_at(&before), Err(Error::Stale)));
}

#[test]
fn a_salvage_cuts_what_follows_a_lost_commit() {
    let (fs, id, _) = with_a_gap();
    let store = open(&fs, 2);
    assert_eq!(store.salvage(id, None).unwrap().lost, []);
    assert_eq!(store.texts(id).unwrap(), ["first", "1"]);
}

#[test]
fn the_same_gap_in_a_strict_log_is_damage() {
    let (fs, id, _) = with_a_gap();
    let (path, bytes) = file(&fs, id, "HEAD");
    fs.overwrite(&path, &bytes[..568]).unwrap();
    assert!(matches!(open(&fs, 2).records(id), Err(Error::Corrupt { .. })));
}

#[test]
fn what_a_read_only_open_has_recovered_is_durable() {
    for seed in 0..12 {
        let (disk, id) = disk();
        let fs = disk.snapshot(seed);
        if seed % 2 == 1 {
            fs.follow_windows_rules();
        }
        let tip = say_relaxed(&open(&fs, 1), id, "quick").unwrap();
        let files = fs.files();
        assert_eq!(flush(&open_with(&fs, 2, true), id).unwrap(), tip);
        assert_eq!(fs.files(), files);
        assert_eq!(flush(&open(&fs.power_cut(), 3), id).unwrap(), tip);
    }
}

#[test]
fn a_draft_takes_several_writes_into_one_frame_and_survives_a_bad_one() {
    let (fs, id) = disk();
    let store = open(&fs, 1);
    // The second round starts a segment.
    for text in ["x".repeat(800), "y".into()] {
        let mut draft = store.draft(&flush(&store, id).unwrap()).unwrap();
        let mut records = draft.push(vec![pending("one")]).unwrap();
        assert!(draft.push(vec![pending("bad"), tombstone(&[Seq(99)])]).is_err());
        records.extend(draft.push(vec![pending(&text), pending("three")]).unwrap());
        assert!(!draft.has_room());
        store.append_draft(&draft, Durability::Strict).unwrap();
        assert!(store.records(id).unwrap().ends_with(&records));
    }
    store.assert_intact(id);
}
