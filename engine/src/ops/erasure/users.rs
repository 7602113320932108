//! Erasing whole users.

use std::collections::BTreeMap;
use std::fmt;

use mnemolog_events::{Kind, limits};
use mnemolog_wal as wal;

use super::{Receipt, steps, unfinished};
use crate::base::{Error, ErrorKind, Result, unless_gone};
use crate::partition::{Author, Locked, Logs, Reader, UserLog};
use crate::storage::ledger::Request;

/// How far [`Store::forget_users`](crate::Store::forget_users) came, if it could not erase
/// everyone. It is the [`source`](std::error::Error::source) of that call's error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartlyErased {
    /// The users who were erased, each with their receipt.
    pub erased: Vec<(String, Receipt)>,
    /// Why each of the others was not.
    pub failures: Vec<Error>,
}

impl fmt::Display for PartlyErased {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} erased, and {} not", self.erased.len(), self.failures.len())?;
        self.failures.first().map_or(Ok(()), |first| write!(f, ": {first}"))
    }
}

impl std::error::Error for PartlyErased {}

/// Erases a user's log, and any earlier log of theirs that lost its name file.
pub(super) fn forget_user(user: &UserLog<'_>) -> Result<Receipt> {
    user.check_writable()?;
    let (storage, own) = (user.storage(), user.partition_despite_damage()?);
    let mut earlier = None;
    for partition in storage.backend().unnamed()?.into_iter().filter(|&it| Some(it) != own) {
        match unless_gone(storage.backend().name_of(partition)) {
            Ok(Some(name)) if name == user.id() => {
                let receipt = user.logs.locked(partition, &name, |it| erase(it, &name))?;
                let id = &receipt.id;
                storage.warn(format!("also erased a log that had lost its name: receipt {id}"));
                earlier = Some(receipt);
            }
            Ok(_) => {}
            Err(error) => storage.warn(format!("a log that may be this user's stays: {error}")),
        }
    }
    user.locked(|locked| erase(locked, user.id()))?.or(earlier).ok_or_else(Error::no_memories)
}

pub(crate) fn forget_users(logs: &Logs, prefix: &str) -> Result<Vec<(String, Receipt)>> {
    limits::check_name("prefix", prefix)?;
    logs.storage().check_writable()?;
    let missing = logs.storage().backend().missing()?.into_iter().map(Error::missing_log);
    let (mut erased, mut failures) = (Vec::new(), Vec::from_iter(missing));
    for partition in logs.storage().backend().list()? {
        let user = match logs.owner_of(partition) {
            Ok(user) => user.filter(|user| user.id().starts_with(prefix)),
            Err(error) => {
                let what = "a user's id cannot be read; erase them by their whole id, or salvage";
                failures.push(Error::wrap(error.kind(), what, error));
                None
            }
        };
        let Some(id) = user.as_ref().map(UserLog::id) else { continue };
        match unless_gone(logs.locked(partition, id, |locked| erase(locked, id))) {
            Ok(receipt) => erased.extend(receipt.map(|receipt| (id.to_owned(), receipt))),
            Err(error) => failures.push(Error::wrap(error.kind(), format!("user {id:?}"), error)),
        }
    }
    erased.sort_by(|a, b| a.0.cmp(&b.0));
    if let Some(first) = failures.first() {
        // The other kinds say that nothing changed.
        let kind = match first.kind() {
            kind if erased.is_empty() || kind == ErrorKind::Corrupt => kind,
            _ => ErrorKind::OutcomeUnknown,
        };
        return Err(Error::wrap(
            kind,
            "not every user was erased",
            PartlyErased { erased, failures },
        ));
    }
    if erased.is_empty() {
        return Err(Error::not_found("no user's id starts with that prefix"));
    }
    Ok(erased)
}

fn erase(locked: &Locked<'_>, user: &str) -> Result<Receipt> {
    // A log that is missing still has its name, and perhaps a key and a copy in a backup.
    let is_named = || locked.storage.backend().find(user).map(|it| it == Some(locked.id()));
    let counts = match locked.read(|reader| Ok(count_live(reader))) {
        Err(error) if error.is_gone() && !is_named()? => {
            steps::finish(locked)?;
            return Err(wal::Error::Gone.into());
        }
        // What cannot be read can still be erased.
        counts => counts.unwrap_or_default(),
    };
    let request = Request { by: "user".into(), deferred: false, resembling: Vec::new() };
    let erasure = steps::begin(locked, None, request, counts)?;
    steps::complete(locked, &erasure, Some(user), &Author::default()).map_err(unfinished)?;
    // Any earlier erasure of this user now has nothing left to do.
    steps::finish(locked).map_err(unfinished)?;
    Ok(Receipt::of(&erasure, true))
}

/// How many live memories there are of each kind that has any.
fn count_live(reader: &Reader<'_>) -> BTreeMap<Kind, u64> {
    let counts = reader.live_memories().into_iter().map(|(kind, live)| (kind, live.len()));
    counts.filter(|&(_, count)| count > 0).collect()
}
