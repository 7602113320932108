//! The ledger: one record for each erasure, holding only random ids, numbers and commitments.

use std::collections::{HashMap, HashSet};

use minicbor::bytes::ByteArray;
use minicbor::{Decode, Encode};
use mnemolog_events::Seq;
use mnemolog_wal::{PartitionId, Record};

use super::{Storage, journal};
use crate::base::{Error, ErrorKind, Result, retry_stale};

const ERASURE_RECORD: u8 = 1;

#[derive(Clone, Debug, Encode, Decode)]
#[cbor(map)]
pub(crate) struct Erasure {
    /// The receipt's id.
    #[n(0)]
    pub id: String,
    /// In microseconds since the Unix epoch.
    #[n(1)]
    pub at: i64,
    #[n(2)]
    pub partition: ByteArray<16>,
    /// The records and their commitments, or `None` for the whole user. A restored log goes on
    /// from an earlier number, so a number alone does not name a record.
    #[n(3)]
    pub records: Option<Vec<(Seq, ByteArray<32>)>>,
    /// The episodes that state an erased fact, from which no fact may be learned again.
    #[n(4)]
    pub barred: Vec<Seq>,
    /// How many memories went, by the code of their kind of record.
    #[n(5)]
    pub counts: Vec<(u8, u64)>,
    /// Release 0.1.0 did not record this.
    #[n(6)]
    pub request: Option<Request>,
}

/// How an erasure was asked for, which its receipt shows.
#[derive(Clone, Debug, Encode, Decode)]
#[cbor(map)]
pub(crate) struct Request {
    /// The sort of thing that was named, such as `session`.
    #[n(0)]
    pub by: String,
    /// Whether the purge was put off.
    #[n(1)]
    pub deferred: bool,
    /// The memories that stayed though they resemble the topic.
    #[n(2)]
    pub resembling: Vec<Seq>,
}

impl Erasure {
    pub fn partition(&self) -> PartitionId {
        PartitionId(u128::from_be_bytes(*self.partition))
    }

    /// The label of the marker that exists until the erasure is finished.
    pub fn marker(&self) -> String {
        format!("{}-{}-{}", self.partition(), self.id, self.at.max(0))
    }

    pub fn append(&self, storage: &Storage) -> Result<()> {
        let payload = minicbor::to_vec(self)
            .map_err(|error| Error::invalid(error.to_string()).caused_by(error))?;
        journal::append(storage, PartitionId::LEDGER, ERASURE_RECORD, |_| Ok(Some(payload.clone())))
            .map_err(with_remedy)
    }

    pub fn decode(record: &Record) -> Result<Self> {
        minicbor::decode(record.payload.as_deref().unwrap_or_default()).map_err(|error| {
            Error::corrupt(format!("record {} of the ledger is not an erasure", record.seq.0))
                .caused_by(error)
        })
    }
}

fn with_remedy(error: Error) -> Error {
    if error.kind() != ErrorKind::Corrupt {
        return error;
    }
    Error::wrap(ErrorKind::Corrupt, "nothing can be erased until the store is salvaged", error)
}

/// The erasure whose receipt has this id.
pub(crate) fn find(storage: &Storage, id: &str) -> Result<Option<Erasure>> {
    retry_stale(|| {
        let head = storage.recovered_head(PartitionId::LEDGER)?;
        journal::search(storage.backend(), &head, |record| {
            Ok(Some(Erasure::decode(record)?).filter(|erasure| erasure.id == id))
        })
    })
}

/// The erasures that have these markers, by marker. It reads back only as far as the oldest.
pub(crate) fn of_markers<'m>(
    storage: &Storage,
    markers: impl IntoIterator<Item = &'m String>,
) -> Result<HashMap<String, Erasure>> {
    let wanted: HashSet<&String> = markers.into_iter().collect();
    let mut found = HashMap::new();
    if wanted.is_empty() {
        return Ok(found);
    }
    retry_stale(|| {
        let head = storage.recovered_head(PartitionId::LEDGER)?;
        journal::search(storage.backend(), &head, |record| {
            let erasure = Erasure::decode(record)?;
            let marker = erasure.marker();
            if wanted.contains(&marker) {
                found.insert(marker, erasure);
            }
            Ok((found.len() == wanted.len()).then_some(()))
        })
    })
    .map_err(with_remedy)?;
    Ok(found)
}

/// The erasures that `wanted` picks, oldest first.
pub(crate) fn select(storage: &Storage, wanted: impl Fn(&Erasure) -> bool) -> Result<Vec<Erasure>> {
    retry_stale(|| {
        let mut selected = Vec::new();
        journal::search(
            storage.backend(),
            &storage.recovered_head(PartitionId::LEDGER)?,
            |record| {
                selected.extend(Some(Erasure::decode(record)?).filter(&wanted));
                Ok(None::<()>)
            },
        )?;
        selected.reverse();
        Ok(selected)
    })
}
