//! Erasing memories and users.

use mnemolog::{Id, Preview, Receipt, RuleStatus, Trust, User};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::options::{With, one_of};
use crate::call::{Call, Entry};
use crate::error::Result;
use crate::schema::{Of, records};
use crate::session::{Effect, Reach, Session};

pub(super) const CALLS: &[Entry] = &[
    Entry::of::<Forget>(),
    Entry::of::<PreviewForget>(),
    Entry::of::<ListReceipts>(),
    Entry::of::<ForgetUsers>(),
];

/// Erases memories, and everything derived from them. One of the first five arguments says which.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    #[schemars(with = "Option<Vec<Of<Id>>>")]
    pub memories: Option<Vec<Id>>,
    pub key: Option<String>,
    pub session: Option<String>,
    /// Every memory, in any scope, that holds this text in any letter case.
    pub matching: Option<String>,
    /// The whole user.
    #[serde(default)]
    pub all: bool,
    /// Returns once no read can see them, before their bytes are gone.
    #[serde(default)]
    pub defer_purge: bool,
}

impl Call for Forget {
    const NAME: &str = "forget";
    const EFFECT: Effect = Effect::Erases;
    const REACH: Reach = Reach::Scope;
    type Reply = Receipt;

    fn run(self, session: &Session) -> Result<Receipt> {
        Ok(session.user()?.forget(self.limited_to(session)?)?)
    }
}

impl Forget {
    fn limited_to(self, session: &Session) -> Result<mnemolog::Forget> {
        use mnemolog::Forget as Target;
        match &self.memories {
            Some(ids) => session.check_visible(ids)?,
            // The other targets reach into every scope.
            None => session.check_reach(Reach::User)?,
        }
        let targets = [
            self.memories.map(Target::memories),
            self.key.map(Target::key),
            self.session.map(Target::session),
            self.matching.map(Target::matching),
            self.all.then(Target::all),
        ];
        let target = one_of(targets, "memories, key, session, matching and all")?;
        session.protect(OPERATORS, || takes_from_operator(session.user()?, target.clone()))?;
        Ok(target.when(self.defer_purge, Target::defer_purge))
    }
}

const OPERATORS: &str = "that would erase what an operator wrote or approved; \
    the user can do it with `mnemolog forget`";

/// Looks at all that would go, since a fact takes its history, and an episode what cites it.
fn takes_from_operator(user: &User, target: mnemolog::Forget) -> Result<bool> {
    let ids = user.preview(target)?.ids;
    Ok(ids.into_iter().filter_map(|id| user.get(id).ok()).any(|memory| {
        let in_force = memory.rule().is_some_and(|rule| rule.status == RuleStatus::Approved);
        in_force || memory.trust() == Trust::Operator
    }))
}

/// What `forget` would take. It changes nothing.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct PreviewForget(pub Forget);

impl Call for PreviewForget {
    const NAME: &str = "preview";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Scope;
    type Reply = Preview;

    fn run(self, session: &Session) -> Result<Preview> {
        Ok(session.user()?.preview(self.0.limited_to(session)?)?)
    }
}

/// The receipts for what was erased of this user, oldest first.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListReceipts {}

impl Call for ListReceipts {
    const NAME: &str = "receipts";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::User;
    type Reply = Vec<Receipt>;

    fn run(self, session: &Session) -> Result<Vec<Receipt>> {
        Ok(session.user()?.receipts()?)
    }
}

/// Erases every user whose id starts with a prefix, such as a tenant's `acme:`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetUsers {
    pub prefix: String,
}

impl Call for ForgetUsers {
    const NAME: &str = "forget_users";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Store;
    type Reply = Vec<ErasedUser>;

    fn run(self, session: &Session) -> Result<Vec<ErasedUser>> {
        // It is an erasure too, which a session can be denied.
        session.permit(Self::NAME, Effect::Erases, Self::REACH)?;
        let erased = session.store().forget_users(&self.prefix)?.into_iter();
        Ok(erased.map(|(user, receipt)| ErasedUser { user, receipt }).collect())
    }
}

#[derive(Serialize)]
pub struct ErasedUser {
    pub user: String,
    pub receipt: Receipt,
}

records! { ErasedUser { user: String, receipt: Receipt } }
