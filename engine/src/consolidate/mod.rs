//! Consolidation: from pending episodes to committed verdicts.
//!
//! Each stage reads a batch, decides with no lock held, and then commits what it made together
//! with the record that the batch is done. So a kill neither loses a fact nor doubles one.

mod agent;
mod built_in;
mod chat;
mod policy;
mod queue;
mod retention;

use std::collections::HashMap;
use std::ops::AddAssign;

use mnemolog_compactor::Turn;
use mnemolog_events::{
    Embedding, Event, FactChange, Id, Stage, Summary, SummaryForm, Trust, Writer,
};
use serde::Serialize;

pub use agent::{Batch, Rejection, Submitted};
use chat::Pass;
pub use policy::Policy;
pub(crate) use policy::apply_floor;

use crate::error::unless_gone;
use crate::partition::Reader;
use crate::upkeep::{Next, Slice};
use crate::{Result, Store, User};

/// What a call of `consolidate` did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Consolidation {
    /// Episodes read.
    pub episodes: u64,
    /// New facts.
    pub facts: u64,
    /// Citations added to facts already held.
    pub repeated: u64,
    /// Facts superseded.
    pub superseded: u64,
    /// Disputes opened.
    pub disputed: u64,
    /// Summaries written.
    pub summaries: u64,
    /// Insights written.
    pub insights: u64,
    /// Episodes that the retention policy ended.
    pub expired: u64,
    /// Batches that the chat model failed on. Their episodes stay pending, and
    /// [`Store::stats`] has the cause.
    pub failed: u64,
}

impl Consolidation {
    pub(crate) fn count(&mut self, event: &Event) {
        match event {
            Event::Fact(_) => self.facts += 1,
            Event::FactChange(FactChange::Repeated { .. }) => self.repeated += 1,
            Event::FactChange(FactChange::Superseded { .. }) => self.superseded += 1,
            Event::FactChange(FactChange::Disputed { .. }) => self.disputed += 1,
            Event::Summary(summary) if summary.form == SummaryForm::Insight => self.insights += 1,
            Event::Summary(_) => self.summaries += 1,
            _ => {}
        }
    }
}

impl AddAssign for Consolidation {
    fn add_assign(&mut self, other: Self) {
        self.episodes += other.episodes;
        self.facts += other.facts;
        self.repeated += other.repeated;
        self.superseded += other.superseded;
        self.disputed += other.disputed;
        self.summaries += other.summaries;
        self.insights += other.insights;
        self.expired += other.expired;
        self.failed += other.failed;
    }
}

impl User {
    /// Consolidates what is pending now, on this thread, instead of waiting for the store's.
    pub fn consolidate(&self) -> Result<Consolidation> {
        self.check_writable()?;
        let policy = self.store.policy()?;
        let mut total = Consolidation::default();
        built_in::run(self, &policy, &Slice::WHOLE, &mut total)?;
        let shared = self.shared()?;
        if let Some(model) = shared.options.chat.as_deref() {
            let pass = Pass::run(self, model, &policy, &Slice::WHOLE, true)?;
            total += pass.done;
            pass.failure.inspect(|failure| shared.report_failure("chat", failure));
        }
        retention::run(self, &policy, &Slice::WHOLE, &mut total)?;
        Ok(total)
    }
}

impl Store {
    /// Does [`User::consolidate`] for every user. One user's failure does not hold up the others;
    /// the first is returned.
    pub fn consolidate(&self) -> Result<Consolidation> {
        let (mut total, mut failure) = (Consolidation::default(), None);
        self.each_user(|user| {
            match unless_gone(user.consolidate()) {
                Ok(done) => total += done.unwrap_or_default(),
                Err(error) => drop(failure.get_or_insert(error)),
            }
            Ok(())
        })?;
        failure.map_or(Ok(total), Err)
    }
}

/// The job that needs no chat model. It runs after every write, and when it asked to.
pub(crate) fn built_in(user: &User, slice: &Slice) -> Result<Next> {
    let (policy, mut done) = (user.store.policy()?, Consolidation::default());
    if !policy.automatic {
        return Ok(Next::Idle);
    }
    match built_in::run(user, &policy, slice, &mut done)? {
        Next::Idle => retention::run(user, &policy, slice, &mut done),
        unfinished => Ok(unfinished),
    }
}

/// The job of a process that has a chat model.
pub(crate) fn with_chat(user: &User, slice: &Slice) -> Result<Next> {
    let policy = user.store.policy()?;
    let model = user.shared()?.options.chat.as_deref().filter(|_| policy.automatic);
    let Some(model) = model else { return Ok(Next::Idle) };
    let mut pass = Pass::run(user, model, &policy, slice, false)?;
    let retained = retention::run(user, &policy, slice, &mut pass.done)?;
    pass.failure.map_or(Ok(pass.next.sooner(retained)), Err)
}

/// A summary of some turns, which are all of one scope. It is believed no more than the weakest
/// of them, nor more than a model if one wrote it.
fn summary_of(text: String, form: SummaryForm, turns: &[Turn], model: Option<&str>) -> Event {
    let own = if model.is_some() { Trust::Agent } else { Trust::User };
    let mut writer = Writer::new(turns.iter().map(|it| it.episode.trust()).fold(own, Ord::min));
    writer.model = model.map(str::to_owned);
    let mut summary = Summary { text, form, ..Summary::default() };
    summary.at = turns.iter().map(|turn| turn.at).max();
    summary.labels.writer = Some(writer);
    if let Some(first) = turns.first() {
        summary.labels.scope = first.scope().map(str::to_owned);
        summary.session = first.episode.session.clone().filter(|_| form != SummaryForm::Insight);
    }
    Event::Summary(summary)
}

/// How many episodes wait for a stage that this process runs.
pub(crate) fn pending(reader: &Reader<'_>) -> Result<u64> {
    let built_in = reader.shared.settings_unless_damaged()?.is_some_and(|it| it.policy.built_in);
    let stages = [(Stage::BuiltIn, built_in), (Stage::Model, reader.shared.options.chat.is_some())];
    let queues = stages.into_iter().filter(|it| it.1).map(|it| queue::waiting(reader, it.0));
    Ok(queues.reduce(|a, b| a | b).map_or(0, |episodes| episodes.len()))
}

/// Takes imported episodes off every queue, since their export brings what was made of them.
pub(crate) fn skip(user: &User, episodes: &[Id]) -> Result<()> {
    if episodes.is_empty() {
        return Ok(());
    }
    let episodes = episodes.iter().map(|id| id.seq().0).collect();
    user.write(|txn| Stage::ALL.into_iter().try_for_each(|it| queue::finish(txn, it, &episodes)))
}

/// The vectors of facts and summaries that are about to be committed, by their text.
pub(crate) struct Vectors(HashMap<String, Embedding>);

impl Vectors {
    /// It calls the embedder, so no lock may be held.
    pub fn of(user: &User, events: Vec<Event>) -> Result<Self> {
        let events: Vec<&Event> =
            events.iter().filter(|it| it.searchable_text().is_some()).collect();
        let embedded = events.iter().zip(user.shared()?.embed(&events)?);
        let by_text =
            embedded.filter_map(|(event, it)| Some((event.searchable_text()?.into(), it?)));
        Ok(Self(by_text.collect()))
    }

    /// An event that has none here gets its vectors from the compaction thread.
    pub fn get(&self, event: &Event) -> Option<&Embedding> {
        self.0.get(event.searchable_text()?.as_ref())
    }
}
