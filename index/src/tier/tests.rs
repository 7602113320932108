use fastrand::Rng;
use mnemolog_events::{Embedding, Ending, Entry, Episode, Event, Seq, Timestamp, Tombstone};
use roaring::RoaringBitmap;

use super::*;
use crate::{Filter, Ranking, Search, View};

const MODEL: &str = "model";
const WIDTH: usize = 64;
const GROUP: u32 = 4096;
const SEGMENT: usize = 500;

fn around(centre: &[f32], spread: f32, rng: &mut Rng) -> Vec<f32> {
    centre.iter().map(|value| value + spread * (rng.f32() - 0.5)).collect()
}

fn topic(number: u64) -> Vec<f32> {
    around(&[0.0; WIDTH], 1.0, &mut Rng::with_seed(number))
}

fn entry(seq: u32, event: Event, vector: Option<Vec<f32>>) -> Entry {
    let mut entry = Entry::new(Seq(seq), Timestamp::UNIX_EPOCH, event);
    entry.embedding = vector.map(|vector| Embedding::new(MODEL, &[vector]).unwrap());
    entry
}

/// Episodes on 50 topics. Half of them, at random, are Ana's.
fn episodes(count: u32) -> Vec<Entry> {
    let mut rng = Rng::with_seed(99);
    let episode = |seq| {
        let episode = Episode::user("").speaker(if rng.bool() { "Ana" } else { "Bo" });
        let vector = around(&topic(rng.u64(..50)), 0.8, &mut rng);
        entry(seq, Event::Episode(episode), Some(vector))
    };
    (1..=count).map(episode).collect()
}

fn seal(entries: &[Entry]) -> Arc<Sealed> {
    let mut view = View::default();
    entries.iter().for_each(|entry| view.apply(entry.clone()));
    let stamp = Stamp(blake3::hash(&view.freeze_tail(Stamp([0; 32]))).into());
    Arc::new(Sealed::open(Arc::new(view.freeze_tail(stamp)), stamp).unwrap())
}

fn view_of(files: Vec<Arc<Sealed>>) -> View {
    let mut view = View::new(files);
    view.tier.group_records = GROUP;
    view
}

fn nearest(view: &View, vector: &[f32], filter: &Filter, exact: bool) -> Vec<Seq> {
    let mut ranking = Ranking::vectors_only();
    ranking.exact = exact;
    let hits = view.search(&Search {
        text: "",
        vector: Some((MODEL, vector)),
        filter,
        hidden: &RoaringBitmap::new(),
        outdated: &RoaringBitmap::new(),
        limit: 10,
        now: Timestamp::UNIX_EPOCH,
        ranking: &ranking,
    });
    hits.iter().map(|hit| hit.seq).collect()
}

/// Searches, builds what the search asked for, and says which segments each new group has.
fn build(view: &View) -> Vec<(usize, usize)> {
    nearest(view, &topic(0), &Filter::default(), false);
    let Some(build) = view.take_tier_build() else { return Vec::new() };
    let groups: Vec<_> = build.0.iter().map(|(group, _)| group.upgrade().unwrap()).collect();
    build.run();
    assert!(groups.iter().all(|group| group.ivf.get().is_some()));
    groups.iter().map(|group| (group.segments.start, group.segments.end)).collect()
}

#[test]
fn the_tier_finds_nearly_all_of_the_exact_nearest_with_or_without_a_filter() {
    let mut log = episodes(10_000);
    // The first thousand get their vectors from later records, which lie in another group.
    for memory in 1..=1000 {
        let mut later = entry(10_000 + memory, Event::Vectors(Seq(memory)), None);
        later.embedding = log[memory as usize - 1].embedding.take();
        log.push(later);
    }
    let view = view_of(log.chunks(SEGMENT).map(seal).collect());
    assert_eq!(build(&view), [(0, 9), (9, 17), (17, 21)]);

    let mut rng = Rng::with_seed(100);
    for filter in [Filter::default(), Filter { speaker: Some("Ana".into()), ..Filter::default() }] {
        let mut found = 0;
        for number in 0..20 {
            let query = around(&topic(number), 0.5, &mut rng);
            let [hits, exact] = [false, true].map(|exact| nearest(&view, &query, &filter, exact));
            found += exact.iter().filter(|seq| hits.contains(seq)).count();
        }
        assert!(found >= 196, "{found} of 200");
    }
}

#[test]
fn an_inverted_file_finds_every_chunk_of_the_memories_asked_for() {
    let (mut rng, mut view) = (Rng::with_seed(5), View::default());
    for seq in 1..=600 {
        let mut entry = entry(seq, Event::Vectors(Seq(rng.u32(10..400))), None);
        entry.embedding = Embedding::new(MODEL, &vec![topic(seq.into()); rng.usize(1..20)]).ok();
        view.apply(entry);
    }
    let ivf = Ivf::build(WIDTH, &[view.segment(0).vectors(MODEL, None).unwrap()]);
    for step in [1, 7, 90] {
        let memories: RoaringBitmap = (0..500).step_by(step).collect();
        let mut rows = ivf.rows_of(&memories);
        rows.sort_unstable();
        let expected = (0..).zip(&ivf.subjects).filter(|it| memories.contains(*it.1));
        assert!(expected.map(|it| it.0).eq(rows), "{step}");
    }
}

#[test]
fn a_purge_drops_the_group_that_held_the_vector_and_no_other() {
    let mut log = episodes(9000);
    let erased = Seq(5100);
    let secret = log[5099].embedding.as_ref().unwrap().vectors().next().unwrap();
    let mut view = view_of(log.chunks(SEGMENT).map(seal).collect());
    assert_eq!(build(&view), [(0, 9), (9, 17)]);
    assert_eq!(nearest(&view, &secret, &Filter::default(), false)[0], erased);

    let mut tombstone = entry(9001, Event::Tombstone(Tombstone::new(Ending::Erased)), None);
    tombstone.ends.push(erased);
    view.apply(tombstone);
    assert!(!nearest(&view, &secret, &Filter::default(), false).contains(&erased));

    let holder = Arc::downgrade(&view.tier.lock()[1]);
    (log[5099].event, log[5099].embedding) = (None, None);
    let mut files = view.sealed().to_vec();
    files[10] = seal(&log[5000..5500]);
    let mut purged = View::new(files);
    purged.inherit_tier(view);

    assert!(holder.upgrade().is_none());
    assert_eq!(build(&purged), [(9, 17)]);
}

#[test]
fn a_growing_log_builds_only_its_last_group_again_and_a_small_one_builds_none() {
    let mut view = view_of(Vec::new());
    let mut built = Vec::new();
    for entries in episodes(7000).chunks(SEGMENT) {
        entries.iter().for_each(|entry| view.apply(entry.clone()));
        view.replace_tail(seal(entries));
        built.extend(build(&view));
    }
    assert_eq!(built, [(0, 9), (9, 11), (9, 13)]);
    assert_eq!(view.tier.lock().len(), 2);
}
