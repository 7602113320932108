//! How full a session's window is, and what to fold out of it.

use mnemolog_events::Memory;

use crate::block::{Block, MAX_BYTES_PER_TOKEN};
use crate::excerpt::Excerpt;
use crate::{Counter, Message, exchanges, line, without_prompt};

const PRESSURE_PERCENT: u128 = 70;
/// The share of turns that a fold keeps. With the summary's it is below the pressure threshold.
const KEPT_PERCENT: u128 = 40;
const SUMMARY_PERCENT: u128 = 25;

pub(crate) fn percent(budget: usize, share: u128) -> usize {
    (budget as u128 * share / 100) as usize
}

/// A window, measured against its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    /// What its turns and the parts of its summary take. Counting stops once it is over budget.
    pub tokens: usize,
    /// Whether that is 70% of the budget or more.
    pub pressure: bool,
    /// How many of the summary's latest parts it holds. Earlier ones are left to recall.
    pub parts: usize,
    /// How many of the oldest turns to fold: none until it is full, and never the last exchange.
    pub fold: usize,
}

impl Load {
    /// Measures a summary's parts and the turns that it does not cover, both oldest first.
    pub fn of(summary: &[Memory], turns: &[Memory], budget: usize, counter: &Counter) -> Self {
        let (mut tokens, mut parts) = (0, 0);
        let room = percent(budget, SUMMARY_PERCENT);
        for part in summary.rchunks(1) {
            let block = Block::of(part, |part| line::dated(part, &[], Excerpt::to(usize::MAX)));
            let total = tokens + block.cost(counter, room);
            if total > room {
                // The latest part is shortened to fit.
                if parts == 0 {
                    (tokens, parts) = (room, 1);
                }
                break;
            }
            (tokens, parts) = (total, parts + 1);
        }

        let (summarized, mut first_kept) = (tokens, 0);
        for exchange in exchanges(turns).into_iter().rev() {
            let last = exchange.end == turns.len();
            let block = Block::of_turns(&turns[exchange.clone()], last, Excerpt::to(usize::MAX));
            tokens += block.cost(counter, budget);
            let is_small = tokens - summarized <= percent(budget, KEPT_PERCENT);
            if last || (is_small && exchange.start >= turns.len() / 2) {
                first_kept = exchange.start;
            }
            if tokens > budget {
                return Self { tokens, pressure: true, parts, fold: first_kept };
            }
        }
        let pressure = tokens as u128 * 100 >= budget as u128 * PRESSURE_PERCENT;
        Self { tokens, pressure: pressure && tokens > 0, parts, fold: 0 }
    }

    /// A lower bound on a turn's tokens, found without counting.
    pub fn least_tokens(turn: &Memory) -> usize {
        (without_prompt(&turn.text).len() / MAX_BYTES_PER_TOKEN).max(Message::FRAME_TOKENS)
    }

    /// How many tokens one part of the summary should take, so that a window holds two.
    pub fn part_budget(budget: usize) -> usize {
        percent(budget, SUMMARY_PERCENT) / 2
    }

    pub(crate) fn summary_budget(budget: usize) -> usize {
        percent(budget, SUMMARY_PERCENT)
    }
}
