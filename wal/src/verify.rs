//! Checks a whole log.

use std::collections::BTreeMap;

use crate::cipher::Cipher;
use crate::entry::Body;
use crate::segment::VERSION_OFFSET;
use crate::source::{SegmentSource, entries};
use crate::{Error, Finding, Head, PartitionId, Result};

/// The most missing bodies that are reported one by one.
const MAX_LISTED: usize = 20;

/// Checks frames, the chain and that every missing body is ended. With a cipher, commitments too.
pub(crate) fn verify(
    log: &impl SegmentSource,
    head: &Head,
    cipher: Option<&Cipher>,
) -> Result<Vec<Finding>> {
    let mut damage = Vec::new();
    let mut unended = BTreeMap::new();
    for number in 1..=head.segment {
        let checked = log.with_segment(head, number, |header, frames, _| {
            if !header.version_intact && !head.is_rewriting() {
                damage.push(log.corrupt(
                    number,
                    VERSION_OFFSET as u32,
                    "the segment's version fails its checksum",
                ));
            }
            for entry in entries(frames) {
                let record = match cipher {
                    Some(cipher) => log.open(entry, cipher)?,
                    None => entry.without_payload().ok_or_else(|| {
                        log.corrupt(number, entry.location.offset, "a record's links are malformed")
                    })?,
                };
                if entry.body == Body::Erased {
                    unended.insert(entry.seq, entry.location);
                }
                for ended in &record.links.ends {
                    unended.remove(ended);
                }
            }
            Ok(())
        });
        match checked {
            Err(error @ Error::Corrupt { .. }) => {
                damage.push(error);
                // Their tombstones may be in the part that could not be read.
                unended.clear();
            }
            other => other?,
        }
    }
    let missing = unended.values().take(MAX_LISTED);
    damage.extend(missing.map(|at| {
        log.corrupt(at.segment, at.offset, "a body is missing, and no later record ends it")
    }));
    let mut findings: Vec<_> =
        damage.iter().map(|error| Finding::damage(head.partition, error)).collect();
    if unended.len() > MAX_LISTED {
        findings.push(Finding::damage(
            head.partition,
            format!("{} more bodies are missing", unended.len() - MAX_LISTED),
        ));
    }
    // A bad header is reported twice: for its segment, and for the one before.
    findings.dedup();
    Ok(findings)
}

/// Runs a verification again if a purge changes the log meanwhile. Damage becomes a finding.
pub(crate) fn retry_verify(
    partition: PartitionId,
    verify: impl Fn() -> Result<Vec<Finding>>,
) -> Result<Vec<Finding>> {
    for _ in 0..8 {
        match verify() {
            Err(Error::Stale) => {}
            Err(error @ Error::Corrupt { .. }) => {
                return Ok(vec![Finding::damage(partition, error)]);
            }
            other => return other,
        }
    }
    Err(Error::Busy(format!("partition {partition} kept changing while it was verified")))
}
