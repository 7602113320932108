//! `fact`, `consolidate` and `policy`.

use crate::shell::Shell;

#[test]
fn facts_have_a_history_whatever_their_order_of_arrival() {
    let shell = Shell::new();
    let lima = shell.one("fact set city Lima --at 2026-06-01");
    let oslo = shell.one("fact set city Oslo --at 2026-01-01");
    assert_eq!((&oslo["status"], &oslo["superseded_by"]), (&"superseded".into(), &lima["id"]));
    assert_eq!(oslo["valid_until"], "2026-06-01T00:00:00Z");
    assert_eq!(shell.column("fact list", "value"), ["Lima"]);
    assert_eq!(shell.column("fact list --as-of 2026-03-01", "status"), ["current"]);

    let id = |fact: &serde_json::Value| fact["id"].as_str().unwrap().to_owned();
    shell.fails(&format!("fact set city Pune --if-current {}", id(&oslo)), 1);
    shell.ok(&format!("fact retract {}", id(&lima)));
    assert_eq!(shell.column("fact list", "value"), ["Oslo"]);

    let planted = shell.one("fact set city Pune --trust tool");
    assert_eq!(shell.one("fact disputes")["against"][0]["id"], oslo["id"]);
    shell.ok(&format!("fact settle {}", id(&planted)));
    assert_eq!(shell.column("fact list", "value"), ["Pune"]);
}

#[test]
fn the_policy_is_kept_and_can_hold_consolidation_back() {
    let shell = Shell::new();
    shell.ok("policy --automatic false");
    assert!(shell.fails("policy --agreeing-runs 3", 2).contains("over half"));
    shell.ok("remember 'I live in Oslo'");
    assert!(shell.json("fact list").is_empty());
    assert_eq!(shell.one("consolidate")["facts"], 1);
}

#[test]
fn the_built_in_rules_pass_their_cases() {
    let shell = Shell::new();
    shell.write("cases.jsonl", include_str!("../../../compactor/cases/tuning.jsonl"));
    shell.ok("fact eval cases.jsonl --min-pass 0.9");
}

#[test]
fn a_change_earns_nothing_unless_the_old_fact_was_learned() {
    let shell = Shell::new();
    let case = r#"{"case": "unread", "class": "update", "turns": [{"text": "J'habite à Oslo"}, {"text": "Plus maintenant"}], "not_current": ["Oslo"]}"#;
    shell.write("cases.jsonl", case);
    assert_eq!(shell.json("fact eval cases.jsonl")[0]["failed"][0], "unread");
    shell.fails("fact eval cases.jsonl --min-pass 1", 1);
}
