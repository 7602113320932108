//! Looking after a store: its users, sizes, repairs and copies.

use mnemolog::{Copied, Salvaged, Stats};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::{Bytes, FilePath};
use crate::call::{Call, Entry};
use crate::error::Result;
use crate::schema::Of;
use crate::session::{Effect, Reach, Session};

pub(super) const CALLS: &[Entry] = &[
    Entry::of::<ListUsers>(),
    Entry::of::<GetStats>(),
    Entry::of::<Upkeep>(),
    Entry::of::<Flush>(),
    Entry::of::<Replay>(),
    Entry::of::<Salvage>(),
    Entry::of::<Backup>(),
    Entry::of::<GetLedger>(),
];

/// The ids of the users that start with a prefix, in order.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListUsers {
    #[serde(default)]
    pub prefix: String,
}

impl Call for ListUsers {
    const NAME: &str = "users";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Store;
    type Reply = Vec<String>;

    fn run(self, session: &Session) -> Result<Vec<String>> {
        Ok(session.store().users(&self.prefix)?)
    }
}

/// Sizes and pending work.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetStats {}

impl Call for GetStats {
    const NAME: &str = "stats";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::UserOrStore;
    type Reply = Stats;

    fn run(self, session: &Session) -> Result<Stats> {
        Ok(match session.user_if_any() {
            Some(user) => user.stats()?,
            None => session.store().stats()?,
        })
    }
}

/// Does now all that the compaction thread would.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upkeep {}

impl Call for Upkeep {
    const NAME: &str = "upkeep";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::UserOrStore;
    type Reply = ();

    fn run(self, session: &Session) -> Result<()> {
        match session.user_if_any() {
            Some(user) => Ok(user.upkeep()?),
            None => Ok(session.store().upkeep()?),
        }
    }
}

/// Makes this process's writes so far durable. Without relaxed durability they already are.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flush {}

impl Call for Flush {
    const NAME: &str = "flush";
    const EFFECT: Effect = Effect::Writes;
    const REACH: Reach = Reach::Store;
    type Reply = ();

    fn run(self, session: &Session) -> Result<()> {
        Ok(session.store().flush()?)
    }
}

/// Drops views and index files, and makes them again from the log.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {}

impl Call for Replay {
    const NAME: &str = "replay";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::UserOrStore;
    type Reply = Stats;

    fn run(self, session: &Session) -> Result<Stats> {
        Ok(match session.user_if_any() {
            Some(user) => user.replay()?,
            None => session.store().replay()?,
        })
    }
}

/// Rewrites the user's log, or each damaged log of the store, with all that can be read of it.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Salvage {}

impl Call for Salvage {
    const NAME: &str = "salvage";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::UserOrStore;
    type Reply = Vec<Salvaged>;

    fn run(self, session: &Session) -> Result<Vec<Salvaged>> {
        Ok(match session.user_if_any() {
            Some(user) => vec![user.salvage()?],
            None => session.store().salvage()?,
        })
    }
}

/// Copies the store to a new place, checking every record.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Backup {
    #[schemars(with = "Of<FilePath>")]
    pub to: FilePath,
}

impl Call for Backup {
    const NAME: &str = "backup";
    const EFFECT: Effect = Effect::Administers;
    const REACH: Reach = Reach::Store;
    type Reply = Copied;

    fn run(self, session: &Session) -> Result<Copied> {
        Ok(session.store().backup(self.to.0)?)
    }
}

/// The ledger of erasures, for a later restore.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetLedger {}

impl Call for GetLedger {
    const NAME: &str = "ledger";
    const EFFECT: Effect = Effect::Reads;
    const REACH: Reach = Reach::Store;
    type Reply = Bytes;

    fn run(self, session: &Session) -> Result<Bytes> {
        Ok(Bytes(session.store().ledger()?.to_bytes()))
    }
}
