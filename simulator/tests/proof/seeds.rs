//! The simulator's quick set.

use mnemolog_simulator::{Script, Tally};

#[test]
fn the_store_agrees_with_the_model_whatever_fails() {
    let mut total = Tally::default();
    for seed in 0..80 {
        match Script::from_seed(seed).run() {
            Ok(tally) => total.merge(&tally),
            Err(failure) => panic!("{failure}\nto see it in fewer steps: simulate {seed}"),
        }
    }
    let covered = [
        "batch",
        "fact",
        "note",
        "rule",
        "proposal",
        "approve",
        "reminder",
        "deliveries",
        "jobs of a worker",
        "catch up",
        "crashes in the background",
        "prompts searched for a secret",
        "searches for a redacted secret",
        "forget topic",
        "forget part of a topic",
        "erased episodes imported again",
        "previews compared",
        "forget id",
        "forget key",
        "forget session",
        "forget matching",
        "forget user",
        "forget, purge later",
        "replay",
        "restore",
        "refusals",
        "derived memories seen",
        "uncited quotations seen",
        "searches for a purged word",
        "crashes within a call",
        "calls failed by a sync",
        "calls failed by a full disk",
        "stores with relaxed processes",
        "stores on Windows",
    ];
    for what in covered {
        assert!(total.get(what) >= 5, "too little of {what:?}:\n{total}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..4 {
        assert_eq!(Script::from_seed(seed).run().unwrap(), Script::from_seed(seed).run().unwrap());
    }
}

#[test]
fn a_disk_that_skips_any_kind_of_sync_is_caught() {
    // A commit, a rewritten segment, the marker of an erasure, and a new user's name.
    for ending in [".log", "TEMPORARY", "erasing", ".unowned"] {
        let fails = |seed| Script::from_seed(seed).ignoring_syncs(ending).run().is_err();
        assert!((0..300).any(fails), "nothing needs the syncs of {ending}");
    }
}
