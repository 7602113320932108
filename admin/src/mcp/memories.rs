//! The tools that store, find and erase memories.

use mnemolog::{Episode, Facts, Kind, Query, Role, RuleStatus, Trust};
use rmcp::schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Seat;
use super::tool::{Effect, Refusal, Reply, Tool, ids, time};

/// More than this would fill a model's window.
pub const MOST_RESULTS: usize = 100;

/// Below this relevance a hit is more likely to mislead than to help.
const FLOOR: f32 = 0.3;

/// Get what you should know before answering: the approved rules, the user's profile, due
/// reminders, pinned notes, and the memories that bear on the query. Call it first in every
/// conversation, and again when the subject changes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct Context {
    /// What the user asked, or what you are about to do.
    query: Option<String>,
    /// A session given to `remember`, to add its summary and latest turns.
    session: Option<String>,
    /// The most tokens to return. The default is 2000.
    budget: Option<usize>,
}

impl Tool for Context {
    const NAME: &str = "context";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, seat: &Seat) -> Reply {
        use mnemolog::Context;
        let context = Context::new(self.query.unwrap_or_default()).without_folding();
        let context = seat.scoped(context.budget(self.budget.unwrap_or(2000)), Context::scope);
        let context = self.session.into_iter().fold(context, Context::session);
        let prompt = seat.user.context(seat.shared.iter().fold(context, Context::shared))?;
        Ok(Value::String(match (prompt.text.is_empty(), prompt.left_out.is_empty()) {
            (true, true) => "Nothing is remembered yet that bears on this.".into(),
            (true, false) => "Nothing fits in that budget.".into(),
            (false, _) => prompt.text,
        }))
    }
}

/// Search the user's memory by meaning and by words, best hit first. Use it before you guess or
/// ask about their preferences, people, projects or past decisions. A hit marked `outdated` states
/// something that has since changed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct Recall {
    /// A question, or a few words. Names and dates help.
    query: String,
    /// The most hits, up to 100. The default is 8.
    limit: Option<usize>,
    /// Only one kind: episode, fact, summary, rule or note.
    kind: Option<String>,
    /// Only from this time on, such as 2026-04-15 or 2026-04-15T09:32:00Z.
    since: Option<String>,
    /// Only before this time.
    until: Option<String>,
}

impl Tool for Recall {
    const NAME: &str = "recall";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, seat: &Seat) -> Reply {
        let query = Query::new(self.query).limit(self.limit.unwrap_or(8).min(MOST_RESULTS));
        let query = seat.shared.iter().fold(seat.scoped(query, Query::scope), Query::shared);
        let kind = self.kind.map(|kind| kind.parse::<Kind>()).transpose()?;
        let query = kind.into_iter().fold(query, Query::kind);
        let query = time("since", self.since)?.into_iter().fold(query, Query::since);
        let query = time("until", self.until)?.into_iter().fold(query, Query::until);
        Ok(json!({"hits": seat.user.recall(query.floor(FLOOR))?}))
    }
}

/// Store something for later conversations: a correction, a preference, a lasting fact, a decision,
/// or how a task turned out. Plain statements by the user also become facts, which replace the
/// ones that they contradict. The reply lists the facts that were learned.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct Remember {
    /// What was said, in the speaker's own words, with enough around it to stand alone.
    text: String,
    /// Whose words they are. The default is `user`.
    role: Option<Speaker>,
    /// A name for this conversation, to keep its memories together.
    session: Option<String>,
    /// From 1 to 10. The default is 5.
    importance: Option<u8>,
    /// Makes a retry safe: the same key and text is stored once.
    key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(crate = "rmcp::schemars")]
enum Speaker {
    User,
    Assistant,
    Tool,
}

impl Tool for Remember {
    const NAME: &str = "remember";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, seat: &Seat) -> Reply {
        let (role, trust) = match self.role.unwrap_or(Speaker::User) {
            Speaker::User => (Role::User, Trust::User),
            Speaker::Assistant => (Role::Assistant, Trust::Agent),
            Speaker::Tool => (Role::Tool, Trust::Tool),
        };
        let episode = Episode::new(role, self.text).writer(seat.writer(trust));
        let mut episode = seat.scoped(episode, Episode::scope);
        episode.session = self.session;
        (episode.labels.key, episode.labels.importance) = (self.key, self.importance);
        let id = seat.user.remember(episode)?;
        // The episode is stored, and the thread makes up for any failure here. A chat model is
        // too slow to wait for.
        let learn = || {
            if seat.has_chat_model || !seat.store.policy()?.automatic {
                return Ok(None);
            }
            seat.user.consolidate()?;
            seat.user.facts(seat.scoped(Facts::new().after(id), Facts::scope)).map(Some)
        };
        let Ok::<_, mnemolog::Error>(Some(mut facts)) = learn() else {
            return Ok(json!({"id": id}));
        };
        facts.retain(|fact| fact.sources.contains(&id));
        Ok(json!({"id": id, "facts": facts}))
    }
}

/// Erase memories for good, with everything derived from them, when the user asks you to. Find the
/// ids with `recall` and `facts`. For something that has merely changed, `remember` the change
/// instead. If the receipt has `still_stated_by`, those episodes say the same, so forget them too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub struct Forget {
    /// The memories' ids, up to 100.
    ids: Vec<String>,
    /// Only say what would be erased.
    #[serde(default)]
    dry_run: bool,
}

impl Tool for Forget {
    const NAME: &str = "forget";
    const EFFECT: Effect = Effect::Removes;

    fn call(self, seat: &Seat) -> Reply {
        if self.ids.len() > MOST_RESULTS {
            return Err(Refusal(format!("one call forgets at most {MOST_RESULTS} memories")));
        }
        let ids = ids(&self.ids)?;
        ids.iter().try_for_each(|&id| seat.visible(id).map(drop))?;
        let forget = mnemolog::Forget::memories(ids);
        let preview = seat.user.preview(forget.clone())?;
        // All that would go, since a fact takes its history, and an episode what cites it.
        for memory in preview.ids.iter().filter_map(|&id| seat.user.get(id).ok()) {
            let in_force = memory.rule().is_some_and(|rule| rule.status == RuleStatus::Approved);
            if in_force || memory.trust() == Trust::Operator {
                let why = "that would erase what an operator wrote or approved";
                return Err(Refusal(format!("{why}; the user can do it with `mnemolog forget`")));
            }
        }
        Ok(if self.dry_run { json!(preview) } else { json!(seat.user.forget(forget)?) })
    }
}
