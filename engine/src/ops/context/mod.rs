//! Working memory: one call that builds the prompt.

pub(crate) mod window;

use mnemolog_context::{Counter, Found, Packer, Prompt, exchanges};
use mnemolog_events::{Memory, SummaryForm, limits};

use crate::base::{Error, Name, Result};
use crate::kinds::episodes::turns_of;
use crate::kinds::{facts, listing, notes, reminders, rules};
use crate::ops::recall::{self, Hit, Query};
use crate::partition::{Reader, UserLog};
pub use window::Window;

/// A short turn with its date takes about this many tokens. It sets how many hits to ask for.
const TOKENS_A_HIT: usize = 28;
const HITS: std::ops::RangeInclusive<usize> = 10..=500;
/// It bounds how many facts are worth fetching for the profile.
const LEAST_TOKENS_A_FACT: usize = 4;
/// How far from a recalled tool call its results are looked for, and the reverse.
const NEIGHBOURS: usize = 32;
/// A smaller window has no room for a summary, so it is not folded.
const LEAST_FOLDED_WINDOW: usize = 64;

/// What a prompt is for, and how large it may be. The default has no query and no session.
#[derive(Clone, Debug)]
#[must_use]
pub struct Context {
    query: String,
    vector: Option<Vec<f32>>,
    session: Option<String>,
    scope: Option<String>,
    shared: Vec<String>,
    floor: Option<f32>,
    budget: usize,
    folds: bool,
}

impl Default for Context {
    fn default() -> Self {
        Self::new("")
    }
}

impl Context {
    /// A prompt of up to 2,000 tokens, with the memories that answer this query.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            vector: None,
            session: None,
            scope: None,
            shared: Vec::new(),
            floor: None,
            budget: 2000,
            folds: true,
        }
    }

    /// Sets the most tokens.
    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Adds this session's summary and latest turns.
    pub fn session(self, session: impl Into<String>) -> Self {
        Self { session: Some(session.into()), ..self }
    }

    /// Sees this scope as well as the unscoped memories.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// Adds the rules, facts and documents of a shared space, which is another user's id. Where
    /// rules share a name, the user's own wins, and then that of the space named first.
    pub fn shared(mut self, space: impl Into<String>) -> Self {
        let space = space.into();
        if !self.shared.contains(&space) {
            self.shared.push(space);
        }
        self
    }

    /// Supplies the query's embedding, which must be of the store's model and width.
    pub fn vector(self, vector: impl Into<Vec<f32>>) -> Self {
        Self { vector: Some(vector.into()), ..self }
    }

    /// Recalls only memories of at least this relevance, as [`Query::floor`] does. Without it,
    /// the budget is filled with the best that there are, however weak.
    pub fn floor(self, relevance: f32) -> Self {
        Self { floor: Some(relevance), ..self }
    }

    /// Leaves out the turns that overflow the session's window, in place of folding them into
    /// its summary. The call then writes nothing.
    pub fn without_folding(self) -> Self {
        Self { folds: false, ..self }
    }

    fn has_query(&self) -> bool {
        self.vector.is_some() || !self.query.trim().is_empty()
    }

    fn to_query(&self, limit: usize) -> Query {
        let query = Query::new(&self.query).limit(limit);
        let query = self.vector.iter().cloned().fold(query, Query::vector);
        let query = self.scope.iter().fold(query, Query::scope);
        let query = self.floor.into_iter().fold(query, Query::floor);
        self.shared.iter().fold(query, Query::shared)
    }
}

impl From<&str> for Context {
    fn from(query: &str) -> Self {
        Self::new(query)
    }
}

pub(crate) fn context(user: &UserLog<'_>, context: Context) -> Result<Prompt> {
    let (scope, session) = (context.scope.as_deref(), context.session.as_deref());
    limits::check_size("query", context.query.len(), limits::TEXT_BYTES)?;
    limits::check_optional_name("session", session)?;
    limits::check_optional_name("scope", scope)?;
    let _span = tracing::debug_span!("context", budget = context.budget).entered();

    let more_to_come = context.has_query() || session.is_some();
    let most_facts = context.budget / LEAST_TOKENS_A_FACT / if more_to_come { 2 } else { 1 };
    let (rules, (mut profile, mut more_facts), due, pinned) = user.read(|reader| {
        Ok((
            rules::all_in_force(reader, scope)?,
            facts::for_prompt(reader, scope, !more_to_come, most_facts),
            reminders::due(reader, scope)?,
            notes::pinned(reader, scope, session)?,
        ))
    })?;
    // With no query to find them, a shared space's facts can come only this way.
    for space in context.shared.iter().filter(|&space| !more_to_come && space != user.id()) {
        let read = |reader: &Reader<'_>| Ok(facts::for_prompt(reader, scope, true, most_facts));
        let (facts, more) = user.logs.user(space)?.read(read)?;
        profile.extend(facts);
        more_facts += more;
    }
    with_counter(user, |counter| {
        let mut packer = Packer::new(context.budget, counter, more_to_come);
        packer.rules(with_shared_rules(user, rules, &context)?);
        packer.profile(&profile, more_facts);
        packer.reminders(&due);
        packer.notes(&pinned);

        let mut shown_turns = 0;
        if let Some(session) = session {
            let budget = packer.window_budget(context.has_query());
            let folds = context.folds && budget >= LEAST_FOLDED_WINDOW;
            let (window, _) =
                window::load(user, &Name::within_scope(session, scope), budget, folds, counter)?;
            packer.session(&window.parts, &window.turns, budget, window.unseen());
            shown_turns = window.turns.len();
        }
        if context.has_query() {
            // The turns that are already shown are likely among the hits.
            let limit = packer.room() / TOKENS_A_HIT + shown_turns;
            let hits =
                recall::recall(user, context.to_query(limit.clamp(*HITS.start(), *HITS.end())))?;
            packer.recalled(&context.query, found(user, hits, scope)?);
        }
        Ok(packer.finish())
    })
}

/// Lends the store's token counter. It may be a caller's, so it is never run under a lock.
fn with_counter<T>(user: &UserLog<'_>, work: impl FnOnce(&Counter<'_>) -> Result<T>) -> Result<T> {
    let config = &user.storage().config;
    let counter = config.counter.as_ref().ok_or_else(|| {
        Error::invalid("no token counter: give the builder one, or enable the tiktoken feature")
    })?;
    work(&Counter::new(&|text| counter.count(text)).additive(config.counts_by_line))
}

/// The rules in the order in which they get room: procedures last, since a query finds the
/// one that is needed.
fn with_shared_rules(
    user: &UserLog<'_>,
    own: Vec<Memory>,
    context: &Context,
) -> Result<Vec<Memory>> {
    let mut all = rules::with_shared(user, own, &context.shared, context.scope.as_deref())?;
    all.sort_by_key(|memory| {
        let has_steps = memory.rule().is_some_and(|rule| !rule.steps.is_empty());
        (listing::least_important_last(memory), has_steps)
    });
    Ok(all)
}

fn found(user: &UserLog<'_>, hits: Vec<Hit>, scope: Option<&str>) -> Result<Vec<Found>> {
    let mut found = Vec::with_capacity(hits.len());
    for hit in hits {
        // A running summary only repeats turns, which are found by themselves.
        if hit.memory.summary().is_some_and(|summary| summary.form == SummaryForm::Window) {
            continue;
        }
        let shared = hit.shared.as_ref().map(|_| "shared");
        let remarks = shared.into_iter().chain(hit.outdated.then_some("since changed")).collect();
        let memories = if uses_a_tool(&hit.memory) {
            let owner = hit.shared.map_or(Ok(user.clone()), |space| user.logs.user(&space))?;
            owner.read(|reader| exchange_of(reader, &hit.memory, scope))?
        } else {
            vec![hit.memory]
        };
        found.push(Found { memories, remarks });
        found.extend(hit.conflicts.into_iter().map(|other_side| {
            let remarks = shared.into_iter().chain(["the other side of a dispute"]).collect();
            Found { memories: vec![other_side], remarks }
        }));
    }
    Ok(found)
}

fn uses_a_tool(memory: &Memory) -> bool {
    memory.episode().is_some_and(|it| it.tool_call_id.is_some() || !it.tool_calls.is_empty())
}

/// A tool call with its results, given one of them. There are none if it has just been erased.
fn exchange_of(reader: &Reader<'_>, turn: &Memory, scope: Option<&str>) -> Result<Vec<Memory>> {
    let Ok(seq) = reader.live(turn.id) else { return Ok(Vec::new()) };
    let filter = turns_of(turn.session.as_deref(), scope);
    let beside = |before| reader.view.list(&filter, reader.now, before, Some(seq), NEIGHBOURS);
    let seqs: Vec<_> = beside(true).into_iter().rev().chain([seq]).chain(beside(false)).collect();
    let mut turns = reader.memories(&seqs)?;
    turns.retain(|it| uses_a_tool(it) && it.session == turn.session);
    let holds_it =
        |range: &std::ops::Range<usize>| turns[range.clone()].iter().any(|it| it.id == turn.id);
    let range = exchanges(&turns).into_iter().find(holds_it).unwrap_or_default();
    Ok(turns.drain(range).collect())
}
