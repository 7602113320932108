//! What is found by which words.

use mnemolog_events::{Episode, Event};
use mnemolog_index::{approximate_texts, embedding_texts};

use crate::log::{Log, ask};

fn finds(query: &str, text: &str) -> bool {
    let mut log = Log::default();
    let wanted = log.say(text);
    log.say("something else entirely");
    ask(query).of(&log.reopened(5)) == [wanted]
}

#[test]
fn a_word_is_found_however_it_is_inflected_accented_or_joined() {
    for (query, text) in [
        ("runs", "She was RUNNING"),
        ("cafe", "at the Café"),
        ("café", "at the cafe\u{301}"),
        ("strasse lodz", "Straße"),
        ("Ana", "Ana’s kayak"),
        ("case", "call snake_case()"),
        ("user id", "getUserId"),
        ("snake_case", "snakeCase"),
        ("github", "on GitHub"),
        ("abc123", "ＡＢＣ１２３"),
        ("京都", "来週京都へ行きます"),
        ("猫", "我有一只猫。"),
        ("rust", "我喜欢Rust语言"),
        ("서울", "서울에서 살아요"),
        ("กาแฟ", "ฉันชอบกาแฟมาก"),
        ("москва", "Город МОСКВА"),
        ("दिल्ली", "मैं दिल्ली में हूँ"),
        ("c++", "I write C++."),
        ("🐝", "bees🐝!"),
    ] {
        assert!(finds(query, text), "{query} in {text}");
    }
}

#[test]
fn other_words_are_not_found() {
    for (query, text) in [("the", "the bees"), ("bee", "beer"), ("c#", "C++"), ("", "bees")] {
        assert!(!finds(query, text), "{query} in {text}");
    }
}

#[test]
fn a_rare_word_counts_for_more_than_a_common_one() {
    let mut log = Log::default();
    let rare = log.say("walnut cake");
    for _ in 0..5 {
        log.say("lemon cake");
    }
    assert_eq!(ask("lemon walnut").of(&log.view())[0], rare);
}

#[test]
fn a_long_text_is_embedded_in_even_chunks_that_leave_nothing_out() {
    let chunks = |episode| embedding_texts(&Event::Episode(episode));
    let text = (0..250).map(|word| format!("w{word}")).collect::<Vec<_>>().join(" ");
    let long = chunks(Episode::user(&text));

    assert_eq!(long.iter().map(|it| it.split(' ').count()).collect::<Vec<_>>(), [84, 84, 82]);
    assert_eq!(long.join(" "), text);
    assert_eq!(chunks(Episode::user("京都".repeat(200))).len(), 2);
    assert_eq!(chunks(Episode::user("x".repeat(1 << 20))).len(), 64);
    assert_eq!(chunks(Episode::user("hi").speaker("Ana")), ["Ana: hi"]);
    assert_eq!(approximate_texts(&Event::Episode(Episode::user("hi").speaker("Ana"))), ["hi Ana"]);
    assert!(embedding_texts(&Event::Purged).is_empty());
}
