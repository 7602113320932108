//! Signs kept a vector at a time, so that any few vectors can be read without the rest.

use super::kernels::{Kernels, Piece};
use super::{BLOCK, block_bytes, prefetch};
use crate::layout::Vectors;

/// The signs of many vectors, one row each.
pub struct SignRows {
    width: usize,
    /// The length of a row.
    pieces: usize,
    rows: Vec<Piece>,
    kernels: &'static Kernels,
}

impl SignRows {
    pub fn row_bytes(width: usize) -> usize {
        width.div_ceil(8).next_multiple_of(size_of::<Piece>())
    }

    /// The signs of these segments' vectors, end to end.
    pub fn of(width: usize, segments: &[Vectors<'_>]) -> Self {
        let pieces = Self::row_bytes(width) / size_of::<Piece>();
        let count: usize = segments.iter().map(|vectors| vectors.subjects.len()).sum();
        let mut rows = vec![Piece::default(); count * pieces];
        let mut unfilled = rows.chunks_exact_mut(pieces);
        for vectors in segments {
            for (slot, row) in (0..vectors.subjects.len()).zip(&mut unfilled) {
                let block =
                    &vectors.signs[slot / BLOCK * block_bytes(width)..][..block_bytes(width)];
                for (byte, bytes) in
                    row.as_flattened_mut().iter_mut().zip(block.as_chunks::<BLOCK>().0)
                {
                    *byte = bytes[slot % BLOCK];
                }
            }
        }
        Self { width, pieces, rows, kernels: Kernels::detect() }
    }

    /// A copy of these rows, in this order.
    pub fn select(&self, rows: &[u32]) -> Self {
        let mut selected = Vec::with_capacity(rows.len() * self.pieces);
        rows.iter().for_each(|&row| selected.extend_from_slice(self.row(row)));
        Self { rows: selected, ..*self }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.rows.len() / self.pieces
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[Piece] {
        &self.rows[row as usize * self.pieces..][..self.pieces]
    }

    /// Starts to fetch rows that are soon to be read, at once if they are consecutive.
    #[inline]
    pub fn prefetch(&self, rows: &[u32]) {
        match *rows {
            [first, .., last] if last > first && (last - first) as usize == rows.len() - 1 => {
                prefetch(&self.rows[first as usize * self.pieces..][..rows.len() * self.pieces]);
            }
            _ => rows.iter().for_each(|&row| prefetch(self.row(row))),
        }
    }

    /// Makes a block of 1 to 32 rows, for a [`Sketch`](super::Sketch). Spare lanes repeat the last.
    #[inline]
    pub fn interleave(&self, rows: &[u32], block: &mut Vec<u8>) {
        block.resize(self.pieces * size_of::<Piece>() * BLOCK, 0);
        let rows = std::array::from_fn(|lane| self.row(rows[lane.min(rows.len() - 1)]));
        self.kernels.interleave(&rows, block);
    }
}
