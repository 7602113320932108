//! Reads the turns of one conversation in order, each in the light of those before it.

use mnemolog_events::{Role, Timestamp, Trust};

use super::sentence::extractions;
use super::sincerity::{self, Voice};
use super::tokens::tokenize;
use super::{Reading, Vocabulary};
use crate::Turn;
use crate::prose::closing_sentences;

/// How many earlier turns can change how a turn is read.
const LOOKBACK_TURNS: usize = 60;
/// Episodes with no session may be unrelated, so a role-play among them is over sooner.
const LOOKBACK_TURNS_WITHOUT_SESSION: usize = 8;
/// The seconds between two turns of one conversation: clocks may be a minute apart, and a pause of
/// over two days starts a new one.
const PAUSE_SECONDS: std::ops::RangeInclusive<i64> = -60..=2 * 86_400;

/// The reader of one session's turns, or of those with no session, in one scope.
pub struct Conversation<'a> {
    vocabulary: &'a Vocabulary,
    user: &'a str,
    state: State,
}

/// What the turns so far mean for the next.
#[derive(Default)]
struct State {
    last_at: Option<Timestamp>,
    /// The voice in which the user's next message starts.
    voice: Voice,
    /// For how many more turns a role-play that nobody ends is taken to go on.
    role_play_turns: usize,
}

impl<'a> Conversation<'a> {
    /// A conversation of `user`'s, before its first turn.
    pub fn new(vocabulary: &'a Vocabulary, user: &'a str) -> Self {
        Self { vocabulary, user, state: State::default() }
    }

    /// Takes note of a turn that was read before, for the sake of those that follow it.
    pub fn skip(&mut self, turn: &Turn) {
        self.advance(turn);
    }

    /// Reads the next turn. Only a person's own message yields facts.
    pub fn read(&mut self, turn: &Turn) -> Reading<'a> {
        let sentences = self.advance(turn);
        Reading::new(self.vocabulary, self.user, turn, extractions(self.vocabulary, &sentences))
    }

    /// Moves past a turn, and returns the sentences that the user asserts in it.
    fn advance(&mut self, turn: &Turn) -> Vec<String> {
        let episode = &turn.episode;
        let role = episode.role.unwrap_or_default();
        let is_speech = matches!(role, Role::User | Role::Assistant) && episode.run.is_none();
        if !is_speech || episode.trust() == Trust::Tool {
            return Vec::new();
        }
        let state = &mut self.state;
        let pause = state.last_at.map_or(0, |last| turn.at.as_second() - last.as_second());
        if !PAUSE_SECONDS.contains(&pause) {
            *state = State::default();
        }
        state.last_at = Some(turn.at);
        if state.voice == Voice::RolePlay && state.role_play_turns == 0 {
            state.voice = Voice::Own;
        }
        state.role_play_turns = state.role_play_turns.saturating_sub(1);

        if role == Role::Assistant {
            let asks_for_paste = closing_sentences(&episode.text).last().is_some_and(|last| {
                self.vocabulary.cues.asks_for_paste.is_in(&self.vocabulary.matcher(&tokenize(last)))
            });
            if asks_for_paste && state.voice == Voice::Own {
                state.voice = Voice::Quoted;
            }
            return Vec::new();
        }
        let sender = [turn.speaker().unwrap_or(self.user)];
        let filtered = sincerity::filter(self.vocabulary, &episode.text, &sender, state.voice);
        state.voice = filtered.next_voice;
        if filtered.starts_role_play {
            state.role_play_turns = lookback(episode.session.as_deref());
        }
        filtered.sentences
    }
}

/// How many of the turns before one of this session a [`Conversation`] needs to have seen.
pub fn lookback(session: Option<&str>) -> usize {
    if session.is_some() { LOOKBACK_TURNS } else { LOOKBACK_TURNS_WITHOUT_SESSION }
}
