//! Stands in for the engine: a log in memory, which commits whatever the compactor decides.

use mnemolog_compactor::{FactTxn, Turn, Vocabulary};
use mnemolog_events::{Entry, Episode, Seq, Timestamp};
use mnemolog_index::Table;
use mnemolog_index::tables::Facts;

#[derive(Default)]
pub struct Log {
    pub facts: Facts,
    pub records: Vec<Entry>,
    last: u32,
}

impl Log {
    pub fn of(texts: &[&str]) -> Self {
        let mut log = Self::default();
        for text in texts {
            log.say(text);
        }
        log
    }

    pub fn say(&mut self, text: &str) -> Seq {
        let seq = Seq(self.last + 1);
        let at = Timestamp::from_second(seq.0.into()).unwrap();
        let mut txn = FactTxn::new(&self.facts, Seq(seq.0 + 1), at);
        let turn = Turn { seq, at, episode: Episode::user(text) };
        Vocabulary::built_in().unwrap().read("ana", &turn).apply(&mut txn);
        let records = txn.into_records();
        self.last = seq.0 + records.len() as u32;
        records.iter().for_each(|record| self.facts.apply(record));
        self.records.extend(records);
        seq
    }

    /// The sentences of the facts that have not ended.
    pub fn sentences(&self) -> Vec<&str> {
        let row = self.facts.iter().filter(|row| row.state.end.is_none());
        row.map(|row| row.fact.text.as_str()).collect()
    }
}
