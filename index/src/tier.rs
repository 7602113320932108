//! The approximate tier: inverted files over a large view's sealed segments.
//!
//! It lives in memory only. No file holds a centroid, so an erasure has nothing more to rewrite,
//! and neither encryption nor an earlier release needs to know of it. A search only notes which
//! groups it lacked, and scans their segments instead. The view's owner builds them, on any thread.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::layout::Vectors;
use crate::sealed::{Sealed, Stamp};
use crate::segment::Segment;
use crate::vectors::Ivf;

/// Segments that start in the same span of this many records share an inverted file. A purge
/// moves no record, so it costs only the groups whose segments it rewrites.
const GROUP_RECORDS: u32 = 1 << 17;

/// The groups that a view's searches have asked for, built or not.
pub struct Tier {
    /// [`GROUP_RECORDS`], except in tests.
    group_records: u32,
    groups: Mutex<Vec<Arc<Group>>>,
    /// Whether some group is neither built nor being built.
    has_unclaimed: AtomicBool,
}

/// One model's vectors in some consecutive sealed segments.
pub struct Group {
    model: String,
    width: usize,
    /// The segments' positions in the view.
    pub segments: Range<usize>,
    stamps: Vec<Stamp>,
    vectors: usize,
    is_claimed: AtomicBool,
    pub ivf: OnceLock<Ivf>,
}

/// Work that makes a large view's searches faster. It borrows nothing, and takes no lock.
#[must_use]
pub struct TierBuild(Vec<(Weak<Group>, Vec<Arc<Sealed>>)>);

impl TierBuild {
    /// Builds each group that a view still wants. Searches use each as soon as it is done.
    pub fn run(self) {
        for (group, files) in self.0 {
            let Some(group) = group.upgrade() else { continue };
            let segments = files.iter().map(|file| Segment::Sealed(file.contents(), file.sets()));
            let vectors: Vec<Vectors<'_>> =
                segments.filter_map(|it| it.vectors(&group.model, Some(group.width))).collect();
            group.ivf.get_or_init(|| Ivf::build(group.width, &vectors));
        }
    }
}

impl Default for Tier {
    fn default() -> Self {
        let (groups, has_unclaimed) = Default::default();
        Self { group_records: GROUP_RECORDS, groups, has_unclaimed }
    }
}

impl Tier {
    /// Below this many vectors, scanning all their signs is quick and finds more.
    fn min_vectors(&self) -> usize {
        self.group_records as usize
    }

    /// A group with fewer vectors than this is scanned.
    fn min_group_vectors(&self) -> usize {
        self.group_records as usize / 16
    }

    /// The last group is built again each time that it has grown by this many records.
    fn growth_records(&self) -> u32 {
        self.group_records / 4
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Group>>> {
        self.groups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The memory that it takes once every group is built.
    pub fn bytes(&self) -> usize {
        self.lock().iter().map(|group| Ivf::bytes(group.width, group.vectors)).sum()
    }

    /// The groups that nobody has begun to build, if any. This is on the path of every read.
    pub fn take_build(&self, files: &[Arc<Sealed>]) -> Option<TierBuild> {
        let has_unclaimed = &self.has_unclaimed;
        if !has_unclaimed.load(Ordering::Relaxed) || !has_unclaimed.swap(false, Ordering::Acquire) {
            return None;
        }
        let groups = self.lock();
        let claimed = groups.iter().filter(|it| !it.is_claimed.swap(true, Ordering::Relaxed));
        let files_of = |group: &Group| files[group.segments.clone()].to_vec();
        Some(TierBuild(claimed.map(|group| (Arc::downgrade(group), files_of(group))).collect()))
    }

    /// Drops the groups that were built from other states of these segments.
    pub fn drop_outdated(&self, files: &[Arc<Sealed>]) {
        self.lock().retain(|group| {
            let files = files.get(group.segments.clone());
            files.is_some_and(|it| it.iter().map(|it| it.stamp()).eq(group.stamps.iter().copied()))
        });
    }

    /// The groups of one model, in order. `starts` counts its vectors before each segment, and
    /// ends with their total. Groups that are not built are noted for [`Self::take_build`].
    pub fn groups(
        &self,
        files: &[Arc<Sealed>],
        ends: &[u32],
        (model, width): (&str, usize),
        starts: &[usize],
    ) -> Vec<Arc<Group>> {
        if starts.last().is_none_or(|&total| total < self.min_vectors()) {
            return Vec::new();
        }
        let mut known = self.lock();
        let is_own = |group: &mut Arc<Group>| group.model == model && group.width == width;
        let earlier: Vec<_> = known.extract_if(.., is_own).collect();
        let mut groups = Vec::new();
        for segments in self.group_ranges(ends) {
            let vectors = starts[segments.end] - starts[segments.start];
            if let Some(group) = earlier.iter().find(|group| group.segments == segments) {
                groups.push(Arc::clone(group));
            } else if vectors >= self.min_group_vectors() {
                self.has_unclaimed.store(true, Ordering::Release);
                groups.push(Arc::new(Group {
                    model: model.into(),
                    width,
                    stamps: files[segments.clone()].iter().map(|it| it.stamp()).collect(),
                    segments,
                    vectors,
                    is_claimed: AtomicBool::new(false),
                    ivf: OnceLock::new(),
                }));
            }
        }
        known.extend(groups.iter().cloned());
        groups
    }

    /// The positions of each group's segments, from the record after each segment. The newest
    /// segments belong to no group.
    fn group_ranges(&self, ends: &[u32]) -> impl Iterator<Item = Range<usize>> {
        let settled = ends.last().map_or(0, |end| end - end % self.growth_records());
        let mut start = 0;
        let size = self.group_records;
        std::iter::from_fn(move || {
            let first = ends[..start].last().copied().unwrap_or(0);
            let limit = (first - first % size).saturating_add(size).min(settled);
            let end = (first < limit).then(|| ends.partition_point(|&end| end < limit) + 1)?;
            Some(std::mem::replace(&mut start, end)..end)
        })
    }
}

#[cfg(test)]
mod tests;
