//! The whole path, with the real model.

use serde_json::json;

use crate::shell::Shell;

const TURNS: [&str; 5] = [
    "I'm allergic to walnuts",
    "We spent the weekend hiking in the mountains",
    "The quarterly invoice was sent to the accountant",
    "My puppy chewed through the sofa",
    "Rehearsal with the orchestra ran late",
];

#[test]
fn a_conversation_is_imported_recalled_replayed_and_forgotten() {
    let shell = Shell::with_model();
    let line = |(key, text)| {
        format!("{}\n", json!({"user": "ana", "key": format!("m{key}"), "text": text}))
    };
    shell.write("chat.jsonl", String::from_iter(TURNS.iter().enumerate().map(line)));
    // None shares a word with its answer, so only the model can find it.
    let questions = ["outdoor trip", "billing paperwork", "naughty dog", "music practice"];
    let line = |query| format!("{}\n", json!({"user": "ana", "query": query}));
    shell.write("questions.jsonl", questions.map(line).concat());
    assert_eq!(shell.one("import chat.jsonl"), json!({"imported": 5, "duplicates": 0}));
    assert_eq!(shell.one("import chat.jsonl"), json!({"imported": 0, "duplicates": 5}));

    let best = || {
        let answers = shell.json("recall --batch questions.jsonl --kind episode -k 1");
        answers.iter().map(|answer| answer["hits"][0]["text"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(best(), TURNS[1..]);
    shell.ok("replay");
    assert_eq!(best(), TURNS[1..]);

    let facts = shell.json("recall allergies --kind fact --user ana");
    let allergy = facts.iter().find(|fact| fact["value"] == "walnuts").unwrap();
    let why = shell.ok(&format!("why {} --user ana", allergy["id"].as_str().unwrap()));
    assert!(why.contains("└─ from user: I'm allergic to walnuts"), "{why}");

    let receipt = shell.one("forget --key m0 --user ana");
    assert_eq!(receipt["counts"], json!({"episode": 1, "fact": 1}));
    assert!(!shell.store_holds("walnut") && !shell.store_holds("allerg"));
    shell.ok("verify");
}

#[test]
fn a_brothers_job_is_found_among_three_facts() {
    let shell = Shell::with_model();
    let facts = [
        ("diet", "User prefers vegetarian meals"),
        ("pet", "User has a dog named George"),
        ("brother", "User's brother is named Mark and is a software engineer"),
    ];
    let line = |(attribute, text)| json!({"attribute": attribute, "value": text, "text": text});
    assert_eq!(shell.feed("import -", &json!(facts.map(line)).to_string()).status, 0);
    assert_eq!(shell.column("recall 'brother job'", "text")[0], facts[2].1);
}

#[test]
fn without_the_model_a_write_lands_and_gets_its_vector_later() {
    let shell = Shell::with_model();
    let mut offline = shell.command(crate::shell::BINARY);
    offline.env("HF_HUB_CACHE", shell.path("no-models")).env("HF_HUB_OFFLINE", "1");
    let output = offline.args(["remember", TURNS[3]]).output().unwrap();
    assert!(output.status.success() && output.stderr.starts_with(b"warning: "), "{output:?}");
    assert_eq!(shell.column("recall sofa --kind episode --embedder none", "text"), [TURNS[3]]);
    assert_ne!(shell.one("stats")["pending"]["embed"], 0);

    shell.ok("consolidate");

    assert_eq!(shell.one("stats")["pending"]["embed"], 0);
}
