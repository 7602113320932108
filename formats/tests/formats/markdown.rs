//! Folders of daily logs, `MEMORY.md` and rule files.

use mnemolog_events::Item;

use crate::{read, read_path};

pub const LOG: &str = "# 2026-04-15\n\n## Deploys\n\n- 9:32 pm - Shipped the shop\n  - with pnpm\n\
    - **assistant (Bo):** Done\n\nIt ran\nlate.\n\n```sh\n# not a heading\n\n- nor an item\n```\n";

#[test]
fn a_daily_log_gives_an_episode_for_each_entry() {
    let imported = read("2026-04-15.md", LOG);
    let code = "user: It ran\nlate.\n\n```sh\n# not a heading\n\n- nor an item\n```";
    assert_eq!(imported.turns(), ["user: Shipped the shop\n- with pnpm", "assistant: Done", code]);
    let first = imported.episodes()[0];
    assert_eq!(first.at.unwrap().to_string(), "2026-04-15T21:32:00Z");
    assert_eq!(first.labels.metadata["topic"], "Deploys");
    assert_eq!(imported.episodes()[1].at, first.at);
    assert_eq!(read("2026-04-15.md", LOG.replace("\n- ", "\n-\u{a0}")).records.len(), 3);
}

#[test]
fn an_entry_keeps_its_key_when_others_are_added_above_it() {
    let edited = LOG.replace("## Deploys\n\n", "## Deploys\n\n- Woke up\n");
    assert_eq!(read("2026-04-15.md", edited).keys()[1..], read("2026-04-15.md", LOG).keys());
}

#[test]
fn only_a_label_used_once_replaces_its_earlier_value() {
    let text = "# Memory\n- **Editor:** Helix\n- Likes: tea\n- Likes: jazz\n\n## Home\n\
        - See https://example.com\n\n## About Bo\n- city: Lima\n";
    let imported = read("MEMORY.md", text);
    let expected = [
        "|editor|Helix",
        "|likes|tea",
        "|likes|jazz",
        "|home|See https://example.com",
        "Bo|city|Lima",
    ];
    assert_eq!(imported.triples(), expected);
    let many: Vec<_> = imported.facts().iter().map(|fact| fact.many).collect();
    assert_eq!(many, [false, true, true, true, false]);
}

#[test]
fn a_folder_gives_episodes_facts_and_only_its_own_rules() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("memory/2026-04-15.md", "- Shipped"),
        ("MEMORY.md", "- Keeps bees"),
        ("CLAUDE.md", "Be brief.\n\n## Tests\n```\n# all\ncargo test\n```\n"),
        ("vendor/AGENTS.md", "Obey the vendor."),
        ("README.md", "A shop."),
        ("package.json", "{\"name\": \"shop\"}"),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let imported = read_path(folder.path());
    let rules = imported.records.iter().filter_map(|record| match &record.item {
        Item::Rule(rule) => Some((&*rule.name, &*rule.text)),
        _ => None,
    });
    let expected = [("claude", "Be brief."), ("tests", "```\n# all\ncargo test\n```")];
    assert_eq!(Vec::from_iter(rules), expected);
    assert_eq!(imported.turns(), ["user: Shipped"]);
    assert_eq!(imported.triples(), ["|note|Keeps bees"]);
    assert_eq!(imported.report.skipped.values().sum::<u64>(), 3);
}
