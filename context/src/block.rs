//! Blocks: the pieces of a prompt that are taken or left whole.

use mnemolog_events::{Id, Memory};

use crate::excerpt::Clip;
use crate::{Counter, Message, exchange, line};

/// Text is taken not to fit, uncounted, at more bytes a token than this. So the work of counting
/// is bounded by the budget, however long the memories are.
pub(crate) const MOST_BYTES_A_TOKEN: usize = 16;
/// A shorter excerpt says nothing.
const LEAST_EXCERPT_BYTES: usize = 48;

/// One memory, or a tool call with its results.
pub(crate) struct Block {
    pub lines: String,
    /// What stands for it among the chat messages, if it is of the conversation.
    pub messages: Vec<Message>,
    pub ids: Vec<Id>,
}

impl Block {
    pub fn of(memories: &[Memory], line: impl Fn(&Memory) -> String) -> Self {
        let ids = memories.iter().map(|memory| memory.id).collect();
        Self { lines: memories.iter().map(line).collect(), messages: Vec::new(), ids }
    }

    pub fn of_turns(exchange: &[Memory], last: bool, clip: Clip) -> Self {
        let messages = exchange::messages(exchange, last, clip);
        Self { messages, ..Self::of(exchange, |turn| line::plain(turn, clip)) }
    }

    /// Its cost in the dearer of the prompt's two forms. It is only a lower bound if the block is
    /// plainly larger than `room`.
    pub fn cost(&self, counter: &Counter, room: usize) -> usize {
        let sent: usize = self.messages.iter().flat_map(Message::texts).map(str::len).sum();
        let least = self.lines.len().max(sent) / MOST_BYTES_A_TOKEN;
        if least > room {
            return least;
        }
        let as_messages = self.messages.iter().map(|message| message.tokens(counter)).sum();
        counter.count(&self.lines).max(as_messages)
    }

    /// The block with its texts cut to as many bytes as fit in `room`, unless too little would
    /// be left of them.
    pub fn shrunk(
        memories: &[Memory],
        room: usize,
        counter: &Counter,
        render: impl Fn(usize) -> Self,
    ) -> Option<Self> {
        let calls = memories.iter().filter_map(Memory::episode).flat_map(|it| &it.tool_calls);
        let lengths = memories.iter().map(|memory| memory.text.len());
        let longest = lengths.chain(calls.map(|call| call.arguments.len())).max()?;
        let mut bytes = longest.min(room.saturating_mul(MOST_BYTES_A_TOKEN / 2));
        while bytes >= LEAST_EXCERPT_BYTES.min(longest) {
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
