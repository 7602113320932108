//! The earlier turns that a batch is read with.

use std::collections::BTreeMap;

use mnemolog_compactor::{Conversation, Reading, Turn, Vocabulary, lookback};
use mnemolog_events::{Role, Seq};
use roaring::RoaringBitmap;

use super::queue;
use crate::base::Result;
use crate::kinds::conversations::{ConversationKey, Conversations};
use crate::partition::Reader;

/// How many earlier turns are in memory at once.
const FETCH_BATCH: usize = 16;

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
