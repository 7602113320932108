//! Records' payloads: whatever decodes must encode again, and fold into a view.
#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use mnemolog_events::{
    Embedding, Ending, Entry, Episode, Event, Fact, FactChange, Id, Memory, Note, Reminder, Rule,
    Run, Seq, Timestamp, Tombstone, Watch, decode, encode,
};
use mnemolog_index::tables::{Facts, NoteTable};
use mnemolog_index::{Stamp, View};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let events = [
        Event::Episode(Episode::user("I ran yesterday").at(NOW).session("s").metadata("a", [1])),
        Event::Episode(Episode::run(Run::new("deploy").inputs("x").outcome("failed")).key("k")),
        Event::Fact(Fact::new("city", "Lima").subject("Ana").valid_from(NOW).confidence(0.5)),
        Event::FactChange(FactChange::Disputed { fact: Seq(1), by: Seq(1), at: NOW }),
        Event::Rule(Rule::procedure("release", "Ship it", ["tag", "push"]).expires(NOW)),
        Event::Reminder(Reminder::cron("0 9 * * 1", "UTC", "Stand up")),
        Event::Reminder(Reminder::on_episode(Watch::new().containing("bees"), "Ask")),
        Event::Note(Note::json("state", [1, 2]).searchable()),
        Event::Tombstone(Tombstone::new(Ending::Erased)),
        Event::Used(vec![Seq(1)]),
    ];
    let embedding = Embedding::new("model", &[[1.0, -2.0]]).ok();
    events.iter().map(|event| encode(event, embedding.as_ref()).unwrap()).collect()
});

fn check(payload: &[u8]) {
    let Ok((event, embedding)) = decode(payload) else { return };
    // Bytes are compared, since a float that is not a number differs from itself.
    let encoded = encode(&event, embedding.as_ref()).unwrap();
    let (again, its_embedding) = decode(&encoded).unwrap();
    assert_eq!(encode(&again, its_embedding.as_ref()).unwrap(), encoded);

    let mut view = View::new(Vec::new());
    view.apply(Entry::new(Seq(1), NOW, Event::Fact(Fact::new("city", "Oslo").subject("Ana"))));
    view.apply(Entry { embedding, ..Entry::new(Seq(2), NOW, again) });
    black_box((view.table::<Facts>(), view.table::<NoteTable>(), view.freeze_tail(Stamp([0; 32]))));
    black_box(Memory::from_event(Id::new(0, Seq(2)), NOW, event));
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check(data);
    if let Some((&choice, edits)) = data.split_first() {
        check(&mnemolog_fuzz::edited(&SAMPLES[usize::from(choice) % SAMPLES.len()], edits));
    }
});
