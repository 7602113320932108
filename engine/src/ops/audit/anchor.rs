//! Anchors. Whoever can write the folder can rewrite a whole chain, but not a copy of its head
//! that is kept elsewhere.

use mnemolog_events::Timestamp;
use mnemolog_wal::{self as wal, PartitionId};
use serde::{Deserialize, Serialize};

use super::Report;
use crate::base::{Error, Result, retry_stale, unless_gone};
use crate::partition::Logs;
use crate::storage::ledger;

/// The head of every log at one time. It names no user. Keep its JSON where the store's writers
/// cannot change it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    at: Timestamp,
    heads: Vec<AnchoredHead>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct AnchoredHead {
    log: String,
    seq: u32,
    chain: String,
}

pub(crate) fn anchor(logs: &Logs) -> Result<Anchor> {
    let storage = logs.storage();
    let mut heads = Vec::new();
    let journals = [PartitionId::LEDGER, PartitionId::SETTINGS];
    for partition in journals.into_iter().chain(storage.backend().list()?) {
        let head = unless_gone(storage.recovered_head(partition))?;
        heads.extend(head.filter(|head| head.seq.0 > 0).map(|head| AnchoredHead {
            log: partition.to_string(),
            seq: head.seq.0,
            chain: blake3::Hash::from(head.chain).to_string(),
        }));
    }
    Ok(Anchor { at: storage.now(), heads })
}

pub(crate) fn verify_anchor(logs: &Logs, anchor: &Anchor) -> Result<Report> {
    let storage = logs.storage();
    let mut report = super::verify::verify(logs)?;
    let mut missing = Vec::new();
    for anchored in &anchor.heads {
        let partition: PartitionId = anchored.log.parse()?;
        let chain = blake3::Hash::from_hex(&anchored.chain)
            .map_err(|_| Error::invalid("an anchor's chain is 64 hexadecimal digits"))?;
        let seq = anchored.seq;
        let found = retry_stale(|| {
            Ok(storage.backend().chain_at(&storage.recovered_head(partition)?, wal::Seq(seq))?)
        });
        match report.unless_damaged(partition, unless_gone(found))? {
            None => {}
            Some(None) => missing.push(partition),
            Some(Some(Some(found))) if chain == found => {}
            Some(Some(Some(_))) => {
                report.damage(partition, format!("up to record {seq} it is not as anchored"));
            }
            Some(Some(None)) => {
                report.damage(partition, format!("it no longer reaches anchored record {seq}"));
            }
        }
    }
    let erased = ledger::select(storage, |erasure| erasure.records.is_none());
    let erased = report.unless_damaged(PartitionId::LEDGER, erased)?.unwrap_or_default();
    let erased: std::collections::HashSet<_> = erased.iter().map(|it| it.partition()).collect();
    for partition in missing.into_iter().filter(|partition| !erased.contains(partition)) {
        report.damage(partition, "it was anchored, and is gone with no entry in the ledger");
    }
    Ok(report)
}
