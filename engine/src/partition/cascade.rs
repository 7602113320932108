//! What goes when a record goes. It is worked out from skeletons, so it needs no bodies.

use mnemolog_events::{RecordKind, Seq};
use mnemolog_index::View;
use roaring::RoaringBitmap;

/// The roots, and all that derives from them. It passes through records that have already ended:
/// a summary still goes with its session after the episodes between them have expired.
pub(crate) fn closure(view: &View, roots: impl IntoIterator<Item = Seq>) -> RoaringBitmap {
    let mut reached = RoaringBitmap::new();
    let mut frontier: Vec<Seq> = roots.into_iter().collect();
    while let Some(seq) = frontier.pop() {
        if reached.insert(seq.0) {
            frontier.extend(view.dependents(seq));
        }
    }
    reached
}

/// The live records that are nothing without these memories: their vectors, ratings and verdicts.
pub(crate) fn attachments(view: &View, memories: &[Seq]) -> Vec<Seq> {
    let is_attachment = |&seq: &Seq| {
        matches!(view.kind(seq), Some(RecordKind::Vectors | RecordKind::Rated)) && view.is_live(seq)
    };
    let is_verdict =
        |&seq: &Seq| view.kind(seq) == Some(RecordKind::FactChange) && view.is_live(seq);
    let attached = |&memory: &Seq| {
        let is_fact = view.kind(memory) == Some(RecordKind::Fact);
        view.dependents(memory)
            .into_iter()
            .filter(move |it| is_attachment(it) || (is_fact && is_verdict(it)))
    };
    memories.iter().flat_map(attached).collect()
}

/// The notes that are tied to the sessions of these episodes, and so may hold copies of them.
pub(crate) fn session_notes(view: &View, records: &[Seq]) -> Vec<Seq> {
    let episodes = records.iter().copied().filter(|&it| view.kind(it) == Some(RecordKind::Episode));
    let members = sessions_of(view, episodes).into_iter().flat_map(|it| view.dependents(Seq(it)));
    members.filter(|&seq| view.kind(seq) == Some(RecordKind::Note)).collect()
}

/// The sessions of which nothing is left once these records end, not even something derived.
pub(crate) fn emptied_sessions(view: &View, ending: &RoaringBitmap) -> Vec<Seq> {
    let survives = |seq: Seq| view.is_live(seq) && !ending.contains(seq.0);
    let is_emptied = |&session: &Seq| {
        let members = view.dependents(session);
        // The newest are the likeliest to be left.
        !members.iter().rev().any(|&member| survives(member))
            && !closure(view, members).iter().any(|seq| survives(Seq(seq)))
    };
    let sessions = sessions_of(view, with_ended_sources(view, ending).iter().map(Seq));
    sessions.iter().map(Seq).filter(|&session| survives(session)).filter(is_emptied).collect()
}

/// The last thing left of a session may be a fact whose episodes have expired.
fn with_ended_sources(view: &View, records: &RoaringBitmap) -> RoaringBitmap {
    let mut reached = RoaringBitmap::new();
    let mut frontier: Vec<Seq> = records.iter().map(Seq).collect();
    while let Some(seq) = frontier.pop() {
        if reached.insert(seq.0) {
            frontier.extend(view.cites(seq).into_iter().filter(|&source| !view.is_live(source)));
        }
    }
    reached
}

fn sessions_of(view: &View, records: impl Iterator<Item = Seq>) -> RoaringBitmap {
    let cited = records.flat_map(|seq| view.cites(seq));
    cited.filter(|&seq| view.kind(seq) == Some(RecordKind::Session)).map(|seq| seq.0).collect()
}
