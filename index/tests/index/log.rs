//! A log in memory, and views of it.

use std::sync::Arc;

use mnemolog_events::{
    Embedding, Ending, Entry, Episode, Event, Place, Seq, Timestamp, Tombstone, time,
};
use mnemolog_index::{Filter, Ranking, RoaringBitmap, Scored, Sealed, Search, Stamp, View};

pub const STAMP: Stamp = Stamp([1; 32]);
pub const MODEL: &str = "test";

pub fn at(text: &str) -> Timestamp {
    time::parse(text).unwrap()
}

pub fn now() -> Timestamp {
    at("2026-06-15T12:00:00Z")
}

#[derive(Clone, Default)]
pub struct Log(pub Vec<Entry>);

impl Log {
    pub fn push(&mut self, event: Event) -> &mut Entry {
        let seq = self.0.len() as u32 + 1;
        let mut entry = Entry::new(Seq(seq), now(), event);
        entry.place = Place { segment: seq / 50, offset: seq * 10, len: seq };
        self.0.push(entry);
        self.0.last_mut().unwrap()
    }

    pub fn say(&mut self, episode: impl Into<Episode>) -> Seq {
        let episode = episode.into();
        let embedding = episode.vector.as_ref().map(|it| Embedding::new(MODEL, &[it]).unwrap());
        let entry = self.push(Event::Episode(episode));
        entry.embedding = embedding;
        entry.seq
    }

    pub fn end(&mut self, seqs: &[Seq]) {
        self.push(Event::Tombstone(Tombstone::new(Ending::Erased))).ends = seqs.to_vec();
    }

    pub fn purged(&self) -> Self {
        let mut log = self.clone();
        for ended in self.0.iter().flat_map(|entry| &entry.ends) {
            let entry = &mut log.0[ended.0 as usize - 1];
            (entry.event, entry.embedding) = (None, None);
        }
        log
    }

    /// A view that is all tail.
    pub fn view(&self) -> View {
        tail_of(&self.0)
    }

    /// A view opened from files of this many records, each built by itself.
    pub fn reopened(&self, records: usize) -> View {
        let files = self.0.chunks(records).map(|part| open(tail_of(part).freeze_tail(STAMP)));
        View::new(files.collect())
    }
}

pub fn tail_of(entries: &[Entry]) -> View {
    let mut view = View::new(Vec::new());
    entries.iter().for_each(|entry| view.apply(entry.clone()));
    view
}

pub fn open(file: Vec<u8>) -> Arc<Sealed> {
    Arc::new(Sealed::open(Arc::new(file), STAMP).unwrap())
}

/// A search that owns its parts.
#[derive(Default)]
pub struct Ask {
    pub text: String,
    pub vector: Option<Vec<f32>>,
    pub filter: Filter,
    pub hidden: RoaringBitmap,
    pub outdated: RoaringBitmap,
    pub limit: usize,
    pub ranking: Ranking,
}

pub fn ask(text: &str) -> Ask {
    Ask { text: text.into(), limit: 10, ..Ask::default() }
}

impl Ask {
    pub fn near(self, vector: &[f32]) -> Self {
        Self { vector: Some(vector.to_vec()), ..self }
    }

    pub fn hits(&self, view: &View) -> Vec<Scored> {
        view.search(&Search {
            text: &self.text,
            vector: self.vector.as_deref().map(|vector| (MODEL, vector)),
            filter: &self.filter,
            hidden: &self.hidden,
            outdated: &self.outdated,
            limit: self.limit,
            now: now(),
            ranking: &self.ranking,
        })
    }

    pub fn of(&self, view: &View) -> Vec<Seq> {
        self.hits(view).iter().map(|hit| hit.seq).collect()
    }
}
