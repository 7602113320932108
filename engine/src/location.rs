//! Where a store lives, and what that means for how often the engine may look at it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mnemolog_wal::{self as wal, Backend};

use crate::{Builder, Error, Result};

/// An open back end, and how to use it.
pub(crate) struct Location {
    pub backend: Arc<dyn Backend>,
    /// Where the compaction thread's agenda is kept, if it outlives the process.
    pub agenda: Option<PathBuf>,
    /// How often the compaction thread looks for other processes' work.
    pub poll: Duration,
    /// For how long settings are used without looking for a change.
    pub settings_ttl: Duration,
}

/// The path in a form that outlasts a change of the working folder.
pub(crate) fn resolve(path: &Path, options: &Builder) -> Result<PathBuf> {
    if options.simulated {
        return Ok(path.into());
    }
    std::path::absolute(path).map_err(|error| Error::invalid(format!("the store's path: {error}")))
}

pub(crate) fn open(options: &Builder) -> Result<Location> {
    let path = &options.path;
    let create = options.log.create && !options.log.read_only;
    let backend = match wal::open(path, wal::Options { create, ..options.log.clone() }) {
        Err(wal::Error::Gone) => {
            return Err(Error::not_found(format!("there is no store at {}", path.display())));
        }
        opened => opened?,
    };
    Ok(Location {
        backend,
        agenda: (!options.simulated).then(|| path.join("agenda")),
        poll: Duration::from_secs(1),
        settings_ttl: Duration::ZERO,
    })
}
