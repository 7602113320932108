//! Opening an encrypted store's keys.

use std::path::Path;
use std::sync::Arc;

use mnemolog_wal::{Key, KeyStore, Keyring};

use super::location;
use crate::base::{Config, Error, KeySource, Result};

/// Makes the keyring's path absolute, and checks that it lies apart from the store's.
pub(super) fn resolve(mut config: Config) -> Result<Config> {
    if let Some(KeySource::Keyring(place, master)) = config.keys.source.clone() {
        let place = location::resolve(&place, &config)?;
        if place.starts_with(&config.path) || config.path.starts_with(&place) {
            return Err(Error::invalid(
                "the keyring must lie apart from the store and its backups, or a copy would keep erased keys",
            ));
        }
        config.keys.source = Some(KeySource::Keyring(place, master));
    }
    Ok(config)
}

pub(super) fn open(config: &Config) -> Result<Option<Arc<dyn KeyStore>>> {
    Ok(match &config.keys.source {
        None if !config.keys.other_masters.is_empty() => {
            return Err(Error::invalid("a master key needs a keyring"));
        }
        None => config.log.keys.clone(),
        Some(KeySource::Service(keys)) => Some(Arc::clone(keys)),
        Some(KeySource::Keyring(place, master)) => {
            Some(Arc::new(open_keyring(config, place, master)?))
        }
    })
}

fn open_keyring(config: &Config, place: &Path, master: &Key) -> Result<Keyring> {
    let masters = [master].into_iter().chain(&config.keys.other_masters).cloned().collect();
    Ok(match location::bucket_url(place)? {
        #[cfg(feature = "s3")]
        Some(url) => {
            Keyring::in_bucket(url, &config.object_storage.service(), masters, &config.log)?
        }
        _ => Keyring::in_folder(place, masters, &config.log)?,
    })
}

/// Wraps every key under a new master key, and says how many there were.
pub(crate) fn rotate(config: &Config, new_master: &Key) -> Result<u64> {
    let Some(KeySource::Keyring(place, master)) = &config.keys.source else {
        return Err(Error::invalid("there is no keyring to rotate"));
    };
    if config.log.read_only {
        return Err(Error::invalid("a read-only keyring cannot be rotated"));
    }
    Ok(open_keyring(config, &location::resolve(place, config)?, master)?.rotate(new_master)?)
}
