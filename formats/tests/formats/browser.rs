//! The page in a real browser: `chromium`, or the one that `MNEMOLOG_TEST_BROWSER` names.

use std::process::Command;

use mnemolog_events::{Episode, Event, Id, Memory, Seq, Timestamp};
use mnemolog_formats::export::Page;
use serde_json::{Value, json};

use crate::exports::{MARKUP, memories};

#[test]
#[ignore = "needs Chromium"]
fn a_page_of_50_000_memories_is_searched_and_shows_markup_as_text() {
    let at = Timestamp::UNIX_EPOCH;
    let mut page = Page::begin(Vec::new(), "<b>ana</b>", at).unwrap();
    let mut memories = memories();
    memories[2].sources = vec![memories[0].id];
    memories.iter().for_each(|memory| page.add(memory).unwrap());
    for seq in memories.len() as u32 + 1..=50_000 {
        let episode = Event::Episode(Episode::user(format!("Hive h{seq}x is calm")));
        page.add(&Memory::from_event(Id::new(7, Seq(seq)), at, episode).unwrap()).unwrap();
    }
    let receipt = json!({"id": "r1", "at": at, "counts": {"episode": 2}, "purged": true});
    let mut html = page.finish(&[receipt]).unwrap();
    html.extend(concat!("<script>", include_str!("visit.js"), "</script>").bytes());

    let seen = visit(&html);

    assert_eq!(seen["rows"], 100);
    assert_eq!(seen["rowsAfterMore"], 200);
    assert_eq!(seen["found"], json!(["Hive h31337x is calm"]));
    assert_eq!(seen["sources"], json!([MARKUP]));
    assert!(seen["graph"].as_array().unwrap().contains(&"Lima".into()));
    assert_eq!(seen["erasures"], json!(["Erased 2 episodes"]));
    assert_eq!(seen["injected"], 0);
}

/// Loads the page, whose last script replaces it with what it saw.
fn visit(html: &[u8]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("page.html");
    std::fs::write(&file, html).unwrap();
    let mut browser =
        Command::new(std::env::var("MNEMOLOG_TEST_BROWSER").unwrap_or("chromium".into()));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&file.metadata().unwrap()) == 0 {
        // Chromium does not start as root with its sandbox on.
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let dom = String::from_utf8(browser.arg(&file).output().unwrap().stdout).unwrap();
    let seen = dom.split_once("<body>").unwrap().1.split_once("</body>").unwrap().0;
    serde_json::from_str(seen).expect("the page's script failed")
}
