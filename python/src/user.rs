//! One user's memory. Each method is one of the engine's.

use mnemolog::{Episode, Id, Memory, Proposal};
use pyo3::prelude::*;

use crate::arguments::{Arguments, Parsed};
use crate::results::{Fields, Stream};
use crate::store::Handle;
use crate::{queries, writes};

type Engine = mnemolog::User;
type Json = PyResult<Py<PyAny>>;

#[pyclass(frozen, module = "mnemolog._native")]
pub struct User(pub Handle<Engine>);

impl User {
    fn one(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&Engine) -> mnemolog::Result<Memory> + Send,
    ) -> PyResult<Fields> {
        self.0.call(py, call).map(Fields::from)
    }

    fn maybe(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&Engine) -> mnemolog::Result<Option<Memory>> + Send,
    ) -> PyResult<Option<Fields>> {
        Ok(self.0.call(py, call)?.map(Fields::from))
    }

    fn many<T: Into<Fields> + Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&Engine) -> mnemolog::Result<Vec<T>> + Send,
    ) -> PyResult<Vec<Fields>> {
        Ok(self.0.call(py, call)?.into_iter().map(Into::into).collect())
    }
}

#[pymethods]
impl User {
    // Episodes, and memories of any kind.

    fn remember(&self, given: Arguments<'_>) -> PyResult<String> {
        let episode = writes::episode(&given)?;
        Ok(self.0.call(given.py(), |user| user.remember(episode))?.to_string())
    }

    fn remember_all(&self, given: Arguments<'_>) -> PyResult<Vec<String>> {
        let episodes: Vec<Episode> = given.last("episodes")?;
        let ids = self.0.call(given.py(), |user| user.remember_all(episodes))?;
        Ok(ids.iter().map(Id::to_string).collect())
    }

    fn recall(&self, given: Arguments<'_>) -> PyResult<Vec<Fields>> {
        let query = queries::query(&given)?;
        self.many(given.py(), |user| user.recall(query))
    }

    fn memories(&self, given: Arguments<'_>) -> PyResult<Vec<Fields>> {
        let listing = queries::listing(&given)?;
        self.many(given.py(), |user| user.list(listing))
    }

    fn get(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let id = given.last("id")?;
        self.one(given.py(), |user| user.get(id))
    }

    fn get_by_key(&self, py: Python<'_>, key: &str) -> PyResult<Option<Fields>> {
        self.maybe(py, |user| user.get_by_key(key))
    }

    fn mark_used(&self, given: Arguments<'_>) -> PyResult<()> {
        let ids: Vec<Id> = given.last("memories")?;
        self.0.call(given.py(), |user| user.mark_used(ids))
    }

    // Prompts.

    fn context(&self, given: Arguments<'_>) -> Json {
        let context = queries::context(&given)?;
        self.0.json(given.py(), |user| user.context(context))
    }

    fn window(&self, given: Arguments<'_>) -> Json {
        let (session, budget) = (queries::name(&given)?, given.last("budget")?);
        self.0.json(given.py(), |user| user.window(session, budget))
    }

    // Facts.

    fn set_fact(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let fact = writes::fact(&given)?;
        self.one(given.py(), |user| user.set_fact(fact))
    }

    fn set_fact_if(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let (expected, fact) = (given.take("expected")?, writes::fact(&given)?);
        self.one(given.py(), |user| user.set_fact_if(fact, expected))
    }

    fn fact(&self, py: Python<'_>, attribute: &str) -> PyResult<Option<Fields>> {
        self.maybe(py, |user| user.fact(attribute))
    }

    fn facts(&self, given: Arguments<'_>) -> PyResult<Vec<Fields>> {
        let facts = queries::facts(&given)?;
        self.many(given.py(), |user| user.facts(facts))
    }

    fn profile(&self, given: Arguments<'_>) -> Json {
        let facts = queries::facts(&given)?;
        self.0.json(given.py(), |user| user.profile(facts))
    }

    fn retract(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let id = given.last("fact")?;
        self.one(given.py(), |user| user.retract(id))
    }

    fn end_fact(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let (at, id) = (given.take("at")?, given.last("fact")?);
        self.one(given.py(), |user| user.end_fact(id, at))
    }

    fn disputes(&self, py: Python<'_>) -> Json {
        self.0.json(py, Engine::disputes)
    }

    fn settle(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let id = given.last("winner")?;
        self.one(given.py(), |user| user.settle(id))
    }

    fn graph(&self, given: Arguments<'_>) -> Json {
        let facts = queries::facts(&given)?;
        self.0.json(given.py(), |user| user.graph(facts))
    }

    fn neighbours(&self, entity: &str, given: Arguments<'_>) -> Json {
        let (hops, facts) = (given.need("hops")?, queries::facts(&given)?);
        self.0.json(given.py(), |user| user.neighbours(entity, hops, facts))
    }

    fn path(&self, start: &str, end: &str, given: Arguments<'_>) -> Json {
        let (hops, facts) = (given.need("hops")?, queries::facts(&given)?);
        self.0.json(given.py(), |user| user.path(start, end, hops, facts))
    }

    fn consolidate(&self, py: Python<'_>) -> Json {
        self.0.json(py, Engine::consolidate)
    }

    fn pending(&self, given: Arguments<'_>) -> Json {
        let (scope, limit) = (given.take::<String>("scope")?, given.last("limit")?);
        self.0.json(given.py(), |user| user.pending(limit, scope.as_deref()))
    }

    fn submit(&self, batch: &str, given: Arguments<'_>) -> Json {
        let proposals: Vec<Parsed<Proposal>> = given.last("proposals")?;
        self.0.json(given.py(), |user| user.submit(batch, proposals.into_iter().map(|it| it.0)))
    }

    // Notes.

    fn edit_notes(
        &self,
        py: Python<'_>,
        steps: Vec<(String, Arguments<'_>)>,
    ) -> PyResult<Vec<Fields>> {
        let batch = writes::note_batch(steps)?;
        self.many(py, |user| user.edit_notes(batch))
    }

    fn note(&self, given: Arguments<'_>) -> PyResult<Option<Fields>> {
        let name = queries::name(&given)?;
        self.maybe(given.py(), |user| user.note(name))
    }

    fn notes(&self, given: Arguments<'_>) -> PyResult<Vec<Fields>> {
        let notes = queries::notes(&given)?;
        self.many(given.py(), |user| user.notes(notes))
    }

    fn delete_note(&self, given: Arguments<'_>) -> PyResult<bool> {
        let name = queries::name(&given)?;
        self.0.call(given.py(), |user| user.delete_note(name))
    }

    fn set_document(&self, given: Arguments<'_>) -> PyResult<Vec<Fields>> {
        let document = writes::note(&given)?;
        self.many(given.py(), |user| user.set_document(document))
    }

    fn delete_document(&self, given: Arguments<'_>) -> PyResult<bool> {
        let name = queries::name(&given)?;
        self.0.call(given.py(), |user| user.delete_document(name))
    }

    // Rules.

    fn set_rule(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let rule = writes::rule(&given)?;
        self.one(given.py(), |user| user.set_rule(rule))
    }

    fn propose_rule(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let rule = writes::rule(&given)?;
        self.one(given.py(), |user| user.propose_rule(rule))
    }

    fn approve_rule(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let (name, version) = (queries::name(&given)?, given.take("version")?);
        self.one(given.py(), |user| user.approve_rule(name, version))
    }

    fn reject_rule(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let (name, version) = (queries::name(&given)?, given.take("version")?);
        self.one(given.py(), |user| user.reject_rule(name, version))
    }

    fn retire_rule(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let name = queries::name(&given)?;
        self.one(given.py(), |user| user.retire_rule(name))
    }

    fn rollback_rule(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let name = queries::name(&given)?;
        self.one(given.py(), |user| user.rollback_rule(name))
    }

    fn rule(&self, given: Arguments<'_>) -> PyResult<Option<Fields>> {
        let name = queries::name(&given)?;
        self.maybe(given.py(), |user| user.rule(name))
    }

    fn rules(&self, py: Python<'_>, scope: Option<&str>) -> PyResult<Vec<Fields>> {
        self.many(py, |user| user.rules(scope))
    }

    fn proposed_rules(&self, py: Python<'_>) -> PyResult<Vec<Fields>> {
        self.many(py, Engine::proposed_rules)
    }

    fn find_rules(
        &self,
        py: Python<'_>,
        intent: &str,
        scope: Option<&str>,
        limit: usize,
    ) -> PyResult<Vec<Fields>> {
        self.many(py, |user| user.find_rules(intent, scope, limit))
    }

    fn rule_history(&self, given: Arguments<'_>) -> PyResult<Vec<Fields>> {
        let name = queries::name(&given)?;
        self.many(given.py(), |user| user.rule_history(name))
    }

    fn diff_rule(&self, given: Arguments<'_>) -> PyResult<String> {
        let (name, old, new) = (queries::name(&given)?, given.need("old")?, given.need("new")?);
        self.0.call(given.py(), |user| user.diff_rule(name, old, new))
    }

    fn check_drift(&self, given: Arguments<'_>) -> Json {
        let drift = queries::drift(&given)?;
        self.0.json(given.py(), |user| user.check_drift(drift))
    }

    // Reminders.

    fn remind(&self, given: Arguments<'_>) -> PyResult<Fields> {
        let reminder = writes::reminder(&given)?;
        self.one(given.py(), |user| user.remind(reminder))
    }

    fn reminders(&self, py: Python<'_>, scope: Option<&str>) -> PyResult<Vec<Fields>> {
        self.many(py, |user| user.reminders(scope))
    }

    fn due_reminders(&self, py: Python<'_>, scope: Option<&str>) -> PyResult<Vec<Fields>> {
        self.many(py, |user| user.due_reminders(scope))
    }

    fn cancel_reminder(&self, given: Arguments<'_>) -> PyResult<()> {
        let id = given.last("reminder")?;
        self.0.call(given.py(), |user| user.cancel_reminder(id))
    }

    fn signal(&self, given: Arguments<'_>) -> PyResult<usize> {
        let name = queries::name(&given)?;
        self.0.call(given.py(), |user| user.signal(name))
    }

    fn take_reminders(&self, given: Arguments<'_>) -> Json {
        let (lease, limit) = (given.need("lease")?, given.last("limit")?);
        self.0.json(given.py(), |user| user.take_reminders(lease, limit))
    }

    fn acknowledge(&self, given: Arguments<'_>) -> PyResult<()> {
        let id = given.last("delivery")?;
        self.0.call(given.py(), |user| user.acknowledge(id))
    }

    // Erasure and audit.

    fn forget(&self, given: Arguments<'_>) -> Json {
        let forget = queries::forget(&given)?;
        self.0.json(given.py(), |user| user.forget(forget))
    }

    fn preview(&self, given: Arguments<'_>) -> Json {
        let forget = queries::forget(&given)?;
        self.0.json(given.py(), |user| user.preview(forget))
    }

    fn receipts(&self, py: Python<'_>) -> Json {
        self.0.json(py, Engine::receipts)
    }

    fn why(&self, given: Arguments<'_>) -> Json {
        let id = given.last("memory")?;
        self.0.json(given.py(), |user| user.why(id))
    }

    fn as_of(&self, given: Arguments<'_>) -> PyResult<Self> {
        Ok(Self(self.0.with(self.0.open()?.as_of(given.last("recorded")?))))
    }

    fn log(&self) -> PyResult<Stream> {
        Ok(Stream::new(self.0.open()?.log()))
    }

    fn export(&self) -> PyResult<Stream> {
        Ok(Stream::new(self.0.open()?.export()))
    }

    fn stats(&self, py: Python<'_>) -> Json {
        self.0.json(py, Engine::stats)
    }

    fn replay(&self, py: Python<'_>) -> Json {
        self.0.json(py, Engine::replay)
    }

    fn salvage(&self, py: Python<'_>) -> Json {
        self.0.json(py, Engine::salvage)
    }

    fn upkeep(&self, py: Python<'_>) -> PyResult<()> {
        self.0.call(py, Engine::upkeep)
    }
}
