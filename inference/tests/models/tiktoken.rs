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

/// Some of each thing that the vocabularies' regular expressions tell apart.
const FRAGMENTS: [&str; 48] = [
    "a",
    "bees",
    "Z",
    "HTTP",
    "É",
    "ß",
    "ǅ",
    "ʰ",
    "京",
    "ก",
    "\u{301}",
    "\u{93e}",
    "7",
    "2026",
    "٣",
    "Ⅷ",
    "½",
    " ",
    " ",
    "  ",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\u{b}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{1c}",
    "\u{200b}",
    "\0",
    "'",
    "'s",
    "'S",
    "'ſ",
    "'t",
    "'Re",
    "'vE",
    "'m",
    "'LL",
    "'l",
    "'d",
    "/",
    ".",
    "--",
    "’",
    "🐝",
    "<|endoftext|>",
];

fn assert_counts_as_tiktoken(text: &str) {
    let (o200k, cl100k) =
        (tiktoken_rs::o200k_base_singleton(), tiktoken_rs::cl100k_base_singleton());
    assert_eq!(Tiktoken::o200k().count(text), o200k.count_ordinary(text), "o200k: {text:?}");
    assert_eq!(Tiktoken::cl100k().count(text), cl100k.count_ordinary(text), "cl100k: {text:?}");
}

#[test]
fn any_text_counts_as_in_tiktoken() {
    let mut random = fastrand::Rng::with_seed(3);
    let token = |rank| tiktoken_rs::o200k_base_singleton().decode(&[rank]).unwrap_or_default();
    for _ in 0..10_000 {
        let parts = (0..random.usize(..12)).map(|_| match random.u8(..10) {
            0 => random.char(..'\u{3400}').to_string(),
            1 => random.char(..).to_string(),
            2 | 3 => token(random.u32(..200_000)),
            _ => FRAGMENTS[random.usize(..FRAGMENTS.len())].to_owned(),
        });
        assert_counts_as_tiktoken(&parts.collect::<String>());
    }
}

#[test]
fn a_long_run_counts_as_in_tiktoken() {
    let mut random = fastrand::Rng::with_seed(4);
    for fragment in FRAGMENTS {
        assert_counts_as_tiktoken(&(fragment.repeat(random.usize(200..400)) + "x"));
    }
    assert_counts_as_tiktoken(&(0..10_000).map(|_| random.lowercase()).collect::<String>());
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
