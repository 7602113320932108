//! What is found by which vectors.

use fastrand::Rng;
use mnemolog_events::{Embedding, Episode, Event, Seq};

use mnemolog_index::Ranking;

use crate::log::{Ask, Log, MODEL, ask};

#[test]
fn vectors_that_come_later_are_found_and_those_of_another_model_are_not() {
    let mut log = Log::default();
    let near = log.say("one");
    let far = log.say(Episode::user("two").vector([1.0, 1.0]));
    log.push(Event::Vectors(near)).embedding = Embedding::new("other", &[[1.0, 0.0]]).ok();
    assert_eq!(ask("").near(&[1.0, 0.0]).of(&log.view()), [far]);
    assert_eq!(log.view().unembedded(MODEL), [near]);
    assert_eq!(log.view().unembedded("other"), [far]);

    let chunks = [[-1.0, 0.0], [1.0, 0.1], [0.0, 1.0]];
    log.push(Event::Vectors(near)).embedding = Embedding::new(MODEL, &chunks).ok();
    assert_eq!(ask("").near(&[1.0, 0.0]).of(&log.reopened(2)), [near, far]);
    assert_eq!(log.reopened(2).unembedded(MODEL), []);
}

#[test]
fn a_memory_whose_vectors_are_ended_needs_new_ones_before_any_purge() {
    let mut log = Log::default();
    let memory = log.say("one");
    let record = log.push(Event::Vectors(memory));
    (record.cites, record.embedding) = (vec![memory], Embedding::new(MODEL, &[[1.0]]).ok());
    let record = record.seq;
    log.end(&[record]);
    assert_eq!(log.view().unembedded(MODEL), [memory]);
}

#[test]
fn a_vector_of_another_width_or_of_no_length_leaves_the_words() {
    let mut log = Log::default();
    let bees = log.say(Episode::user("bees").vector([1.0, 0.0]));
    log.say(Episode::user("kayak").vector([0.0, 0.0]));
    assert_eq!(ask("bees").near(&[1.0, 0.0, 0.0]).of(&log.view()), [bees]);
    assert_eq!(ask("bees").near(&[0.0, 0.0]).of(&log.view()), [bees]);
}

#[test]
fn a_shortlist_finds_nearly_all_of_the_true_nearest_however_the_log_is_split() {
    let mut rng = Rng::with_seed(8);
    let mut around = |centre: &[f32], spread: f32| -> Vec<f32> {
        let vector: Vec<f32> = centre.iter().map(|it| it + spread * (rng.f32() - 0.5)).collect();
        let length = vector.iter().map(|it| it * it).sum::<f32>().sqrt();
        vector.into_iter().map(|it| it / length).collect()
    };
    let topics: Vec<Vec<f32>> = (0..200).map(|_| around(&[0.0; 36], 1.0)).collect();
    let vectors: Vec<_> = (0..15_000).map(|it| around(&topics[it % 200], 0.5)).collect();
    let mut log = Log::default();
    for vector in &vectors {
        log.say(Episode::user("").vector(vector.clone()));
    }
    let (whole, split) = (log.view(), log.reopened(1001));

    let mut found = 0;
    for topic in &topics[..10] {
        let query = around(topic, 0.3);
        let cosine = |vector: &Vec<f32>| vector.iter().zip(&query).map(|(a, b)| a * b).sum::<f32>();
        let mut nearest: Vec<_> = vectors.iter().map(cosine).zip((1..).map(Seq)).collect();
        nearest.select_nth_unstable_by(10, |a, b| b.0.total_cmp(&a.0));
        let ask = Ask { ranking: Ranking::vectors_only(), ..ask("").near(&query) };
        let hits = ask.of(&whole);
        assert_eq!(ask.of(&split), hits);
        found += nearest[..10].iter().filter(|(_, seq)| hits.contains(seq)).count();
    }
    assert!(found >= 95, "{found} of 100");
}
