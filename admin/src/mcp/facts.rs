//! The tools for facts, and for the calling agent's own consolidation.

use mnemolog::{Fact, Facts, Proposal, Trust};
use rmcp::schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Seat;
use super::memories::MOST_RESULTS;
use super::tool::{Effect, Refusal, Reply, Tool, ids, time};

/// List what is known of the user, their people and their projects. Each fact has its status, since
/// when it holds, and its sources. If one is `disputed`, ask the user which side is right.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct ListFacts {
    /// Only about this person or thing.
    subject: Option<String>,
    /// Only this attribute, such as `city` or `package_manager`.
    attribute: Option<String>,
    /// What held at this time, such as 2026-03-01.
    as_of: Option<String>,
    /// Also list the facts that were superseded.
    #[serde(default)]
    history: bool,
    /// The id of the last fact of the page before. A page has 100.
    after: Option<String>,
}

impl Tool for ListFacts {
    const NAME: &str = "facts";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, seat: &Seat) -> Reply {
        let query = seat.scoped(Facts::new().limit(MOST_RESULTS), Facts::scope);
        let query = self.subject.into_iter().fold(query, Facts::subject);
        let query = self.attribute.into_iter().fold(query, Facts::attribute);
        let query = time("as_of", self.as_of)?.into_iter().fold(query, Facts::as_of);
        let query = ids(self.after.as_slice())?.into_iter().fold(query, Facts::after);
        let query = if self.history { query.all() } else { query };
        Ok(json!({"facts": seat.user.facts(query)?}))
    }
}

/// Record one fact that should always be known. It replaces the attribute's earlier value, which is
/// kept as history; but if a more trusted writer set that, the new one is marked `disputed`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct SetFact {
    /// In snake case, such as `package_manager`. Reuse a name from `facts` if one fits.
    attribute: String,
    /// Such as `pnpm`.
    value: String,
    /// Whom or what it is about. The default is the user.
    subject: Option<String>,
    /// Whether the attribute can have several values at once, as `pet` can.
    #[serde(default)]
    many: bool,
    /// True only if the user said so. Leave it out for what you inferred, or read elsewhere.
    #[serde(default)]
    stated_by_user: bool,
    /// The ids of the memories that it comes from. Forgetting one of them forgets the fact.
    #[serde(default)]
    sources: Vec<String>,
}

impl Tool for SetFact {
    const NAME: &str = "set_fact";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, seat: &Seat) -> Reply {
        let trust = if self.stated_by_user { Trust::User } else { Trust::Agent };
        let fact = Fact::new(self.attribute, self.value).writer(seat.writer(trust));
        let mut fact = seat.scoped(fact, Fact::scope);
        (fact.subject, fact.many, fact.sources) = (self.subject, self.many, ids(&self.sources)?);
        fact.sources.iter().try_for_each(|&id| seat.visible(id).map(drop))?;
        Ok(json!(seat.user.set_fact(fact)?))
    }
}

/// Get stored episodes that no model has read yet, with the facts that they may affect. Read them,
/// and answer with `submit_facts`. Do this when a piece of work ends.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct PendingEpisodes {
    /// The most episodes, up to 100. The default is 20.
    limit: Option<usize>,
}

impl Tool for PendingEpisodes {
    const NAME: &str = "pending_episodes";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, seat: &Seat) -> Reply {
        let limit = self.limit.unwrap_or(20).min(MOST_RESULTS);
        Ok(json!({"batch": seat.user.pending(limit, seat.scope.as_deref())?}))
    }
}

/// Say what a batch from `pending_episodes` teaches. Propose only what is true, lasting and useful:
/// a wrong fact is worse than a missing one. An empty list is a good answer, and marks the batch as
/// read. The reply gives the reason for each proposal that was rejected.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct SubmitFacts {
    /// The batch's `id`.
    batch: String,
    proposals: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct Proposed {
    /// The ids of the batch's episodes that say so; at least one.
    sources: Vec<String>,
    /// In snake case, such as `city`. Leave it and `value` out to only end or dispute other facts.
    attribute: Option<String>,
    /// Such as `Lima`.
    value: Option<String>,
    /// Whom or what it is about. The default is whoever spoke.
    subject: Option<String>,
    /// The fact as a sentence.
    text: Option<String>,
    /// Whether the attribute can have several values at once.
    #[serde(default)]
    many: bool,
    /// Since when it holds, if the episodes say.
    valid_from: Option<String>,
    /// The ids of the batch's facts that the episodes say no longer hold.
    #[serde(default)]
    replaces: Vec<String>,
    /// The ids of the batch's facts that the episodes only imply to be wrong.
    #[serde(default)]
    disputes: Vec<String>,
}

impl Proposed {
    fn into_proposal(self, seat: &Seat) -> Result<Proposal, Refusal> {
        let mut it = Proposal::default();
        (it.sources, it.replaces) = (ids(&self.sources)?, ids(&self.replaces)?);
        it.disputes = ids(&self.disputes)?;
        // A batch's id comes back through the model, which could have made one up.
        let mut named = it.sources.iter().chain(&it.replaces).chain(&it.disputes);
        named.try_for_each(|&id| seat.visible(id).map(drop))?;
        (it.attribute, it.value) =
            (self.attribute.unwrap_or_default(), self.value.unwrap_or_default());
        (it.subject, it.text, it.many) = (self.subject, self.text.unwrap_or_default(), self.many);
        it.valid_from = time("valid_from", self.valid_from)?;
        Ok(it)
    }
}

impl Tool for SubmitFacts {
    const NAME: &str = "submit_facts";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, seat: &Seat) -> Reply {
        let proposals = self.proposals.into_iter().map(|it| it.into_proposal(seat));
        let proposals = proposals.collect::<Result<Vec<_>, _>>()?;
        Ok(json!(seat.user.submit(&self.batch, proposals)?))
    }
}
