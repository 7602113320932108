//! How background work passes from a dead worker to the others: markers and leases.
//!
//! A worker does the background work for its own writes. In case it dies first, a commit also
//! leaves a marker in `inbox/`, named by the time at which others should check. HEAD records that
//! the marker exists, so later commits need not write another.

use std::time::Duration;

use super::Bucket;
use super::manifest::Manifest;
use crate::{Error, Head, PartitionId, Result};

/// How many markers are looked at in one go: a page of a listing.
const PAGE: usize = 1000;

/// A marker whose time has come: some worker should check that partition's background work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverdueMarker {
    /// The partition.
    pub partition: PartitionId,
    due: i64,
}

/// A claim on some work, until a time by this worker's clock. It only saves effort: every change
/// is conditional, so two workers that both think that they hold it do no harm.
pub struct Lease<'a> {
    bucket: &'a Bucket,
    name: String,
    tag: String,
}

impl Lease<'_> {
    /// Ends the lease early. One that is just dropped runs to its end.
    pub fn release(self) -> Result<()> {
        self.bucket
            .client
            .put_if(&self.name, Some(&self.tag), self.bucket.lease_until(0)?)
            .map(drop)
    }
}

fn marker_name(partition: PartitionId, due: i64) -> String {
    format!("inbox/{due:016x}-{partition}")
}

impl Bucket {
    fn micros_after(&self, wait: Duration) -> i64 {
        self.options
            .clock
            .now()
            .saturating_add(wait.as_micros().try_into().unwrap_or(i64::MAX))
            .max(0)
    }

    /// Writes a marker, unless one is already due within the handover time. Returns its due time.
    pub(super) fn ensure_marker(&self, manifest: &Manifest) -> Result<Option<i64>> {
        let (id, latest) = (manifest.head.partition, self.micros_after(self.tuning.handover));
        if !id.is_named() || manifest.due.is_some_and(|due| due <= latest) {
            return Ok(manifest.due);
        }
        self.client.put(&marker_name(id, latest), Vec::new()).map(|()| Some(latest))
    }

    /// The markers that have been due for longest.
    pub fn overdue(&self) -> Result<Vec<OverdueMarker>> {
        let parse = |name: &String| {
            let (due, partition) = name.split_once('-')?;
            Some(OverdueMarker {
                partition: partition.parse().ok()?,
                due: i64::from_str_radix(due, 16).ok()?,
            })
        };
        let (names, now) = (self.client.list_some("inbox", PAGE, None)?, self.options.clock.now());
        Ok(names.iter().filter_map(parse).filter(|marker| marker.due <= now).collect())
    }

    /// Removes a marker, and any uploads that dead workers left in its partition. `seen` is the
    /// head up to which the jobs have run, and `next` is when they next have work. If the log has
    /// changed since, or `seen` is `None`, a new marker is due after the handover time.
    pub fn clear_overdue(
        &self,
        marker: &OverdueMarker,
        seen: Option<&Head>,
        next: Option<i64>,
    ) -> Result<()> {
        self.options.check_writable()?;
        let id = marker.partition;
        let later = self.micros_after(self.tuning.handover).max(marker.due + 1);
        let clear = || {
            let updated = self.update(self.fetch_manifest(id)?, |manifest| {
                let unsure = (seen != Some(&manifest.head)).then_some(later);
                manifest.due =
                    next.map(|next| next.max(marker.due + 1)).into_iter().chain(unsure).min();
                manifest.epoch += 1;
                manifest
                    .due
                    .map_or(Ok(()), |due| self.client.put(&marker_name(id, due), Vec::new()))
            })?;
            self.collect_garbage(&updated.manifest)
        };
        match clear() {
            Ok(()) | Err(Error::Gone) => {}
            // Postponed, so that it does not block the markers that are due after it.
            Err(Error::Corrupt { .. }) => self.client.put(&marker_name(id, later), Vec::new())?,
            Err(error) => return Err(error),
        }
        self.client.delete([marker_name(id, marker.due)])
    }

    fn lease_until(&self, end: i64) -> Result<Vec<u8>> {
        Ok([end.to_le_bytes(), self.options.random_bytes()?].concat())
    }

    /// Takes the lease of this name for so long, unless another worker has it.
    pub fn lease(&self, name: &str, length: Duration) -> Result<Option<Lease<'_>>> {
        self.options.check_writable()?;
        let name = format!("leases/{}", crate::MarkerDir::label(name)?);
        let current = self.client.get(&name)?;
        let end = current
            .as_ref()
            .and_then(|current| current.bytes.first_chunk().copied())
            .map_or(0, i64::from_le_bytes);
        // One that ends implausibly late was taken by a worker whose clock is wrong.
        if end > self.options.clock.now() && end <= self.micros_after(length.saturating_mul(2)) {
            return Ok(None);
        }
        let taken = self.client.put_if(
            &name,
            current.as_ref().map(|current| current.tag.as_str()),
            self.lease_until(self.micros_after(length))?,
        )?;
        Ok(taken.map(|tag| Lease { bucket: self, name, tag }))
    }
}
