//! What recall adds to the index's search: options, shared spaces, reranking and batches.

use mnemolog::models::{CrossEncoder, ModelError, Reranker};
use mnemolog::{Episode, ErrorKind, Fact, Kind, Query, Ranking, Signal};

use crate::world::{World, minilm, quiet, recalled};

#[test]
fn brother_job_finds_the_fact_about_the_brother() {
    let world = World::with(quiet().embedder(minilm()));
    let ana = world.user("ana");
    let brother = "User's brother is named Mark and is a software engineer";
    for (attribute, text) in [
        ("diet", "User prefers vegetarian meals"),
        ("sibling", brother),
        ("pet", "User has a dog named George"),
    ] {
        ana.set_fact(Fact::new(attribute, "see text").text(text)).unwrap();
    }
    assert_eq!(recalled(&ana, "brother job")[0], brother);
}

#[test]
fn under_a_floor_a_question_about_nothing_stored_finds_nothing() {
    let world = World::with(quiet().embedder(minilm()));
    let ana = world.user("ana");
    ana.remember_all(["I keep bees on the roof", "We use pnpm here"].map(Episode::user)).unwrap();
    let foreign = Query::new("What is the capital of Peru?");

    assert_eq!(recalled(&ana, foreign.clone()).len(), 2);
    assert!(recalled(&ana, foreign.floor(0.3).ranking(Ranking::balanced())).is_empty());
    assert_eq!(recalled(&ana, Query::new("beekeeping").floor(0.3)), ["I keep bees on the roof"]);
}

#[test]
fn an_explanation_adds_up_to_the_score_and_is_given_only_on_request() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember(Episode::user("I keep bees").importance(10)).unwrap();
    assert_eq!(ana.recall("bees").unwrap()[0].explanation, None);

    let query = Query::new("bees").ranking(Ranking::balanced()).explain();
    let hit = ana.recall(query).unwrap().remove(0);
    let explanation = hit.explanation.unwrap();
    assert!((explanation.shares().map(|(_, share)| share).sum::<f32>() - hit.score).abs() < 1e-5);
    assert_eq!(explanation.share(Signal::Importance), 1.0);
    assert_eq!(explanation.share(Signal::Recency), 1.0);
}

#[test]
fn by_vectors_alone_the_score_is_the_cosine() {
    let world = World::new();
    let ana = world.user("ana");
    ana.remember(Episode::user("bees").vector([0.0, 1.0])).unwrap();
    ana.remember(Episode::user("kayak").vector([3.0, 4.0])).unwrap();
    let query = Query::new("bees").vector([1.0, 0.0]).ranking(Ranking::vectors_only()).exact();

    let hits = ana.recall(query).unwrap();
    assert_eq!(hits[0].memory.text, "kayak");
    assert!((hits[0].score - 0.6).abs() < 0.01 && hits[1].score.abs() < 0.01);
}

#[test]
fn a_weight_or_floor_out_of_range_is_refused_by_name() {
    let world = World::new();
    let weighted = |weight| Query::new("x").ranking(Ranking::default().recency(weight));
    for (query, cause) in [
        (weighted(-1.0), "recency"),
        (weighted(f32::NAN), "recency"),
        (Query::new("x").floor(1.5), "floor"),
        (Query::new("x").shared(""), "shared space"),
    ] {
        let error = world.user("ana").recall(query).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_shared_space_is_searched_only_when_named_and_ranks_by_its_merit() {
    let world = World::new();
    let (ana, team) = (world.user("ana"), world.user("team"));
    ana.remember("My release party is on Friday").unwrap();
    team.remember("A release needs a signed tag").unwrap();
    let spaces = |query: Query| -> Vec<Option<String>> {
        ana.recall(query).unwrap().into_iter().map(|hit| hit.shared).collect()
    };
    let with_team =
        |text| Query::new(text).shared("team").shared("team").shared("ana").shared("bo");

    assert_eq!(spaces("release tag".into()), [None]);
    assert_eq!(spaces(with_team("release tag")), [Some("team".into()), None]);
    assert_eq!(spaces(with_team("release party")), [None, Some("team".into())]);
    assert_eq!(spaces(with_team("release tag").limit(1)), [Some("team".into())]);
    assert_eq!(spaces(with_team("release tag").kind(Kind::Rule)), []);
}

#[test]
fn a_batch_answers_each_user_in_order() {
    let world = World::new();
    for user in ["ana", "bo"] {
        world.user(user).remember(format!("{user} keeps bees")).unwrap();
    }
    let users = ["bo", "ana", "nobody", "ana", "bo"];
    let answers = world.store.recall_all(users.map(|user| (user, Query::new("bees")))).unwrap();

    let alone = users.map(|user| world.user(user).recall("bees").unwrap());
    assert_eq!(answers, alone);
    assert_eq!(answers[4][0].memory.text, "bo keeps bees");
}

struct Faulty;

impl Reranker for Faulty {
    fn score(&self, _: &str, texts: &[&str]) -> Result<Vec<f32>, ModelError> {
        Ok(vec![f32::NAN; texts.len()])
    }
}

#[test]
fn a_faulty_reranker_leaves_the_hits_and_a_warning() {
    let world = World::with(quiet().reranker(Faulty));
    let ana = world.user("ana");
    ana.remember_all(["bees", "bees and wasps"].map(Episode::user)).unwrap();

    assert_eq!(recalled(&ana, "bees"), ["bees", "bees and wasps"]);
    assert!(world.warnings().contains("not reranked"));
}

#[test]
#[ignore = "needs scripts/with-models"]
fn a_real_cross_encoder_lifts_the_answer_over_a_text_that_only_shares_words() {
    let folder = std::env::var("MNEMOLOG_TEST_RERANKER").unwrap();
    let world = World::with(quiet().reranker(CrossEncoder::from_folder(folder).unwrap()));
    let ana = world.user("ana");
    let answer = "Berlin has 3.5 million inhabitants";
    ana.remember_all([answer, "The 2 Berlin museums"].map(Episode::user)).unwrap();
    let query = Query::new("How many people live in Berlin?").limit(1);

    let unranked = query.clone().ranking(Ranking::default().weight(Signal::Reranker, 0.0));
    assert_ne!(recalled(&ana, unranked), [answer]);
    assert_eq!(recalled(&ana, query), [answer]);
}
