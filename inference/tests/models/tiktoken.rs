use mnemolog_inference::{Tiktoken, TokenCounter};

#[test]
fn counts_are_those_of_the_whole_text() {
    let pieces = ["bees", " ", "  ", "\n", "it's", "京都", "2026", ".", "/", "Ünï", "🐝", "\t"];
    let mut random = fastrand::Rng::with_seed(2);
    let text: String = (0..12_000).map(|_| pieces[random.usize(..pieces.len())]).collect();
    let whole = tiktoken_rs::o200k_base_singleton().encode_ordinary(&text).len();

    assert_eq!(Tiktoken::default().count(&text), whole);
    assert_eq!(Tiktoken::default().count(""), 0);
}

#[test]
fn each_vocabulary_gives_its_own_count() {
    assert_eq!(Tiktoken::cl100k().count("お誕生日おめでとう"), 9);
    assert_eq!(Tiktoken::o200k().count("お誕生日おめでとう"), 8);
}

#[test]
fn a_special_token_counts_as_text() {
    assert!(Tiktoken::default().count("<|endoftext|>") > 1);
}

#[test]
fn a_mebibyte_of_spaces_is_counted() {
    let tokens = Tiktoken::default().count(&" ".repeat(1 << 20));
    assert!((4096..16_384).contains(&tokens), "{tokens}");
}
