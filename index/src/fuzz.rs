//! Entry points for fuzzers. Each must return, whatever its input.

use std::sync::Arc;

use mnemolog_events::{Embedding, Entry, Episode, Event, Fact, RecordKind, Seq, Timestamp};
use roaring::RoaringBitmap;

use crate::{Filter, Ranking, Sealed, Search, Stamp, View, sealed};

const STAMP: Stamp = Stamp([7; 32]);
const MODEL: &str = "model";

/// A small, valid index file, for a fuzzer to start from.
pub fn sample_index_file() -> Vec<u8> {
    let turn = |text: &str| Episode::user(text).session("monday").speaker("Ana").key(text);
    let events = [
        Event::Session("monday".into()),
        Event::Episode(turn("Do you keep bees?").metadata("tag", "home").expires(Timestamp::MAX)),
        Event::Episode(turn("I bought bees yesterday").scope("farm")),
        Event::Fact(Fact::new("keeps", "bees").text("Ana keeps bees")),
        Event::Vectors(Seq(2)),
        Event::Used(vec![Seq(2)]),
        Event::Rated(Seq(3), 9),
    ];
    let mut view = View::new(Vec::new());
    for (seq, event) in (1..).zip(events) {
        let mut entry = Entry::new(Seq(seq), Timestamp::UNIX_EPOCH, event);
        entry.cites = (1..seq.min(4)).map(Seq).collect();
        entry.ends.extend((seq == 7).then_some(Seq(6)));
        entry.embedding = Embedding::new(MODEL, &[[1.0, seq as f32, -2.0]]).ok();
        view.apply(entry);
    }
    view.freeze_tail(STAMP)
}

/// Opens bytes as an index file, and runs every kind of read on it. Returns whether it opened.
///
/// The header is first made right, so that the input gets past the checksum.
pub fn index_file(data: &[u8]) -> bool {
    let mut file = data.to_vec();
    sealed::write_header(&mut file, STAMP);
    let Ok(file) = Sealed::open(Arc::new(file), STAMP) else { return false };
    let view = View::new(vec![Arc::new(file)]);
    let now = Timestamp::UNIX_EPOCH;
    let last = view.last_seq().0;
    for seq in (last.saturating_sub(16)..=last).map(Seq) {
        std::hint::black_box((view.kind(seq), view.place(seq), view.outline(seq)));
        std::hint::black_box((view.cites(seq), view.dependents(seq)));
    }
    std::hint::black_box((view.by_key("Do you keep bees?"), view.session_record("monday")));
    std::hint::black_box((view.expired(Timestamp::MAX), view.next_expiry(), view.bytes()));
    std::hint::black_box((view.unembedded(MODEL), view.unpurged(), view.live(RecordKind::Fact)));

    let everything = Filter { all_scopes: true, ..Filter::default() };
    let narrow = Filter { since: Some(now), session: Some("monday".into()), ..Filter::default() };
    for filter in [&everything, &narrow] {
        std::hint::black_box(view.list(filter, now, true, Some(Seq(last)), 3));
        std::hint::black_box(view.search(&Search {
            text: "When did Ana buy bees in January 1970?",
            vector: Some((MODEL, &[1.0, 2.0, 3.0])),
            filter,
            hidden: &RoaringBitmap::new(),
            outdated: &RoaringBitmap::new(),
            limit: 3,
            now,
            ranking: &Ranking::default(),
        }));
    }
    true
}
