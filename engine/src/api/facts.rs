//! Facts, their history and their graph.

use mnemolog_events::{Fact, Id, Memory, Timestamp};

use super::User;
use crate::base::Result;
use crate::kinds::facts::{self, Dispute, Edge, Facts, Graph, Profile, graph, query};

impl User {
    /// The graph of the facts that a query asks for.
    pub fn graph(&self, facts: Facts) -> Result<Graph> {
        graph::graph(&self.user_log()?, facts)
    }

    /// The part of that graph within some hops of an entity, in either direction.
    pub fn neighbours(&self, entity: &str, hops: usize, facts: Facts) -> Result<Graph> {
        graph::neighbours(&self.user_log()?, entity, hops, facts)
    }

    /// A shortest chain of facts from one entity to another, if there is one within some hops.
    pub fn path(
        &self,
        from: &str,
        to: &str,
        hops: usize,
        facts: Facts,
    ) -> Result<Option<Vec<Edge>>> {
        graph::path(&self.user_log()?, from, to, hops, facts)
    }

    /// States a fact, and returns it as it then stands.
    ///
    /// The same value again adds a citation to the same fact. Another value of a single-valued
    /// attribute supersedes the one that held at its time, unless that one is more trusted or
    /// much surer: then the new one is stored as disputed.
    ///
    /// ```
    /// # use mnemolog::{Fact, Facts, Store};
    /// # let folder = tempfile::tempdir()?;
    /// # let ana = Store::builder().no_embedder().open(&folder)?.user("ana")?;
    /// ana.set_fact(Fact::new("package_manager", "npm"))?;
    /// ana.set_fact(Fact::new("package_manager", "pnpm"))?;
    ///
    /// assert_eq!(ana.facts(Facts::new())?[0].text, "User's package manager is pnpm");
    /// assert_eq!(ana.facts(Facts::new().all())?.len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_fact(&self, fact: Fact) -> Result<Memory> {
        facts::set_fact(&self.user_log()?, fact)
    }

    /// States a fact only if `expected` is still the attribute's value, or with `None` only if it
    /// has none. Otherwise it is a `Conflict`, and nothing changes.
    pub fn set_fact_if(&self, fact: Fact, expected: Option<Id>) -> Result<Memory> {
        facts::set_fact_if(&self.user_log()?, fact, expected)
    }

    /// Withdraws a fact as never having held. What it superseded holds again.
    pub fn retract(&self, fact: Id) -> Result<Memory> {
        facts::retract(&self.user_log()?, fact)
    }

    /// Says that a fact stopped holding at this time, or now, with no other in its place.
    pub fn end_fact(&self, fact: Id, at: Option<Timestamp>) -> Result<Memory> {
        facts::end_fact(&self.user_log()?, fact, at)
    }

    /// Settles a dispute in favour of one side, a fact or an episode, and returns that side.
    ///
    /// A losing fact that came before it is superseded, and one that came after is retracted.
    pub fn settle(&self, winner: Id) -> Result<Memory> {
        facts::settle(&self.user_log()?, winner)
    }

    /// The facts that a query asks for, in the order in which they were learned.
    pub fn facts(&self, query: Facts) -> Result<Vec<Memory>> {
        query::facts(&self.user_log()?, query)
    }

    /// The user's own, unscoped value of an attribute. Of several, it is the latest that is not
    /// disputed.
    pub fn fact(&self, attribute: &str) -> Result<Option<Memory>> {
        query::fact(&self.user_log()?, attribute)
    }

    /// The profile of the query's subject, by default the user.
    pub fn profile(&self, query: Facts) -> Result<Profile> {
        query::profile(&self.user_log()?, query)
    }

    /// The open disputes, in every scope. [`settle`](Self::settle) closes one.
    pub fn disputes(&self) -> Result<Vec<Dispute>> {
        query::disputes(&self.user_log()?)
    }
}
