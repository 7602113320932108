//! Durable, chained, erasable records of opaque bytes, by partition.
//!
//! This crate is internal to mnemolog and has no stable API. It knows nothing of memories.

mod ambient;
mod backend;
mod backoff;
#[cfg(feature = "s3")]
mod bucket;
mod bytes;
mod cipher;
mod copy;
mod draft;
#[cfg(feature = "encryption")]
mod encrypt;
mod entry;
mod error;
mod frame;
mod fs;
#[cfg(feature = "simulation")]
mod fuzz;
mod head;
mod identity;
#[cfg(feature = "encryption")]
mod keyring;
#[cfg(feature = "encryption")]
mod keys;
mod local;
mod options;
mod os;
mod record;
mod salvage;
mod segment;
#[cfg(feature = "simulation")]
mod sim;
mod source;
mod vault;
mod verify;
mod windows_fs;

pub use ambient::{Clock, Random, SystemClock, SystemRandom};
pub use backend::{Backend, Durability, Finding, Lock, MarkerDir, Usage};
#[cfg(feature = "s3")]
pub use bucket::{Bucket, Lease, OverdueMarker, Service, Tuning};
pub use copy::{Copied, Ledger, copy};
pub use draft::Draft;
#[cfg(feature = "encryption")]
pub use encrypt::Encryption;
pub use error::{Error, Failure, Result};
pub use fs::{Access, Bytes, Contents, File, Fs, Guard};
pub use identity::{FORMAT_VERSION, Identity};
#[cfg(feature = "encryption")]
pub use keyring::Keyring;
#[cfg(feature = "encryption")]
pub use keys::{Key, KeyStore};
pub use local::{mend_format, open};
pub use options::Options;
pub use os::{create_private_dir, create_private_file};
pub use record::{Hash, Head, Links, Location, PartitionId, PendingRecord, Record, Segment, Seq};
pub use salvage::Salvage;
pub use windows_fs::WindowsFs;
#[cfg(feature = "simulation")]
pub use {
    fuzz::fuzz,
    sim::{SimClock, SimFs, SimRandom},
};
