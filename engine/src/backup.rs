//! Backups, and restoring one so that the erased stay erased.

use std::path::Path;

use mnemolog_wal::{self as wal, Backend};
use serde::Serialize;

use crate::shared::Shared;
use crate::{Builder, Result, Store, erasure, location};

/// What a backup or a restore copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Copied {
    /// Users' logs.
    pub users: u64,
    /// Their records.
    pub records: u64,
    /// Erasures that a restore had to carry out again, since the backup still held what they name.
    pub erasures: u64,
}

/// A store's ledger of erasures. It holds no text and no user's id, so copy it often and freely.
#[derive(Clone, Debug)]
pub struct Ledger(Option<wal::Ledger>);

impl Ledger {
    /// Restores with no current ledger. What was erased after the backup was made comes back.
    pub fn waived() -> Self {
        Self(None)
    }

    /// Reads and checks a ledger's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(Some(wal::Ledger::from_bytes(bytes)?)))
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.as_ref().map(wal::Ledger::to_bytes).unwrap_or_default()
    }
}

impl Store {
    /// Copies the store to a new place, checking every record. Writers can go on meanwhile: each
    /// user is copied as they stood at one moment.
    pub fn backup(&self, to: impl AsRef<Path>) -> Result<Copied> {
        let _span = tracing::info_span!("backup").entered();
        let shared = self.shared()?;
        let to =
            location::open(&receiver(&shared.options, shared.backend(), to.as_ref())?)?.backend;
        let copied = wal::copy(shared.backend(), &*to)?;
        to.finish_copy()?;
        Ok(Copied { users: copied.partitions, records: copied.records, erasures: 0 })
    }

    /// The ledger as it is now, for a later [`Builder::restore`].
    pub fn ledger(&self) -> Result<Ledger> {
        Ok(Ledger(Some(wal::Ledger::of(self.shared()?.backend())?)))
    }
}

impl Builder {
    /// Makes a new store from a backup, and erases from it all that the ledger names. Until that
    /// is done the new store cannot be opened.
    pub fn restore(
        self,
        backup: impl AsRef<Path>,
        to: impl AsRef<Path>,
        ledger: &Ledger,
    ) -> Result<Copied> {
        let _span = tracing::info_span!("restore").entered();
        let from = location::open(&self.clone().read_only(true).at(backup.as_ref())?)?.backend;
        if ledger.0.as_ref().is_some_and(|ledger| ledger.store() != from.identity().id) {
            return Err(crate::Error::invalid("the ledger belongs to another store"));
        }
        let (wake, _) = crossbeam_channel::bounded(0);
        let shared = Shared::open(receiver(&self, &*from, to.as_ref())?, wake)?;
        let copied = wal::copy(&*from, shared.backend())?;
        if let Some(ledger) = &ledger.0 {
            ledger.install(shared.backend())?;
        }
        let erasures = erasure::apply_ledger(&shared, |_| true)?;
        shared.backend().finish_copy()?;
        Ok(Copied { users: copied.partitions, records: copied.records, erasures })
    }
}

/// The options that make a new store at `path`, to receive a copy of `original`.
fn receiver(options: &Builder, original: &dyn Backend, path: &Path) -> Result<Builder> {
    let mut options = options.clone().read_only(false).create(true).at(path)?;
    options.log.copy_of = Some(original.identity().clone());
    Ok(options)
}
