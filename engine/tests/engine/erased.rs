//! What was erased or corrected stays so, and no more goes than must.

use mnemolog::{
    Episode, Fact, Facts, Forget, Id, Imported, Item, Kind, Listing, Note, Proposal, Rule, Store,
    User,
};

use crate::world::{World, fill_segment, listed, quiet, time};

fn import(store: &Store, items: &[Item], readmit: bool) -> (u64, u64, u64) {
    let mut importer = if readmit { store.importer().readmit() } else { store.importer() };
    items.iter().for_each(|item| importer.add("ana", item.clone()).unwrap());
    let Imported { imported, duplicates, erased, .. } = importer.finish().unwrap();
    (imported, duplicates, erased)
}

fn current(user: &User) -> Vec<String> {
    let facts = user.facts(Facts::new()).unwrap();
    let mut values: Vec<_> = facts.iter().map(|it| it.fact().unwrap().value.clone()).collect();
    values.sort();
    values
}

#[test]
fn an_import_passes_over_what_was_erased_until_it_is_readmitted() {
    let world = World::new();
    let turn = |text, key| Item::Episode(Episode::user(text).key(key).session("s"));
    let items = [turn("walnuts", "chat:1"), turn("tea", "chat:2")];
    import(&world.store, &items, false);
    let ana = world.user("ana");
    ana.forget(Forget::matching("walnuts")).unwrap();
    fill_segment(&ana);
    ana.upkeep().unwrap();

    assert_eq!(import(&world.open(quiet()), &items, false), (0, 1, 1));
    assert!(!world.any_file_contains("walnuts") && !world.any_file_contains("chat:1"));
    assert_eq!(ana.erased_keys(["chat:1", "chat:2", "chat:3"]).unwrap(), ["chat:1"]);
    assert!(world.store.verify().unwrap().findings.is_empty());

    assert_eq!(import(&world.store, &items, true), (1, 1, 0));
    assert_eq!(import(&world.store, &items, false), (0, 2, 0));
    assert!(ana.erased_keys(["chat:1"]).unwrap().is_empty());
}

#[test]
fn nothing_confirms_a_guess_at_an_erased_text() {
    let world = World::new();
    let (right, wrong) = ("a".repeat(24), "b".repeat(24));
    let turn = |text, key: &str, at| Episode::user(text).key(key).session("s").at(time(at));
    let ana = world.user("ana");
    let keys = [format!("import:{right}"), format!("mem0:{right}aaaaaaaa/2"), "of walnuts".into()];
    for key in &keys {
        ana.forget(ana.remember(turn("walnuts", key, "2026-05-01T10:00Z")).unwrap()).unwrap();
    }

    assert!(ana.erased_keys(&keys).unwrap().is_empty());
    let try_import = |turn| import(&world.store, &[Item::Episode(turn)], false);
    assert_eq!(try_import(turn("pecans", &format!("import:{wrong}"), "2026-05-01T10:00Z")).2, 1);
    assert_eq!(try_import(turn("walnuts", &keys[0], "2026-05-01T10:01Z")).0, 1);
}

#[test]
fn a_right_guess_after_a_keys_mark_fares_as_a_wrong_one() {
    let world = World::new();
    let ana = world.user("ana");
    for key in ["chat:1#text:right", "#text:right"] {
        ana.forget(ana.remember(Episode::user("walnuts").key(key)).unwrap()).unwrap();
    }
    ana.remember(Episode::user("tea").key("chat:1#text:later")).unwrap();

    let guesses = ["chat:1#text:right", "chat:1#text:wrong"];
    assert_eq!(ana.erased_keys(guesses).unwrap(), guesses);
    let others = ["chat:1#text:later", "chat:2#text:right", "#text:right"];
    assert!(ana.erased_keys(others).unwrap().is_empty());
}

#[test]
fn an_earlier_export_brings_back_neither_the_erased_nor_what_came_of_it() {
    let (home, copy) = (World::new(), World::new());
    let ana = home.user("ana");
    let said = ana.remember_all(["I'm allergic to walnuts", "I live in Lima"]).unwrap();
    ana.consolidate().unwrap();
    ana.set_note(Note::text("diet", "no walnuts").source(said[0])).unwrap();
    ana.set_fact(Fact::new("locker", "QX71")).unwrap();
    let export: Vec<Item> = ana.export().map(|it| Item::Exported(it.unwrap())).collect();
    import(&copy.store, &export, false);

    for world in [&home, &copy] {
        let ana = world.user("ana");
        for text in ["walnuts", "QX71"] {
            ana.forget(Forget::matching(text)).unwrap();
        }
        assert_eq!(import(&world.store, &export, false), (0, 2, 4));
        assert!(!world.any_file_contains("walnut") && !world.any_file_contains("QX71"));
    }
}

#[test]
fn erasing_a_whole_user_keeps_no_fingerprint() {
    let world = World::new();
    let items = [Item::Episode(Episode::user("walnuts").key("chat:1"))];
    import(&world.store, &items, false);
    world.user("ana").forget(Forget::key("chat:1")).unwrap();
    world.user("ana").forget(Forget::all()).unwrap();
    world.user("ana").remember("a new start").unwrap();

    assert_eq!(import(&world.store, &items, false), (1, 0, 0));
}

const SAID: [(&str, &str, &str); 5] = [
    ("Mi perro es Biscuit", "pet", "Biscuit"),
    ("Toco el oboe", "instrument", "oboe"),
    ("Vivo en Cusco", "city", "Cusco"),
    ("Trabajo en Inkabank", "employer", "Inkabank"),
    ("Bebo mate", "drink", "mate"),
];

/// Has an agent learn five facts from one batch, and then retracts one and ends another. Returns
/// the batch's unrelated turn.
fn learn_and_correct(user: &User, word: impl Fn(Proposal) -> Proposal) -> Id {
    user.remember_all(SAID.map(|it| it.0)).unwrap();
    let unrelated = user.remember("Hace sol hoy").unwrap();
    let facts = propose_all(user, word);
    user.retract(facts[0]).unwrap();
    user.end_fact(facts[1], None).unwrap();
    unrelated
}

fn propose_all(user: &User, word: impl Fn(Proposal) -> Proposal) -> Vec<Id> {
    let Some(batch) = user.pending(20, None).unwrap() else { return Vec::new() };
    let proposals = batch.episodes.iter().filter_map(|turn| {
        let (_, attribute, value) = SAID.iter().find(|it| it.0 == turn.text)?;
        Some(word(Proposal::new(*attribute, *value, turn.id)))
    });
    user.submit(&batch.id, proposals).unwrap().facts.iter().map(|it| it.id).collect()
}

#[test]
fn a_fact_in_its_sources_words_outlives_the_rest_of_its_batch() {
    let world = World::new();
    let ana = world.user("ana");
    let unrelated = learn_and_correct(&ana, |it| it);

    let receipt = ana.forget(unrelated).unwrap();

    assert_eq!(Vec::from_iter(receipt.counts), [(Kind::Episode, 1)]);
    assert!(ana.pending(20, None).unwrap().is_none());
    assert_eq!(current(&ana), ["Cusco", "Inkabank", "mate"]);
}

#[test]
fn corrections_hold_when_reworded_facts_go_and_are_learned_again() {
    let world = World::new();
    let ana = world.user("ana");
    let reworded = |it: Proposal| {
        let text = format!("Apparently {}", it.value);
        it.text(text)
    };
    let unrelated = learn_and_correct(&ana, reworded);

    let receipt = ana.forget(unrelated).unwrap();
    propose_all(&ana, reworded);

    assert_eq!((receipt.counts[&Kind::Fact], receipt.still_stated_by.len()), (5, 0));
    assert_eq!(current(&ana), ["Cusco", "Inkabank", "mate"]);
}

#[test]
fn a_model_cannot_undo_a_correction_by_rewording_the_fact() {
    let world = World::new();
    let ana = world.user("ana");
    let said = ana.remember("I live in Lima. Toco el oboe.").unwrap();
    ana.consolidate().unwrap();
    ana.retract(ana.fact("city").unwrap().unwrap().id).unwrap();

    let batch = ana.pending(9, None).unwrap().unwrap();
    let proposals =
        [Proposal::new("home", "Lima, Peru", said), Proposal::new("plays", "oboe", said)];
    ana.submit(&batch.id, proposals).unwrap();

    assert_eq!(current(&ana), ["oboe"]);
}

#[test]
fn a_word_that_an_attribute_took_from_elsewhere_ties_its_fact_to_that() {
    let world = World::new();
    let ana = world.user("ana");
    let code = ana.set_fact(Fact::new("code", "ZK42")).unwrap().id;
    let ids = ana.remember_all(["Le casier QX71", "Du thé", "Du café"]).unwrap();
    let batch = ana.pending(9, None).unwrap().unwrap();
    let proposals = [Proposal::new("qx71", "thé", ids[1]), Proposal::new("zk42", "café", ids[2])];
    ana.submit(&batch.id, proposals).unwrap();

    ana.forget(ids[0]).unwrap();
    assert_eq!(current(&ana), ["ZK42", "café"]);
    ana.forget(code).unwrap();
    assert!(!world.any_file_contains("QX71") && !world.any_file_contains("ZK42"));
}

#[test]
fn a_note_that_says_what_it_holds_goes_only_with_that() {
    let world = World::new();
    let ana = world.user("ana");
    let said =
        ana.remember(Episode::user("My locker code is QX71").key("m1").session("s")).unwrap();
    ana.remember(Episode::user("tea").session("s")).unwrap();
    for (name, holds, text) in [
        ("goes: the message", "message", "reencoded"),
        ("goes: a quotation", "message", "You said my LOCKER code is qx71."),
        ("goes: a summary", "state", "They have a locker"),
        ("goes: unknown", "", "anything"),
        ("stays: another message", "message", "The locker room is cold"),
        ("stays: other state", "state", "It is my turn"),
        ("stays: references", "nothing", "1, 2, 3"),
    ] {
        let key = if text == "reencoded" { "m1" } else { "m2" };
        let note = Note::text(name, text).session("s").metadata("mnemolog:holds", holds);
        ana.set_note(note.metadata("mnemolog:copy_of", key)).unwrap();
    }

    assert_eq!(ana.forget(said).unwrap().counts[&Kind::Note], 4);

    let left = ana.notes(mnemolog::Notes::prefix("stays")).unwrap();
    assert_eq!((left.len(), listed(&ana, Listing::new())), (3, vec!["tea".into()]));
    assert!(ana.forget(said).is_err());
    assert_eq!(ana.forget(Forget::session("s")).unwrap().counts[&Kind::Note], 3);
}

#[test]
fn the_preview_lists_what_cites_an_earlier_version_of_a_note() {
    let world = World::new();
    let ana = world.user("ana");
    let first = ana.set_note(Note::text("style", "Be brief")).unwrap().id;
    let rule = ana.set_rule(Rule::new("tone", "Be brief").source(first)).unwrap().id;
    let second = ana.set_note(Note::text("style", "Be kind")).unwrap().id;

    let preview = ana.preview(second).unwrap();

    assert_eq!(preview.ids, [rule, second]);
    assert_eq!(preview.memories[0].reason, format!("comes from {first}"));
    assert_eq!(ana.forget(second).unwrap().counts, preview.counts);
    assert_eq!(ana.export().count(), 0);
}
