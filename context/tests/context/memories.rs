//! Memories to pack.

use std::cell::Cell;

use mnemolog_events::{
    Episode, Event, Fact, Id, Memory, Note, Reminder, Rule, Seq, Summary, Timestamp,
};

thread_local!(static LAST: Cell<u32> = const { Cell::new(0) });

/// 2026-04-15T09:32:00Z.
pub const NOW: Timestamp = Timestamp::constant(1_776_245_520, 0);

fn stored(event: Event) -> Memory {
    LAST.set(LAST.get() + 1);
    Memory::from_event(Id::new(1, Seq(LAST.get())), NOW, event).expect("it is a memory")
}

pub fn episode(episode: Episode) -> Memory {
    stored(Event::Episode(episode))
}

pub fn said(text: &str) -> Memory {
    episode(Episode::user(text))
}

pub fn rule(name: &str, text: &str) -> Memory {
    stored(Event::Rule(Rule::new(name, text)))
}

pub fn fact(text: &str) -> Memory {
    stored(Event::Fact(Fact::new("attribute", "value").text(text)))
}

pub fn note(name: &str, text: &str) -> Memory {
    stored(Event::Note(Note::text(name, text)))
}

pub fn reminder(text: &str) -> Memory {
    let mut reminder = Reminder::at(NOW, text);
    reminder.due = Some(NOW);
    stored(Event::Reminder(reminder))
}

pub fn summary(text: &str) -> Memory {
    stored(Event::Summary(Summary { text: text.into(), ..Summary::default() }))
}

pub fn words(text: &str) -> usize {
    text.split_whitespace().count()
}
