use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use mnemolog::models::{Embedder, ModelError};
use mnemolog::{Episode, ErrorKind, Query, Store};

use crate::world::{World, eventually, minilm, quiet, recalled};

/// The real model under another name, with a switch that takes it away.
struct Flaky {
    name: &'static str,
    down: AtomicBool,
    texts: AtomicUsize,
}

impl Flaky {
    fn new(name: &'static str, down: bool) -> Arc<Self> {
        Arc::new(Self { name, down: down.into(), texts: 0.into() })
    }
}

impl Embedder for Flaky {
    fn name(&self) -> &str {
        self.name
    }

    fn dimensions(&self) -> usize {
        384
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        if self.down.load(Ordering::SeqCst) {
            return Err(ModelError::transient("the hub is unreachable"));
        }
        self.texts.fetch_add(texts.len(), Ordering::SeqCst);
        minilm().embed(texts)
    }
}

const TURNS: [&str; 2] = ["The puppy chewed the sofa", "Quarterly taxes are due"];

#[test]
fn the_model_finds_a_memory_that_shares_no_word_with_the_query() {
    let world = World::with(quiet().embedder(minilm()));
    let ana = world.user("ana");
    ana.remember_all(TURNS).unwrap();

    assert_eq!(recalled(&ana, "dog")[0], TURNS[0]);
    assert_eq!(recalled(&ana, "income filing deadline")[0], TURNS[1]);
    assert!(recalled(&world.open(quiet()).user("ana").unwrap(), "dog").is_empty());
}

#[test]
fn without_its_model_a_write_lands_and_the_thread_fills_in_the_vectors() {
    let model = Flaky::new("flaky", true);
    let world = World::with(Store::builder().embedder(Arc::clone(&model)));
    let ana = world.user("ana");
    ana.remember_all(TURNS).unwrap();

    assert_eq!(recalled(&ana, "puppy")[0], TURNS[0]);
    assert!(world.warnings().contains("the hub is unreachable"));
    assert_eq!(ana.stats().unwrap().pending.embed, 2);
    assert_eq!(world.open(quiet()).stats().unwrap().last_failure.unwrap().job, "embed");

    model.down.store(false, Ordering::SeqCst);
    eventually(|| ana.stats().unwrap().pending.embed == 0);
    assert_eq!(recalled(&ana, "dog")[0], TURNS[0]);
}

#[test]
fn another_model_is_refused_by_name_until_the_store_is_switched() {
    let world = World::with(quiet().embedder(minilm()));
    world.user("ana").remember_all(TURNS).unwrap();
    let other = Flaky::new("other-model", false);

    let refused = quiet().embedder(Arc::clone(&other)).open(world.path()).unwrap_err().to_string();
    assert!(refused.contains("all-MiniLM-L6-v2") && refused.contains("other-model"));

    let ana = world.open(quiet().switch_embedder(other)).user("ana").unwrap();
    assert_eq!(recalled(&ana, "puppy")[0], TURNS[0]);
    assert!(recalled(&ana, "dog").is_empty(), "two models' vectors were compared");
    ana.upkeep().unwrap();
    assert_eq!(recalled(&ana, "dog")[0], TURNS[0]);

    // The handle that still has the old model drops no write.
    world.user("ana").remember("A kitten moved in").unwrap();
    assert!(world.warnings().contains("other-model"));
    ana.upkeep().unwrap();
    assert_eq!(recalled(&ana, "cat")[0], "A kitten moved in");
}

#[test]
fn a_repeated_key_is_not_embedded_again() {
    let model = Flaky::new("counted", false);
    let world = World::with(quiet().embedder(Arc::clone(&model)));
    for _ in 0..3 {
        world.user("ana").remember(Episode::user(TURNS[0]).key("k")).unwrap();
    }
    assert_eq!(model.texts.load(Ordering::SeqCst), 1);
}

#[test]
fn a_callers_vectors_are_searched_and_must_keep_their_width() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember(Episode::user("east").vector([1.0, 0.0])).unwrap();
    ana.remember(Episode::user("north").vector([0.0, 2.0])).unwrap();
    ana.remember("no vector").unwrap();

    assert_eq!(recalled(&ana, Query::new("").vector([0.1, 0.9]))[0], "north");
    assert_eq!(recalled(&ana, "vector"), ["no vector"]);
    let too_wide = ana.remember(Episode::user("up").vector([0.0, 0.0, 1.0]));
    assert_eq!(too_wide.unwrap_err().kind(), ErrorKind::Invalid);
    let too_narrow = ana.recall(Query::new("up").vector([1.0]));
    assert_eq!(too_narrow.unwrap_err().kind(), ErrorKind::Invalid);
}

/// The built-in model, with a count of the calls that run its transformer.
#[derive(Default)]
struct Watched(AtomicUsize);

impl Embedder for Watched {
    fn name(&self) -> &str {
        "all-MiniLM-L6-v2"
    }

    fn dimensions(&self) -> usize {
        384
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        self.0.fetch_add(1, Ordering::SeqCst);
        minilm().embed(texts)
    }

    fn approximate(&self, texts: &[&str]) -> Option<Result<Vec<Vec<f32>>, ModelError>> {
        minilm().approximate(texts)
    }

    fn approximate_query(&self, text: &str) -> Option<Result<Vec<f32>, ModelError>> {
        minilm().approximate_query(text)
    }
}

#[test]
fn by_default_no_call_runs_the_transformer_and_a_write_is_found_by_meaning_at_once() {
    let model = Arc::new(Watched::default());
    let world = World::with(quiet().embedder(Arc::clone(&model)));
    let ana = world.user("ana");

    ana.remember_all(TURNS).unwrap();
    assert_eq!(recalled(&ana, "dog")[0], TURNS[0]);
    ana.remember("I live in Oslo").unwrap();
    ana.upkeep().unwrap();

    assert!(ana.fact("city").unwrap().is_some() && ana.stats().unwrap().pending.is_empty());
    assert_eq!(model.0.load(Ordering::SeqCst), 0);
}

#[test]
fn the_tables_vectors_and_the_transformers_find_each_other_in_one_store() {
    let model = Arc::new(Watched::default());
    let world = World::with(quiet().embedder(Arc::clone(&model)).approximate_vectors(false));
    let by_transformer = world.user("ana");
    let by_table = world.open(quiet().embedder(minilm())).user("ana").unwrap();

    by_transformer.remember(TURNS[0]).unwrap();
    by_table.remember(TURNS[1]).unwrap();

    assert_eq!(model.0.load(Ordering::SeqCst), 1);
    for ana in [by_table, by_transformer] {
        assert_eq!(recalled(&ana, "dog")[0], TURNS[0]);
        assert_eq!(recalled(&ana, "income filing deadline")[0], TURNS[1]);
        assert_eq!(ana.stats().unwrap().pending.embed, 0);
    }
    assert_eq!(model.0.load(Ordering::SeqCst), 3);
}
