//! Byte-pair encoding: starting from single bytes, join the two neighbours that make the token of
//! lowest rank, leftmost first, until no two make a token.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ranks::Ranks;

/// Bounds the memory and the time for each byte. A memory's whole text is no longer than this.
const LONGEST_PIECE: usize = 1 << 20;

/// Counts the tokens in pieces of text, and reuses its buffers from one piece to the next.
pub(super) struct Merger {
    ranks: Ranks<'static>,
    /// Each part is at the index of its first byte.
    parts: Vec<Part>,
    /// The rank and start of each possible join. An entry is stale if its part has another rank.
    joins: BinaryHeap<Reverse<(u32, u32)>>,
}

#[derive(Clone, Copy)]
struct Part {
    /// Where the part before this one starts.
    previous: u32,
    end: u32,
    /// The rank of the token that this part makes with the next.
    rank: Option<u32>,
}

impl Merger {
    pub fn new(ranks: Ranks<'static>) -> Self {
        Self { ranks, parts: Vec::new(), joins: BinaryHeap::new() }
    }

    pub fn count(&mut self, piece: &[u8]) -> usize {
        if self.ranks.get(piece).is_some() {
            return 1;
        }
        piece.chunks(LONGEST_PIECE).map(|piece| self.merge(piece)).sum()
    }

    fn merge(&mut self, piece: &[u8]) -> usize {
        let bytes = 0..piece.len() as u32;
        let single = |at: u32| Part { previous: at.saturating_sub(1), end: at + 1, rank: None };
        self.parts.clear();
        self.parts.extend(bytes.clone().map(single));
        bytes.for_each(|start| self.rank_join(piece, start));

        let mut tokens = piece.len();
        while let Some(Reverse((rank, start))) = self.joins.pop() {
            let left = self.parts[start as usize];
            if left.rank != Some(rank) {
                continue;
            }
            let right = &mut self.parts[left.end as usize];
            right.rank = None;
            let end = right.end;
            self.parts[start as usize].end = end;
            if let Some(next) = self.parts.get_mut(end as usize) {
                next.previous = start;
            }
            self.rank_join(piece, start);
            if start > 0 {
                self.rank_join(piece, left.previous);
            }
            tokens -= 1;
        }
        tokens
    }

    /// Notes which token, if any, the part at `start` makes with the next.
    fn rank_join(&mut self, piece: &[u8], start: u32) {
        let next = self.parts.get(self.parts[start as usize].end as usize);
        let rank = next.and_then(|next| self.ranks.get(&piece[start as usize..next.end as usize]));
        self.parts[start as usize].rank = rank;
        if let Some(rank) = rank {
            self.joins.push(Reverse((rank, start)));
        }
    }
}
