//! An inverted file (IVF): the signs of many segments' vectors, in lists of vectors that are alike.

use std::ops::Range;

use roaring::RoaringBitmap;

use super::signs::SignRows;
use super::{Probe, kmeans, prefetch, quantize};
use crate::layout::Vectors;

/// The average length of a list. Shorter lists make searches cheaper, and building dearer.
const LIST_LENGTH: usize = 256;
/// How many subjects are skipped at a time: a cache line of them.
const STRIDE: usize = 16;

/// The vectors of some consecutive segments, clustered. A *row* is a vector's place in this order.
pub struct Ivf {
    pub signs: SignRows,
    /// The memory that each row stands for.
    pub subjects: Vec<u32>,
    /// Each row's place among the segments' vectors, counted end to end.
    pub ordinals: Vec<u32>,
    /// The subjects in rising order, and the row of each.
    sorted_subjects: Vec<u32>,
    sorted_rows: Vec<u32>,
    lists: Vec<List>,
    /// A signed byte for each value of each list's centroid.
    centroids: Vec<i8>,
}

struct List {
    rows: Range<u32>,
    /// What its centroid's codes are multiplied by.
    scale: f32,
}

impl Ivf {
    /// Roughly the memory that one of this many vectors takes.
    pub fn bytes(width: usize, count: usize) -> usize {
        let lists = count.div_ceil(LIST_LENGTH) * (width + size_of::<List>());
        count * (SignRows::row_bytes(width) + 4 * size_of::<u32>()) + lists
    }

    pub fn build(width: usize, segments: &[Vectors<'_>]) -> Self {
        let signs = SignRows::of(width, segments);
        let mut ordinals = Vec::with_capacity(signs.len());
        let (mut lists, mut centroids) = (Vec::new(), Vec::new());
        for cluster in kmeans::cluster(&signs, signs.len().div_ceil(LIST_LENGTH)) {
            let start = ordinals.len() as u32;
            ordinals.extend(&cluster.rows);
            let (scale, codes) = quantize(&cluster.centroid, 127.0);
            centroids.extend(codes.map(|code| code as i8));
            lists.push(List { rows: start..ordinals.len() as u32, scale });
        }
        let subjects: Vec<u32> =
            segments.iter().flat_map(|it| it.subjects).map(|subject| subject.get()).collect();
        let mut sorted = vec![(0, 0); ordinals.len()];
        for (row, &ordinal) in (0..).zip(&ordinals) {
            sorted[ordinal as usize] = (subjects[ordinal as usize], row);
        }
        sorted.sort_by_key(|&(subject, _)| subject);
        let (sorted_subjects, sorted_rows) = sorted.into_iter().unzip();
        Self {
            signs: signs.select(&ordinals),
            subjects: ordinals.iter().map(|&ordinal| subjects[ordinal as usize]).collect(),
            ordinals,
            sorted_subjects,
            sorted_rows,
            lists,
            centroids,
        }
    }

    /// The rows of these memories' vectors.
    pub fn rows_of(&self, memories: &RoaringBitmap) -> Vec<u32> {
        let subjects = &self.sorted_subjects[..];
        let Some((&first, &last)) = subjects.first().zip(subjects.last()) else {
            return Vec::new();
        };
        let (mut found, mut at) = (Vec::new(), 0);
        for memory in memories.range(first..=last) {
            while subjects.get(at + STRIDE).is_some_and(|&subject| subject < memory) {
                at += STRIDE;
                prefetch(subjects.get(at + 32 * STRIDE..=at + 32 * STRIDE).unwrap_or_default());
            }
            at += subjects[at..].iter().take(STRIDE).filter(|&&subject| subject < memory).count();
            while subjects.get(at) == Some(&memory) {
                found.push(at);
                at += 1;
            }
        }
        // In a loop of its own, so that its cache misses overlap.
        found.into_iter().map(|at| self.sorted_rows[at]).collect()
    }

    /// Each list's rows, and how near its centroid is to a query.
    pub fn lists(&self, probe: &Probe) -> impl Iterator<Item = (f32, Range<u32>)> {
        let centroids = self.centroids.chunks_exact(self.signs.width());
        let lists = self.lists.iter().zip(centroids);
        lists.map(|(list, centroid)| (probe.dot_codes(centroid) * list.scale, list.rows.clone()))
    }
}
