//! Blocks: the pieces of a prompt, each included or left out as a whole.

use mnemolog_events::{Id, Memory, Seq, Timestamp};

use crate::excerpt::Excerpt;
use crate::{Counter, Message, exchange, line};

/// A text with more bytes than this for each free token is rejected without being counted. So
/// the budget bounds the work of counting, however long the memories are.
pub(crate) const MAX_BYTES_PER_TOKEN: usize = 16;
/// A shorter excerpt is of no use.
const MIN_EXCERPT_BYTES: usize = 48;

/// One memory, or turns that belong together.
pub(crate) struct Block {
    pub lines: String,
    /// The same as chat messages, if it is part of the session's conversation.
    pub messages: Vec<Message>,
    pub ids: Vec<Id>,
    /// When its first memory happened. The record number orders those of the same time.
    pub time: Option<(Timestamp, Seq)>,
}

impl Block {
    pub fn of(memories: &[Memory], line: impl Fn(&Memory) -> String) -> Self {
        let ids = memories.iter().map(|memory| memory.id).collect();
        let time = memories.first().map(|first| (first.at, first.id.seq()));
        Self { lines: memories.iter().map(line).collect(), messages: Vec::new(), ids, time }
    }

    pub fn of_turns(exchange: &[Memory], last: bool, excerpt: Excerpt) -> Self {
        let messages = exchange::messages(exchange, last, excerpt);
        Self { messages, ..Self::of(exchange, |turn| line::plain(turn, excerpt)) }
    }

    /// Its cost as text or as messages, whichever is higher. It is only a lower bound if the block
    /// is far larger than `room`.
    pub fn cost(&self, counter: &Counter, room: usize) -> usize {
        let sent: usize = self.messages.iter().flat_map(Message::texts).map(str::len).sum();
        let lower_bound = self.lines.len().max(sent) / MAX_BYTES_PER_TOKEN;
        if lower_bound > room {
            return lower_bound;
        }
        let as_messages = self.messages.iter().map(|message| message.tokens(counter)).sum();
        counter.count(&self.lines).max(as_messages)
    }

    /// The block with its texts cut to as many bytes as fit in `room`, unless too little would
    /// be left of them.
    pub fn shortened_to_fit(
        memories: &[Memory],
        room: usize,
        counter: &Counter,
        render: impl Fn(usize) -> Self,
    ) -> Option<Self> {
        let calls = memories.iter().filter_map(Memory::episode).flat_map(|it| &it.tool_calls);
        let lengths = memories.iter().map(|memory| memory.text.len());
        let longest = lengths.chain(calls.map(|call| call.arguments.len())).max()?;
        let mut bytes = longest.min(room.saturating_mul(MAX_BYTES_PER_TOKEN / 2));
        while bytes >= MIN_EXCERPT_BYTES.min(longest) {
            let block = render(bytes);
            let cost = block.cost(counter, room);
            if cost <= room {
                return Some(block);
            }
            // Labels do not shrink with the text, so aim a little low.
            bytes = ((bytes as f64 * 0.9 * room as f64 / cost as f64) as usize).checked_sub(1)?;
        }
        None
    }
}
