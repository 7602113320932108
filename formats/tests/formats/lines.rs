//! Our own JSON Lines.

use std::io::Write;

use mnemolog_events::Role;
use mnemolog_formats::{Input, Options};

use crate::{read, read_with, refusal};

const GOOD: &str = "{\"text\": \"one\"}\n";

#[test]
fn a_line_gives_every_field_of_an_episode() {
    let line = r#"{"user": "ana", "key": "m17", "session": "monday", "at": "2026-04-15T09:32:00Z",
        "role": "assistant", "speaker": "Bo", "text": " pnpm ", "metadata": {"repo": "shop"},
        "scope": "web", "importance": 7, "vector": [1, 0.5], "mood": "calm"}
        {"task": "deploy", "actions": ["build", "push"], "outcome": "success"}"#;
    let imported = read("-", line);
    let [episode, run] = imported.episodes()[..] else { panic!("not two episodes") };
    let expected = mnemolog_events::Episode::new(Role::Assistant, " pnpm ")
        .key("m17")
        .session("monday")
        .at("2026-04-15T09:32:00Z".parse().unwrap())
        .speaker("Bo")
        .metadata("repo", "shop")
        .scope("web")
        .importance(7)
        .vector([1.0, 0.5]);
    assert_eq!(*episode, expected);
    assert_eq!(imported.records[0].user.as_deref(), Some("ana"));
    assert_eq!(run.shown_text(), "Task: deploy\nActions: build; push\nOutcome: success");
    assert_eq!(imported.skipped("\"mood\""), 1);
}

#[test]
fn a_bad_line_is_named_by_its_number_and_never_quoted() {
    let cases = [
        (r#"{"text": "secret"#, "not valid|cut off"),
        (r#"{"text": "secret""#, "never closed"),
        (r#"{"text": secret}"#, "not valid"),
        ("secret", "not a JSON object"),
        ("[1, 2]", "not a JSON object"),
        (r#"{"session": "secret"}"#, "neither"),
        (r#"{"text": 7}"#, "not text"),
        (r#"{"text": " "}"#, "neither"),
        (r#"{"text": "a", "at": "secret"}"#, "\"at\" is not a time"),
        (r#"{"text": "a", "role": "secret"}"#, "role must be"),
        (r#"{"text": "a", "metadata": "secret"}"#, "not an object"),
        (r#"{"text": "a", "importance": 11}"#, "1 to 10"),
        (r#"{"text": "a", "user": ""}"#, "user id is empty"),
        (r#"{"text": "a", "vector": [1e60]}"#, "not finite"),
        (r#"{"text": "a", "Text": "secret"}"#, "twice"),
        (r#"{"id": "secret", "kind": "secret", "recorded": "secret"}"#, "exported memory"),
    ];
    for (line, causes) in cases {
        let message = refusal("chat.jsonl", format!("{GOOD}\n{line}\n{GOOD}"));
        assert!(message.starts_with("chat.jsonl line 3: "), "{line}: {message}");
        assert!(causes.split('|').any(|cause| message.contains(cause)), "{line}: {message}");
        assert!(!message.contains("secret"), "{line}: {message}");
    }
}

#[test]
fn an_indented_file_is_faulted_at_the_line_of_the_fault() {
    let message = refusal("a.json", "[\n {\n  \"text\": \"a\",\n  \"role\" \"user\"\n }\n]");
    assert!(message.starts_with("a.json line 4: "), "{message}");
    assert!(refusal("a.json", format!("[{GOOD}")).contains("cut off"));
}

#[test]
fn records_that_would_exhaust_memory_are_refused() {
    let wide = format!("{{\"text\": \"a\", \"inputs\": [{}0]}}", "[],".repeat(1_000_001));
    assert!(refusal("-", wide).contains("limit"));
    let deep = format!("{{\"text\": \"a\", \"inputs\": {}{}}}", "[".repeat(9999), "]".repeat(9999));
    assert!(refusal("-", deep).contains("limit"));
}

#[test]
fn repeated_lines_keep_apart_and_keep_their_keys_as_the_file_grows() {
    let dated = "{\"text\": \"ok\", \"at\": \"2026-01-01\"}\n";
    let keys = read("a", [dated, dated, GOOD, GOOD].concat()).keys();
    assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), 4);
    assert_eq!(read("b", [dated, "\n", dated, GOOD, GOOD, GOOD].concat()).keys()[..4], keys);
    assert_eq!(read("c", [GOOD, dated, dated].concat()).keys()[1..], keys[..2]);
}

#[test]
fn the_same_line_in_another_scope_is_another_memory() {
    let options = Options { scope: Some("shop".into()), ..Options::default() };
    let scoped = read_with(&Input::bytes("-", GOOD), &options).unwrap();
    assert_eq!(scoped.episodes()[0].labels.scope.as_deref(), Some("shop"));
    assert_ne!(scoped.keys(), read("-", GOOD).keys());
}

#[test]
fn both_readings_see_the_same_records_of_a_stream_or_a_growing_file() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(GOOD.as_bytes()).unwrap();
    let inputs = [Input::path(file.path()).unwrap(), Input::stream("-", GOOD.as_bytes()).unwrap()];
    for input in inputs.iter().chain(&inputs) {
        assert_eq!(read_with(input, &Options::default()).unwrap().turns(), ["user: one"]);
        file.write_all(b"{\"text\": \"half a li").unwrap();
    }
}

#[test]
fn half_an_emoji_does_not_stop_an_import() {
    let imported = read("-", r#"{"text": "\ud83d\ude00 \\ud83d cut \ud83d"}"#);
    assert_eq!(imported.episodes()[0].text, "😀 \\ud83d cut \u{fffd}");
}

#[test]
fn damaged_files_are_refused_or_read_and_never_panic() {
    let samples = [
        crate::products::chatgpt("c1").to_string(),
        crate::products::TRANSCRIPT.into(),
        crate::saved::TABLE.replace("2026-04-15T09:32:00Z", "15 Apr 2026 9:32 pm +01:00"),
        crate::markdown::LOG.into(),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..600 {
        let mut bytes = random.choice(&samples).unwrap().clone().into_bytes();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..bytes.len());
            let pieces = ["\"", "\\", "é", "\n", "{", "]", ":", "0", "**", "", "```", "\r", "<a"];
            let end = (place + random.usize(..3)).min(bytes.len());
            bytes.splice(place..end, random.choice(pieces).unwrap().bytes());
        }
        mnemolog_formats::fuzz(&bytes);
    }
}

#[test]
fn an_error_keeps_what_caused_it_as_its_source() {
    fn has_source<E: std::error::Error + 'static>(
        error: &(dyn std::error::Error + 'static),
    ) -> bool {
        std::iter::successors(error.source(), |&it| it.source()).any(|it| it.is::<E>())
    }
    let read = |bytes: &[u8]| {
        Input::bytes("file", bytes)
            .read(&Options::default(), &mut |_| Err(std::fmt::Error.into()))
            .unwrap_err()
    };
    let folder = tempfile::tempdir().unwrap();
    let missing = Input::path(&folder.path().join("missing")).err().unwrap();
    assert!(has_source::<std::io::Error>(&missing));
    assert!(has_source::<std::fmt::Error>(&read(GOOD.as_bytes())));
    assert!(has_source::<zip::result::ZipError>(&read(b"PK\x03\x04")));
}
