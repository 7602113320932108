//! What a scope's last conversations were about, what they did, and what they left unfinished.

use mnemolog_compactor::unfinished;
use mnemolog_context::says_nothing;
use mnemolog_events::{Memory, Role, Seq};

use super::runs;
use crate::base::Result;
use crate::kinds::episodes::turns_of;
use crate::kinds::facts::is_outdated;
use crate::partition::Reader;

/// The last one may have been only a quick question.
const CONVERSATIONS: usize = 3;
/// How many turns of each conversation's end are read.
const LAST_TURNS: usize = 40;
/// How far back among the scope's turns, and the unscoped, conversations are looked for.
const SEARCHED_TURNS: usize = 20_000;
const RUNS: usize = 4;
const UNFINISHED_TURNS: usize = 3;
/// How much of a turn's opening is shown.
const OPENING_BYTES: usize = 240;

/// The first turn and the last turns of each of the scope's latest conversations, but for the
/// present one. The latest conversation comes first.
pub(super) fn fetch(
    reader: &Reader<'_>,
    scope: Option<&str>,
    present: Option<&str>,
) -> Result<Vec<Vec<Memory>>> {
    let Reader { view, now, .. } = *reader;
    // A filter with a scope also passes what has none.
    let project = scope.map(|it| view.of_project(it));
    let is_own = |seq: Seq| project.as_ref().is_none_or(|it| it.contains(seq.0));
    let mut passed =
        present.map(|it| view.select(&turns_of(Some(it), scope), now)).unwrap_or_default();
    let mut conversations = Vec::new();
    for seq in view.list(&turns_of(None, scope), now, true, None, SEARCHED_TURNS) {
        // An episode cites only its session.
        if !is_own(seq) || passed.contains(seq.0) || view.cites(seq).is_empty() {
            continue;
        }
        let session = reader.memory(seq)?.session;
        let filter = turns_of(session.as_deref(), scope);
        let mut turns: Vec<Seq> = view.list(&filter, now, false, None, usize::MAX);
        turns.retain(|&turn| is_own(turn) && passed.insert(turn.0));
        turns.drain(
            1.min(turns.len())..turns.len().saturating_sub(LAST_TURNS).max(1).min(turns.len()),
        );
        turns.retain(|&turn| !is_outdated(reader, turn));
        conversations.push(reader.memories(&turns)?);
        if conversations.len() == CONVERSATIONS {
            break;
        }
    }
    Ok(conversations)
}

/// The turns that tell most of those conversations, the most telling first, each cut to its gist.
pub(super) fn outline(conversations: Vec<Vec<Memory>>) -> Vec<Memory> {
    let mut lines = Vec::new();
    for turns in conversations {
        let role = |it: &Memory| it.episode().filter(|it| it.run.is_empty()).map(|it| it.role);
        let said =
            |by| turns.iter().filter(move |it| role(it) == Some(by) && !says_nothing(&it.text));
        let is_speech = |it: &&Memory| matches!(role(it), Some(Role::User | Role::Assistant));
        let open =
            turns.iter().rev().filter(is_speech).filter(|it| !unfinished(&it.text).is_empty());
        let runs = runs::most_telling(&turns, RUNS);
        let ends = [said(Role::User).next(), said(Role::Assistant).next_back()];
        let chosen = ends.into_iter().flatten().chain(open.take(UNFINISHED_TURNS));
        let chosen = chosen.chain(said(Role::User).next_back());
        lines.extend(chosen.map(gist));
        lines.extend(runs.iter().map(|&run| run.clone()));
        // A conversation in which work was done is the one to go on from.
        if !runs.is_empty() {
            break;
        }
    }
    lines
}

/// A turn's opening, and any later sentences on work that is left.
fn gist(turn: &Memory) -> Memory {
    let text = turn.text.trim();
    if text.len() <= 2 * OPENING_BYTES {
        return turn.clone();
    }
    let opening = &text[..text.floor_char_boundary(OPENING_BYTES)];
    let end = opening.rfind(". ").map(|at| at + 1).or_else(|| opening.rfind(char::is_whitespace));
    let (opening, rest) = text.split_at(end.unwrap_or(opening.len()));
    let text = format!("{} […] {}", opening.trim_end(), unfinished(rest).join(" "));
    let mut gist = turn.clone();
    text.trim_end().clone_into(&mut gist.text);
    gist
}
