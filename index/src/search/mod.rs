//! Search: words and vectors nominate memories, and then every signal scores them.

mod allowed;
mod lexical;
mod semantic;
mod top;

use mnemolog_events::{RecordKind, Seq, Timestamp};
use roaring::RoaringBitmap;

use crate::sets::Set;
use crate::{Filter, View};
use allowed::Allowed;
use lexical::Lexical;
use semantic::Semantic;
use top::{Ranked, Top};

/// How many memories words and vectors each nominate, at least.
const NOMINEES: usize = 64;

/// A question to a view.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// The words.
    pub text: &'a str,
    /// A model's name, and its vector for the text.
    pub vector: Option<(&'a str, &'a [f32])>,
    /// What may be returned.
    pub filter: &'a Filter,
    /// Memories that are never returned, such as rules that are not in force.
    pub hidden: &'a RoaringBitmap,
    /// Memories that rank lower, since what they say no longer holds.
    pub outdated: &'a RoaringBitmap,
    /// The most hits.
    pub limit: usize,
    /// The present, for expiry and recency.
    pub now: Timestamp,
    /// How to rank.
    pub ranking: &'a Ranking,
}

/// How hits are ranked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// Whether every vector is compared, however many there are.
    pub exact: bool,
}

/// A hit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scored {
    /// The memory.
    pub seq: Seq,
    /// Higher is better.
    pub score: f32,
}

impl View {
    /// The memories that best answer a search, best first.
    pub fn search(&self, search: &Search<'_>) -> Vec<Scored> {
        let searchable = self.live_set(Set::Searchable) - search.hidden;
        let allowed = Allowed::new(self.narrow(searchable, search.filter, search.now));
        let keep = search.limit.max(NOMINEES);
        let mut words = crate::words(search.text);
        words.sort_unstable();
        words.dedup();
        let lexical = Lexical::new(self, &words, &allowed, keep);
        let semantic = search.vector.and_then(|(model, vector)| Semantic::new(self, model, vector));
        let nearest = semantic.as_ref().map(|it| it.nearest(&allowed, keep, search.ranking.exact));
        let nearest = nearest.unwrap_or_default();

        let best = |list: &[Ranked]| list.first().map_or(1.0, |it| it.score().max(0.01));
        let base = |seq: u32| {
            let cosine = semantic.as_ref().and_then(|it| it.cosine(seq)).unwrap_or(0.0);
            0.4 * lexical.score(seq) / best(&lexical.best) + 0.6 * cosine / best(&nearest)
        };
        let beside = |seq: u32, other: u32| {
            let session = |seq| {
                let row = self.record(seq).filter(|it| it.row.is(RecordKind::Episode))?.row;
                Some(row.session.get()).filter(|&session| session != 0 && allowed.contains(seq))
            };
            if session(seq).is_some() && session(seq) == session(other) { base(other) } else { 0.0 }
        };
        let mut nominees: Vec<u32> =
            lexical.best.iter().chain(&nearest).map(|it| it.seq()).collect();
        nominees.sort_unstable();
        nominees.dedup();
        let mut top = Top::new(search.limit);
        for seq in nominees {
            let Some(record) = self.record(seq) else { continue };
            let around = beside(seq, seq.wrapping_sub(1)) + beside(seq, seq.wrapping_add(1));
            let score = base(seq) + 0.25 * around + 0.1 * f32::from(record.row.trust());
            let weight = if search.outdated.contains(seq) { 0.5 } else { 1.0 };
            top.push(Ranked::new(score * weight, seq));
        }
        let hits = top.into_sorted().into_iter().take(search.limit);
        hits.map(|hit| Scored { seq: Seq(hit.seq()), score: hit.score() }).collect()
    }
}
