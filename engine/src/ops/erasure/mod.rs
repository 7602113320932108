//! Forgetting: what a caller can ask for, and what they get as proof.

mod copies;
mod matching;
mod plan;
mod preview;
mod reasons;
mod receipt;
mod select;
mod steps;
mod topic;
mod users;

use mnemolog_events::{Id, limits};

use crate::base::{Error, ErrorKind, Result};
use crate::partition::{Author, Locked, UserLog};
use crate::storage::ledger::Request;
pub use preview::{Affected, Preview};
pub(crate) use receipt::receipts;
pub use receipt::{Coverage, Receipt, Signature};
use steps::complete;
pub(crate) use steps::{apply_ledger, finish_all, is_done, mark_unfinished};
use topic::Topic;
pub use users::PartlyErased;
pub(crate) use users::forget_users;

/// What to forget. Everything derived from it goes too.
#[derive(Clone, Debug)]
#[must_use]
pub struct Forget {
    target: Target,
    defer_purge: bool,
    whole_words: bool,
    only: Option<Vec<Id>>,
    spare: Vec<Id>,
    /// If set, a topic is looked for only in what a reader in this scope sees.
    seen_from: Option<Option<String>>,
}

#[derive(Clone, Debug)]
enum Target {
    Memories(Vec<Id>),
    Key(String),
    Session(String),
    Project(String),
    Matching(String),
    About(String),
    All,
}

impl Target {
    /// What a receipt calls it.
    fn name(&self) -> &'static str {
        match self {
            Self::Memories(_) => "memories",
            Self::Key(_) => "key",
            Self::Session(_) => "session",
            Self::Project(_) => "project",
            Self::Matching(_) => "matching",
            Self::About(_) => "about",
            Self::All => "user",
        }
    }
}

impl Forget {
    fn new(target: Target) -> Self {
        Self {
            target,
            defer_purge: false,
            whole_words: false,
            only: None,
            spare: Vec::new(),
            seen_from: None,
        }
    }

    /// One memory. A fact goes with its whole history, and an episode with its session's notes.
    pub fn memory(id: Id) -> Self {
        Self::memories([id])
    }

    /// Several memories, in one erasure.
    pub fn memories(ids: impl IntoIterator<Item = Id>) -> Self {
        Self::new(Target::Memories(ids.into_iter().collect()))
    }

    /// The memory that was written with this key.
    pub fn key(key: impl Into<String>) -> Self {
        Self::new(Target::Key(key.into()))
    }

    /// Everything of one session.
    pub fn session(session: impl Into<String>) -> Self {
        Self::new(Target::Session(session.into()))
    }

    /// Everything in a scope and in the other scopes of its [project](crate::Project), with their
    /// names.
    pub fn project(project: impl Into<String>) -> Self {
        Self::new(Target::Project(project.into()))
    }

    /// Every memory, in any scope, whose content or metadata holds this text, whatever its letter
    /// case and accents.
    pub fn matching(text: impl Into<String>) -> Self {
        Self::new(Target::Matching(text.into()))
    }

    /// Every memory, in any scope, that is about a topic: by its words and its meaning, with the
    /// replies around them. This is a judgement, so [preview](crate::User::preview) it first.
    pub fn about(topic: impl Into<String>) -> Self {
        Self::new(Target::About(topic.into()))
    }

    /// The whole user, with their id. This works even if their log is damaged.
    pub fn all() -> Self {
        Self::new(Target::All)
    }

    /// Returns as soon as no read can see the memories, and leaves the removal of their bytes to
    /// the compaction thread or the next process to open the store.
    pub fn defer_purge(self) -> Self {
        Self { defer_purge: true, ..self }
    }

    /// Has [`Self::matching`] match only whole words, so that "Ann" spares "annual".
    pub fn whole_words(self) -> Self {
        Self { whole_words: true, ..self }
    }

    /// Erases exactly these memories of a topic or a match, as chosen from its preview, and what
    /// derives from them.
    pub fn only(self, ids: impl IntoIterator<Item = Id>) -> Self {
        Self { only: Some(ids.into_iter().collect()), ..self }
    }

    /// Keeps these memories of a topic or a match. One that derives from another that goes cannot
    /// be kept, and is refused.
    pub fn spare(self, ids: impl IntoIterator<Item = Id>) -> Self {
        Self { spare: ids.into_iter().collect(), ..self }
    }

    /// Keeps a topic to what a reader in this scope sees, for a session that is confined to it.
    #[doc(hidden)]
    pub fn seen_from(self, scope: Option<String>) -> Self {
        Self { seen_from: Some(scope), ..self }
    }

    fn searches(&self) -> bool {
        matches!(self.target, Target::Matching(_) | Target::About(_))
    }

    /// Whether a fact goes with its attribute's other values. Those need not be of a topic, nor
    /// among what was chosen.
    fn takes_history(&self) -> bool {
        !matches!(self.target, Target::About(_)) && self.only.is_none()
    }

    /// It calls the embedder, so no lock may be held.
    fn topic(&self, user: &UserLog<'_>) -> Result<Topic> {
        let own = match &self.seen_from {
            Some(own) if matches!(self.target, Target::About(_)) => {
                Some(user.read(|reader| Ok(reader.scope(own.as_deref()).map(str::to_owned)))?)
            }
            _ => None,
        };
        match &self.target {
            Target::About(text) => Topic::find(user, text, &|event| {
                let scope = event.labels().and_then(|labels| labels.scope.as_ref());
                own.as_ref().is_none_or(|own| scope.is_none() || scope == own.as_ref())
            }),
            _ => Ok(Topic::default()),
        }
    }

    fn validate(&self) -> Result<()> {
        if self.whole_words && !matches!(self.target, Target::Matching(_)) {
            return Err(Error::invalid("whole words apply only to a text to match"));
        }
        if !self.searches() && (self.only.is_some() || !self.spare.is_empty()) {
            return Err(Error::invalid(
                "memories can be chosen or spared only of a topic or a match",
            ));
        }
        if self.only.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::invalid("no memory to forget was chosen"));
        }
        Ok(match &self.target {
            Target::Key(key) => limits::check_name("key", key),
            Target::Session(session) => limits::check_name("session", session),
            Target::Project(project) => limits::check_name("project's name", project),
            Target::Matching(text) => limits::check_text("text to match", text),
            Target::About(text) => limits::check_text("topic", text),
            Target::Memories(ids) if ids.is_empty() => {
                return Err(Error::invalid("no memory to forget was named"));
            }
            Target::Memories(_) | Target::All => Ok(()),
        }?)
    }
}

impl From<Id> for Forget {
    fn from(id: Id) -> Self {
        Self::memory(id)
    }
}

pub(crate) fn forget(user: &UserLog<'_>, forget: Forget) -> Result<Receipt> {
    forget.validate()?;
    if matches!(forget.target, Target::All) {
        return users::forget_user(user);
    }
    user.check_writable()?;
    let topic = forget.topic(user)?;
    let mut author = user.author().clone();
    author.reason = author.reason.map(|it| reasons::without_target(&it, &forget).into());
    let erased = user.locked(|locked| erase_records(locked, &forget, &topic, &author))?;
    erased.ok_or_else(Error::no_memories)
}

pub(crate) fn preview(user: &UserLog<'_>, forget: Forget) -> Result<Preview> {
    forget.validate()?;
    let topic = forget.topic(user)?;
    user.read(|reader| {
        let (plan, roots) = select::plan(reader, &forget, &topic)?;
        Preview::outline(reader, &plan, &topic.resembling).with_texts(reader, &plan, &roots)
    })
}

fn erase_records(
    locked: &Locked<'_>,
    forget: &Forget,
    topic: &Topic,
    author: &Author,
) -> Result<Receipt> {
    if !forget.defer_purge {
        // Finish earlier erasures first. Otherwise a retry after a failed purge would find
        // nothing to forget, and leave the bytes.
        steps::finish(locked)?;
    }
    let (plan, preview) = locked.read(|reader| {
        let (plan, _) = select::plan(reader, forget, topic)?;
        let preview = Preview::outline(reader, &plan, &topic.resembling);
        Ok((plan, preview))
    })?;
    let (by, deferred) = (forget.target.name().into(), forget.defer_purge);
    let resembling = preview.still_resembling.iter().map(|id| id.seq()).collect();
    let request = Request { by, deferred, resembling };
    let erasure = steps::begin(locked, Some(&plan), request, preview.counts)?;
    if forget.defer_purge {
        steps::write_tombstone(locked, &erasure, author).map_err(unfinished)?;
    } else {
        complete(locked, &erasure, None, author).map_err(unfinished)?;
    }
    Ok(Receipt::of(&erasure, !forget.defer_purge))
}

/// Once the ledger has the erasure it will happen, so an error must not say that nothing changed.
fn unfinished(error: Error) -> Error {
    let kind = match error.kind() {
        ErrorKind::Corrupt => ErrorKind::Corrupt,
        _ => ErrorKind::OutcomeUnknown,
    };
    Error::wrap(kind, "the erasure is recorded but not finished, and will be retried", error)
}
