//! Which episodes each stage of consolidation is done with.

use mnemolog_events::{Entry, Event, RecordKind, Seq, Stage};
use roaring::RoaringBitmap;

use crate::Table;

/// The account of consolidation's work, by sequence number.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Consolidated {
    done: [RoaringBitmap; Stage::ALL.len()],
    barred: RoaringBitmap,
}

impl Consolidated {
    /// Takes out of `episodes` those that the stage is done with, or may never read.
    pub fn keep_pending(&self, stage: Stage, episodes: &mut RoaringBitmap) {
        *episodes -= &self.done[stage as usize];
        *episodes -= &self.barred;
    }

    /// Whether the stage has yet to read this episode.
    pub fn is_pending(&self, stage: Stage, episode: Seq) -> bool {
        !self.done[stage as usize].contains(episode.0) && !self.is_barred(episode)
    }

    /// Whether the episode states a fact that was forgotten, so that nothing may be made of it.
    pub fn is_barred(&self, episode: Seq) -> bool {
        self.barred.contains(episode.0)
    }
}

impl Table for Consolidated {
    const KINDS: &'static [RecordKind] = &[RecordKind::Progress, RecordKind::Tombstone];

    fn apply(&mut self, entry: &Entry) {
        match &entry.event {
            Some(Event::Progress(progress)) => {
                for (first, last) in &progress.done {
                    self.done[progress.stage as usize].insert_range(first.0..=last.0);
                }
            }
            Some(Event::Tombstone(tombstone)) => {
                let requeued: RoaringBitmap = tombstone.requeued.iter().map(|seq| seq.0).collect();
                self.done.iter_mut().for_each(|done| *done -= &requeued);
                self.barred.extend(tombstone.barred.iter().map(|seq| seq.0));
            }
            _ => {}
        }
    }
}
