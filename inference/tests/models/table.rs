use mnemolog_inference::{Embedder, LocalEmbedder};

use crate::dot;

/// A question, and the memory that answers it in other words.
const PAIRS: [(&str, &str); 8] = [
    ("what pet do I own?", "Our puppy chewed through another leash this morning"),
    ("which foods make me ill?", "I'm allergic to walnuts and shellfish"),
    ("what instrument am I learning?", "My violin teacher says my bowing has improved"),
    ("where do we keep our data?", "We moved the tables from MySQL to Postgres"),
    ("what car do I drive?", "The old Toyota needs new brakes and tyres"),
    ("any travel plans?", "We booked flights and a hotel in Lisbon for the holidays"),
    ("how are my finances?", "I paid off the loan and opened a savings account"),
    ("which sport do I play?", "Our football team won the match on Saturday"),
];

fn approximate(texts: &[&str]) -> Vec<Vec<f32>> {
    LocalEmbedder::minilm().approximate(texts).unwrap().unwrap()
}

fn nearest(query: &[f32], stored: &[Vec<f32>]) -> usize {
    let cosine = |place: &usize| dot(query, &stored[*place]);
    (0..stored.len()).max_by(|a, b| cosine(a).total_cmp(&cosine(b))).unwrap()
}

#[test]
fn a_query_finds_its_answer_among_vectors_of_either_kind() {
    let (embedder, memories) = (LocalEmbedder::minilm(), PAIRS.map(|pair| pair.1));
    for stored in [approximate(&memories), embedder.embed(&memories).unwrap()] {
        for (place, (query, _)) in PAIRS.iter().enumerate() {
            let vector = embedder.approximate_query(query).unwrap().unwrap();
            assert_eq!(nearest(&vector, &stored), place, "{query}");
        }
    }
}

#[test]
fn vectors_are_near_those_of_the_transformer() {
    let texts = PAIRS.map(|pair| pair.1);
    let exact = LocalEmbedder::minilm().embed(&texts).unwrap();
    for ((quick, exact), text) in approximate(&texts).iter().zip(&exact).zip(texts) {
        assert!(dot(quick, exact) > 0.6, "{text}: {}", dot(quick, exact));
    }
}

#[test]
fn vectors_match_those_of_the_fitting_script() {
    // The first four values, from the table's bytes by numpy. Stored vectors depend on them.
    let vector = &approximate(&[PAIRS[0].1])[0];
    let expected = [-0.03375, 0.00408, 0.05881, 0.0577];
    assert!(vector.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{:?}", &vector[..4]);
}

#[test]
fn a_repeated_word_does_not_drown_out_the_rest() {
    let vectors = approximate(&[&format!("violin{}", " the".repeat(300)), "violin"]);
    assert!(dot(&vectors[0], &vectors[1]) > 0.7);
}

#[test]
fn the_opening_of_a_text_counts_most() {
    let vectors =
        approximate(&[&format!("violin{} tractor", " the".repeat(50)), "violin", "tractor"]);
    assert!(dot(&vectors[0], &vectors[1]) > 1.5 * dot(&vectors[0], &vectors[2]));
}

#[test]
fn any_text_gets_a_unit_vector() {
    let (run, padded) = ("x".repeat(1 << 20), " ".repeat(1 << 20) + "bees");
    let (marks, pieces) = ("\u{301}".repeat(1 << 16), ("zq".repeat(50) + " ").repeat(500));
    let texts = [&padded, "bees", "", "\0\u{200b}", "[SEP]", "🐝", "...", &run, &marks, &pieces];

    let vectors = approximate(&texts);

    assert!(vectors.iter().all(|it| it.len() == 384 && (dot(it, it) - 1.0).abs() < 1e-4));
    assert_eq!(vectors[0], vectors[1]);
}

#[test]
fn unknown_words_match_only_themselves() {
    let texts = ["", "🐝", "🎻", "蜂蜜", "ሰላም", "ውሃ", "bees make honey"];
    let vectors = approximate(&texts);
    for (a, first) in vectors.iter().enumerate() {
        for (b, second) in vectors[..a].iter().enumerate() {
            assert!(dot(first, second).abs() < 0.2, "{} and {}", texts[a], texts[b]);
        }
    }
    assert_eq!(nearest(&approximate(&["蜜"])[0], &vectors), 3);
}
