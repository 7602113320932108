//! The arbiter: what a new statement means for the values that its attribute has had.
//!
//! Trust decides first, then confidence, then the time at which each held. The order of arrival
//! only breaks a tie in all three.

use mnemolog_events::{Fact, Seq, Timestamp, Trust};
use mnemolog_index::tables::{FactRow, fold_name};

/// How much less sure than a held fact a statement may be, and still replace it. Sources state
/// their confidence roughly, so a small difference must not stop a change.
const CONFIDENCE_MARGIN: f32 = 0.205;

/// A statement that has passed the validator.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// What it says, with its subject, sentence and writer filled in.
    pub fact: Fact,
    /// When it held.
    pub at: Timestamp,
    /// What it cites, in ascending order.
    pub sources: Vec<Seq>,
    /// What its writer was shown besides, in ascending order.
    pub saw: Vec<Seq>,
    /// Whether it was said only in passing, so that it can dispute another value but not end it.
    pub implied: bool,
    /// Whether a caller wrote it out, so that a new spelling or label makes a new version.
    pub verbatim: bool,
}

impl Claim {
    /// A plain statement that cites nothing.
    pub fn new(fact: Fact, at: Timestamp) -> Self {
        Self { fact, at, sources: Vec::new(), saw: Vec::new(), implied: false, verbatim: false }
    }

    /// How far it is believed.
    pub fn trust(&self) -> Trust {
        self.fact.labels.writer.as_ref().map_or(Trust::User, |writer| writer.trust)
    }

    /// How sure its writer is.
    pub fn confidence(&self) -> f32 {
        self.fact.confidence.unwrap_or(1.0)
    }

    /// The trust and confidence with which it can end another fact.
    pub fn weight(&self) -> Weight {
        Weight(self.trust(), self.confidence())
    }

    fn revises(&self, held: &FactRow) -> bool {
        let (new, old) = (&self.fact.labels, &held.fact.labels);
        // A caller's own word must not hang on a fact that goes when some episode is erased.
        let independent = self.sources.is_empty() && !held.state.statements[0].sources.is_empty();
        self.verbatim
            && (independent
                || self.fact.value != held.fact.value
                || new.expires != old.expires
                || (!new.metadata.is_empty() && new.metadata != old.metadata)
                || (new.importance.is_some() && new.importance != old.importance))
    }
}

/// The trust and confidence behind a statement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weight(pub Trust, pub f32);

impl Weight {
    /// The weight of a held fact's best statements.
    pub fn of(held: &FactRow) -> Self {
        Self(held.state.trust, held.state.max_confidence)
    }

    /// Whether a later statement of this weight may end an earlier one.
    pub fn can_end(self, earlier: Self) -> bool {
        self.0 > earlier.0 || (self.0 == earlier.0 && self.1 + CONFIDENCE_MARGIN >= earlier.1)
    }
}

/// What becomes of a claim itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// It is a new fact.
    #[default]
    Insert,
    /// It is one more citation for this fact.
    Reinforce(Seq),
    /// It adds nothing to this fact: it was counted before, or is only an echo.
    Known(Seq),
}

/// The arbiter's decision on one claim.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    /// What becomes of the claim.
    pub verdict: Verdict,
    /// The facts that it ends.
    pub supersedes: Vec<Seq>,
    /// The facts that it puts in doubt.
    pub disputes: Vec<Seq>,
    /// The facts that put it in doubt.
    pub disputed_by: Vec<Seq>,
    /// The fact that ends it, and when, if it arrived after what followed it.
    pub superseded_by: Option<(Seq, Timestamp)>,
}

/// Rules on a claim, given every value that its attribute has had for its subject and scope.
pub fn arbitrate(held: &[&FactRow], claim: &Claim) -> Ruling {
    let value = fold_name(&claim.fact.value);
    let (twins, rivals): (Vec<&FactRow>, Vec<&FactRow>) =
        held.iter().partition(|held| fold_name(&held.fact.value) == value);
    if let Some(known) = twins.iter().find(|twin| adds_nothing(claim, twin)) {
        return Ruling { verdict: Verdict::Known(known.seq), ..Ruling::default() };
    }

    let mut ruling = Ruling::default();
    face_the_past(&mut ruling, &rivals, claim);
    face_the_future(&mut ruling, &rivals, claim);

    if let Some(twin) = twins.iter().find(|twin| twin.state.holds_at(claim.at)) {
        // A doubted value that someone more trusted now states holds from now, not from then.
        let overrules = claim.trust() > twin.state.trust
            && rivals
                .iter()
                .any(|rival| twin.state.disputed_by(claim.at).any(|by| by == rival.seq));
        if overrules || (claim.revises(twin) && claim.weight().can_end(Weight::of(twin))) {
            ruling.supersedes.push(twin.seq);
            return ruling;
        }
        let verdict = Verdict::Reinforce(twin.seq);
        return Ruling { verdict, supersedes: ruling.supersedes, ..Ruling::default() };
    }

    let later = twins.iter().filter(|it| !it.state.retracted && it.state.from > claim.at);
    if let Some(twin) = later.min_by_key(|twin| (twin.state.from, twin.seq))
        && ruling.superseded_by.is_none_or(|(_, end)| end > twin.state.from)
        && ruling.disputed_by.is_empty()
    {
        ruling.verdict = Verdict::Reinforce(twin.seq);
        ruling.superseded_by = None;
    }
    ruling
}

fn adds_nothing(claim: &Claim, twin: &FactRow) -> bool {
    let cited = |source: &Seq| twin.state.statements.iter().any(|it| it.sources.contains(source));
    let counted = !claim.sources.is_empty() && claim.sources.iter().all(cited);
    // An assistant that repeats what it recalled is no new evidence.
    let echo = claim.trust() < twin.state.trust.min(Trust::User) && twin.state.holds_at(claim.at);
    (counted && (!claim.verbatim || twin.state.holds_at(claim.at))) || echo
}

/// Weighs the claim against the other values that held at its time.
fn face_the_past(ruling: &mut Ruling, rivals: &[&FactRow], claim: &Claim) {
    for rival in rivals.iter().filter(|rival| rival.state.holds_at(claim.at)) {
        if claim.fact.many {
            // Calling an attribute many-valued must not slip a value past someone more trusted.
            if !rival.fact.many && claim.trust() < rival.state.trust {
                ruling.disputed_by.push(rival.seq);
            }
        } else if claim.implied && claim.trust() >= rival.state.trust {
            if restated_after(rival, claim.at).is_none() {
                ruling.disputes.push(rival.seq);
            }
        } else if claim.weight().can_end(Weight::of(rival)) {
            ruling.supersedes.push(rival.seq);
        } else {
            ruling.disputed_by.push(rival.seq);
        }
    }
    if !ruling.disputed_by.is_empty() {
        ruling.supersedes.clear();
        ruling.disputes.clear();
    }
}

/// Finds what would have ended the claim, had it arrived in its turn.
fn face_the_future(ruling: &mut Ruling, rivals: &[&FactRow], claim: &Claim) {
    let mut later: Vec<(Timestamp, &FactRow)> = rivals
        .iter()
        .filter(|rival| !rival.fact.many && !rival.state.retracted)
        .filter_map(|&rival| match rival.state.from {
            from if from > claim.at => Some((from, rival)),
            _ => Some((restated_after(rival, claim.at)?, rival)),
        })
        .collect();
    later.sort_by_key(|(at, rival)| (*at, rival.seq));
    for (at, rival) in later {
        if Weight::of(rival).can_end(claim.weight()) {
            ruling.superseded_by = Some((rival.seq, at));
            return;
        }
        if !claim.fact.many && rival.state.from > claim.at {
            ruling.disputes.push(rival.seq);
        }
    }
}

/// The first time after `at` that a fact was stated while it held.
pub(crate) fn restated_after(held: &FactRow, at: Timestamp) -> Option<Timestamp> {
    let times = held.state.statements.iter().map(|statement| statement.at);
    times.filter(|&time| time > at && !held.state.ended_by(time)).min()
}
