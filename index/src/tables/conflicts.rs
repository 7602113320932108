//! What superseded and disputed facts mean for recall, worked out once for many recalls.

use std::collections::HashMap;

use mnemolog_events::{Seq, Timestamp};
use roaring::RoaringBitmap;

use super::Facts;

/// The effects of supersessions and disputes at one time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FactConflicts {
    /// The facts that no longer hold.
    pub ended: RoaringBitmap,
    /// What those cite.
    pub outdated: RoaringBitmap,
    /// For each side of an open dispute, the other sides.
    pub sides: HashMap<Seq, Vec<Seq>>,
    /// The time from which all of this is in effect.
    pub(super) since: Option<Timestamp>,
}

impl FactConflicts {
    pub(super) fn at(facts: &Facts, at: Timestamp) -> Self {
        let mut all = Self::default();
        for row in facts.ended_or_disputed() {
            let state = &row.state;
            let times = state.objections.iter().map(|it| it.at).chain(state.until());
            all.since = all.since.max(times.max());
            if !state.ended_by(at) {
                for by in state.disputed_by(at) {
                    all.sides.entry(row.seq).or_default().push(by);
                    all.sides.entry(by).or_default().push(row.seq);
                }
                continue;
            }
            all.ended.insert(row.seq.0);
            let successor = state.end.and_then(|end| facts.get(end.by?));
            if successor.is_none_or(|it| !it.fact.value.eq_ignore_ascii_case(&row.fact.value)) {
                all.outdated.extend(state.sources().iter().map(|seq| seq.0));
            }
        }
        all
    }
}
