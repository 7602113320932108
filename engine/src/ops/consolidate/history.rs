//! The earlier turns that a batch is read with.

use std::collections::BTreeMap;

use mnemolog_compactor::{Conversation, Reading, Turn, Vocabulary, lookback};
use mnemolog_events::{Role, Seq, Stage};
use mnemolog_index::tables::ProgressTable;
use roaring::RoaringBitmap;

use super::queue;
use crate::base::Result;
use crate::kinds::conversations::{ConversationKey, Conversations, is_unbroken};
use crate::partition::Reader;

/// How many earlier turns are in memory at once.
const FETCH_BATCH: usize = 16;
/// How many earlier turns an agent or a chat model is shown: of one session, and in all.
const SHOWN_PER_SESSION: usize = 4;
const SHOWN: usize = 6;

/// A batch's turns by conversation, and then by record.
fn by_conversation(turns: &[Turn]) -> BTreeMap<ConversationKey<'_>, BTreeMap<Seq, &Turn>> {
    let mut groups: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for turn in turns {
        let key = (turn.scope(), turn.episode.session.as_deref());
        groups.entry(key).or_default().insert(turn.seq, turn);
    }
    groups
}

/// What the built-in rules find in a batch, in order of time. The turns before each one come from
/// the log, so the result does not depend on where a batch ends.
pub(super) fn read<'v>(
    reader: &Reader<'_>,
    vocabulary: &'v Vocabulary,
    user: &'v str,
    turns: &[Turn],
) -> Result<Vec<Reading<'v>>> {
    let mut conversations = Conversations::new(reader);
    let mut readings = Vec::new();
    for (key @ (_, session), batch) in by_conversation(turns) {
        let all = conversations.turns(key);
        let mut needed = RoaringBitmap::new();
        for turn in batch.values().filter(|it| it.episode.role.unwrap_or_default() == Role::User) {
            needed.extend(all.range(..=turn.seq.0).rev().take(lookback(session) + 1));
        }
        let mut conversation = Conversation::new(vocabulary, user);
        let needed: Vec<Seq> = needed.iter().map(Seq).collect();
        for seqs in needed.chunk_by(|a, b| batch.contains_key(a) == batch.contains_key(b)) {
            if batch.contains_key(&seqs[0]) {
                readings.extend(seqs.iter().map(|seq| conversation.read(batch[seq])));
                continue;
            }
            for seqs in seqs.chunks(FETCH_BATCH) {
                let earlier = queue::fetch(reader, seqs)?;
                let earlier = earlier.iter().filter(|it| it.episode.session.as_deref() == session);
                earlier.for_each(|turn| conversation.skip(turn));
            }
        }
    }
    readings.retain(|reading| !reading.is_empty());
    readings.sort_by_key(|reading| (reading.evidence().at, reading.evidence().episode));
    Ok(readings)
}

/// Whether something may be made of this episode: it is not gone, and states no forgotten fact.
pub(super) fn is_usable(reader: &Reader<'_>, episode: Seq) -> bool {
    reader.view.is_live(episode) && !queue::is_barred(reader, episode)
}

/// Whether a turn may be read with an earlier one.
pub(super) fn may_cite(reader: &Reader<'_>, earlier: Seq, turn: Seq) -> bool {
    is_usable(reader, earlier) && is_unbroken(reader, earlier, turn)
}

/// The turns just before a batch, in order, to show to an agent or a chat model. Erasing one
/// erases what was written from the batch, so they are few.
pub(super) fn before_batch(reader: &Reader<'_>, turns: &[Turn]) -> Result<Vec<Turn>> {
    let table = reader.view.table::<ProgressTable>();
    let mut conversations = Conversations::new(reader);
    let mut by_distance = Vec::new();
    for (key @ (_, session), batch) in by_conversation(turns) {
        let Some(&first) = batch.keys().next() else { continue };
        let earlier = conversations.turns(key).range(..first.0).rev().map(Seq);
        // A turn that the model fails on must not make it fail on the next ones too.
        let earlier =
            earlier.take(if session.is_some() { SHOWN_PER_SESSION } else { 1 }).take_while(|seq| {
                may_cite(reader, *seq, first) && !table.failures(Stage::Model).contains_key(seq)
            });
        by_distance.extend(earlier.enumerate().map(|(distance, seq)| (distance, seq, session)));
    }
    by_distance.sort_unstable();
    by_distance.truncate(SHOWN);
    by_distance.sort_unstable_by_key(|&(_, seq, _)| seq);

    let mut shown = Vec::new();
    for (_, seq, session) in by_distance {
        // With no session, only the assistant's turn is known to belong to what follows.
        shown.extend(queue::fetch(reader, &[seq])?.into_iter().filter(
            |Turn { episode, .. }| {
                episode.session.as_deref() == session
                    && (session.is_some() || episode.role == Some(Role::Assistant))
            },
        ));
    }
    Ok(shown)
}
